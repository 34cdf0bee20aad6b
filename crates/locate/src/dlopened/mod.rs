//! The libraries and files that a program opens long after its start, and that no `DT_NEEDED` entry names.
//!
//! The build, the run-time loader, `verify` and `bundle` all get them from [`follow`].

mod finder;
mod missing;
mod table;

pub use missing::MissingFiles;

use crate::files::{self, stem, stem_of};
use crate::{Backend, cuda};
use finder::Finder;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use table::{Opens, Way};
use tensorlink_inspect::SharedObject;
use tensorlink_inspect::loader::{Graph, Loader, Rule};

/// What a program opens after its start.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Dlopened {
    /// The files that the program would not get, or would get from the wrong place.
    pub gaps: Vec<Gap>,
    /// The files and folders other than libraries that are read, each with its path from the folder of the libraries.
    pub data: Vec<(&'static str, PathBuf)>,
}

/// A file that is opened later, and that is not found where it should be.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Gap {
    /// The file's name, or the start of it.
    pub name: String,
    /// The library that opens or needs the file.
    pub opener: PathBuf,
    /// The backend that uses the file.
    pub backend: Backend,
    /// Whether some operations of that backend fail without the file.
    pub is_needed: bool,
    /// Whether the file is a library. Any other file may also be found through a setting, which no check here can see.
    pub is_library: bool,
    /// The install's own copy, if it has one.
    pub own: Option<Rc<SharedObject>>,
    /// The other copy that the loader takes, or `None` if it finds none.
    pub instead: Option<PathBuf>,
}

impl Gap {
    /// Returns whether this is a library that some operations need, and of which the loader finds no copy.
    pub fn is_missing_library(&self) -> bool {
        self.is_needed && self.is_library && self.instead.is_none()
    }

    fn of(backend: Backend, opener: &Path) -> Self {
        Self {
            name: String::new(),
            opener: opener.to_owned(),
            backend,
            is_needed: true,
            is_library: true,
            own: None,
            instead: None,
        }
    }
}

/// Adds to `graph` the libraries that are opened later, as the loader would find them.
/// `dirs` are the install's folders, in which its own copy of each library is sought.
pub fn follow(loader: &mut Loader, graph: &mut Graph, dirs: &[PathBuf]) -> Dlopened {
    let start = graph.clone();
    let finder = Finder::new(loader, dirs);
    let mut walk = Walk { finder, whole: graph, visited: HashSet::new(), dlopened: Dlopened::default() };
    walk.find_shadowed(&start, 0, &Gap::of(Backend::Cuda, Path::new("")));
    walk.visit_from(&start, 0);
    walk.dlopened
}

/// A walk through all that may be opened. A program opens libraries in no fixed order, so each is tried in a graph that
/// has only what must be loaded by then.
struct Walk<'a> {
    finder: Finder<'a>,
    whole: &'a mut Graph,
    visited: HashSet<PathBuf>,
    dlopened: Dlopened,
}

