//! Works out which libraries a program will load, by the rules of its system's loader.

mod cache;
mod dyld;
mod glibc;
mod graph;
mod root;
mod tokens;
mod windows;

pub use glibc::default_dirs;
pub use graph::{Graph, Loaded, Missing, MissingSymbols, MissingVersion, Rule};
pub use root::Root;
pub use windows::is_redistributable;

use crate::{Arch, Error, Format, SharedObject, file};
use cache::Cache;
use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use tokens::Process;

/// The maximum number of needed names, found or not, that are followed for one program.
const MAX_NAMES: usize = 4096;

/// A model of the dynamic loader, for one architecture and system, on the host or in an unpacked image.
#[derive(Debug)]
pub struct Loader {
    arch: Arch,
    format: Format,
    root: Root,
    library_path: Vec<PathBuf>,
    default_dirs: Vec<PathBuf>,
    cache: Cache,
    process: Process,
    is_unpinned: bool,
    is_baseline: bool,
    opened: HashMap<PathBuf, Rc<SharedObject>>,
    /// The expanded `DT_RUNPATH` or `DT_RPATH` of each opened file, without the folders that do not exist.
    own_dirs: HashMap<PathBuf, Vec<PathBuf>>,
}

impl Loader {
    /// Creates a loader for the host's file system, with an empty environment.
    pub fn new(arch: Arch) -> Self {
        Self::in_root(arch, Root::default())
    }

