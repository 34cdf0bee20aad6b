//! Where a model's files lie in a package, or in a folder in which one was unzipped.

use super::text::cut;
use crate::{Archive, Error, Member, Result};
use std::fs;
use std::path::{Path, PathBuf};

const MODELS: &str = "data/aotinductor/";
const CONSTANTS: &str = "data/constants/";

/// Returns the files of a model, and the constants that lie beside the models, each by the last part of its name.
/// From PyTorch 2.8 on, all of a package lies in one top folder.
pub fn members<'a>(archive: &'a Archive, model: &str) -> Result<Vec<(&'a str, Member)>> {
    let all = archive.members().filter_map(|(name, member)| Some((str::from_utf8(name).ok()?, member)));
    let tops = all.clone().filter_map(|(name, _)| Some(cut(name, MODELS)?.0));
    let top = tops.min_by_key(|top| top.len()).unwrap_or_default();

    let mut models = Vec::new();
    let mut files = Vec::new();
    for (name, member) in all {
        let Some(name) = name.strip_prefix(top) else { continue };
        let owner = name.strip_prefix(MODELS).and_then(|rest| cut(rest, "/")).map(|(owner, _)| owner);
        if owner.is_some() && models.last() != owner.as_ref() {
            models.extend(owner);
        }
        let file = name.rsplit(['/', '\\']).next().unwrap_or_default();
        if (owner == Some(model) || name.starts_with(CONSTANTS)) && !matches!(file, "" | "." | "..") {
            files.push((file, member));
        }
    }
    if !models.contains(&model) {
        return Err(no_model(model, models.into_iter().map(String::from).collect()));
    }
    Ok(files)
}

/// Returns the real path of a model's folder in an unzipped package. `root` may be above the package's own top folder.
pub fn find_unzipped(root: &Path, model: &str) -> Result<PathBuf> {
    let mut found = vec![root.join(MODELS)];
    if !found[0].exists() {
        found = names_in(root)?.iter().map(|top| root.join(top).join(MODELS)).filter(|path| path.exists()).collect();
    }
    let [models] = &found[..] else {
        let error = Error::file(format!("the folder holds {} unzipped packages", found.len()));
        return Err(error.help(&format!("name a .pt2 file, or the folder that has {MODELS}")));
    };

    let names = names_in(models)?;
    if !names.iter().any(|name| name == model) {
        return Err(no_model(model, names));
    }
    let folder = models.join(model);
    folder.canonicalize().map_err(|reason| Error::io("read", &folder, &reason))
}

/// Returns the library in a model's folder. Kernels of Triton for the CPU are further libraries, which have no metadata.
pub fn find_library(folder: &Path) -> Result<PathBuf> {
    let names = names_in(folder)?;
    let has_metadata = |stem: &str| names.contains(&format!("{stem}_metadata.json"));
    let library = names.iter().find(|name| name.strip_suffix(".so").is_some_and(has_metadata));
    library.map(|name| folder.join(name)).ok_or_else(|| {
        Error::file("it has no compiled library with metadata")
            .help("unzip all of the package; if it has only source code, load the .pt2 file")
    })
}

/// Returns the sorted names in a folder.
pub(super) fn names_in(folder: &Path) -> Result<Vec<String>> {
    let unreadable = |reason| Error::io("read", folder, &reason);
    let mut names = Vec::new();
    for entry in fs::read_dir(folder).map_err(unreadable)? {
        names.extend(entry.map_err(unreadable)?.file_name().into_string());
    }
    names.sort_unstable();
    Ok(names)
}

fn no_model(model: &str, mut models: Vec<String>) -> Error {
    models.sort_unstable();
    models.dedup();
    Error::file(format!("it has no model \"{model}\"; it has: {}", models.join(", ")))
}
