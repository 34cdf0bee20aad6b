//! What C++ code must be compiled with. A build that compiles none still passes this on to its dependents.

use std::path::PathBuf;

/// The options with which C++ code must be compiled to fit an install.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CxxSettings {
    /// The install's header folders.
    pub include_dirs: Vec<PathBuf>,
    /// Macros, each as `NAME` or `NAME=value`.
    pub defines: Vec<String>,
    /// The language standard: 17 or 20.
    pub standard: u32,
    /// Whether the target is Windows, where the compiler takes the options of MSVC.
    pub is_msvc: bool,
    /// `g++` or `clang++`, if only code from that kind of compiler fits the install.
    pub compiler: Option<String>,
}