    /// Creates a loader that searches an unpacked image. The paths that it returns are paths on the host.
    pub fn in_root(arch: Arch, root: Root) -> Self {
        let cache = root.real(&root.join("/etc/ld.so.cache")).and_then(|path| file::map(&path).ok());
        Self {
            arch,
            format: Format::Elf,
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

    /// Sets the system whose search rules the loader follows. The default is Linux.
    pub fn format(mut self, format: Format) -> Self {
        self.format = format;
        self
    }

    /// Sets the folders of `LD_LIBRARY_PATH`, or of its equivalent on the loader's system.
    pub fn library_path(mut self, dirs: Vec<PathBuf>) -> Self {
        self.library_path = dirs;
        self
    }

    /// Sets whether a `DT_NEEDED` path that does not exist is then searched for by file name. No real loader does that.
    pub fn unpinned(mut self, is_unpinned: bool) -> Self {
        self.is_unpinned = is_unpinned;
        self
    }

    /// Sets whether to skip the copies in `glibc-hwcaps` folders, which are tuned for the host's processor.
    pub fn baseline(mut self, is_baseline: bool) -> Self {
        self.is_baseline = is_baseline;
        self
    }

    /// Returns the folders of `LD_LIBRARY_PATH`, or of its equivalent on the loader's system.
    pub fn library_dirs(&self) -> &[PathBuf] {
        &self.library_path
    }

    /// Returns the folder that stands for `/`.
    pub fn root(&self) -> &Root {
        &self.root
    }

    /// Resolves the libraries of a program that has these `DT_NEEDED` entries and no search path of its own.
    pub fn resolve(&mut self, needed: &[String]) -> Graph {
        let mut graph = Graph::default();
        for name in needed {
            self.load(&mut graph, name, None);
        }
        self.follow(&mut graph, 0);
        graph
    }

    /// Resolves a file as if it were started now, in the current folder, on this processor and with `library_path`. The
    /// file comes first in the graph. Resolve the symlinks in a program's path first, as the kernel does.
    pub fn resolve_file(&mut self, file: Rc<SharedObject>, library_path: &str) -> Graph {
        let mut graph = Graph::default();
        graph.loaded.push(Loaded {
            object: Rc::clone(&file),
            names: Vec::new(),
            needed_by: None,
            rule: Rule::Start,
            is_opened: false,
        });
        self.process.working_dir = std::env::current_dir().ok().filter(|_| !self.root.is_image());
        if self.format == Format::Elf {
            self.start_elf(&mut graph, &file, library_path);
        } else {
            let dirs =
                std::env::split_paths(library_path).filter_map(|dir| std::path::absolute(self.root.join(dir)).ok());
            self.library_path = dirs.collect();
        }
        self.follow(&mut graph, 0);
        graph
    }

    /// Adds to the graph the libraries that load when the library at index `opener` calls `dlopen(name)`.
    pub fn dlopen(&mut self, graph: &mut Graph, name: &str, opener: usize) {
        let next = graph.loaded.len();
        self.load(graph, name, Some(opener));
        graph.loaded.iter_mut().skip(next).for_each(|library| library.is_opened = true);
        self.follow(graph, next);
    }

    /// Opens a library. Returns `None` if it is absent or is for another architecture, the cases in which a real loader
    /// continues its search. Fails if the file is unreadable or damaged, or is not a library of the loader's format.
    pub fn open(&mut self, path: &Path) -> Result<Option<Rc<SharedObject>>, Error> {
        if let Some(object) = self.opened.get(path) {
            return Ok(Some(Rc::clone(object)));
        }
        let found = if self.format == Format::Pe { windows::any_case(path) } else { None };
        let path = found.as_deref().unwrap_or(path);
        let real = if self.root.is_image() { self.root.real(path) } else { Some(path.to_owned()) };
        let Some(real) = real.filter(|real| real.is_file()) else { return Ok(None) };
        let mut header = [0; 20];
        let is_read = File::open(&real).and_then(|mut file| file.read(&mut header)).is_ok();
        if is_read && Arch::from_elf(&header).is_some_and(|arch| arch != self.arch) {
            return Ok(None);
        }
        let object = Rc::new(SharedObject::open_as(real, self.format, Some(self.arch))?.named(path));
        if object.arch() != self.arch {
            return Ok(None);
        }
        self.opened.insert(path.to_owned(), Rc::clone(&object));
        Ok(Some(object))
    }

    /// Returns the folders searched for the dependencies of the library at `index`, in order, without `ld.so.cache`.
    pub fn search_dirs(&mut self, graph: &Graph, index: Option<usize>) -> Vec<(Rule, PathBuf)> {
        match self.format {
            Format::Elf => self.elf_dirs(graph, index),
            Format::Pe => self.dll_dirs(graph),
            Format::MachO => self.dylib_dirs(graph, index),
        }
    }

    /// Loads the dependencies of the libraries from `next` on. Breadth-first order decides which copy of a name wins.
    fn follow(&mut self, graph: &mut Graph, mut next: usize) {
        while let Some(object) = graph.loaded.get(next).map(|library| Rc::clone(&library.object)) {
            // DLLs in Windows' own folders are trusted to work, so their imports are not followed.
            let is_trusted = self.format == Format::Pe && graph.loaded[next].rule == Rule::DefaultDir;
            for name in object.needed().iter().filter(|_| !is_trusted) {
                self.load(graph, name, Some(next));
            }
            next += 1;
        }
    }

    fn load(&mut self, graph: &mut Graph, name: &str, needed_by: Option<usize>) {
        // A name with $ORIGIN or @loader_path can be a different file for each library that needs it.
        let is_known = graph.position(name).is_some() && !name.contains('$') && !name.starts_with("@loader_path");
        let mut settled = graph.missing.iter().map(|missing| &missing.name).chain(&graph.assumed);
        if is_known
            || settled.any(|other| other == name || (self.format == Format::Pe && other.eq_ignore_ascii_case(name)))
        {
            return;
        }
        if graph.loaded.len() + graph.missing.len() + graph.assumed.len() >= MAX_NAMES {
            graph.is_cut_short = true;
            return;
        }
        let is_system = match self.format {
            Format::Elf => false,
            Format::Pe => windows::is_system(name),
            Format::MachO => dyld::is_system(name),
        };
        if is_system {
            return graph.assumed.push(name.to_owned());
        }
        match self.search(graph, name, needed_by) {
            Ok(Some((object, rule))) => match graph.loaded.iter_mut().find(|library| library.object.is(&object)) {
                Some(library) => library.names.push(name.to_owned()),
                None => graph.loaded.push(Loaded {
                    object,
                    names: vec![name.to_owned()],
                    needed_by,
                    rule,
                    is_opened: false,
                }),
            },
            Ok(None) if needed_by.is_some_and(|index| graph.loaded[index].object.is_optional(name)) => {}
            Ok(None) if self.is_left_to_target(name) => graph.assumed.push(name.to_owned()),
            outcome => graph.missing.push(Missing { name: name.to_owned(), needed_by, damaged: outcome.err() }),
        }
    }

    /// Returns whether the target usually has this library, but it cannot be searched for from the host.
    fn is_left_to_target(&self, name: &str) -> bool {
        match self.format {
            Format::Elf => self.is_cross() && glibc::is_common(name),
            Format::Pe => is_redistributable(name) && self.windows_dirs().is_empty(),
            Format::MachO => false,
        }
    }

    fn search(
        &mut self,
        graph: &Graph,
        name: &str,
        needed_by: Option<usize>,
    ) -> Result<Option<(Rc<SharedObject>, Rule)>, Error> {
        let candidates = match self.format {
            Format::Elf => self.elf_candidates(graph, name, needed_by),
            Format::Pe => self.dll_candidates(graph, name),
            Format::MachO => self.dylib_candidates(graph, name, needed_by),
        };
        for (rule, path) in candidates {
            if let Some(object) = self.open(&path)? {
                return Ok(Some((object, rule)));
            }
        }
        Ok(None)
    }
}
