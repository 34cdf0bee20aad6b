//! Resolves a program or library, and every library that the dynamic loader would load for it.

use super::Options;
use crate::{Error, Result};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use tensorlink_inspect::loader::{Graph, Loader, Root, Rule};
use tensorlink_inspect::{Format, SharedObject};
pub use tensorlink_locate::cuda::is_driver;
use tensorlink_locate::files::{name, stem};

pub struct Program {
    /// The file's path, as the user wrote it.
    pub path: PathBuf,
    pub root: Root,
    /// The program's `LD_LIBRARY_PATH`, or its platform's equivalent.
    pub library_path: std::ffi::OsString,
    pub loader: Loader,
    /// The dependency graph, in which the file itself has index 0.
    pub graph: Graph,
}

impl Program {
    pub fn resolve(path: &Path, options: &Options) -> Result<Self> {
        let root = match &options.root {
            Some(dir) => Root::new(dir.canonicalize().ok().filter(|dir| dir.is_dir()).ok_or_else(|| {
                Error::new(format_args!("{} is not a folder", dir.display()))
                    .help("give --root the folder of an unpacked image")
            })?),
            None => Root::default(),
        };
        let in_image =
            Some(root.join(path)).filter(|path| root.is_image() && path.is_absolute() && root.real(path).is_some());
        let given = in_image.map_or_else(|| std::path::absolute(path), Ok).map_err(Error::io("read", path))?;
        let real = root.real(&given).unwrap_or_else(|| given.clone());
        let file = SharedObject::open_any(&real).map_err(|error| {
            Error::new(format_args!("cannot read {}", path.display()))
                .with("reason", error.problem())
                .help("name a whole 64-bit program or shared library, such as target/release/<name>")
        })?;
        // The kernel resolves symbolic links to a program, but the loader does not resolve links to a library.
        let file = if file.is_program() && file.format() != Format::Pe { file } else { file.named(&given) };

        // The host's search path applies neither to an image nor, outside Windows, to a Windows program.
        let is_own = !root.is_image() && (file.format() != Format::Pe || cfg!(windows));
        let own = std::env::var_os(file.format().path_variable()).filter(|_| is_own);
        let library_path = options.library_path.clone().or(own).unwrap_or_default();
        let mut loader = Loader::in_root(file.arch(), root.clone())
            .format(file.format())
            .unpinned(options.is_unpinned)
            .baseline(options.is_baseline);
        let graph = loader.resolve_file(Rc::new(file), &library_path.to_string_lossy());
        Ok(Self { path: path.to_owned(), root, library_path, loader, graph })
    }

    pub fn file(&self) -> &SharedObject {
        self.object(0)
    }

    pub fn format(&self) -> Format {
        self.file().format()
    }

    /// Returns the `TARGET` variable that a build for the file's platform would have.
    pub fn target(&self) -> (&'static str, std::ffi::OsString) {
        ("TARGET", self.format().triple(self.file().arch()).into())
    }

    /// Returns advice on how to make the program load its libraries from `folder`.
    pub fn advice_to_take(&self, folder: &str) -> String {
        let other_way = match self.format() {
            Format::Pe => "put the DLLs beside the program, as `cargo tensorlink bundle` does",
            _ => "link through tensorlink-sys, which records the path",
        };
        format!("put {folder} on {}; or {other_way}", self.format().path_variable())
    }

    /// Returns whether the library at `index` is a system library: part of glibc, or in a Windows system folder.
    pub fn is_system(&self, index: usize) -> bool {
        is_of_glibc(self.object(index))
            || (self.format() == Format::Pe && self.graph.loaded[index].rule == Rule::DefaultDir)
    }

    pub fn object(&self, index: usize) -> &SharedObject {
        &self.graph.loaded[index].object
    }

    pub fn objects(&self) -> impl Iterator<Item = &SharedObject> + Clone {
        self.graph.loaded.iter().map(|library| &*library.object)
    }

    /// Returns a flag for each library: whether it matches `is_start`, or is a transitive dependency of a match.
    pub fn reached_from(&self, is_start: impl Fn(&SharedObject) -> bool) -> Vec<bool> {
        let mut reached = vec![false; self.graph.loaded.len()];
        let mut pending: Vec<_> = (0..reached.len()).filter(|index| is_start(self.object(*index))).collect();
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut reached[index], true) {
                pending.extend(self.object(index).needed().iter().filter_map(|name| self.graph.position(name)));
            }
        }
        reached
    }

    /// Returns the folders that the loader searches for the library at `index`. Empty if it is needed by its path.
    pub fn dirs_searched_for(&mut self, index: usize) -> Vec<PathBuf> {
        let library = &self.graph.loaded[index];
        let Some(name) = library.names.first().filter(|name| !name.contains('/') || name.starts_with("@rpath/")) else {
            return Vec::new();
        };
        let cached = self.loader.cached(name).into_iter().map(|path| folder(&path));
        self.loader.search_dirs(&self.graph, library.needed_by).into_iter().map(|(_, dir)| dir).chain(cached).collect()
    }

    /// Returns what the lack of evidence for a backend proves: that it is absent, unless some file could not be read.
    pub fn without_evidence(&self) -> Option<bool> {
        (self.graph.missing.is_empty() && self.objects().all(SharedObject::has_sections)).then_some(false)
    }

    /// Returns whether two paths resolve to the same file or folder.
    pub fn is_same(&self, a: &Path, b: &Path) -> bool {
        self.root.real(a).is_some_and(|a| Some(a) == self.root.real(b))
    }
}

pub fn folder(path: &Path) -> PathBuf {
    path.parent().unwrap_or(path).to_owned()
}

/// Returns whether a library is part of glibc, and so tied to the system's loader. A user's own `libutil.so` is not.
pub fn is_of_glibc(object: &SharedObject) -> bool {
    is_glibc(&object.path().to_string_lossy()) && object.versions().iter().any(|version| version.starts_with("GLIBC_"))
}

/// Returns whether `needed` is the name of one of glibc's libraries.
pub fn is_glibc(needed: &str) -> bool {
    const PARTS: &str = "c m dl pthread rt mvec util resolv anl BrokenLocale thread_db c_malloc_debug";
    let file = name(Path::new(needed));
    PARTS.split(' ').any(|part| part == stem(needed))
        || file == "libnsl.so.1"
        || ["ld-linux", "ld64.so", "libnss_"].iter().any(|start| file.starts_with(start))
}
