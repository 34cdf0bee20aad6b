//! Finds which TensorFlow a program loads. All kernels are in one library, so a linker cannot drop just one backend.

use super::facts::{BackendFacts, Linked};
use super::program::{Program, folder};
use crate::finding::Finding;
use crate::framework::Framework;
use crate::{Error, Result};
use std::path::{Path, PathBuf};
use tensorlink_build::tensorflow::{Backend, Install, locate};
use tensorlink_inspect::{Format, SharedObject};
use tensorlink_locate::Env;
use tensorlink_locate::files::{stem, stem_of};

fn is_own(stem: &str) -> bool {
    matches!(stem, "tensorflow" | "tensorflow_cc" | "tensorflow_framework")
}

/// Returns the install that contains the library `main`, as a build would see it.
fn install_of(program: &Program, main: &Path) -> Option<Install> {
    locate(&Env::from_iter([("TENSORFLOW_DIR", program.root.real(&folder(main))?.into_os_string()), program.target()]))
        .ok()
}

pub fn read(program: &mut Program, findings: &mut Vec<Finding>) -> Result<Option<Linked>> {
    let is_main = |object: &SharedObject| object.defines(b"TF_NewSession").unwrap_or(false);
    let main = program.objects().position(is_main);
    let searched = main.map(|index| program.dirs_searched_for(index)).unwrap_or_default();
    let (program, main) = (&*program, main.map(|index| program.object(index)));
    let framework = program.objects().find(|object| is_own(stem_of(object)));
    if main.or(framework).is_none() && !program.graph.missing.iter().any(|missing| is_own(stem(&missing.name))) {
        return Ok(None);
    }
    let frameworks = program.objects().filter(|object| stem_of(object) == "tensorflow_framework").collect();
    let mains: Vec<_> = program.objects().filter(|object| is_main(object)).collect();
    if let Some([first, second, ..]) = [mains, frameworks].iter().map(Vec::as_slice).find(|copies| copies.len() > 1) {
        let error = Error::new("two copies of TensorFlow load, which aborts the program")
            .with("first", first.path().display())
            .with("second", second.path().display())
            .help("build the program and each of its libraries against one TensorFlow");
        findings.push(Finding::error("two-copies", error));
    }

    let install = main.and_then(|main| install_of(program, main.path()));
    let (mut backends, cuda) = (Vec::new(), if program.format() == Format::Pe { ".nv_fatb" } else { ".nv_fatbin" });
    for (backend, section) in [(Backend::Cpu, None), (Backend::Cuda, Some(cuda)), (Backend::Rocm, Some(".hip_fatbin"))]
    {
        let has = main.map(|main| section.map_or(Ok(true), |section| main.has_section(section)));
        let has = has.transpose()?.or(program.without_evidence());
        let mut facts = BackendFacts::new(backend, vec![("kernels", has)]);
        match (main, framework) {
            (Some(main), _) if has == Some(false) => facts.reasons.extend(shadowed(program, backend, main, &searched)),
            (None, Some(framework)) if has == Some(false) && backend == Backend::Cpu => {
                facts.reasons.push(dropped(framework))
            }
            _ => {}
        }
        backends.push(facts);
    }
    Ok(Some(Linked {
        library: Framework::Tensorflow,
        path: main.or(framework).map(|object| object.path().to_owned()),
        version: install.map(|install| install.label()),
        is_static: main.is_some_and(|main| !is_own(stem_of(main))),
        built_against: None,
        record: None,
        operator_count: None,
        backends,
    }))
}

fn shadowed(program: &Program, backend: Backend, main: &SharedObject, searched: &[PathBuf]) -> Option<Finding> {
    let name = main.path().file_name()?;
    let others = searched.iter().map(|dir| dir.join(name)).filter(|path| program.root.real(path).is_some());
    let other = others.filter_map(|path| install_of(program, &path)).find(|other| other.backends.contains(&backend))?;
    let error = Error::new(format_args!("a TensorFlow without {backend} shadows one with it"))
        .with("loads", folder(main.path()).display())
        .with("shadowed", format_args!("{} ({})", other.lib_dir.display(), other.label()))
        .help(program.advice_to_take("the second first"));
    Some(Finding::warning("shadowed", error))
}

fn dropped(framework: &SharedObject) -> Finding {
    let error = Error::new("TensorFlow's kernels were not linked")
        .with("loads", format_args!("only {}", framework.path().display()))
        .help("link through tensorlink-sys with the feature `tensorflow`, and write `use tensorlink_sys as _;`");
    Finding::error("dropped", error)
}
