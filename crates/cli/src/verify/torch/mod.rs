//! Finds which libtorch a program loads, and which of its backends get registered.

mod evidence;

use super::facts::{BackendFacts, Linked};
use super::program::{Program, folder};
use crate::finding::Finding;
use crate::framework::Framework;
use crate::{Error, Result};
use evidence::{Part, backends, is_own};
use std::path::{Path, PathBuf};
use tensorlink_inspect::{Format, SharedObject};
use tensorlink_locate::Backend;
use tensorlink_locate::Version;
use tensorlink_locate::files::{stem, stem_of};
use tensorlink_locate::torch::{Record, stated_label};

const FUSER: &str = "nvfuser_codegen";

struct Survey<'a> {
    program: &'a Program,
    /// The files that may be the user's own: all but libtorch, TensorFlow and their dependencies.
    users: Vec<&'a SharedObject>,
    /// The user's files that have libtorch statically linked into them.
    static_hosts: Vec<&'a SharedObject>,
    /// The folder from which libtorch's shared libraries are loaded.
    loaded_dir: Option<PathBuf>,
    /// The library folder of the install whose headers the program was compiled with.
    built_dir: Option<PathBuf>,
    /// The folders in which the loader searches for libtorch.
    searched: Vec<PathBuf>,
    record: Option<Record>,
}

pub fn read(program: &mut Program, findings: &mut Vec<Finding>) -> Result<Option<Linked>> {
    open_fuser(program);
    let position = |name| program.objects().position(|object| stem_of(object) == name);
    let main = position("torch_cpu").or_else(|| position("c10"));
    let searched = main.map(|index| program.dirs_searched_for(index)).unwrap_or_default();
    let (program, main) = (&*program, main.map(|index| program.object(index)));

    let is_foreign = |stem: &str| is_own(stem) || stem == FUSER || stem.starts_with("tensorflow");
    let foreign = program.reached_from(|object| is_foreign(stem_of(object)));
    let users: Vec<_> =
        program.objects().zip(foreign).filter(|(_, foreign)| !foreign).map(|(object, _)| object).collect();
    let (mut static_hosts, mut headers) = (Vec::new(), None);
    for user in &users {
        static_hosts.extend(evidence::has_static_core(user)?.then_some(*user));
    }
    let is_missing = program.graph.missing.iter().any(|missing| is_own(stem(&missing.name)));
    if main.is_none() && static_hosts.is_empty() && !is_missing {
        return Ok(None);
    }
    for user in &users {
        headers = headers.map_or_else(|| evidence::headers_of(program, user), |found| Ok(Some(found)))?;
    }
    // The headers at that path may have been replaced since the build, but the record has not.
    let mut records: Vec<_> = users.iter().filter_map(|user| Record::of(user)).collect();
    let oldest = records.iter().filter_map(|record| record.oldest).max();
    // A file with the shim fits only one release, so its record comes before those of files on the stable ABI.
    records.sort_by_key(|record| record.oldest.is_some());
    let record = records.into_iter().next();
    let of_shim = record.as_ref().filter(|record| record.oldest.is_none());
    let built = of_shim.map(|record| record.version).or(headers.as_ref().map(|(_, version)| *version));
    let built_dir = headers.as_ref().and_then(|(dir, _)| lib_dir_beside(program, dir));
    let survey = Survey {
        program,
        users,
        static_hosts,
        loaded_dir: main.map(|main| folder(main.path())),
        built_dir,
        searched,
        record,
    };

    let version = match main {
        Some(main) => version_of(program, main),
        None => built.filter(|_| !survey.static_hosts.is_empty()).map(|version| version.to_string()),
    };
    findings.extend(survey.two_copies().or_else(|| survey.mixed()));
    if let (Some(main), Some(loaded), Some(built)) = (main, version.as_deref().and_then(Version::parse), built) {
        findings.extend(other_version(program, main, loaded, built, headers.as_ref()));
    }
    if let (Some(main), Some(oldest)) = (main, oldest) {
        findings.extend(too_old(main, version.as_deref().and_then(Version::parse), oldest)?);
    }
    Ok(Some(Linked {
        library: Framework::Torch,
        path: main.or(survey.static_hosts.first().copied()).map(|object| object.path().to_owned()),
        version,
        is_static: main.is_none() && !survey.static_hosts.is_empty(),
        built_against: headers.zip(built).map(|((dir, _), version)| (dir, version.to_string())),
        record: survey.record.clone(),
        operator_count: survey.static_hosts.iter().find_map(|host| Record::of(host)?.operator_count),
        backends: backends(program.format())
            .iter()
            .map(|(backend, parts)| survey.backend(*backend, parts))
            .collect::<Result<_>>()?,
    }))
}

