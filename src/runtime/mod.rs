//! Chooses and loads libtorch or TensorFlow while the program runs.
//!
//! With `torch-api`, `stable-api` or `tensorflow-api`, and without a feature that links, the program has no link to that library.
//! Its functions work once a [`Loader`] has found it, and until then return an error.
//!
//! ```no_run
//! # #[cfg(feature = "torch-api")] {
//! use tensorlink_sys::runtime::{Loader, Wish};
//!
//! match Loader::new(Wish::CudaIfUsable).folder("/opt/app/libtorch").torch() {
//!     Ok(library) => println!("{library}"),
//!     Err(error) => eprintln!("running without a model: {error}"),
//! }
//! # }
//! ```
//!
//! Any thread may load, at any time and any number of times. Nothing is ever unloaded.
//!
//! Only Linux can load. On Windows and macOS the library must be linked, and a [`Loader`] returns the linked one.

#[cfg(all(torch_loaded, feature = "torch-api"))]
mod abi;
#[cfg(any(torch_loaded, tensorflow_loaded))]
mod choice;
mod error;
#[cfg(torch_loaded)]
mod libraries;
#[cfg(any(torch_loaded, tensorflow_loaded))]
mod neighbours;
#[cfg(any(torch_loaded, tensorflow_loaded))]
mod search;
#[cfg(all(feature = "stable-api", not(feature = "torch-api")))]
mod stable;
#[cfg(any(torch_loaded, tensorflow_loaded))]
mod system;
#[cfg(feature = "tensorflow-api")]
mod tensorflow;
#[cfg(feature = "torch-api")]
mod torch;

#[cfg(all(feature = "stable-api", not(feature = "torch-api")))]
use stable as torch;

pub use error::{Error, ErrorKind};

use std::fmt;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use tensorlink_locate::{Backend, Env, one_line};

/// The backends that the program wants.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Wish {
    /// CUDA must be registered, whether there is a GPU or not.
    Cuda,
    /// CUDA is loaded if there are a driver, a GPU and a build that suits them. Otherwise this acts as [`Wish::Cpu`].
    CudaIfUsable,
    /// The first install of any kind is taken. Of libtorch, only the libraries for the CPU are opened.
    Cpu,
}

/// Finds a library and loads it.
pub struct Loader<'a> {
    wish: Wish,
    folders: Vec<PathBuf>,
    trace: Option<Trace<'a>>,
}

type Trace<'a> = Box<dyn Fn(&str) + Send + Sync + 'a>;

/// The library of this process. It displays as `libtorch 2.15.0+cu132 in /opt/lib/libtorch_cpu.so, with cpu, cuda`.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Library {
    /// The library's name: `libtorch` or `TensorFlow`.
    pub name: &'static str,
    /// The file that has the library's API.
    pub path: PathBuf,
    /// The release, such as `2.15.0`.
    pub version: String,
    /// The variant, such as `cpu` or `cu132`.
    pub variant: String,
    /// The backends that are registered, such as `cpu` and `cuda`.
    pub backends: Vec<&'static str>,
    /// The setting or place that led to the library.
    pub source: String,
    /// Each install that came earlier in the search, with the reason why it was not taken.
    pub passed_over: Vec<String>,
    installed: Vec<Backend>,
}

impl<'a> Loader<'a> {
    /// Makes a loader that searches the usual places.
    pub fn new(wish: Wish) -> Self {
        Self { wish, folders: Vec::new(), trace: None }
    }

    /// Adds a folder to those that are searched first. It may be any that `LIBTORCH` or `TENSORFLOW_DIR` could name.
    pub fn folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.folders.push(folder.into());
        self
    }

    /// Calls `trace` with each step of the search, which `TENSORLINK_TRACE=1` also prints.
    /// The callback must not call a loader, because that would deadlock.
    pub fn trace(mut self, trace: impl Fn(&str) + Send + Sync + 'a) -> Self {
        self.trace = Some(Box::new(trace));
        self
    }

    /// Loads libtorch, or returns the one that is already linked or loaded. [`ErrorKind`] lists the ways to fail.
    #[cfg(any(feature = "torch-api", feature = "stable-api"))]
    pub fn torch(&self) -> Result<Library, Error> {
        static LOADED: Mutex<Option<Library>> = Mutex::new(None);
        self.once(&LOADED, torch::load)
    }

    /// Loads TensorFlow, or returns the one that is already linked or loaded. [`ErrorKind`] lists the ways to fail.
    #[cfg(feature = "tensorflow-api")]
    pub fn tensorflow(&self) -> Result<Library, Error> {
        static LOADED: Mutex<Option<Library>> = Mutex::new(None);
        self.once(&LOADED, tensorflow::load)
    }

    fn once(
        &self,
        loaded: &Mutex<Option<Library>>,
        load: fn(&Self) -> Result<Library, Error>,
    ) -> Result<Library, Error> {
        // Only the caller's trace can panic, and nothing has changed by then.
        let mut loaded = loaded.lock().unwrap_or_else(PoisonError::into_inner);
        let library = match &*loaded {
            Some(library) => library,
            None => {
                #[cfg(any(torch_loaded, tensorflow_loaded))]
                let _turn = system::ProcessLock::acquire();
                loaded.insert(load(self)?)
            }
        };
        if self.wish == Wish::Cuda && !library.has_cuda() {
            return Err(library.cuda_is_too_late());
        }
        Ok(library.clone())
    }

    fn say(&self, line: &str) {
        use std::io::Write;
        let line = one_line(line);
        let env = Env::from_iter(std::env::var_os("TENSORLINK_TRACE").map(|value| ("TRACE", value)));
        if !matches!(env.flag("TRACE"), Ok(None | Some(false))) {
            let _ = writeln!(std::io::stderr(), "tensorlink: {line}");
        }
        self.trace.iter().for_each(|trace| trace(&line));
    }
}

impl Library {
    /// Returns whether CUDA is registered.
    pub fn has_cuda(&self) -> bool {
        self.backends.contains(&Backend::Cuda.name())
    }

    /// Returns the error for a program that asks for CUDA when this library is already in the process without it.
    fn cuda_is_too_late(&self) -> Error {
        let loaded = format!("{} {} is already loaded from {}", self.name, self.version, self.path.display());
        let kind = if self.installed == [Backend::Cpu] { "a CPU-only " } else { "" };
        // Once libtorch has found no CUDA hooks, it never looks for them again.
        let (cause, help) = match self.installed.contains(&Backend::Cuda) {
            true => (
                format!("{loaded} without its CUDA part, which cannot be added later"),
                "ask for CUDA at the first load or link",
            ),
            false => (
                format!("{kind}{loaded}, so CUDA cannot be"),
                "see that a CUDA build is the first to be loaded or linked",
            ),
        };
        Error::new(ErrorKind::AlreadyLoaded, tensorlink_locate::Error::new(cause).help(help))
    }
}

impl fmt::Display for Library {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, version, variant, path, backends, .. } = self;
        write!(f, "{name} {version}+{variant} in {}, with {}", path.display(), backends.join(", "))
    }
}
