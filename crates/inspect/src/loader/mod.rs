//! Which libraries a program will load, by the rules of glibc's loader.

mod cache;
mod graph;
mod root;
mod tokens;

pub use graph::{Graph, Loaded, Missing, MissingSymbols, MissingVersion, Rule};
pub use root::Root;

use crate::{Arch, Error, SharedObject, file};
use cache::Cache;
use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use tokens::Process;

/// The most needed names, found or not, that are followed for one program.
const MAX_NAMES: usize = 4096;

/// The loader of this machine or of an image, for one architecture.
#[derive(Debug)]
pub struct Loader {
    arch: Arch,
    root: Root,
    library_path: Vec<PathBuf>,
    default_dirs: Vec<PathBuf>,
    cache: Cache,
    process: Process,
    is_unpinned: bool,
    is_baseline: bool,
    opened: HashMap<PathBuf, Rc<SharedObject>>,
    /// The folders that exist of each opened file's own search path.
    own_dirs: HashMap<PathBuf, Vec<PathBuf>>,
}

/// The folders that are searched last. Distributions differ, so this is the
/// union of theirs; files of another architecture are passed over anyway.
pub fn default_dirs(arch: Arch) -> Vec<PathBuf> {
    let multiarch = arch.multiarch();
    let debian = [format!("/lib/{multiarch}"), format!("/usr/lib/{multiarch}"), format!("/usr/{multiarch}/lib")];
    let others = ["/lib64", "/usr/lib64", "/lib", "/usr/lib"].map(PathBuf::from);
    debian.into_iter().map(PathBuf::from).chain(others).collect()
}

impl Loader {
    /// This machine's loader, with an empty environment.
    pub fn new(arch: Arch) -> Self {
        Self::in_root(arch, Root::default())
    }

    /// The loader of an image. The paths that it gives are those of this machine.
    pub fn in_root(arch: Arch, root: Root) -> Self {
        let cache = root.real(&root.join("/etc/ld.so.cache")).and_then(|path| file::map(&path).ok());
        Self {
            arch,
            root,
            library_path: Vec::new(),
            default_dirs: default_dirs(arch),
            cache: cache.map(|bytes| Cache::new(&bytes)).unwrap_or_default(),
            process: Process::default(),
            is_unpinned: false,
            is_baseline: false,
            opened: HashMap::new(),
            own_dirs: HashMap::new(),
        }
    }

    /// Sets the folders of `LD_LIBRARY_PATH`.
    pub fn library_path(mut self, dirs: Vec<PathBuf>) -> Self {
        self.library_path = dirs;
        self
    }

    /// Whether a needed path that leads nowhere is then looked for by its file's name. No real loader does that.
    pub fn unpinned(mut self, is_unpinned: bool) -> Self {
        self.is_unpinned = is_unpinned;
        self
    }

    /// Whether to pass over the copies that are tuned for this processor.
    pub fn baseline(mut self, is_baseline: bool) -> Self {
        self.is_baseline = is_baseline;
        self
    }

    /// The folders of `LD_LIBRARY_PATH`.
    pub fn library_dirs(&self) -> &[PathBuf] {
        &self.library_path
    }

    /// The folders that are searched last.
    pub fn default_dirs(&self) -> Vec<PathBuf> {
        self.default_dirs.iter().map(|dir| self.root.join(dir)).collect()
    }

    /// The files that `ld.so.cache` lists under a name, of every architecture.
    pub fn cached(&self, name: &str) -> Vec<PathBuf> {
        self.cache.lookup(name).iter().map(|path| self.root.join(path)).collect()
    }

    /// Every file that `ld.so.cache` lists.
    pub fn all_cached(&self) -> Vec<PathBuf> {
        self.cache.starting_with(b"").iter().map(|path| self.root.join(path)).collect()
    }

    /// Resolves a program that has these `DT_NEEDED` entries and no search path of its own.
    pub fn resolve(&mut self, needed: &[String]) -> Graph {
        let mut graph = Graph::default();
        for name in needed {
            self.load(&mut graph, name, None);
        }
        self.follow(&mut graph, 0);
        graph
    }

    /// Resolves a program or library as if it were started now, in this folder, on this processor and with this `LD_LIBRARY_PATH`.
    /// It comes first in the graph. A program's path must have its links resolved, as the kernel does.
    pub fn resolve_file(&mut self, file: Rc<SharedObject>, library_path: &str) -> Graph {
        let mut graph = Graph::default();
        graph.loaded.push(Loaded { object: Rc::clone(&file), names: Vec::new(), needed_by: None, rule: Rule::Start });
        let is_multiarch = self.root.real(&self.root.join(&default_dirs(self.arch)[0])).is_some();
        self.process = Process {
            lib: Some(if is_multiarch { format!("lib/{}", self.arch.multiarch()) } else { "lib64".into() }),
            working_dir: std::env::current_dir().ok().filter(|_| !self.root.is_image()),
            levels: if self.is_baseline { Vec::new() } else { tokens::levels() },
        };
        self.own_dirs.clear();
        let entries = library_path.split([':', ';']).filter(|_| !library_path.is_empty());
        self.library_path = entries.filter_map(|entry| self.expand(entry, Some(&file))).collect();
        if let Some(path) = file.interpreter() {
            self.load(&mut graph, path, Some(0));
        }
        if let Some(interpreter) = graph.loaded.get_mut(1) {
            interpreter.rule = Rule::Interpreter;
            // It has its own default folders among its strings.
            let mut own = default_dirs(self.arch);
            own.retain(|dir| {
                interpreter.object.has_constant(format!("{}/\0", dir.display()).as_bytes()).is_ok_and(|has| has)
            });
            if !own.is_empty() {
                self.default_dirs = own;
            }
        }
        self.follow(&mut graph, 0);
        graph
    }

