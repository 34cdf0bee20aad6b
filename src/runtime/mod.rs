//! Chooses and loads libtorch or TensorFlow while the program runs.
//!
//! With `torch-api` or `tensorflow-api`, and without `torch` or `tensorflow`, the program has no link to that library.
//! Its functions work once a [`Loader`] has found it, and until then give an error.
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
//! Only Linux can load. On Windows and macOS the library must be linked, and a [`Loader`] gives that one.

#[cfg(any(torch_loaded, feature = "tensorflow-api"))]
mod handle;
#[cfg(any(torch_loaded, tensorflow_loaded))]
mod search;
mod slots;
#[cfg(any(torch_loaded, tensorflow_loaded))]
mod system;
#[cfg(feature = "tensorflow-api")]
pub(crate) mod tensorflow;
#[cfg(feature = "torch-api")]
mod torch;

#[allow(unused_imports)]
pub(crate) use slots::*;

use std::fmt;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use tensorlink_build::torch::Backend;

/// Which backends the program wants.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Wish {
    /// CUDA must be registered, whether there is a GPU or not.
    Cuda,
    /// CUDA if there are a driver, a GPU and a build of the library that suits them; otherwise as [`Wish::Cpu`].
    CudaIfUsable,
    /// The first install of any kind. Of libtorch, only the part for the CPU is opened.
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
    /// `libtorch` or `TensorFlow`.
    pub name: &'static str,
    /// The file that has its API.
    pub path: PathBuf,
    /// Its release, such as `2.15.0`.
    pub version: String,
    /// Its variant, such as `cpu` or `cu132`.
    pub variant: String,
    /// The backends that are registered, such as `cpu` and `cuda`.
    pub backends: Vec<&'static str>,
    /// The setting or place that led to it.
    pub source: String,
    /// Each install that came before it in the search, and why that lost.
    pub passed_over: Vec<String>,
    installed: Vec<Backend>,
}

/// Why nothing was loaded: the cause, each install with why it lost, and the fix.
#[derive(Clone)]
pub struct Error(tensorlink_build::Error);

impl<'a> Loader<'a> {
    /// A loader that searches the usual places.
    pub fn new(wish: Wish) -> Self {
        Self { wish, folders: Vec::new(), trace: None }
    }

    /// Adds a folder to those that are searched first. It may be any that `LIBTORCH` or `TENSORFLOW_DIR` could name.
    pub fn folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.folders.push(folder.into());
        self
    }

    /// Calls `trace` with each step of the search, which `TENSORLINK_TRACE=1` also prints. It must not load.
    pub fn trace(mut self, trace: impl Fn(&str) + Send + Sync + 'a) -> Self {
        self.trace = Some(Box::new(trace));
        self
    }

    /// Loads libtorch, or gives the one that is linked or loaded already.
    #[cfg(feature = "torch-api")]
    pub fn torch(&self) -> Result<Library, Error> {
        static LOADED: Mutex<Option<Library>> = Mutex::new(None);
        self.once(&LOADED, torch::load)
    }

    /// Loads TensorFlow, or gives the one that is linked or loaded already.
    #[cfg(feature = "tensorflow-api")]
    pub fn tensorflow(&self) -> Result<Library, Error> {
        static LOADED: Mutex<Option<Library>> = Mutex::new(None);
        self.once(&LOADED, tensorflow::load)
    }

    fn once(
        &self,
        loaded: &Mutex<Option<Library>>,
        load: fn(&Self) -> tensorlink_build::Result<Library>,
    ) -> Result<Library, Error> {
        // Only the caller's trace can panic, and nothing has changed by then.
        let mut loaded = loaded.lock().unwrap_or_else(PoisonError::into_inner);
        let library = match &*loaded {
            Some(library) => library,
            None => {
                #[cfg(any(torch_loaded, tensorflow_loaded))]
                let _turn = system::ProcessLock::acquire();
                loaded.insert(load(self).map_err(Error)?)
            }
        };
        if self.wish == Wish::Cuda && !library.has_cuda() {
            let Library { name, version, path, installed, .. } = library;
            return Err(Error(tensorlink_build::internal::runtime::cuda_is_too_late(name, version, path, installed)));
        }
        Ok(library.clone())
    }

    fn say(&self, line: &str) {
        use std::io::Write;
        let line = tensorlink_build::internal::one_line(line);
        let env = tensorlink_build::Env::from_iter(std::env::var_os("TENSORLINK_TRACE").map(|value| ("TRACE", value)));
        if !matches!(env.flag("TRACE"), Ok(None | Some(false))) {
            let _ = writeln!(std::io::stderr(), "tensorlink: {line}");
        }
        self.trace.iter().for_each(|trace| trace(&line));
    }
}

impl Library {
    /// Whether CUDA is registered.
    pub fn has_cuda(&self) -> bool {
        self.backends.contains(&Backend::Cuda.name())
    }
}

impl fmt::Display for Library {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, version, variant, path, backends, .. } = self;
        write!(f, "{name} {version}+{variant} in {}, with {}", path.display(), backends.join(", "))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The message too, because that is what `main` and `unwrap` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
