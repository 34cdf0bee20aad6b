//! Tells the kinds of model file apart by their content.

use crate::{Archive, Error, Result, Source};

/// The start of a pickle that holds only PyTorch's magic number, as an integer of ten bytes.
const LEGACY_MAGIC: &[u8] = b"\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";
const KNOWN_WRITERS: &str = "use a file of torch.jit.save, torch.save or torch._inductor.aoti_compile_and_package";

/// What a model file holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A module of `torch.jit.save`.
    TorchScript,
    /// A package of AOTInductor.
    Package,
    /// A file of `torch.save`.
    Checkpoint,
}

impl Kind {
    fn title(self) -> &'static str {
        match self {
            Self::TorchScript => "a TorchScript module",
            Self::Package => "an AOTInductor package",
            Self::Checkpoint => "a file of torch.save",
        }
    }

    fn reader(self) -> &'static str {
        match self {
            Self::TorchScript => "tl_module_load",
            Self::Package => "tl_package_load",
            Self::Checkpoint => "tl_state_dict_load",
        }
    }
}

/// A model file whose kind is known.
#[derive(Debug)]
pub struct Model<'a> {
    /// The file.
    pub source: &'a Source<'a>,
    /// What it holds.
    pub kind: Kind,
    /// Its zip archive. A checkpoint in the format from before PyTorch 1.6 has none, and neither has a flatbuffer.
    pub archive: Option<Archive<'a>>,
}

impl<'a> Model<'a> {
    /// Identifies a model. The error for any other file says what it is.
    pub fn identify(source: &'a Source<'a>) -> Result<Self> {
        let refuse = |cause: &str, advice| Error::file(format!("{} {cause}", source.name())).help(advice);
        let unreadable = |error: Error| Error::new(error.kind, format!("cannot load {}: {error}", source.name()));
        let head = source.head(512).map_err(unreadable)?;
        let has_at = |offset: usize, text: &[u8]| head.get(offset..).is_some_and(|rest| rest.starts_with(text));

        if has_at(0, b"PK\x03\x04") {
            let Some(archive) = Archive::open(source).map_err(unreadable)? else {
                let cause =
                    format!("is truncated: it ends after {} bytes, without its list of contents", source.size());
                return Err(refuse(&cause, "copy or download it again"));
            };
            let kind = kind_of(&archive).map_err(|(cause, advice)| refuse(cause, advice))?;
            return Ok(Self { source, kind, archive: Some(archive) });
        }
        // From protocol 4 on, the length of a frame stands before the magic number.
        if has_at(0, b"\x80") && (has_at(2, LEGACY_MAGIC) || has_at(11, LEGACY_MAGIC)) {
            return Ok(Self { source, kind: Kind::Checkpoint, archive: None });
        }
        if has_at(4, b"PTMF") {
            return Ok(Self { source, kind: Kind::TorchScript, archive: None });
        }

        Err(if has_at(0, b"version https://git-lfs") {
            refuse("is a Git LFS pointer, not the model", "run `git lfs pull`")
        } else if has_at(257, b"ustar") {
            refuse("is a tar file", "unpack it; if it is from PyTorch 0.1, load it in Python and save it again")
        } else if has_at(8, b"{\"") {
            refuse("is a safetensors file, which libtorch does not read", "use the crate safetensors")
        } else if head.is_empty() {
            refuse("is empty", KNOWN_WRITERS)
        } else {
            refuse("is not a PyTorch model", KNOWN_WRITERS)
        })
    }

    /// Identifies a model, and fails unless it is of this kind.
    pub fn require(source: &'a Source<'a>, kind: Kind) -> Result<Self> {
        let model = Self::identify(source)?;
        if model.kind != kind {
            let cause = format!("{} is {}, not {}", source.name(), model.kind.title(), kind.title());
            return Err(Error::file(cause).help(&format!("read it with {}", model.kind.reader())));
        }
        Ok(model)
    }
}

/// Returns the kind that the members' names show, or else a cause and advice.
fn kind_of(archive: &Archive) -> Result<Kind, (&'static str, &'static str)> {
    let has = |test: &dyn Fn(&[u8]) -> bool| archive.members().any(|(name, _)| test(name));
    let has_ending = |end: &[u8]| has(&|name| name.ends_with(end));
    let has_part = |part: &[u8]| has(&|name| name.windows(part.len()).any(|window| window == part));

    if has_ending(b"/.data/extern_modules") {
        Err(("is a torch.package archive, which only Python can import", KNOWN_WRITERS))
    } else if has_part(b"data/aotinductor/") {
        Ok(Kind::Package)
    } else if has_ending(b"/data.pkl") {
        Ok(if has_ending(b"/constants.pkl") { Kind::TorchScript } else { Kind::Checkpoint })
    } else if has_part(b"/models/") || has_part(b"serialized_exported_program") {
        Err(("was exported, but not compiled", "give the exported program to torch._inductor.aoti_compile_and_package"))
    } else {
        Err(("is a zip file, but not a PyTorch model", KNOWN_WRITERS))
    }
}