/// Adds the library that libtorch 2.0 and 2.1 open in a static initializer. It brings CUDA into a program that did not
/// link it. A program that was built to leave CUDA out is judged and bundled by that choice.
fn open_fuser(program: &mut Program) {
    let position = |name| program.objects().position(|object| stem_of(object) == name);
    let (Some(opener), None) = (position("torch_cpu"), position("torch_cuda")) else { return };
    let (mut with, name) = (program.graph.clone(), program.format().library_file(FUSER));
    program.loader.dlopen(&mut with, &name, opener);
    if with.missing.len() == program.graph.missing.len()
        && program.objects().find_map(Record::of).is_none_or(|record| record.linked.contains(&Backend::Cuda))
        && program.object(opener).has_constant(b"TORCH_NVFUSER_LIBRARY_PATH").unwrap_or(false)
    {
        program.graph = with;
    }
}

fn lib_dir_beside(program: &Program, include_dir: &Path) -> Option<PathBuf> {
    let dirs = ["lib".to_owned(), "lib64".to_owned(), format!("lib/{}", program.file().arch().multiarch())];
    let files = ["libc10.so", "libc10.a", "libc10.dylib", "c10.lib"];
    let has_c10 = |dir: &PathBuf| files.iter().any(|file| program.root.real(&dir.join(file)).is_some());
    dirs.into_iter().map(|below| include_dir.with_file_name(below)).find(has_c10)
}

fn version_of(program: &Program, main: &SharedObject) -> Option<String> {
    let by_soname = || Some(Version::parse(main.soname()?.split_once(".so.")?.1)?.to_string());
    let dirs = [program.root.real(&folder(main.path())), program.root.real(main.path()).map(|real| folder(&real))];
    dirs.into_iter().flatten().find_map(|dir| stated_label(&dir)).or_else(by_soname)
}

fn other_version(
    program: &Program,
    main: &SharedObject,
    loaded: Version,
    built: Version,
    headers: Option<&(PathBuf, Version)>,
) -> Option<Finding> {
    let help = match headers {
        Some((_, now)) if *now == built => program.advice_to_take("the right one first"),
        _ => "build it again, or give it the libtorch that it was built against".to_owned(),
    };
    let error = Error::new(format_args!("it was built against libtorch {built}, but loads {loaded}"))
        .with_each("headers", headers.map(|(dir, _)| dir.display()))
        .with("loads", main.path().display())
        .help(help);
    // Patch releases keep the ABI, so only a different major or minor version is an error.
    (loaded != built)
        .then(|| Finding { is_error: loaded.series() != built.series(), ..Finding::error("other-version", error) })
}

/// Judges the libtorch of a program on the stable ABI. One that states no release must have a function that 2.10 brought.
fn too_old(main: &SharedObject, loaded: Option<Version>, oldest: Version) -> Result<Option<Finding>> {
    let (major, minor) = oldest.series();
    let (is_error, loaded) = match loaded {
        Some(loaded) if loaded >= oldest => return Ok(None),
        Some(loaded) => (true, loaded.to_string()),
        None if !main.defines(b"torch_call_dispatcher")? => (true, "one that is older than 2.10".to_owned()),
        None if oldest.series() == (2, 10) => return Ok(None),
        None => (false, "one whose files state no release".to_owned()),
    };
    let error = Error::new(format_args!("it needs libtorch {major}.{minor} or later, but loads {loaded}"))
        .with("loads", main.path().display())
        .help(format_args!("give it libtorch {major}.{minor} or later"));
    Ok(Some(Finding { is_error, ..Finding::error("other-version", error) }))
}

