//! From a wish list of libraries to a plan, and from the plan to files and directives.

use crate::archives::{self, Groups, Registrar, StaticPlan};
use crate::inputs::{self, Input};
use crate::shared::{self, Pin, SharedPlan, anchor};
use crate::target::Target;
use crate::text::path_text;
use crate::{Directives, Env, Error, Result, files};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use tensorlink_inspect::Format;
use tensorlink_inspect::loader::Graph;

/// The C++ libraries that a crate wants linked.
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
/// The crate then has `include!(concat!(env!("OUT_DIR"), "/codecs-anchors.rs"));`.
#[derive(Debug, Clone)]
pub struct Link {
    name: String,
    shared: shared::Request,
    archives: archives::Request,
    aliases: Vec<String>,
}

/// How a [`Link`] will be made. Nothing has been written yet.
#[derive(Debug, Clone)]
pub struct LinkPlan {
    name: String,
    shared: SharedPlan,
    statics: StaticPlan,
    aliases: Vec<String>,
    /// A name that no other crate may link, and why.
    refused: Option<(String, String)>,
    needs_cxx_runtime: bool,
    warnings: Vec<String>,
}

impl Link {
    /// An empty link. `name`, of letters, digits and `_`, starts the name of each file that it writes.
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

    /// Adds a shared library that is not linked, but is pinned if another crate links it by name.
    pub fn offer_shared(mut self, path: impl Into<PathBuf>) -> Self {
        self.shared.offered.push(path.into());
        self
    }

    /// Adds a DLL that a kept one opens by name later.
    pub(crate) fn opened_later(mut self, path: PathBuf) -> Self {
        self.shared.opened_later.push(path);
        self
    }

    /// Adds a static archive, by its absolute path, whose registrars are linked even if nothing calls them.
    /// Only for Linux.
    pub fn keep_archive(mut self, path: impl Into<PathBuf>) -> Self {
        self.archives.scanned.push(path.into());
        self
    }

    /// The same, for an archive to which `keep_groups` does not apply.
    pub(crate) fn keep_ungrouped_archive(mut self, path: &Path) -> Self {
        self.archives.ungrouped.push(path.to_owned());
        self.keep_archive(path)
    }

    /// Adds an archive or a shared library that is linked as usual, if the kept archives need its symbols.
    pub fn dependency(mut self, path: impl Into<PathBuf>) -> Self {
        self.archives.dependencies.push(path.into());
        self
    }

    /// Keeps only the registrars that `group_of` puts in one of the `wanted` groups.
    pub fn keep_groups(mut self, group_of: fn(&Registrar) -> &'static str, wanted: &[&'static str]) -> Self {
        self.archives.groups = Some(Groups { group_of, wanted: wanted.to_vec() });
        self
    }

    /// Says that the program calls only C functions, and so needs no C++ runtime of its own.
    /// The anchors then start with `prefix`, where they can.
    pub(crate) fn c_api(mut self, prefix: &'static str) -> Self {
        self.shared.c_prefix = Some(prefix);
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

    /// Reads the libraries and checks that a program will start with them.
    pub fn plan(&self, env: &Env) -> Result<LinkPlan> {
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
        let statics = archives::plan(env, &archives, &shared.dirs, &mut warnings)?;
        shared.kept.extend(statics.shared.iter().cloned());
        let mut seen = HashSet::new();
        for paths in [&mut shared.kept, &mut shared.offered] {
            paths.retain(|path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())));
        }
        Ok(LinkPlan {
            name: self.name.clone(),
            shared: shared::plan(env, &self.name, &shared, &mut warnings)?,
            needs_cxx_runtime: shared.c_prefix.is_none() || !statics.archives.is_empty(),
            statics,
            aliases: self.aliases.clone(),
            refused: None,
            warnings,
        })
    }
}

impl LinkPlan {
    /// The static archives: the kept ones, then those that they need.
    pub fn archives(&self) -> &[PathBuf] {
        &self.statics.archives
    }

