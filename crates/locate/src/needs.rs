//! Follows the `DT_NEEDED` entries and symbol versions of some libraries, and finds the files that the loader would miss.

use crate::{Env, Error, Result, Target, files, vars};
use std::path::PathBuf;
use std::rc::Rc;
use tensorlink_inspect::loader::{Graph, Loader, Missing, MissingVersion, is_redistributable};
use tensorlink_inspect::{Format, SharedObject};

/// The libraries that a Rust program with C++ code needs by bare name. They load before any dependency of a library,
/// so the system's copies win unless the program names another copy by its path.
const RUNTIME: [&str; 2] = ["libstdc++.so.6", "libgcc_s.so.1"];

/// The parts of glibc. They work only with the system's own loader, so no other copy may replace them.
const C_LIBRARY: [&str; 6] = ["libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "librt.so.1", "libmvec.so.1"];

/// GPU drivers, which the machine that builds need not have.
const DRIVERS: [&str; 4] = ["libcuda.so.1", "libnvidia-ml.so.1", "nvcuda.dll", "nvml.dll"];

/// A set of libraries with which a program starts in an empty environment.
#[non_exhaustive]
pub struct Needs {
    /// The libraries that must also be named by their paths, because the loader would miss them or take an older copy.
    pub extra: Vec<Rc<SharedObject>>,
    /// Every library that loads.
    pub graph: Graph,
    /// One line for each GPU driver that is needed, and that this machine lacks.
    pub warnings: Vec<String>,
}

/// Follows the needs of `roots`. What the loader would miss is sought in `dirs`, and then on `LD_LIBRARY_PATH`.
/// Fails if a needed library is missing, damaged or too old.
pub fn complete(env: &Env, loader: &mut Loader, roots: &[Rc<SharedObject>], dirs: &[PathBuf]) -> Result<Needs> {
    let target = Target::from_env(env)?;
    let runtime = if target.format == Format::Elf { &RUNTIME[..] } else { &[] };
    let mut extra: Vec<Rc<SharedObject>> = Vec::new();
    loop {
        let paths = roots.iter().chain(&extra).map(|object| object.path().to_string_lossy().into_owned());
        let graph = loader.resolve(&paths.chain(runtime.iter().map(|name| name.to_string())).collect::<Vec<_>>());
        let pinned = roots.len() + extra.len();
        let is_new = |name: &str| roots.iter().chain(&extra).all(|object| !answers_to(object, name));

        let absent =
            graph.missing.iter().find(|missing| missing.needed_by.is_some() && !DRIVERS.contains(&&*missing.name));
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
            let drivers = graph.missing.iter().filter(|missing| missing.needed_by.is_some());
            let warning = |Missing { name, needed_by, .. }: &Missing| {
                let user = user(&graph, *needed_by);
                format!("{user} needs the driver's {name}: the program starts only on a machine that has it")
            };
            let warnings = drivers.map(warning).collect();
            return Ok(Needs { extra, graph, warnings });
        };
        extra.push(found);
    }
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
    let mut first_in = |dirs: &[PathBuf]| {
        let mut objects = dirs.iter().filter_map(|dir| loader.open(&dir.join(files::name(name.as_ref()))).ok()?);
        objects.find(|object| {
            answers_to(object, name) && version.is_none_or(|version| object.versions().contains(version))
        })
    };
    match first_in(dirs) {
        Some(object) => Ok(Some(object)),
        // LD_LIBRARY_PATH is read only here, so that a change to it reruns only the builds that depend on it.
        None => Ok(first_in(&target.library_path(env)?)),
    }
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
    let others: Vec<_> = others.filter(is_absent).take(8).collect();
    let variable = target.format.path_variable();
    let is_of_toolchain =
        [&C_LIBRARY[..], &RUNTIME].concat().contains(&&*missing.name) || missing.name.starts_with("ld-linux");
    let searched =
        format!("that library's own search path, the install's folders, {variable} and the system's folders");
    Error::new(format_args!("{} is missing", missing.name))
        .with("needed", format_args!("by {needed_by}"))
        .with_each("also", (!others.is_empty()).then(|| format!("missing: {}", others.join(", "))))
        .detail("searched", searched)
        .help(match () {
            () if is_redistributable(&missing.name) => "install the latest Visual C++ Redistributable".to_owned(),
            () if target.is_cross() && is_of_toolchain => {
                format!("set {} to the folder that stands for / on the target", vars::SYSROOT)
            }
            () if missing.name.starts_with(['/', '@']) && !missing.name.starts_with("@rpath/") => {
                "install the package that holds it again".to_owned()
            }
            () => format!("install the package that holds it, or put its folder on {variable} for the build"),
        })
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