impl Survey<'_> {
    fn own(&self) -> impl Iterator<Item = &SharedObject> {
        self.program.objects().filter(|object| is_own(stem_of(object)))
    }

    fn two_copies(&self) -> Option<Finding> {
        let of = |name| self.own().filter(move |object| stem_of(object) == name);
        let cores = self.static_hosts.iter().copied().chain(of("c10")).collect::<Vec<_>>();
        let copies = if cores.len() > 1 { cores } else { of("torch_cpu").collect() };
        let [first, second, ..] = copies[..] else { return None };
        let error = Error::new("two copies of libtorch load, which aborts the program or splits its registry")
            .with("first", first.path().display())
            .with("second", second.path().display())
            .help("build the program and each of its libraries against one shared libtorch");
        Some(Finding::error("two-copies", error))
    }

    fn mixed(&self) -> Option<Finding> {
        let (program, first) = (self.program, self.own().next()?);
        let real_dir = |object: &SharedObject| program.root.real(object.path()).map(|real| folder(&real));
        let is_apart = |other: &&SharedObject| {
            !program.is_same(&folder(first.path()), &folder(other.path())) && real_dir(first) != real_dir(other)
        };
        let second = self.own().find(is_apart)?;
        let error = Error::new("its parts of libtorch come from two installs")
            .with("first", first.path().display())
            .with("second", second.path().display())
            .help(format_args!("put the folder of one whole install first on {}", program.format().path_variable()));
        Some(Finding::error("mixed-installs", error))
    }

    fn backend(&self, backend: Backend, parts: &[Part]) -> Result<BackendFacts> {
        let states = parts.iter().map(|part| Ok((part.name, part.is_in(self.program, &self.static_hosts)?)));
        let mut facts = BackendFacts::new(backend, states.collect::<Result<_>>()?);
        let Some(kernels) = parts.last() else { return Ok(facts) };
        let (is_static, format) = (!self.static_hosts.is_empty(), self.program.format());
        let file = if is_static { format!("lib{}.a", kernels.library) } else { format.library_file(kernels.library) };
        let file_in = |dir: &PathBuf| Some(dir.join(&file)).filter(|path| self.program.root.real(path).is_some());
        let own = self.loaded_dir.as_ref().and_then(file_in);
        let elsewhere = self.built_dir.iter().chain(&self.searched).find_map(file_in);
        // libtorch.so depends on every backend of its install, but torch.dll depends on none.
        let mut needs = self.users.iter().flat_map(|user| user.needed()).map(|name| stem(name));
        let is_asked = needs.any(|stem| (stem == "torch" && format != Format::Pe) || kernels.is_library(stem));

        if let (Some(loaded), None, Some(other)) = (&self.loaded_dir, &own, &elsewhere)
            && backend != Backend::Cpu
            && !self.searched.is_empty()
            && (is_asked || self.searched.contains(&folder(other)))
        {
            facts.reasons.push(shadowed(self.program, backend, loaded, &folder(other)));
        }
        let has_some_part = !facts.parts_that_are(Some(true)).is_empty();
        let is_lost = if is_static {
            facts.registered() == Some(false) && (backend == Backend::Cpu || has_some_part || elsewhere.is_some())
        } else {
            // MPS is part of libtorch_cpu, so it has no library of its own that a linker could drop.
            let is_installed = backend != Backend::Mps && (own.is_some() || elsewhere.is_some());
            is_installed && !is_asked && facts.registered() != Some(true)
        };
        let installed = own.or(elsewhere);
        match self
            .record
            .as_ref()
            .filter(|record| !record.linked.contains(&backend) && facts.registered() != Some(true))
        {
            Some(record) if record.installed.contains(&backend) => facts.is_left_out = !is_asked,
            Some(record) if is_lost => facts.reasons.push(built_without(backend, record, installed.as_deref())),
            None if is_lost => facts.reasons.push(dropped(&facts, installed.as_deref(), kernels, format, is_static)),
            _ => {}
        }
        Ok(facts)
    }
}

fn shadowed(program: &Program, backend: Backend, loaded: &Path, other: &Path) -> Finding {
    let described = |dir: &Path| {
        format!("{}{}", dir.display(), stated_label(dir).map(|label| format!(" ({label})")).unwrap_or_default())
    };
    let error = Error::new(format_args!("a libtorch without {backend} shadows one with it"))
        .with("loads", described(loaded))
        .with("shadowed", described(other))
        .help(program.advice_to_take("the second first"));
    Finding::warning("shadowed", error)
}

fn built_without(backend: Backend, record: &Record, installed: Option<&Path>) -> Finding {
    let error =
        Error::new(format_args!("{backend} is installed, but the program was built against a libtorch without it"))
            .with_each("found", installed.map(Path::display))
            .with("built", format_args!("against {}+{}", record.version, record.variant))
            .help(
                "run `cargo clean -p tensorlink-sys`, with --release if you use that, and build against this libtorch",
            );
    Finding::warning("built-without", error)
}

fn dropped(facts: &BackendFacts, installed: Option<&Path>, kernels: &Part, format: Format, is_static: bool) -> Finding {
    let cause = if installed.is_some() { "is installed, but was not linked" } else { "was not linked whole" };
    let lacking = facts.parts_that_are(Some(false)).join(" and ");
    let reason = match is_static {
        true => format!("the program lacks its {lacking}, which nothing refers to"),
        false => "the program does not need that library: linkers drop one that nothing calls".to_owned(),
    };
    let by_hand = match (format, is_static) {
        (Format::Pe, _) => "/INCLUDE: and a function of ",
        (Format::MachO, true) => "-Wl,-all_load -l",
        (Format::MachO, false) => "-Wl,-needed-l",
        (_, true) => "-Wl,--whole-archive -l",
        (_, false) => "-Wl,--no-as-needed -l",
    };
    let error = Error::new(format_args!("{} {cause}", facts.backend))
        .with_each("found", installed.map(Path::display))
        .with("reason", reason)
        .help("depend on tensorlink-sys, write `use tensorlink_sys as _;`, and leave TENSORLINK_BACKENDS unset")
        .help(format_args!("or, outside Rust, link with {by_hand}{}", kernels.library));
    // A dropped GPU backend is only a warning, because the program may not need a GPU.
    Finding { is_error: facts.backend == Backend::Cpu, ..Finding::error("dropped", error) }
}
