//! Links C++ libraries so that their static initializers run. Nothing here knows a tensor library.

mod archives;
mod elf_file;
mod exports;
pub(crate) mod extras;
mod inputs;
mod plan;
mod preinit;
mod shared;

pub use archives::Registrar;
pub(crate) use archives::{Code, Fate};
pub(crate) use exports::Exports;
pub use plan::LinkPlan;
pub use shared::{Pin, RuntimePath};

use crate::{Env, Error, Result, Target};
use archives::{Choose, Groups, InstructionSetOf};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

/// A list of the C++ libraries that a crate wants linked.
///
/// ```no_run
/// # fn main() -> std::process::ExitCode {
/// tensorlink_build::run(|env, cargo| {
///     let link = tensorlink_build::Link::new("codecs").keep_shared("/opt/codecs/lib/libcodecs.so");
///     link.plan(env)?.emit(env, cargo)
/// })
/// # }
/// ```
///
/// The crate must then have `include!(concat!(env!("OUT_DIR"), "/codecs-anchors.rs"));`, after its `extern` blocks.
#[derive(Debug, Clone)]
pub struct Link {
    name: String,
    shared: shared::Request,
    archives: archives::Request,
    aliases: Vec<String>,
}

impl Link {
    /// Makes an empty link. `name`, of letters, digits and `_`, starts the name of each file that the link writes.
    /// Users choose a run-time path for this link alone with `TENSORLINK_RUNTIME_PATH=<name>:<mode>`.
    pub fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            shared: shared::Request::default(),
            archives: archives::Request::default(),
            aliases: Vec::new(),
        }
    }

    /// Adds a shared library, by its absolute path, that loads even if nothing calls it.
    /// A DLL needs its `.lib` beside it, or in the `lib` beside its folder.
    pub fn keep_shared(mut self, path: impl Into<PathBuf>) -> Self {
        self.shared.kept.push(path.into());
        self
    }

    /// Adds a shared library that is linked only if another crate links it by name. It is then loaded from `path`.
    pub fn offer_shared(mut self, path: impl Into<PathBuf>) -> Self {
        self.shared.offered.push(path.into());
        self
    }

    /// Adds a DLL that a kept DLL opens by name later.
    pub(crate) fn dlopened(mut self, path: PathBuf) -> Self {
        self.shared.dlopened.push(path);
        self
    }

    /// Adds a static archive, by its absolute path, whose [`Registrar`]s are linked even if nothing calls them.
    /// This works only for Linux.
    pub fn keep_archive(mut self, path: impl Into<PathBuf>) -> Self {
        self.archives.scanned.push(path.into());
        self
    }

    /// Adds a static archive that keeps every registrar, whatever `keep_groups` says.
    pub(crate) fn keep_ungrouped_archive(mut self, path: &Path) -> Self {
        self.archives.ungrouped.push(path.to_owned());
        self.keep_archive(path)
    }

    /// Adds an archive or a shared library that is linked as usual, if the kept archives need its symbols.
    pub fn dependency(mut self, path: impl Into<PathBuf>) -> Self {
        self.archives.dependencies.push(path.into());
        self
    }

    /// Makes the link fail with `error` if the kept archives need `symbol`, and neither a dependency nor a library in
    /// a search folder defines it. The system's libraries are then not asked.
    pub(crate) fn reserve(mut self, symbol: &'static str, error: Error) -> Self {
        self.archives.reserved.push((symbol, error));
        self
    }

    /// Keeps only the registrars that `group_of` puts in one of the `wanted` groups.
    pub fn keep_groups(mut self, group_of: fn(&Registrar) -> &'static str, wanted: &[&'static str]) -> Self {
        self.archives.groups = Some(Groups { group_of, wanted: wanted.to_vec() });
        self
    }

    /// Keeps the inline functions of the archives' members for newer processors from replacing those of other code.
    pub(crate) fn separate_instruction_sets(mut self, instruction_set_of: InstructionSetOf) -> Self {
        self.archives.instruction_set_of = Some(instruction_set_of);
        self
    }

    /// Says that the program calls only C functions, and so needs no C++ runtime of its own.
    /// A library that defines one of `anchors` is kept by that function. Each must have only one symbol version.
    pub(crate) fn c_api(mut self, anchors: Vec<String>) -> Self {
        self.shared.c_anchors = Some(anchors);
        self
    }

    /// Has each library that defines one of these functions kept by that function. Each must have only one symbol version.
    pub(crate) fn prefer_anchors(mut self, anchors: &[&str]) -> Self {
        self.shared.cxx_anchors = anchors.iter().map(|anchor| anchor.to_string()).collect();
        self
    }

    /// Offers the program only these symbols of the library that they are of.
    pub(crate) fn exports(mut self, exports: Exports) -> Self {
        self.archives.exports = Some(exports.clone());
        self.shared.exports = Some(exports);
        self
    }

    /// Makes another crate's `-l<name>` stand for all the kept libraries.
    pub fn alias(mut self, name: &str) -> Self {
        self.aliases.push(name.to_owned());
        self
    }

    /// Adds a folder in which to look for needed libraries that the loader would miss.
    pub fn search_dir(mut self, dir: impl Into<PathBuf>) -> Self {
        self.shared.dirs.push(dir.into());
        self
    }

    /// Reads the libraries and plans the link. Fails if a name or path is invalid, if a library is damaged or for another
    /// target, or if a program would not start because a library or symbol is missing.
    pub fn plan(&self, env: &Env) -> Result<LinkPlan> {
        self.plan_with(env, None)
    }

    /// Plans the link. If `choose` is given, it decides on each registrar in place of `keep_groups`.
    pub(crate) fn plan_with(&self, env: &Env, choose: Option<Choose>) -> Result<LinkPlan> {
        for name in self.aliases.iter().chain([&self.name]) {
            if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
                return Err(Error::new(format_args!("{name:?} cannot name a link")).help("use letters, digits and _"));
            }
        }
        let paths = [&self.shared.kept, &self.shared.offered, &self.archives.scanned, &self.archives.dependencies];
        if let Some(path) = paths.into_iter().flatten().find(|path| !path.is_absolute()) {
            return Err(Error::new(format_args!("{} is not an absolute path", path.display())));
        }
        if let Some(archive) = self.archives.scanned.first() {
            let what = format!("keeping the registrars of an archive, {},", archive.display());
            Target::from_env(env)?.require_linux(what, "link a shared build of it")?;
        }
        let mut warnings = Vec::new();
        let (mut archives, mut shared) = (self.archives.clone(), self.shared.clone());
        archives.dependencies.extend(shared.kept.iter().cloned());
        let statics = archives::plan(env, &archives, &shared.dirs, choose, &mut warnings)?;
        shared.kept.extend(statics.shared.iter().cloned());
        let mut seen = HashSet::new();
        for paths in [&mut shared.kept, &mut shared.offered] {
            paths.retain(|path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())));
        }
        Ok(LinkPlan {
            name: self.name.clone(),
            shared: shared::plan(env, &self.name, &shared, &mut warnings)?,
            needs_cxx_runtime: shared.c_anchors.is_none() || !statics.archives.is_empty(),
            statics,
            aliases: self.aliases.clone(),
            refused: None,
            preinit: None,
            #[cfg(feature = "cxx")]
            replacement: None,
            warnings,
        })
    }
}
