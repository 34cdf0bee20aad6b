//! Adds the libraries that are loaded later with `dlopen`, and so appear in no `DT_NEEDED` entry.

use crate::finding::Finding;
use crate::verify::program::{Program, is_driver};
use crate::verify::{Linked, dlopened};
use crate::{Error, Result};
use std::path::{Path, PathBuf};
use tensorlink_inspect::SharedObject;
use tensorlink_locate::files::name;

/// Adds the user's `extra` libraries to the program's graph, with their dependencies.
pub fn add_extra(program: &mut Program, extra: &[PathBuf]) -> Result<()> {
    for path in extra {
        let absolute = std::path::absolute(path).map_err(Error::io("read", path))?;
        let library = SharedObject::open_as(&absolute, program.format(), None).map_err(|error| {
            Error::new(format_args!("cannot add {}", path.display()))
                .with("reason", error.problem())
                .help("give --with a shared library")
        })?;
        // glibc's own libraries can also be run, and have a SONAME.
        if library.is_program() && library.soname().is_none() {
            return Err(Error::new(format_args!("{} is a program, and --with adds only libraries", path.display()))
                .help("name it beside the first program, as in `bundle server tool --out dist`"));
        }
        open(program, &absolute).map_err(|lack| {
            Error::new(format_args!("{} cannot be loaded: {lack} is missing", path.display()))
                .help(format_args!("put its folder on {}", program.format().path_variable()))
        })?;
    }
    Ok(())
}

/// Adds the libraries that are opened later to the program's graph, and a warning for each that cannot be had.
/// Returns the other files and folders that are read later, each with its path from the bundle's libraries.
pub fn add_dlopened(
    program: &mut Program,
    linked: &[Linked],
    findings: &mut Vec<Finding>,
) -> Vec<(&'static str, PathBuf)> {
    findings.retain(|finding| !dlopened::CODES.contains(&finding.code));
    loop {
        let (whole, dlopened) = dlopened::follow(program, linked);
        // In the bundle's one folder, the install's own copy is found even if the program misses it here.
        let (before, own) = (program.graph.loaded.len(), dlopened.gaps.iter().filter_map(|gap| gap.own.as_ref()));
        for copy in own {
            if program.graph.position(name(copy.path())).is_none() {
                let _ = open(program, copy.path());
            }
        }
        if program.graph.loaded.len() > before {
            continue;
        }
        program.graph = whole;
        findings.extend(dlopened::findings(&dlopened, &[]));
        for gap in dlopened.gaps.iter().filter(|gap| !gap.is_needed && gap.instead.is_none()) {
            let cause = format!("{} is left out: it needs {}, which is missing here", name(&gap.opener), gap.name);
            findings.push(Finding::warning("left-out", Error::new(cause).with("found", gap.opener.display())));
        }
        return dlopened.data;
    }
}

/// Simulates `dlopen`. If a library other than a GPU driver is missing, returns its name and leaves the graph alone.
fn open(program: &mut Program, path: &Path) -> std::result::Result<(), String> {
    let mut graph = program.graph.clone();
    program.loader.dlopen(&mut graph, &path.to_string_lossy(), 0);
    graph
        .missing
        .iter()
        .find(|missing| !is_driver(&missing.name))
        .map_or(Ok(()), |missing| Err(missing.name.clone()))?;
    program.graph = graph;
    Ok(())
}
