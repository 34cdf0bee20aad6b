//! `embed FOLDER TEXT...` prints the embedding of each text, as a line of JSON.

#![forbid(unsafe_code)]

use embedding_service::Embedder;
use std::process::ExitCode;

fn main() -> ExitCode {
    let mut arguments = std::env::args_os().skip(1);
    let (Some(folder), 1..) = (arguments.next(), arguments.len()) else {
        eprintln!("usage: embed FOLDER TEXT...");
        return ExitCode::from(2);
    };
    let texts = arguments.map(|text| text.to_string_lossy().into_owned()).collect();
    match Embedder::load(folder.as_ref(), 1).and_then(|model| model.embed_texts(texts)) {
        Ok(embeddings) => {
            embeddings.iter().for_each(|embedding| println!("{embedding:?}"));
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