    /// Adds what the library at index `opener` gets by `dlopen(name)`.
    pub fn dlopen(&mut self, graph: &mut Graph, name: &str, opener: usize) {
        let next = graph.loaded.len();
        self.load(graph, name, Some(opener));
        self.follow(graph, next);
    }

    /// Opens a library; `None` if it is absent or for another architecture,
    /// which is when the loader searches on.
    pub fn open(&mut self, path: &Path) -> Result<Option<Rc<SharedObject>>, Error> {
        if let Some(object) = self.opened.get(path) {
            return Ok(Some(Rc::clone(object)));
        }
        let real = if self.root.is_image() { self.root.real(path) } else { Some(path.to_owned()) };
        let Some(real) = real.filter(|real| real.is_file()) else { return Ok(None) };
        let mut header = [0; 20];
        let is_read = File::open(&real).and_then(|mut file| file.read(&mut header)).is_ok();
        if is_read && Arch::from_elf(&header).is_some_and(|arch| arch != self.arch) {
            return Ok(None);
        }
        let object = Rc::new(SharedObject::open(real)?.named(path));
        self.opened.insert(path.to_owned(), Rc::clone(&object));
        Ok(Some(object))
    }

    /// The folders in which the library at `index` has its needs looked for, in order, but for those of the cache.
    pub fn search_dirs(&mut self, graph: &Graph, index: Option<usize>) -> Vec<(Rule, PathBuf)> {
        let user = index.map(|index| &*graph.loaded[index].object);
        let runpath = user.filter(|object| object.runpath().is_some()).map(|object| self.own_dirs(object));
        let (mut rpath, mut ancestor) = (Vec::new(), index.filter(|_| runpath.is_none()));
        while let Some(library) = ancestor.map(|index| &graph.loaded[index]) {
            if library.object.rpath().is_some() {
                rpath.extend(self.own_dirs(&library.object));
            }
            ancestor = library.needed_by;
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

    /// The entries of a file's search path that no file can tell the meaning of.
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

    /// Loads the needs of the libraries from `next` on. Breadth first, as the loader does: the order decides which copy of a name wins.
    fn follow(&mut self, graph: &mut Graph, mut next: usize) {
        while let Some(object) = graph.loaded.get(next).map(|library| Rc::clone(&library.object)) {
            for name in object.needed() {
                self.load(graph, name, Some(next));
            }
            next += 1;
        }
    }

    fn load(&mut self, graph: &mut Graph, name: &str, needed_by: Option<usize>) {
        // One name with $ORIGIN is another file for each user.
        let is_known = graph.position(name).is_some() && !name.contains('$');
        if is_known || graph.missing.iter().any(|missing| missing.name == name) {
            return;
        }
        if graph.loaded.len() + graph.missing.len() >= MAX_NAMES {
            graph.is_cut_short = true;
            return;
        }
        match self.search(graph, name, needed_by) {
            Ok(Some((object, rule))) => match graph.loaded.iter_mut().find(|library| library.object.is(&object)) {
                Some(library) => library.names.push(name.to_owned()),
                None => graph.loaded.push(Loaded { object, names: vec![name.to_owned()], needed_by, rule }),
            },
            outcome => graph.missing.push(Missing { name: name.to_owned(), needed_by, damaged: outcome.err() }),
        }
    }

    fn search(
        &mut self,
        graph: &Graph,
        name: &str,
        needed_by: Option<usize>,
    ) -> Result<Option<(Rc<SharedObject>, Rule)>, Error> {
        let user = needed_by.map(|index| &*graph.loaded[index].object);
        let mut candidates = Vec::new();
        if name.contains('/') {
            let path = if user.is_some() { self.expand(name, user) } else { Some(name.into()) };
            candidates.extend(path.map(|path| (Rule::Path, path)));
        }
        if let Some(name) = name.rsplit('/').next().filter(|bare| *bare == name || self.is_unpinned) {
            for (rule, dir) in self.search_dirs(graph, needed_by) {
                let tuned = self.process.levels.iter().map(|level| dir.join("glibc-hwcaps").join(level));
                candidates.extend(tuned.chain([dir.clone()]).map(|dir| (rule, dir.join(name))));
            }
            if let Some(at) = candidates.iter().position(|(rule, _)| *rule == Rule::DefaultDir) {
                candidates.splice(at..at, self.cached(name).into_iter().map(|path| (Rule::Cache, path)));
            }
        }
        for (rule, path) in candidates {
            if let Some(object) = self.open(&path)? {
                return Ok(Some((object, rule)));
            }
        }
        Ok(None)
    }
}

fn entries(object: &SharedObject) -> impl Iterator<Item = &str> {
    object.runpath().or(object.rpath()).filter(|list| !list.is_empty()).into_iter().flat_map(|list| list.split(':'))
}
