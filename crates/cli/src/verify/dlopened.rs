//! Finds the problems that appear only after the start, when a library opens another by name.

use super::facts::Linked;
use super::program::{Program, folder};
use super::require::Requirement;
use crate::Error;
use crate::finding::Finding;
use crate::framework::Framework;
use std::path::PathBuf;
use tensorlink_inspect::loader::Graph;
use tensorlink_locate::dlopened::{self, Dlopened, Gap};
use tensorlink_locate::{files::name, tensorflow, torch};

/// The codes of this module's findings.
pub const CODES: [&str; 2] = ["missing-later", "shadowed-later"];

/// Returns the folders of the installs from which the program loads its libraries.
pub fn install_dirs(linked: &[Linked]) -> Vec<PathBuf> {
    let dirs = |one: &Linked| {
        let lib_dir = folder(one.path.as_ref().filter(|_| !one.is_static)?);
        Some(match one.library {
            Framework::Torch => torch::library_dirs(&lib_dir),
            Framework::Tensorflow => tensorflow::library_dirs(&lib_dir),
        })
    };
    linked.iter().filter_map(dirs).flatten().collect()
}

/// Returns all that the program loads by the end of its run, and what it then lacks.
pub fn follow(program: &mut Program, linked: &[Linked]) -> (Graph, Dlopened) {
    let mut graph = program.graph.clone();
    // The program opens these at its start, in `csrc/torch/start.cpp` or `src/stable/start.rs`.
    for (record, lib_dir) in linked.iter().filter_map(|one| Some((one.record.as_ref()?, folder(one.path.as_ref()?)))) {
        for path in &record.opens {
            let found = [lib_dir.join(name(path)), lib_dir.join(path)]
                .into_iter()
                .find(|path| program.root.real(path).is_some());
            if let Some(found) = found.filter(|_| graph.position(name(path)).is_none()) {
                let mut with = graph.clone();
                program.loader.dlopen(&mut with, &found.to_string_lossy(), 0);
                graph = if with.missing.len() == graph.missing.len() { with } else { graph };
            }
        }
    }
    let dlopened = dlopened::follow(&mut program.loader, &mut graph, &install_dirs(linked));
    (graph, dlopened)
}

/// Returns a finding for each backend that will lack a file, and for each library that another copy shadows.
/// The lack of a library is an error if the backend is required.
pub fn findings(dlopened: &Dlopened, required: &[Requirement]) -> Vec<Finding> {
    let lacks = dlopened.missing_files().errors.into_iter().map(|(backend, error)| Finding {
        is_error: required
            .iter()
            .any(|wish| dlopened.gaps.iter().any(|gap| gap.backend == backend && fails(wish, gap))),
        ..Finding::error(CODES[0], error)
    });
    let shadowed = dlopened.gaps.iter().filter_map(|gap| {
        let error = Error::new(format_args!("another {} takes the place of the install's own", gap.name))
            .with("loads", gap.instead.as_ref()?.display())
            .with("shadowed", gap.own.as_ref()?.path().display())
            .with("opened", format_args!("by {}", gap.opener.display()))
            .help("take the first folder off LD_LIBRARY_PATH, or put the second before it, or bundle the program");
        Some(Finding::warning(CODES[1], error))
    });
    lacks.chain(shadowed.take(4)).collect()
}

/// Returns whether a gap leaves a requirement unmet. NVIDIA's own libraries may serve either of the two libraries.
fn fails(wish: &Requirement, gap: &Gap) -> bool {
    let other = |library| if library == Framework::Torch { "libtensorflow" } else { "libtorch" };
    gap.is_missing_library()
        && gap.backend == wish.backend
        && wish.library.is_none_or(|library| !name(&gap.opener).starts_with(other(library)))
}

/// Drops the gaps of a TensorFlow that has no CUDA library at all, unless CUDA is required of it. The usual wheel is such
/// a one, and serves well on the CPU.
pub fn forgive_plain_tensorflow(dlopened: &mut Dlopened, required: &[Requirement]) {
    let is_own = |gap: &Gap| name(&gap.opener).starts_with("libtensorflow");
    let runtime = dlopened.gaps.iter().find(|gap| is_own(gap) && gap.name == "libcudart.so");
    if runtime.is_some_and(|gap| !required.iter().any(|wish| fails(wish, gap))) {
        dlopened.gaps.retain(|gap| !is_own(gap));
    }
}
