//! Follows the `DT_NEEDED` entries and symbol versions of some libraries, and finds the files that the loader would miss.

use crate::dlopened::{self, Dlopened};
use crate::{Env, Error, Result, Target, cuda, files, vars};
use std::collections::HashSet;
use std::path::PathBuf;
use std::rc::Rc;
use tensorlink_inspect::loader::{Graph, Loader, Missing, MissingVersion, Rule, is_redistributable};
use tensorlink_inspect::{Format, SharedObject};

/// The libraries that a Rust program with C++ code needs by bare name. They load before any dependency of a library,
/// so the system's copies win unless the program names another copy by its path.
const RUNTIME: [&str; 2] = ["libstdc++.so.6", "libgcc_s.so.1"];

/// The parts of glibc. They work only with the system's own loader, so no other copy may replace them.
const C_LIBRARY: [&str; 6] = ["libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "librt.so.1", "libmvec.so.1"];

/// A set of libraries with which a program starts in an empty environment.
#[non_exhaustive]
pub struct Needs {
    /// The libraries that must also be named by their paths, because the loader would miss them or take an older copy.
    pub extra: Vec<Rc<SharedObject>>,
    /// The libraries that the program needs to start, and that a copy on `LD_LIBRARY_PATH` could replace.
    pub exposed: Vec<Rc<SharedObject>>,
    /// The libraries to open early by their paths, each after those that it needs. The program starts without them, but
    /// a later `dlopen` would miss them or could take another copy.
    pub early: Vec<Rc<SharedObject>>,
    /// Every library that loads at the start, with the early ones.
    pub graph: Graph,
    /// The libraries that load later.
    pub opened: Vec<Rc<SharedObject>>,
    /// What else is opened later, and what would then be missing.
    pub dlopened: Dlopened,
    /// One line for each GPU driver that is needed, and that this machine lacks.
    pub warnings: Vec<String>,
}

/// Follows the needs of `roots`. What the loader would miss is sought in `dirs`, and then on `LD_LIBRARY_PATH`.
/// Fails if a needed library is missing, damaged or too old.
pub fn complete(env: &Env, loader: &mut Loader, roots: &[Rc<SharedObject>], dirs: &[PathBuf]) -> Result<Needs> {
    let target = Target::from_env(env)?;
    let runtime = if target.format == Format::Elf { &RUNTIME[..] } else { &[] };
    let (mut extra, mut early): (Vec<Rc<SharedObject>>, Vec<Rc<SharedObject>>) = Default::default();
    let mut at_start = None;
    loop {
        let paths = roots.iter().chain(&extra).chain(&early).map(|object| object.path().to_string_lossy().into_owned());
        let names: Vec<_> = paths.chain(runtime.iter().map(|name| name.to_string())).collect();
        let graph = loader.resolve(&names);
        let pinned = roots.len() + extra.len() + early.len();
        let is_new = |name: &str| roots.iter().chain(&extra).chain(&early).all(|object| !answers_to(object, name));

        let absent =
            graph.missing.iter().find(|missing| missing.needed_by.is_some() && !cuda::is_driver(&missing.name));
        let found = if let Some(missing) = absent {
            let found = find(env, &target, loader, dirs, &missing.name, None)?;
            found
                .filter(|_| is_new(&missing.name) && !C_LIBRARY.contains(&&*missing.name))
                .ok_or_else(|| missing_library(&target, &graph, missing, dirs))?
        } else if let Some(missing) = graph.missing_versions().first() {
            let replaceable =
                missing.provider >= pinned && is_new(&missing.name) && !C_LIBRARY.contains(&&*missing.name);
            let found = find(env, &target, loader, dirs, &missing.name, Some(&missing.version))?;
            found.filter(|_| replaceable).ok_or_else(|| missing_version(&graph, missing))?
        } else if let Some(own) = newer_cxx_runtime(loader, &graph, dirs).filter(|_| is_new(RUNTIME[0])) {
            own
        } else {
            let (mut whole, at_start) = (graph.clone(), at_start.get_or_insert_with(|| graph.clone()));
            let dlopened = dlopened::follow(loader, &mut whole, dirs);
            let mut wanted = unreliable(env, &target, loader, dirs, &whole, &dlopened)?;
            wanted.retain(|object| is_new(files::soname(object)) && can_start(loader, &names, object, dirs));
            if !wanted.is_empty() {
                early.extend(wanted);
                continue;
            }
            let opened = whole.loaded.drain(graph.loaded.len()..).map(|library| library.object).collect();
            let drivers = graph.missing.iter().filter(|missing| missing.needed_by.is_some());
            let warning = |Missing { name, needed_by, .. }: &Missing| {
                let user = user(&graph, *needed_by);
                format!("{user} needs the driver's {name}: the program starts only on a machine that has it")
            };
            let warnings = drivers.map(warning).collect();
            let (exposed, early) = needs_first(&graph, &early)
                .into_iter()
                .partition(|object| at_start.position(files::soname(object)).is_some());
            return Ok(Needs { extra, exposed, early, graph, opened, dlopened, warnings });
        };
        // Once the program can start, whatever else is found is needed only by the libraries that are loaded early.
        if early.is_empty() { &mut extra } else { &mut early }.push(found);
    }
}

/// Orders files so that each follows those that it needs. The loader then reuses them, and searches for nothing.
pub fn needs_first(graph: &Graph, files: &[Rc<SharedObject>]) -> Vec<Rc<SharedObject>> {
    fn visit(graph: &Graph, index: usize, seen: &mut HashSet<usize>, order: &mut Vec<usize>) {
        if seen.insert(index) {
            let needs = graph.loaded[index].object.needed().iter().filter_map(|name| graph.position(name));
            needs.for_each(|need| visit(graph, need, seen, order));
            order.push(index);
        }
    }
    let (mut seen, mut order) = (HashSet::new(), Vec::new());
    (0..graph.loaded.len()).for_each(|index| visit(graph, index, &mut seen, &mut order));
    let objects = order.into_iter().map(|index| &graph.loaded[index].object);
    objects.filter(|object| files.iter().any(|file| file.is(object))).cloned().collect()
}

/// Returns the libraries of a libtorch that the loader cannot be relied on to find, at the start or later. Python's
/// `import torch` loads these by their paths. It does no such thing for TensorFlow, so neither does a program.
fn unreliable(
    env: &Env,
    target: &Target,
    loader: &mut Loader,
    dirs: &[PathBuf],
    whole: &Graph,
    dlopened: &Dlopened,
) -> Result<Vec<Rc<SharedObject>>> {
    let mut found = Vec::new();
    let Some(c10) = whole.loaded.iter().map(|library| &library.object).find(|object| files::stem_of(object) == "c10")
    else {
        return Ok(found);
    };
    if target.format != Format::Elf {
        return Ok(found);
    }
    for gap in dlopened.gaps.iter().filter(|gap| gap.is_missing_library()) {
        found.extend(match &gap.own {
            Some(own) => Some(Rc::clone(own)),
            None => by_start(loader, &target.library_path(env)?, &gap.name),
        });
    }
    // A libtorch that was built against the machine's own toolkit must not get the copies of another Python package.
    let uses_packages = c10.rpath().or(c10.runpath()).is_some_and(|list| list.contains("/nvidia/"));
    for library in whole.loaded.iter().filter(|library| cuda::is_of_toolkit(files::soname(&library.object))) {
        // Only a path and DT_RPATH outrank LD_LIBRARY_PATH.
        found.extend(match library.rule {
            Rule::Path | Rule::Rpath => None,
            Rule::Runpath => {
                Some(Rc::new(SharedObject::clone(&library.object).named(&files::tidy(library.object.path()))))
            }
            _ => first_in(loader, dirs, files::soname(&library.object), None).filter(|_| uses_packages),
        });
    }
    // Loading a library with no SONAME by its path would not make the loader take it for its name.
    found.retain(|object| answers_to(object, files::soname(object)));
    found.sort_by(|a, b| files::soname(a).cmp(files::soname(b)));
    found.dedup_by(|a, b| files::soname(a) == files::soname(b));
    Ok(found)
}

/// Returns the first library in `dirs` whose SONAME is its file name, and has this start.
fn by_start(loader: &mut Loader, dirs: &[PathBuf], start: &str) -> Option<Rc<SharedObject>> {
    let paths = dirs.iter().flat_map(|dir| files::entries(dir)).filter(|path| files::name(path).starts_with(start));
    paths.filter_map(|path| loader.open(&path).ok()?).find(|object| answers_to(object, files::name(object.path())))
}

/// Returns whether a program that needs `names` would also start if it needed `object` too.
fn can_start(loader: &mut Loader, names: &[String], object: &SharedObject, dirs: &[PathBuf]) -> bool {
    let known = loader.resolve(names).missing;
    let with = loader.resolve(&[names, &[object.path().to_string_lossy().into_owned()]].concat());
    let mut new = with.missing.iter().filter(|missing| known.iter().all(|known| known.name != missing.name));
    new.all(|missing| first_in(loader, dirs, &missing.name, None).is_some()) && with.missing_versions().is_empty()
}

/// Returns the install's own libstdc++, if it is newer than the one that would load. Symbol versions do not always show
/// the need: code from conda's GCC 13 starts with libstdc++ 12, and crashes when it first prints.
fn newer_cxx_runtime(loader: &mut Loader, graph: &Graph, dirs: &[PathBuf]) -> Option<Rc<SharedObject>> {
    let loaded = &graph.loaded[graph.position(RUNTIME[0])?].object;
    let mut own = dirs.iter().filter_map(|dir| loader.open(&dir.join(RUNTIME[0])).ok()?);
    own.find(|own| own.versions().len() > loaded.versions().len())
}

/// Returns whether the loader reuses this library for the needed `name`, once it has loaded it by its path.
fn answers_to(object: &SharedObject, name: &str) -> bool {
    match object.format() {
        Format::Pe => files::name(object.path()).eq_ignore_ascii_case(name),
        format => object.soname() == Some(name) && (format == Format::Elf || name.starts_with("@rpath/")),
    }
}

/// Finds a library that the loader would accept for `name`, and that has the symbol `version`.
fn find(
    env: &Env,
    target: &Target,
    loader: &mut Loader,
    dirs: &[PathBuf],
    name: &str,
    version: Option<&String>,
) -> Result<Option<Rc<SharedObject>>> {
    match first_in(loader, dirs, name, version) {
        Some(object) => Ok(Some(object)),
        // LD_LIBRARY_PATH is read only here, so that a change to it reruns only the builds that depend on it.
        None => Ok(first_in(loader, &target.library_path(env)?, name, version)),
    }
}

fn first_in(loader: &mut Loader, dirs: &[PathBuf], name: &str, version: Option<&String>) -> Option<Rc<SharedObject>> {
    let mut objects = dirs.iter().filter_map(|dir| loader.open(&dir.join(files::name(name.as_ref()))).ok()?);
    objects.find(|object| answers_to(object, name) && version.is_none_or(|version| object.versions().contains(version)))
}

fn user(graph: &Graph, index: Option<usize>) -> String {
    index.map_or_else(|| "the program".to_owned(), |index| graph.loaded[index].object.path().display().to_string())
}

fn missing_library(target: &Target, graph: &Graph, missing: &Missing, dirs: &[PathBuf]) -> Error {
    let needed_by = user(graph, missing.needed_by);
    if let Some(damaged) = &missing.damaged {
        return Error::new(format_args!("{} cannot be loaded", missing.name))
            .with("file", damaged)
            .with("needed", format_args!("by {needed_by}"))
            .help("install the package that holds this file again");
    }
    let others = graph.missing.iter().filter(|other| other.name != missing.name).map(|other| other.name.as_str());
    let is_absent = |name: &&str| !dirs.iter().any(|dir| dir.join(files::name(name.as_ref())).exists());
    let mut others: Vec<_> = others.filter(is_absent).collect();
    let packages = nvidia_packages(graph, &[&[missing.name.as_str()], &others[..]].concat());
    others.truncate(8);
    let variable = target.format.path_variable();
    let is_of_toolchain =
        [&C_LIBRARY[..], &RUNTIME].concat().contains(&&*missing.name) || missing.name.starts_with("ld-linux");
    let searched =
        format!("that library's own search path, the install's folders, {variable} and the system's folders");
    Error::new(format_args!("{} is missing", missing.name))
        .with("needed", format_args!("by {needed_by}"))
        .with_each("also", (!others.is_empty()).then(|| format!("missing: {}", others.join(", "))))
        .detail("searched", searched)
        .with_each("packages", packages.as_ref().map(|(packages, _)| packages))
        .help(match &packages {
            Some((_, dir)) => format!(
                "install those with pip's --target set to {}, or put the folder that has them on {variable} for the build",
                dir.display()
            ),
            None if is_redistributable(&missing.name) => "install the latest Visual C++ Redistributable".to_owned(),
            None if target.is_cross() && is_of_toolchain => {
                format!("set {} to the folder that stands for / on the target", vars::SYSROOT)
            }
            None if missing.name.starts_with(['/', '@']) && !missing.name.starts_with("@rpath/") => {
                "install the package that holds it again".to_owned()
            }
            None => format!("install the package that holds it, or put its folder on {variable} for the build"),
        })
}

/// Returns pip's packages for those of `names` that are NVIDIA's, and the folder in which libtorch looks for them.
fn nvidia_packages(graph: &Graph, names: &[&str]) -> Option<(String, PathBuf)> {
    let mut objects = graph.loaded.iter().map(|library| &library.object);
    let cuda =
        objects.clone().find(|object| files::stem_of(object) == "torch_cuda" && object.format() == Format::Elf)?;
    // The linear solvers need cuSOLVER too, which nothing names at the start.
    let solver =
        (names.len() > 1 && cuda.path().with_file_name("libtorch_cuda_linalg.so").exists()).then_some("libcusolver.so");
    let major = objects.find_map(|object| object.needed().iter().find_map(|name| cuda::major_of(name)));
    let packages = cuda::pip_packages(&Vec::from_iter(names.iter().copied().chain(solver)), major);
    Some((packages.filter(|_| cuda::is_of_toolkit(names[0]))?, cuda.path().ancestors().nth(3)?.to_owned()))
}

fn missing_version(graph: &Graph, missing: &MissingVersion) -> Error {
    let provider = graph.loaded[missing.provider].object.path();
    Error::new(format_args!("{} is too old: it lacks the symbol version {}", files::name(provider), missing.version))
        .with("found", provider.display())
        .with("needed", format_args!("by {}", user(graph, Some(missing.needed_by))))
        .help(if C_LIBRARY.contains(&&*missing.name) {
            "use a build of that library for an older system, or a newer system".to_owned()
        } else {
            format!("put a folder with a newer {} on LD_LIBRARY_PATH for the build", missing.name)
        })
}
