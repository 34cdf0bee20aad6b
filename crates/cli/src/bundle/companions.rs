//! Finds the libraries that are loaded later with `dlopen`, and so appear in no `DT_NEEDED` entry.

use crate::finding::Finding;
use crate::verify::program::{Program, folder, is_driver};
use crate::{Error, Result};
use std::path::{Path, PathBuf};
use tensorlink_inspect::SharedObject;
use tensorlink_locate::files::{entries, name};
use tensorlink_locate::opened_later;

/// Adds the libraries loaded with `dlopen`, the user's `extra` ones, and their dependencies to the program's graph.
pub fn add(program: &mut Program, extra: &[PathBuf], findings: &mut Vec<Finding>) -> Result<()> {
    for path in extra {
        let absolute = std::path::absolute(path).map_err(Error::io("read", path))?;
        SharedObject::open_as(&absolute, program.format(), None).map_err(|error| {
            Error::new(format_args!("cannot add {}", path.display()))
                .with("reason", error.problem())
                .help("give --with a shared library")
        })?;
        open(program, &absolute, 0).map_err(|lack| {
            Error::new(format_args!("{} cannot be loaded: {lack} is missing", path.display()))
                .help(format_args!("put its folder on {}", program.format().path_variable()))
        })?;
    }
    let mut index = 0;
    while let Some(object) = program.graph.loaded.get(index).map(|library| library.object.clone()) {
        let starts = opened_later(&object);
        let searched =
            if starts.is_empty() { Vec::new() } else { program.loader.search_dirs(&program.graph, Some(index)) };
        let dirs: Vec<_> =
            [folder(object.path())].into_iter().chain(searched.into_iter().map(|(_, dir)| dir)).collect();
        for start in starts {
            // Use only the first folder with a match: a later folder may hold libraries of another release.
            let is_opened = |path: &PathBuf| name(path).starts_with(start) && is_called_so(path);
            let in_dir = |dir: &PathBuf| entries(dir).into_iter().filter(is_opened).collect::<Vec<_>>();
            for path in dirs.iter().map(in_dir).find(|paths| !paths.is_empty()).unwrap_or_default() {
                if program.graph.position(name(&path)).is_none()
                    && let Err(lack) = open(program, &path, index)
                {
                    let cause = format!("{} is left out: it needs {lack}, which is missing here", name(&path));
                    let error = Error::new(cause).with("opened", format_args!("by {}", object.path().display()));
                    findings.push(Finding::warning("left-out", error));
                }
            }
        }
        index += 1;
    }
    Ok(())
}

/// Returns whether the file is a library named by its SONAME (if it has one), rather than a development symlink.
fn is_called_so(path: &Path) -> bool {
    SharedObject::open_any(path).is_ok_and(|object| object.soname().is_none_or(|soname| soname == name(path)))
}

/// Simulates `dlopen`. If a library other than a GPU driver is missing, returns its name and leaves the graph alone.
fn open(program: &mut Program, path: &Path, opener: usize) -> std::result::Result<(), String> {
    let mut graph = program.graph.clone();
    program.loader.dlopen(&mut graph, &path.to_string_lossy(), opener);
    graph
        .missing
        .iter()
        .find(|missing| !is_driver(&missing.name))
        .map_or(Ok(()), |missing| Err(missing.name.clone()))?;
    program.graph = graph;
    Ok(())
}