impl Walk<'_> {
    fn visit_from(&mut self, graph: &Graph, first: usize) {
        for (index, library) in graph.loaded.iter().enumerate().skip(first) {
            if let Some(opens) = table::of(&library.object)
                && self.visited.insert(library.object.path().to_owned())
            {
                self.visit(graph, index, &opens);
            }
        }
    }

    fn visit(&mut self, graph: &Graph, index: usize, opens: &Opens) {
        let is_through = |stem: &str| matches!(opens.way, Way::Through(helper) if helper == stem);
        let caller = graph.loaded.iter().position(|library| is_through(stem_of(&library.object))).unwrap_or(index);
        let (object, gap) = (&graph.loaded[index].object, Gap::of(opens.backend, graph.loaded[index].object.path()));
        // TensorFlow puts each name together when it runs, and libtorch does so with that of NVRTC.
        let is_named = |text: &str| {
            let text = if text == "libnvrtc.so" { "libnvrtc" } else { text };
            is_through("tensorflow_framework") || object.has_constant(text.as_bytes()).unwrap_or(false)
        };

        for start in opens.needed.iter().chain(opens.optional) {
            // What is loaded beside TensorFlow may be libtorch's copy, of another release of CUDA.
            let is_loaded = || graph.loaded.iter().any(|library| stem_of(&library.object) == stem(start));
            if start.ends_with(".so") && !is_through("tensorflow_framework") && is_loaded() {
                continue;
            }
            let (is_needed, copies) = (opens.needed.contains(start), self.finder.copies(graph, start, caller));
            if copies.is_empty() && is_needed && is_named(start) {
                self.note(Gap { name: start.to_string(), ..gap.clone() });
            }
            for (copy, is_own) in copies {
                let name = files::name(copy.path()).to_owned();
                let wanted = if opens.way == Way::Beside { copy.path().to_string_lossy().into() } else { name.clone() };
                self.open(graph, &wanted, caller, Gap { name, is_needed, own: is_own.then_some(copy), ..gap.clone() });
            }
        }
        let (home, root) = (graph.loaded[caller].object.path().with_file_name(""), self.finder.loader.root().clone());
        for data in opens.data {
            let places = [data.path].into_iter().chain(data.fallbacks.iter().copied());
            let place = |path: &str| if path.starts_with('/') { root.join(path) } else { home.join(path) };
            match places.map(place).find(|path| path.exists()) {
                Some(path) => self.dlopened.data.push((data.path, path)),
                None if data.witness.is_some_and(is_named) => {
                    self.note(Gap {
                        name: data.path.trim_start_matches("../").to_owned(),
                        is_library: false,
                        ..gap.clone()
                    });
                }
                None => {}
            }
        }
    }

    /// Opens a library as the library at `caller` would. `gap` describes it, in case that fails.
    fn open(&mut self, before: &Graph, wanted: &str, caller: usize, gap: Gap) {
        let (mut graph, first) = (before.clone(), before.loaded.len());
        self.finder.loader.dlopen(&mut graph, wanted, caller);
        let mut missing = graph.missing[before.missing.len()..].to_vec();
        missing.retain(|missing| !cuda::is_driver(&missing.name));
        for lack in &missing {
            let need =
                lack.needed_by.filter(|user| *user >= first).map(|user| self.need(&graph, &lack.name, user, &gap));
            self.note(need.unwrap_or_else(|| gap.clone()));
        }
        let Some(opened) = graph.loaded.get(first).filter(|_| missing.is_empty()) else { return };
        if !is_by_own_path(opened.rule) && gap.own.as_ref().is_some_and(|own| !own.is(&opened.object)) {
            self.note(Gap { instead: Some(opened.object.path().to_owned()), ..gap.clone() });
        }
        self.find_shadowed(&graph, first + 1, &gap);

        let opener = self.whole.loaded.iter().position(|library| library.object.is(&graph.loaded[caller].object));
        let known = self.whole.loaded.len();
        if self.whole.position(&gap.name).is_none() {
            self.finder.loader.dlopen(self.whole, &opened.object.path().to_string_lossy(), opener.unwrap_or(0));
            self.whole.loaded.iter_mut().skip(known).take(1).for_each(|library| library.rule = opened.rule);
        }
        self.visit_from(&graph, first);
    }

    /// Notes each of NVIDIA's libraries, from the index `first` on, that is not loaded from the install which has it.
    fn find_shadowed(&mut self, graph: &Graph, first: usize, like: &Gap) {
        for library in graph.loaded.iter().skip(first).filter(|library| !is_by_own_path(library.rule)) {
            let name = files::soname(&library.object);
            let Some(user) = library.needed_by.filter(|_| cuda::is_of_toolkit(name)) else { continue };
            let gap = self.need(graph, name, user, like);
            if gap.own.as_ref().is_some_and(|own| !own.is(&library.object)) {
                self.note(Gap { instead: Some(library.object.path().to_owned()), ..gap });
            }
        }
    }

    /// Describes a library that the one at `user` needs.
    fn need(&mut self, graph: &Graph, name: &str, user: usize, like: &Gap) -> Gap {
        let own = self.finder.copies(graph, name, user).into_iter().find_map(|(copy, is_own)| is_own.then_some(copy));
        Gap { name: name.to_owned(), opener: graph.loaded[user].object.path().to_owned(), own, ..like.clone() }
    }

    fn note(&mut self, gap: Gap) {
        match self.dlopened.gaps.iter_mut().find(|known| known.name == gap.name) {
            Some(known) if gap.is_needed && !known.is_needed => *known = gap,
            Some(_) => {}
            None => self.dlopened.gaps.push(gap),
        }
    }
}

/// Returns whether a library that is found by this rule lies where the files of the program or the install say.
fn is_by_own_path(rule: Rule) -> bool {
    matches!(rule, Rule::Path | Rule::Rpath | Rule::Runpath | Rule::ProgramDir)
}
