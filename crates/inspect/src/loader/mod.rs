//! Which libraries a program will load, by the rules of glibc's loader.

mod cache;
mod graph;

pub use graph::{Graph, Loaded, Missing, MissingVersion, Rule};

use crate::{Arch, Error, SharedObject};
use cache::Cache;
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// The loader of this machine, for one architecture.
#[derive(Debug)]
pub struct Loader {
    arch: Arch,
    library_path: Vec<PathBuf>,
    cache: Cache,
    opened: HashMap<PathBuf, Rc<SharedObject>>,
}

impl Loader {
    /// A loader with an empty environment.
    pub fn new(arch: Arch) -> Self {
        let cache = fs::read("/etc/ld.so.cache").map(Cache::new).unwrap_or_default();
        Self { arch, library_path: Vec::new(), cache, opened: HashMap::new() }
    }

    /// Sets the folders of `LD_LIBRARY_PATH`.
    pub fn library_path(mut self, dirs: Vec<PathBuf>) -> Self {
        self.library_path = dirs;
        self
    }

    /// The folders that are searched last. Distributions differ, so this is the
    /// union of theirs; files of another architecture are passed over anyway.
    pub fn default_dirs(&self) -> Vec<PathBuf> {
        let multiarch = self.arch.multiarch();
        let debian = [format!("/lib/{multiarch}"), format!("/usr/lib/{multiarch}"), format!("/usr/{multiarch}/lib")];
        let others = ["/lib64", "/usr/lib64", "/lib", "/usr/lib"].map(PathBuf::from);
        debian.into_iter().map(PathBuf::from).chain(others).collect()
    }

    /// The files that `ld.so.cache` lists under a name, of every architecture.
    pub fn cached(&self, name: &str) -> Vec<PathBuf> {
        self.cache.lookup(name)
    }

    /// Every file that `ld.so.cache` lists.
    pub fn all_cached(&self) -> Vec<PathBuf> {
        self.cache.starting_with(b"")
    }

    /// Resolves a program that has these `DT_NEEDED` entries and no search path of its own.
    pub fn resolve(&mut self, needed: &[String]) -> Graph {
        let mut graph = Graph::default();
        for name in needed {
            self.load(&mut graph, name, None);
        }
        // Breadth first, as the loader does: the order decides which copy of a name wins.
        let mut next = 0;
        while let Some(object) = graph.loaded.get(next).map(|library| Rc::clone(&library.object)) {
            for name in object.needed() {
                self.load(&mut graph, name, Some(next));
            }
            next += 1;
        }
        graph
    }

    /// Opens a library; `None` if it is absent or for another architecture,
    /// which is when the loader searches on.
    pub fn open(&mut self, path: &Path) -> Result<Option<Rc<SharedObject>>, Error> {
        if let Some(object) = self.opened.get(path) {
            return Ok(Some(Rc::clone(object)));
        }
        let mut header = [0; 20];
        let foreign = |header: &[u8]| Arch::from_elf(header).is_some_and(|arch| arch != self.arch);
        if !path.is_file() || (File::open(path).and_then(|mut file| file.read(&mut header)).is_ok() && foreign(&header))
        {
            return Ok(None);
        }
        let object = Rc::new(SharedObject::open(path)?);
        self.opened.insert(path.to_owned(), Rc::clone(&object));
        Ok(Some(object))
    }

    fn load(&mut self, graph: &mut Graph, name: &str, needed_by: Option<usize>) {
        if graph.position(name).is_some() || graph.missing.iter().any(|missing| missing.name == name) {
            return;
        }
        match self.search(graph, name, needed_by) {
            Ok(Some((object, rule))) => {
                match graph.loaded.iter_mut().find(|library| same_file(&library.object, &object)) {
                    Some(library) => library.names.push(name.to_owned()),
                    None => graph.loaded.push(Loaded { object, names: vec![name.to_owned()], needed_by, rule }),
                }
            }
            outcome => graph.missing.push(Missing { name: name.to_owned(), needed_by, damaged: outcome.err() }),
        }
    }

    fn search(
        &mut self,
        graph: &Graph,
        name: &str,
        needed_by: Option<usize>,
    ) -> Result<Option<(Rc<SharedObject>, Rule)>, Error> {
        let requester = needed_by.map(|index| &*graph.loaded[index].object);
        if name.contains('/') {
            let path = requester.map_or_else(|| Some(name.into()), |object| expand(name, object));
            let object = path.map(|path| self.open(&path)).transpose()?.flatten();
            return Ok(object.map(|object| (object, Rule::Path)));
        }
        let runpath = requester.and_then(|object| Some(folders(object.runpath()?, object)));
        let mut rpath = Vec::new();
        let mut ancestor = needed_by.filter(|_| runpath.is_none());
        while let Some(library) = ancestor.map(|index| &graph.loaded[index]) {
            rpath.extend(library.object.rpath().map(|list| folders(list, &library.object)).unwrap_or_default());
            ancestor = library.needed_by;
        }
        let system = !requester.is_some_and(SharedObject::no_default_dirs);
        for rule in [Rule::Rpath, Rule::LibraryPath, Rule::Runpath, Rule::Cache, Rule::DefaultDir] {
            let inside = |dirs: &[PathBuf]| dirs.iter().map(|dir| dir.join(name)).collect();
            let candidates: Vec<PathBuf> = match rule {
                Rule::Rpath => inside(&rpath),
                Rule::LibraryPath => inside(&self.library_path),
                Rule::Runpath => inside(runpath.as_deref().unwrap_or_default()),
                Rule::Cache if system => self.cache.lookup(name),
                Rule::DefaultDir if system => inside(&self.default_dirs()),
                _ => Vec::new(),
            };
            for path in candidates {
                if let Some(object) = self.open(&path)? {
                    return Ok(Some((object, rule)));
                }
            }
        }
        Ok(None)
    }
}

fn same_file(a: &SharedObject, b: &SharedObject) -> bool {
    a.bytes().len() == b.bytes().len() && a.path().canonicalize().ok() == b.path().canonicalize().ok()
}

fn folders(list: &str, owner: &SharedObject) -> Vec<PathBuf> {
    list.split(':').filter_map(|entry| expand(entry, owner)).collect()
}

/// Expands `$ORIGIN`. Gives `None` for an entry that depends on the working
/// folder, `$LIB` or `$PLATFORM`, since no file tells what those will be.
fn expand(entry: &str, owner: &SharedObject) -> Option<PathBuf> {
    let entry = entry.replace("${ORIGIN}", "$ORIGIN");
    if ["$LIB", "${LIB}", "$PLATFORM", "${PLATFORM}"].iter().any(|token| entry.contains(token)) {
        return None;
    }
    let path = PathBuf::from(entry.replace("$ORIGIN", owner.path().parent()?.to_str()?));
    path.is_absolute().then_some(path)
}
