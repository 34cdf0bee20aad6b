//! Finds the source of the very torch-sys that the crate is compiled against.
//!
//! rustc's arguments name the compiled torch-sys, and the file of dependencies beside that lists its source files.

use crate::text::read;
use std::path::{Path, PathBuf};

/// The parts of torch-sys that state its interface.
pub struct TorchSys {
    pub version: String,
    /// The Rust files that were compiled, which hold the declarations.
    pub rust: String,
    /// The C++ of the operator functions. It alone says how many tensors each one returns.
    pub cxx: String,
}

/// Returns the compiled torch-sys that rustc's arguments name, if they name one.
pub fn library(arguments: &[String]) -> Result<Option<PathBuf>, String> {
    let named = |argument: &str| argument.trim_start_matches("--extern=").strip_prefix("torch_sys=").map(PathBuf::from);
    for argument in arguments {
        // Cargo moves a command line that is too long into a file, with one argument on each line.
        let found = match argument.strip_prefix('@') {
            Some(file) => read(file.as_ref())?.lines().find_map(named),
            None => named(argument),
        };
        if found.is_some() {
            return Ok(found);
        }
    }
    Ok(None)
}

impl TorchSys {
    pub fn compiled_to(library: &Path) -> Result<Self, String> {
        let stem = library.file_stem().unwrap_or_default().to_string_lossy();
        let list = library.with_file_name(format!("{}.d", stem.trim_start_matches("lib")));
        let help = "\n  help:    build with cargo, which keeps the list of torch-sys's source files there";
        let text = read(&list).map_err(|error| error + help)?;
        // Each source file has a rule of its own with no prerequisites. Only spaces are escaped.
        let rules = text.lines().filter_map(|line| line.strip_suffix(':')).filter(|rule| rule.ends_with(".rs"));
        let files: Vec<_> = rules.map(|rule| resolve(rule.replace("\\ ", " ").as_ref(), library)).collect();
        let root = files.iter().find(|file| file.ends_with("src/lib.rs")).and_then(|file| file.ancestors().nth(2));
        let root = root.ok_or_else(|| format!("{} does not list the file src/lib.rs{help}", list.display()))?;
        let manifest = read(&root.join("Cargo.toml"))?;
        let version = manifest.lines().find_map(|line| line.strip_prefix("version = \"")?.strip_suffix('"'));
        Ok(Self {
            version: version.unwrap_or("of an unknown release").to_owned(),
            rust: files.iter().map(|file| read(file)).collect::<Result<_, _>>()?,
            cxx: read(&root.join("libtch/torch_api_generated.cpp"))?,
        })
    }
}

/// A torch-sys inside the workspace has paths that start at the workspace's root. That lies above the target folder, or
/// else above the folder in which cargo was started.
fn resolve(file: &Path, library: &Path) -> PathBuf {
    let start = PathBuf::from(std::env::var_os("PWD").unwrap_or_default());
    let mut places = library.ancestors().chain(start.ancestors()).map(|dir| dir.join(file));
    places.find(|place| place.is_file()).unwrap_or_else(|| file.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::fs;

    #[test]
    fn a_stand_in_inside_a_workspace_is_found_through_a_file_of_arguments() {
        let dir = tempfile::tempdir().unwrap();
        let write = |name: &str, text: &str| {
            fs::create_dir_all(dir.path().join(name).parent().unwrap()).unwrap();
            fs::write(dir.path().join(name), text).unwrap();
        };
        let compiled = dir.path().join("target/deps/libtorch_sys-1.rmeta");
        write("arguments", &format!("--extern\ntorch_sys={}\n", compiled.display()));
        let arguments = ["rustc".to_owned(), format!("@{}", dir.path().join("arguments").display())];
        assert_eq!(library(&arguments), Ok(Some(compiled.clone())));
        assert_eq!(library(&arguments[..1]), Ok(None));
        assert!(TorchSys::compiled_to(&compiled).is_err_and(|error| error.contains("torch_sys-1.d")));

        write("target/deps/torch_sys-1.d", "out: my\\ fork/src/lib.rs\n\nmy\\ fork/src/lib.rs:\n");
        write("my fork/src/lib.rs", "declarations");
        write("my fork/Cargo.toml", "[package]\r\nversion = \"0.99.0\"\r\n");
        write("my fork/libtch/torch_api_generated.cpp", "");
        let found = TorchSys::compiled_to(&compiled).unwrap();
        assert_eq!((&*found.version, &*found.rust), ("0.99.0", "declarations"));
    }
}