    /// The registrars of the kept archives, in link order, whether their group is wanted or not.
    pub fn registrars(&self) -> &[Registrar] {
        &self.statics.registrars
    }

    /// The shared libraries, kept ones first.
    pub fn pins(&self) -> &[Pin] {
        &self.shared.pins
    }

    /// Makes a link fail with this message if another crate adds `-l<name>` to it. Only linkers for ELF can be made to.
    pub(crate) fn refuse(&mut self, name: &str, message: &str) {
        self.refused = Some((name.to_owned(), message.to_owned()));
    }

    /// All that a program with this link loads.
    pub(crate) fn loaded(&self) -> &Graph {
        &self.shared.graph
    }

    /// What the user should know, though the build goes on.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The anchors as C++, for an object that the shim refers to. When a C
    /// program links a Rust staticlib, the object with the Rust anchors is never pulled.
    pub fn cxx_anchors(&self) -> String {
        anchor::cxx_source(&self.shared.anchors(), self.shared.format)
    }

    /// Writes the plan's files to `OUT_DIR`, and adds the directives that link them.
    ///
    /// The crate must include `<name>-anchors.rs`. For a C or C++ program, `<name>-link.rsp`
    /// has the same link as a response file, and `<name>-link.cmake` as a CMake target;
    /// dependents get the former's path as `DEP_<links>_<NAME>_LINK_ARGS`.
    /// `<name>-registrars.tsv` says what was kept of the archives, and why.
    pub fn emit(&self, env: &Env, directives: &mut Directives) -> Result<()> {
        let out_dir = env.out_dir()?;
        let file = |suffix: &str| out_dir.join(format!("{}-{suffix}", self.name));
        let dir = file("link");
        files::reset_dir(&dir)?;
        files::write(&file("anchors.rs"), anchor::rust_source(&self.shared.anchors(), self.shared.format))?;
        files::write(&file("registrars.tsv"), self.statics.listing())?;

        let mut inputs = self.write_archives(env, &dir)?;
        inputs.extend(self.shared.write(&dir, &self.name, &self.aliases)?.into_iter().map(Input::Pin));
        let Target { format, crt_static, .. } = Target::from_env(env)?;
        let cxx_runtime = match format {
            // MSVC's objects name their own.
            Format::Pe => None,
            Format::MachO => Some(Input::System("c++")),
            _ => Some(if crt_static { Input::Archive("stdc++".into()) } else { Input::System("stdc++") }),
        };
        inputs.extend(cxx_runtime.filter(|_| self.needs_cxx_runtime));
        if let Some((name, message)) = self.refused.as_ref().filter(|_| format == Format::Elf) {
            // Every linker says which file it cannot find, and not every one knows ASSERT.
            let file = crate::error::one_line(message).replace('"', "'");
            files::write(&dir.join(format!("lib{name}.a")), format!("INPUT(\"{file}\")\n"))?;
        }
        directives.link_search(&dir)?;
        inputs.iter().for_each(|input| directives.push("rustc-link-lib", input.for_rustc()));

        let arguments = inputs::arguments(&inputs, &self.shared.anchors(), format);
        files::write(&file("link.rsp"), inputs::response_file(path_text(&dir)?, &arguments, format))?;
        files::write(&file("link.cmake"), inputs::cmake_file(&self.name, &arguments))?;
        directives.metadata(&format!("{}_LINK_ARGS", self.name.to_uppercase()), path_text(&file("link.rsp"))?);
        self.warnings.iter().for_each(|warning| directives.push("warning", warning));
        Ok(())
    }

    fn write_archives(&self, env: &Env, dir: &Path) -> Result<Vec<Input>> {
        if self.archives().is_empty() {
            return Ok(Vec::new());
        }
        let (registrars, group) = (format!("{}_registrars", self.name), format!("{}_archives", self.name));
        self.statics.write_group(env, &dir.join(format!("lib{group}.a")), &dir.join("rest.a"))?;
        self.statics.write_registrars(env, &dir.join(format!("lib{registrars}.a")))?;
        Ok(vec![Input::WholeArchive(registrars), Input::Archive(group)])
    }
}
