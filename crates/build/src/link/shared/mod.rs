//! Plans the link of shared libraries.
//!
//! An *anchor* is a reference to one function of a library, which keeps `--as-needed` from dropping it. A *pin* is an
//! import stub whose SONAME is the library's path, which makes the linker write that path into `DT_NEEDED`.

pub(super) mod anchor;
mod dlls;
mod runtime_path;
mod stub;
mod tbd;
mod write;

pub use runtime_path::RuntimePath;

use super::Exports;
use crate::files::{self, link_name, soname};
use crate::{Env, Error, Result, Target};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use tensorlink_inspect::loader::Rule;
use tensorlink_inspect::{Format, SharedObject};
use tensorlink_locate::dlopened::MissingFiles;
use tensorlink_locate::{needs, vars};

/// One shared library of a link.
#[derive(Debug, Clone)]
pub struct Pin {
    object: SharedObject,
    needed_name: String,
    anchor: Option<String>,
}

impl Pin {
    /// Returns the path of the real library.
    pub fn path(&self) -> &Path {
        self.object.path()
    }

    /// Returns the name that the program records: a `DT_NEEDED` entry, an install name, or a DLL's name.
    pub fn needed_name(&self) -> &str {
        &self.needed_name
    }

    /// Returns the symbol that keeps the library in the link, or `None` if it is linked only when other code uses it.
    pub fn anchor(&self) -> Option<&str> {
        self.anchor.as_deref()
    }

    /// Returns the name that `-l` takes for the real library.
    fn link_name(&self) -> &str {
        link_name(self.path())
    }
}

/// Opens a library under its SONAME where that is the same file, since the
/// unversioned name is often a link that only a development package has.
fn open(target: &Target, path: &Path) -> Result<Rc<SharedObject>> {
    let object = target.open(path)?;
    let by_soname = path.with_file_name(files::name(soname(&object).as_ref()));
    let is_alias = by_soname != path && by_soname.canonicalize().ok() == path.canonicalize().ok();
    Ok(Rc::new(if is_alias { object.named(&by_soname) } else { object }))
}

/// The shared libraries that a link asks for.
#[derive(Debug, Clone, Default)]
pub(crate) struct Request {
    pub kept: Vec<PathBuf>,
    pub offered: Vec<PathBuf>,
    /// DLLs that the kept DLLs open by name later.
    pub dlopened: Vec<PathBuf>,
    /// The folders in which to look for what the kept libraries need.
    pub dirs: Vec<PathBuf>,
    /// The preferred anchors, if the program calls only C functions.
    pub c_anchors: Option<Vec<String>>,
    /// The preferred anchors of C++ libraries.
    pub cxx_anchors: Vec<String>,
    /// The symbols that the pins offer, if not all.
    pub exports: Option<Exports>,
}

#[derive(Debug, Clone)]
pub(crate) struct SharedPlan {
    pub format: Format,
    /// The pins, with those of the kept libraries first.
    pub pins: Vec<Pin>,
    /// Every library that the program loads.
    pub loaded: Vec<SharedObject>,
    /// Whether the program also needs a library that only the machine which runs it has.
    pub has_unseen_libraries: bool,
    /// The libraries to open early, each after those that it needs. They have no pin, so a program starts without them.
    pub early: Vec<PathBuf>,
    /// What the libraries will not find when they open it after the start.
    pub missing_files: MissingFiles,
    /// The DLLs that must be on `PATH`. Of two with one name, the first counts.
    dlls: Vec<PathBuf>,
    exports: Option<Exports>,
}

impl SharedPlan {
    pub fn anchors(&self) -> Vec<&str> {
        self.pins.iter().filter_map(Pin::anchor).collect()
    }

    /// Returns the rule that limits the symbols of a pin, if it has one.
    fn exports_of(&self, pin: &Pin) -> Option<&Exports> {
        self.exports.as_ref().filter(|exports| exports.covers(pin.path()))
    }
}

pub(crate) fn plan(env: &Env, link: &str, request: &Request, warnings: &mut Vec<String>) -> Result<SharedPlan> {
    let (target, mode) = (Target::from_env(env)?, RuntimePath::of_link(env, link)?);
    check_runtime(&target, &request.kept)?;
    let mut objects = request.kept.iter().map(|path| open(&target, path)).collect::<Result<Vec<_>>>()?;
    // The linker sees only pins, so nothing else checks what the real libraries need.
    let chain = needs::complete(env, &mut target.loader(env)?, &objects, &request.dirs)?;
    warnings.extend(chain.warnings);
    let mut dlls = Vec::new();
    if target.format == Format::Pe {
        objects.iter().try_for_each(|dll| dlls::import_library(dll.path()).map(|library| env.watch_file(library)))?;
        let own = chain.graph.loaded.iter().filter(|library| library.rule != Rule::DefaultDir);
        let own = own.map(|library| &library.object).chain(&chain.opened).map(|dll| dll.path().to_owned());
        dlls.extend(own.chain(request.dlopened.iter().cloned()));
    } else if mode != RuntimePath::System {
        objects.extend(chain.extra);
    }
    // The other modes do not say where these libraries will lie, and a wrong pin would keep the program from starting.
    objects.extend(chain.exposed.into_iter().filter(|_| mode == RuntimePath::Absolute));
    let early = chain.early.iter().map(|object| object.path().to_owned()).collect();
    let has_paths = target.format != Format::Pe && !objects.is_empty();
    if target.is_cross() && has_paths && env.text(vars::RUNTIME_PATH)?.is_none() {
        warnings.push(format!(
            "this cross build will look for its libraries where this machine has them. Set {}=absolute:<their folder on the target>, or ship it with `cargo tensorlink bundle`",
            vars::RUNTIME_PATH
        ));
    }
    let preferred = request.c_anchors.as_ref().unwrap_or(&request.cxx_anchors);
    let mut anchors = anchor::choose(&objects, preferred, &chain.graph)?.into_iter();
    // An offered library is left out on purpose, so it may be broken or absent without stopping the build.
    objects.extend(request.offered.iter().filter_map(|path| open(&target, path).ok()));
    for library in &chain.graph.loaded {
        if request.dirs.iter().any(|dir| library.object.path().starts_with(dir)) {
            env.watch_file(library.object.path());
        }
    }
    let pin = |object: Rc<SharedObject>| {
        env.watch_file(object.path());
        Ok(Pin { needed_name: mode.needed_name(&object)?, anchor: anchors.next(), object: Rc::unwrap_or_clone(object) })
    };
    let pins = objects.into_iter().map(pin).collect::<Result<_>>()?;
    let loaded = chain.graph.loaded.into_iter().map(|library| Rc::unwrap_or_clone(library.object)).collect();
    Ok(SharedPlan {
        format: target.format,
        pins,
        loaded,
        has_unseen_libraries: !chain.graph.missing.is_empty(),
        early,
        missing_files: chain.dlopened.missing_files(),
        dlls,
        exports: request.exports.clone(),
    })
}

fn check_runtime(target: &Target, kept: &[PathBuf]) -> Result<()> {
    if !target.crt_static || kept.is_empty() {
        return Ok(());
    }
    let (effect, or) = match target.format {
        Format::Pe => ("gives the program another C++ runtime than these libraries have", ""),
        _ => (
            "makes a program that cannot load libraries, but these exist only shared",
            ", or provide these as archives",
        ),
    };
    let error = Error::new(format_args!("+crt-static {effect}"));
    let error = error.with_each("shared", kept.iter().map(|path| path.display()));
    Err(error.help(format_args!("build with -C target-feature=-crt-static{or}")))
}
