//! Finds the libraries to bundle, even for a program that was built to run elsewhere.

use crate::finding::Finding;
use crate::framework::Framework;
use crate::verify::{self, Linked, Options, Program, Report};
use crate::{Error, Result};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use tensorlink_locate::Env;
use tensorlink_locate::torch::search_dirs;

/// Resolves the program's libraries. If it cannot start here, tries again with the installs that it was built with.
pub fn resolve(file: &Path, library_path: Option<OsString>) -> Result<Report> {
    let verify = |library_path, is_unpinned| {
        let mut report =
            verify::file(file, &Options { library_path, is_unpinned, is_baseline: true, ..Options::default() })?;
        // The machine that makes the bundle does not need a GPU.
        report.findings.retain(|finding| finding.code != "missing-driver");
        // The program may never make such a call, or may handle its error.
        for finding in report.findings.iter_mut().filter(|finding| finding.code == verify::UNAVAILABLE) {
            finding.is_error = false;
        }
        Ok::<_, Error>(report)
    };
    let as_it_is = verify(library_path, false)?;
    if as_it_is.passes() {
        return Ok(as_it_is);
    }
    let mut second = verify(Some(library_path_with_installs(&as_it_is, &Env::process())), true)?;
    if !second.passes() {
        return Ok(as_it_is);
    }
    let error = Error::new("the program does not find its libraries here, so they were looked for by name");
    let error = error.with_each("packed", second.linked.iter().filter_map(|one| Some(one.path.as_ref()?.display())));
    let help = "to pack others, name their folder in --library-path";
    second.findings.push(Finding::warning("other-source", error.help(help)));
    Ok(second)
}

/// Returns the program's library path, followed by the folders of the installs that it was built with.
pub fn library_path_with_installs(report: &Report, build: &Env) -> OsString {
    let installs = report.linked.iter().filter_map(|one| install_dir(&report.program, one, build));
    let given = report.program.loader.library_dirs().iter().cloned();
    std::env::join_paths(given.chain(installs.flat_map(|dir| search_dirs(build, &dir)))).unwrap_or_default()
}

/// Returns the library folder of the install whose headers were compiled in, or else of the one a build would use.
fn install_dir(program: &Program, one: &Linked, build: &Env) -> Option<PathBuf> {
    let env = match &one.built_against {
        Some((headers, _)) => Env::from_iter([(Framework::Torch.setting(), headers.into()), program.target()]),
        None => build.clone().with(program.target()),
    };
    one.library.locate(&env).ok().filter(|_| !one.is_static).map(|install| install.lib_dir)
}
