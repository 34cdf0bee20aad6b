//! Shared libraries: anchors keep them in the link, and pins say where they are.

pub(crate) mod anchor;
pub(crate) mod chain;
mod elf_file;
mod runtime_path;
mod stub;
mod tbd;
mod write;

pub use runtime_path::RuntimePath;

use crate::target::Target;
use crate::{Env, Error, Result, files, vars};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use tensorlink_inspect::loader::{Graph, Rule};
use tensorlink_inspect::{Format, SharedObject};

/// One shared library of a link.
#[derive(Debug, Clone)]
pub struct Pin {
    object: Rc<SharedObject>,
    needed_name: String,
    anchor: Option<String>,
}

impl Pin {
    /// The real library.
    pub fn path(&self) -> &Path {
        self.object.path()
    }

    /// The name by which the program will need it: its `DT_NEEDED` entry, its install name, or its DLL's name.
    pub fn needed_name(&self) -> &str {
        &self.needed_name
    }

    /// The symbol that keeps it in the link; `None` if it stays out unless other code uses it.
    pub fn anchor(&self) -> Option<&str> {
        self.anchor.as_deref()
    }

    /// The name that `-l` takes for the real library.
    fn link_name(&self) -> &str {
        link_name(self.path())
    }
}

/// `c10` for `libc10.so.1.13`, `libc10.a`, `libc10.2.dylib` or `c10.dll`.
pub fn link_name(path: &Path) -> &str {
    let file = files::name(path);
    let stem = match file.rsplit_once('.') {
        Some((stem, extension)) if extension == "a" || extension.eq_ignore_ascii_case("dll") => stem,
        Some((stem, "dylib")) => stem.split('.').next().unwrap_or(stem),
        _ => file.split(".so").next().unwrap_or(file),
    };
    stem.strip_prefix("lib").unwrap_or(stem)
}

pub(crate) fn soname(object: &SharedObject) -> &str {
    object.soname().unwrap_or_else(|| files::name(object.path()))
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
    /// DLLs that the kept ones open by name later.
    pub opened_later: Vec<PathBuf>,
    /// Where to look for what the kept ones need.
    pub dirs: Vec<PathBuf>,
    /// What the anchors start with, where they can, if the program calls only C functions.
    pub c_prefix: Option<&'static str>,
}

#[derive(Debug, Clone)]
pub(crate) struct SharedPlan {
    pub format: Format,
    /// The kept ones first.
    pub pins: Vec<Pin>,
    /// All that a program with them loads.
    pub graph: Graph,
    /// Those that must be on `PATH`. Of two with one name, the first counts.
    dlls: Vec<PathBuf>,
}

impl SharedPlan {
    pub fn anchors(&self) -> Vec<&str> {
        self.pins.iter().filter_map(Pin::anchor).collect()
    }
}

pub(crate) fn plan(env: &Env, link: &str, request: &Request, warnings: &mut Vec<String>) -> Result<SharedPlan> {
    let (target, mode) = (Target::from_env(env)?, RuntimePath::of_link(env, link)?);
    check_runtime(&target, &request.kept)?;
    let mut objects = request.kept.iter().map(|path| open(&target, path)).collect::<Result<Vec<_>>>()?;
    let chain = chain::complete(env, &mut target.loader(env)?, &objects, &request.dirs)?;
    warnings.extend(chain.warnings);
    let mut dlls = Vec::new();
    if target.format == Format::Pe {
        objects.iter().try_for_each(|dll| write::import_library(dll.path()).map(|library| env.watch_file(library)))?;
        let own = chain.graph.loaded.iter().filter(|library| library.rule != Rule::DefaultDir);
        dlls.extend(own.map(|library| library.object.path().to_owned()).chain(request.opened_later.iter().cloned()));
    } else if mode != RuntimePath::System {
        objects.extend(chain.extra);
    }
    if target.is_cross()
        && target.format != Format::Pe
        && !objects.is_empty()
        && env.text(vars::RUNTIME_PATH)?.is_none()
    {
        warnings.push(format!(
            "this cross build will look for its libraries where this machine has them. Set {}=absolute:<their folder on the target>, or ship it with `cargo tensorlink bundle`",
            vars::RUNTIME_PATH
        ));
    }
    // Any other C name may be of a library that was linked in, such as MKL, which the program may have elsewhere.
    let prefix = request.c_prefix.unwrap_or(if target.format == Format::Pe { "?" } else { "_ZN" });
    let mut anchors = anchor::choose(&objects, prefix, &chain.graph)?.into_iter();
    // What is left out on purpose may be broken or absent without stopping the build.
    objects.extend(request.offered.iter().filter_map(|path| open(&target, path).ok()));
    for library in &chain.graph.loaded {
        if request.dirs.iter().any(|dir| library.object.path().starts_with(dir)) {
            env.watch_file(library.object.path());
        }
    }
    let pin = |object: Rc<SharedObject>| {
        env.watch_file(object.path());
        Ok(Pin { needed_name: mode.needed_name(&object)?, anchor: anchors.next(), object })
    };
    let pins = objects.into_iter().map(pin).collect::<Result<_>>()?;
    Ok(SharedPlan { format: target.format, pins, graph: chain.graph, dlls })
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
    let error = kept.iter().fold(error, |error, path| error.with("shared", path.display()));
    Err(error.help(format_args!("build with -C target-feature=-crt-static{or}")))
}
