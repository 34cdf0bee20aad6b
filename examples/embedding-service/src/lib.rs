//! Turns sentences into embeddings, with the model that export_model.py wrote to a folder.

#![forbid(unsafe_code)]

use std::io::{Error, ErrorKind};
use std::path::Path;
use tch::{Result, TchError, Tensor};
use tensorlink_tch::Package;
use tokenizers::Tokenizer;

/// The model would refuse more texts too, but only after all of them had been split into tokens.
const MAX_TEXTS: usize = 64;

pub struct Embedder {
    package: Package,
    tokenizer: Tokenizer,
}

impl Embedder {
    /// Loads a model that can answer `runners` calls at once. This runs code from the folder, so use only your own.
    pub fn load(folder: &Path, runners: usize) -> Result<Self> {
        let package = Package::options().runners(runners).load(folder.join("model.pt2"))?;
        let path = folder.join("tokenizer.json");
        let unreadable = |error| Error::other(format!("cannot read {}: {error}", path.display()));
        Ok(Self { package, tokenizer: Tokenizer::from_file(&path).map_err(unreadable)? })
    }

    pub fn embed_texts(&self, texts: Vec<String>) -> Result<Vec<Vec<f32>>> {
        if texts.len() > MAX_TEXTS {
            return Err(refusal(format!("send at most {MAX_TEXTS} texts")));
        }
        let rows = self.tokenizer.encode_batch(texts, true).map_err(|error| refusal(error.to_string()))?;
        let widen = |numbers: &[u32]| numbers.iter().copied().map(i64::from).collect();
        let ids: Vec<_> = rows.iter().map(|row| widen(row.get_ids())).collect();
        let mask: Vec<_> = rows.iter().map(|row| widen(row.get_attention_mask())).collect();
        self.run(&matrix(&ids)?, &matrix(&mask)?)
    }

    pub fn embed_ids(&self, rows: &[Vec<i64>]) -> Result<Vec<Vec<f32>>> {
        let ids = matrix(rows)?;
        self.run(&ids, &ids.f_ones_like()?)
    }

    /// The package checks the sizes and the IDs, and a wrong one fails only this call.
    fn run(&self, ids: &Tensor, mask: &Tensor) -> Result<Vec<Vec<f32>>> {
        self.package.run(&[ids, mask])?.remove(0).try_into()
    }
}

fn matrix(rows: &[Vec<i64>]) -> Result<Tensor> {
    let length = rows.first().map_or(0, Vec::len);
    if rows.iter().any(|row| row.len() != length) {
        return Err(refusal("send rows of equal length".into()));
    }
    Tensor::f_from_slice(&rows.concat())?.f_view([rows.len() as i64, length as i64])
}

fn refusal(cause: String) -> TchError {
    Error::new(ErrorKind::InvalidInput, cause).into()
}

/// Returns whether the input was at fault.
pub fn is_refusal(error: &TchError) -> bool {
    matches!(error, TchError::Io(error) if error.kind() == ErrorKind::InvalidInput)
}
