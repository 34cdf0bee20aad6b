//! Reads ELF, PE and Mach-O libraries and ELF archives, and models how each system's loader searches for libraries.
//!
//! This crate never runs or changes a file, and is not specific to any tensor library.

mod arch;
pub mod archive;
mod error;
mod file;
mod format;
pub mod loader;
mod shared;

pub use arch::Arch;
pub use error::{Error, Result};
pub use format::Format;
pub use shared::{Export, Import, SharedObject, Symbols, VersionNeed};
