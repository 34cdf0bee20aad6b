//! Compares what `cargo tensorlink verify` reads from a cell's file with what the running program reported.

use crate::Result;
use crate::judge::Observation;
use cargo_tensorlink::framework::Framework;
use cargo_tensorlink::verify::{self, Options};
use std::path::Path;
use tensorlink_build::torch::Backend;

/// A fact that programs print, with the backend and the part that it is of.
type Fact = (&'static str, Backend, &'static str);

pub fn of_torch(file: &Path, library_path: Option<&Path>, seen: &Observation) -> Result<()> {
    let facts = [
        ("guard.cpu", Backend::Cpu, "guard"),
        ("kernels.cpu", Backend::Cpu, "kernels"),
        ("guard.cuda", Backend::Cuda, "guard"),
        ("hooks.cuda", Backend::Cuda, "hooks"),
        ("kernels.cuda", Backend::Cuda, "kernels"),
    ];
    compare(Framework::Torch, &facts, file, library_path, seen)
}

pub fn of_tensorflow(file: &Path, library_path: Option<&Path>, seen: &Observation) -> Result<()> {
    let facts = [("kernels.CPU", Backend::Cpu, "kernels"), ("kernels.GPU", Backend::Cuda, "kernels")];
    compare(Framework::Tensorflow, &facts, file, library_path, seen)
}

fn compare(
    library: Framework,
    facts: &[Fact],
    file: &Path,
    library_path: Option<&Path>,
    seen: &Observation,
) -> Result<()> {
    let library_path = Some(library_path.unwrap_or(Path::new("")).into());
    let report = verify::file(file, &Options { library_path, ..Options::default() })?;
    let differs = |what: String| Err(format!("verify {what}:\n{}", report.text(true, false)).into());
    let Some(linked) = report.library(library) else { return differs(format!("finds no {}", library.title())) };
    let live = seen.facts();
    for (key, backend, part) in facts {
        match (linked.backend(*backend).and_then(|backend| backend.part(part)), live.get(key)) {
            (None, _) => return differs(format!("does not know {key}")),
            (Some(read), Some(found)) if read.to_string() != *found => return differs(format!("says {key} is {read}")),
            _ => {}
        }
    }
    let real = |path: &Path| file.with_file_name("").join(path).canonicalize().ok();
    if live.get("path").is_some_and(|path| real(path.as_ref()) != linked.path.as_deref().and_then(real)) {
        return differs(format!("names another file than {}", live["path"]));
    }
    // The program started, so the only error that `verify` may report is a dropped backend.
    match report.findings.iter().find(|finding| finding.is_error && finding.code != "dropped") {
        Some(finding) => differs(format!("finds a fault that is not there, {}", finding.code)),
        None => Ok(()),
    }
}
