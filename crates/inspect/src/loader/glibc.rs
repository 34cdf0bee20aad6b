//! The search for an ELF library, as glibc's loader performs it.

use super::{Graph, Loader, Rule, tokens};
use crate::{Arch, SharedObject};
use std::path::{Path, PathBuf};

/// Returns the folders that the loader searches last. Distributions differ, so this is the union of their lists. That
/// does no harm, because the search skips files of another architecture.
pub fn default_dirs(arch: Arch) -> Vec<PathBuf> {
    let multiarch = arch.multiarch();
    let debian = [format!("/lib/{multiarch}"), format!("/usr/lib/{multiarch}"), format!("/usr/{multiarch}/lib")];
    let others = ["/lib64", "/usr/lib64", "/lib", "/usr/lib"].map(PathBuf::from);
    debian.into_iter().map(PathBuf::from).chain(others).collect()
}

/// Returns whether wheels assume that every Linux has this library, although a cross toolchain lacks it.
pub(super) fn is_common(name: &str) -> bool {
    ["libz.so.1", "libexpat.so.1"].contains(&name)
}

impl Loader {
    /// Returns whether this is a cross build, in which only the toolchain's libraries for the target are available.
    pub(super) fn is_cross(&self) -> bool {
        !self.arch.is_host() && !self.root.is_image()
    }

    /// Returns the built-in folders that this loader searches last.
    pub fn default_dirs(&self) -> Vec<PathBuf> {
        self.default_dirs.iter().map(|dir| self.root.join(dir)).collect()
    }

    /// Returns the files that `ld.so.cache` lists under a name, for every architecture.
    pub fn cached(&self, name: &str) -> Vec<PathBuf> {
        self.cache.lookup(name).iter().map(|path| self.root.join(path)).collect()
    }

    /// Returns every file that `ld.so.cache` lists.
    pub fn all_cached(&self) -> Vec<PathBuf> {
        self.cache.starting_with(b"").iter().map(|path| self.root.join(path)).collect()
    }

    /// Sets up the state of a process that runs `file`, such as `$LIB` and the search path, and loads its interpreter.
    pub(super) fn start_elf(&mut self, graph: &mut Graph, file: &SharedObject, library_path: &str) {
        let is_multiarch = self.root.real(&self.root.join(&default_dirs(self.arch)[0])).is_some();
        self.process.lib = Some(if is_multiarch { format!("lib/{}", self.arch.multiarch()) } else { "lib64".into() });
        let is_cross = self.is_cross();
        self.process.levels = if self.is_baseline || !self.arch.is_host() { Vec::new() } else { tokens::levels() };
        self.own_dirs.clear();
        let entries = library_path.split([':', ';']).filter(|_| !library_path.is_empty());
        self.library_path = entries.filter_map(|entry| self.expand(entry, Some(file))).collect();
        if let Some(path) = file.interpreter() {
            let is_elsewhere = is_cross && !Path::new(path).exists();
            self.load(graph, path.rsplit('/').next().filter(|_| is_elsewhere).unwrap_or(path), Some(0));
        }
        if let Some(interpreter) = graph.loaded.get_mut(1) {
            interpreter.rule = Rule::Interpreter;
            // The interpreter's string constants show which default folders it really has.
            let mut own = default_dirs(self.arch);
            own.retain(|dir| {
                interpreter.object.has_constant(format!("{}/\0", dir.display()).as_bytes()).is_ok_and(|has| has)
            });
            if !own.is_empty() && !is_cross {
                self.default_dirs = own;
            }
        }
    }

    pub(super) fn elf_dirs(&mut self, graph: &Graph, index: Option<usize>) -> Vec<(Rule, PathBuf)> {
        let user = index.map(|index| &*graph.loaded[index].object);
        let runpath = user.filter(|object| object.runpath().is_some()).map(|object| self.own_dirs(object));
        let (mut rpath, mut ancestor) = (Vec::new(), index.filter(|_| runpath.is_none()));
        while let Some(library) = ancestor.map(|index| &graph.loaded[index]) {
            if library.object.rpath().is_some() {
                rpath.extend(self.own_dirs(&library.object));
            }
            // A library that `dlopen` loads inherits no search path from its opener, but only that of the program.
            let program = graph.loaded.first().filter(|first| first.rule == Rule::Start && first.object.is_program());
            ancestor = if library.is_opened { program.map(|_| 0) } else { library.needed_by };
        }
        let system = if user.is_some_and(SharedObject::no_default_dirs) { Vec::new() } else { self.default_dirs() };
        let lists = [
            (Rule::Rpath, rpath),
            (Rule::LibraryPath, self.library_path.clone()),
            (Rule::Runpath, runpath.unwrap_or_default()),
            (Rule::DefaultDir, system),
        ];
        lists.into_iter().flat_map(|(rule, dirs)| dirs.into_iter().map(move |dir| (rule, dir))).collect()
    }

    /// Returns the entries of a file's `DT_RUNPATH` or `DT_RPATH` that cannot be expanded here, such as `$PLATFORM`.
    pub fn unknown_dirs<'a>(&self, object: &'a SharedObject) -> Vec<&'a str> {
        entries(object).filter(|entry| self.expand(entry, Some(object)).is_none()).collect()
    }

    fn expand(&self, entry: &str, owner: Option<&SharedObject>) -> Option<PathBuf> {
        self.process.expand(entry, owner.and_then(|owner| owner.path().parent()), &self.root)
    }

    fn own_dirs(&mut self, object: &SharedObject) -> Vec<PathBuf> {
        if !self.own_dirs.contains_key(object.path()) {
            let mut seen = std::collections::HashSet::new();
            let dirs = entries(object).filter_map(|entry| self.expand(entry, Some(object)));
            let dirs = dirs.filter(|dir| self.root.real(dir).is_some_and(|real| seen.insert(real))).collect();
            self.own_dirs.insert(object.path().to_owned(), dirs);
        }
        self.own_dirs[object.path()].clone()
    }

    pub(super) fn elf_candidates(
        &mut self,
        graph: &Graph,
        name: &str,
        needed_by: Option<usize>,
    ) -> Vec<(Rule, PathBuf)> {
        let user = needed_by.map(|index| &*graph.loaded[index].object);
        let mut candidates = Vec::new();
        if name.contains('/') {
            let path = if user.is_some() { self.expand(name, user) } else { Some(name.into()) };
            candidates.extend(path.map(|path| (Rule::Path, path)));
        }
        if let Some(name) = name.rsplit('/').next().filter(|bare| *bare == name || self.is_unpinned) {
            for (rule, dir) in self.elf_dirs(graph, needed_by) {
                let tuned = self.process.levels.iter().map(|level| dir.join("glibc-hwcaps").join(level));
                candidates.extend(tuned.chain([dir.clone()]).map(|dir| (rule, dir.join(name))));
            }
            if let Some(at) = candidates.iter().position(|(rule, _)| *rule == Rule::DefaultDir) {
                candidates.splice(at..at, self.cached(name).into_iter().map(|path| (Rule::Cache, path)));
            }
        }
        candidates
    }
}

fn entries(object: &SharedObject) -> impl Iterator<Item = &str> {
    object.runpath().or(object.rpath()).filter(|list| !list.is_empty()).into_iter().flat_map(|list| list.split(':'))
}
