//! Reads the files of one model from the folder that has its library.

use super::layout::names_in;
use super::{Cubin, Library};
use crate::{Error, ErrorKind, Result, Source};
use std::fs::File;
use std::path::{Path, PathBuf};

/// The most bytes that are read of any file but the library. The source of a large model has a few megabytes.
const MAX_FILE_SIZE: u64 = 256 << 20;

/// The content of a model's files. A text is empty if its file is missing.
#[derive(Debug, Clone, Default)]
pub struct Files {
    /// The JSON of the metadata.
    pub metadata: String,
    /// The C++ of the wrapper. Before PyTorch 2.7 it has the kernels too.
    pub wrapper: String,
    /// The C++ of the kernels.
    pub kernels: String,
    /// The library, if it is ELF.
    pub library: Option<Library>,
    /// Each distinct architecture of the compiled CUDA kernels, or `None` for one that could not be read.
    pub cubins: Vec<Option<Cubin>>,
    /// The file with the weights, if they are not in the library.
    pub weights: Option<PathBuf>,
    /// Whether there are further libraries, which are loaded when their kernels first run.
    pub has_more_libraries: bool,
    /// Whether the model needs objects of custom classes that are not beside its library.
    pub lacks_objects: bool,
}

impl Files {
    /// Reads a library and the files beside it. The source and the metadata have its name, with other endings.
    pub fn read(library: &Path) -> Result<Self> {
        let folder = library.parent().unwrap_or(library);
        let stem = library.file_stem().unwrap_or_default().to_string_lossy();
        let mut files = Self { library: read_library(library)?, ..Self::default() };

        let names = names_in(folder)?;
        for name in &names {
            let path = folder.join(name);
            match name.strip_prefix(&*stem) {
                Some(".cpp") => files.wrapper = read_text(&path)?,
                Some("_metadata.json") => files.metadata = read_text(&path)?,
                Some("_weights.blob") => files.weights = Some(path),
                Some(".so") => {}
                _ if name.ends_with(".so") => files.has_more_libraries = true,
                _ if name.ends_with(".kernel.cpp") => files.kernels += &read_text(&path)?,
                _ if name.ends_with(".cubin") => {
                    let cubin = Cubin::read(&read_bytes(&path)?);
                    if !files.cubins.contains(&cubin) {
                        files.cubins.push(cubin);
                    }
                }
                _ if name == "custom_objs_config.json" => {
                    let first = "custom_obj_0";
                    files.lacks_objects = read_text(&path)?.contains(first) && !names.iter().any(|name| name == first);
                }
                _ => {}
            }
        }
        Ok(files)
    }
}

fn read_library(path: &Path) -> Result<Option<Library>> {
    let size = Source::open(path)?.size();
    Library::read(&mut File::open(path).map_err(|reason| Error::io("read", path, &reason))?, size)
}

fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let source = Source::open(path)?;
    if source.size() > MAX_FILE_SIZE {
        let cause = format!("{} is larger than the limit of {} MiB", source.name(), MAX_FILE_SIZE >> 20);
        return Err(Error::new(ErrorKind::Unsupported, cause));
    }
    source.head(source.size())
}

fn read_text(path: &Path) -> Result<String> {
    Ok(String::from_utf8_lossy(&read_bytes(path)?).into_owned())
}
