//! Finds the files that stand for the start of a library's name, such as `libnvrtc.so.13` for `libnvrtc.so`.

use super::is_by_own_path;
use crate::files::{self, stem};
use crate::{cuda, tensorflow};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use tensorlink_inspect::SharedObject;
use tensorlink_inspect::loader::{Graph, Loader};

pub(super) struct Finder<'a> {
    pub loader: &'a mut Loader,
    /// The install's folders.
    dirs: &'a [PathBuf],
    listings: HashMap<PathBuf, Vec<PathBuf>>,
}

impl<'a> Finder<'a> {
    pub fn new(loader: &'a mut Loader, dirs: &'a [PathBuf]) -> Self {
        Self { loader, dirs, listings: HashMap::new() }
    }

    /// Returns the libraries whose names have this start, from the first folder that has any, since a later folder may
    /// hold another release. Each comes with whether it is the install's own.
    pub fn copies(&mut self, graph: &Graph, start: &str, caller: usize) -> Vec<(Rc<SharedObject>, bool)> {
        let object = &graph.loaded[caller].object;
        let (own, foreign): (Vec<_>, Vec<_>) =
            self.loader.search_dirs(graph, Some(caller)).into_iter().partition(|(rule, _)| is_by_own_path(*rule));
        let own = own.into_iter().map(|(_, dir)| dir).chain(self.dirs.iter().cloned());
        let system = self.loader.default_dirs();
        // One folder or environment may hold several releases of CUDA, and a library asks for only one.
        let is_of_release = |copy: &Rc<SharedObject>| {
            cuda::major_of(files::name(copy.path()))
                .is_none_or(|own| cuda_major(graph, object).is_none_or(|wanted| own == wanted))
        };
        for dir in [object.path().with_file_name("")].into_iter().chain(own).map(|dir| files::tidy(&dir)) {
            let found = Vec::from_iter(self.listed_in(&dir, start).into_iter().filter(is_of_release));
            if !found.is_empty() {
                return found.into_iter().map(|copy| (copy, !system.contains(&dir))).collect();
            }
        }
        // NVRTC asks for the builtins of its very own minor release.
        let is_asked = |copy: &Rc<SharedObject>| match files::name(copy.path()) {
            name if stem(name) == "nvrtc-builtins" => object.has_constant(name.as_bytes()).unwrap_or(false),
            _ => is_of_release(copy),
        };
        let cached = self.loader.all_cached().into_iter().filter(|path| files::name(path).starts_with(start));
        // The loader's own folders are large, and `ld.so.cache` lists what is in them.
        let searched = foreign.into_iter().map(|(_, dir)| dir).filter(|dir| !system.contains(dir));
        let dirs = searched.chain(cached.map(|path| path.with_file_name("")));
        let mut lists = dirs.map(|dir| Vec::from_iter(self.listed_in(&dir, start).into_iter().filter(is_asked)));
        lists.find(|list| !list.is_empty()).unwrap_or_default().into_iter().map(|copy| (copy, false)).collect()
    }

    /// Returns the libraries in `dir` whose names have this start, without the links that only a linker uses.
    fn listed_in(&mut self, dir: &Path, start: &str) -> Vec<Rc<SharedObject>> {
        let paths = self.listings.entry(dir.to_owned()).or_insert_with(|| files::entries(dir));
        // Older wheels and zips have a hash in the name, as in `libnvrtc-672ee683.so.11.2`.
        let is_match = |name: &str| name.starts_with(start) || (start.ends_with(".so") && stem(name) == stem(start));
        let objects =
            paths.iter().filter(|path| is_match(files::name(path))).filter_map(|path| self.loader.open(path).ok()?);
        objects.filter(|object| files::name(files::soname(object).as_ref()) == files::name(object.path())).collect()
    }
}

/// Returns the major release of CUDA that a library was built for.
fn cuda_major(graph: &Graph, caller: &SharedObject) -> Option<u32> {
    if files::stem_of(caller).starts_with("tensorflow") {
        return tensorflow::cuda_release(caller.path().parent()?).map(|(major, _)| major);
    }
    // The libraries that were loaded last are those on the way to this one.
    graph.loaded.iter().rev().find_map(|library| cuda::major_of(files::soname(&library.object)))
}
