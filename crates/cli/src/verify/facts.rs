//! Describes how a program links libtorch or TensorFlow. `None` means that its files do not tell.

use crate::finding::Finding;
use crate::framework::Framework;
use std::path::PathBuf;
use tensorlink_locate::{Backend, torch::Record};

#[derive(Debug, Clone)]
pub struct Linked {
    pub library: Framework,
    /// The file that contains the library, or `None` if that file is missing.
    pub path: Option<PathBuf>,
    pub version: Option<String>,
    pub is_static: bool,
    /// The folder of the headers that the program was compiled with, and their release.
    pub built_against: Option<(PathBuf, String)>,
    /// What the program has recorded of its build.
    pub record: Option<Record>,
    /// How many of ATen's operators it has, if it was linked with a list of them.
    pub operator_count: Option<usize>,
    pub backends: Vec<BackendFacts>,
}

#[derive(Debug, Clone)]
pub struct BackendFacts {
    pub backend: Backend,
    /// Whether each of the backend's parts is registered. A part is `guard`, `hooks` or `kernels`.
    pub parts: Vec<(&'static str, Option<bool>)>,
    /// Why the backend is not registered although it is installed. Each is an error if the backend is required.
    pub reasons: Vec<Finding>,
    /// Whether `--run` read the backend's state from a running process.
    pub is_live: bool,
    /// Whether the backend is absent because `TENSORLINK_BACKENDS` did not name it.
    pub is_left_out: bool,
}

impl Linked {
    pub fn backend(&self, backend: Backend) -> Option<&BackendFacts> {
        self.backends.iter().find(|facts| facts.backend == backend)
    }
}

impl BackendFacts {
    pub fn new(backend: Backend, parts: Vec<(&'static str, Option<bool>)>) -> Self {
        Self { backend, parts, reasons: Vec::new(), is_live: false, is_left_out: false }
    }

    pub fn part(&self, name: &str) -> Option<bool> {
        self.parts.iter().find(|(part, _)| *part == name)?.1
    }

    /// Returns the names of the parts that are in `state`.
    pub fn parts_that_are(&self, state: Option<bool>) -> Vec<&'static str> {
        self.parts.iter().filter(|part| part.1 == state).map(|part| part.0).collect()
    }

    pub fn registered(&self) -> Option<bool> {
        [Some(false), None].into_iter().find(|state| !self.parts_that_are(*state).is_empty()).unwrap_or(Some(true))
    }
}
