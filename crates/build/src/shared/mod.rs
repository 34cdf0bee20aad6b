//! Shared libraries: anchors keep them in the link, and pins say where they are.

pub(crate) mod anchor;
pub(crate) mod chain;
mod runtime_path;
mod stub;

pub use runtime_path::RuntimePath;

use crate::target::Target;
use crate::{Env, Result, files};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use stub::Stub;
use tensorlink_inspect::SharedObject;
use tensorlink_inspect::loader::Loader;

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

    /// What the program's `DT_NEEDED` entry for it will be.
    pub fn needed_name(&self) -> &str {
        &self.needed_name
    }

    /// The symbol that keeps it in the link; `None` if it stays out unless other code uses it.
    pub fn anchor(&self) -> Option<&str> {
        self.anchor.as_deref()
    }

    /// The name that `-l` takes for the real library.
    pub(crate) fn link_name(&self) -> &str {
        link_name(self.path())
    }

    /// Writes this pin into `dir` as `lib<name>.so`, and gives the names that `-l` takes for it.
    pub(crate) fn write(&self, dir: &Path, name: &str, all: &[Pin]) -> Result<Vec<String>> {
        let anchor = self.anchor();
        let cedes = all.iter().filter_map(Pin::anchor).filter(|other| Some(*other) != anchor).collect();
        let mut stubs =
            vec![(name.to_owned(), Stub { soname: &self.needed_name, exports: true, claims: anchor, cedes })];
        // The loader aborts on a versioned symbol whose library is named with
        // $ORIGIN. So that name gets the anchor alone, and the symbols come under
        // the bare name, which by then matches the library that is loaded.
        if self.needed_name.starts_with("$ORIGIN/") && !self.object.versions().is_empty() && anchor.is_some() {
            let cedes = all.iter().filter_map(Pin::anchor).collect();
            stubs[0].1.exports = false;
            stubs.push((
                format!("{name}_symbols"),
                Stub { soname: soname(&self.object), exports: true, claims: None, cedes },
            ));
        }
        for (name, stub) in &stubs {
            files::write(&dir.join(format!("lib{name}.so")), stub.render(&self.object)?)?;
        }
        Ok(stubs.into_iter().map(|(name, _)| name).collect())
    }
}

/// `c10` for `libc10.so.1.13` or `libc10.a`.
pub fn link_name(path: &Path) -> &str {
    let file = files::name(path);
    let stem = file.strip_suffix(".a").or_else(|| file.split(".so").next()).unwrap_or(file);
    stem.strip_prefix("lib").unwrap_or(stem)
}

pub(crate) fn soname(object: &SharedObject) -> &str {
    object.soname().unwrap_or_else(|| files::name(object.path()))
}

/// Opens a library under its SONAME where that is the same file, since the
/// unversioned name is often a link that only a development package has.
fn open(target: &Target, path: &Path) -> Result<Rc<SharedObject>> {
    let object = SharedObject::open(path)?;
    target.check(path, object.arch())?;
    let by_soname = path.with_file_name(soname(&object));
    let is_alias = by_soname != path && by_soname.canonicalize().ok() == path.canonicalize().ok();
    Ok(Rc::new(if is_alias { SharedObject::open(by_soname)? } else { object }))
}

/// Plans the pins for libraries that are `kept` or only `offered`, and for what the kept ones need from `dirs`.
pub(crate) fn plan(
    env: &Env,
    link: &str,
    anchor_prefix: &str,
    kept: &[PathBuf],
    offered: &[PathBuf],
    dirs: &[PathBuf],
    warnings: &mut Vec<String>,
) -> Result<Vec<Pin>> {
    let (target, mode) = (Target::from_env(env)?, RuntimePath::of_link(env, link)?);
    let mut objects = kept.iter().map(|path| open(&target, path)).collect::<Result<Vec<_>>>()?;
    let chain = chain::complete(env, &mut Loader::new(target.arch), &objects, dirs)?;
    warnings.extend(chain.warnings);
    if mode != RuntimePath::System {
        objects.extend(chain.extra);
    }
    let mut anchors = anchor::choose(&objects, anchor_prefix, &chain.graph)?.into_iter();
    // What is left out on purpose may be broken or absent without stopping the build.
    objects.extend(offered.iter().filter_map(|path| open(&target, path).ok()));
    for library in &chain.graph.loaded {
        if dirs.iter().any(|dir| library.object.path().starts_with(dir)) {
            env.watch_file(library.object.path());
        }
    }
    let pin = |object: Rc<SharedObject>| {
        env.watch_file(object.path());
        Ok(Pin { needed_name: mode.needed_name(object.path(), soname(&object))?, anchor: anchors.next(), object })
    };
    objects.into_iter().map(pin).collect()
}
