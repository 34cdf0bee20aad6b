//! Facts from ELF libraries and archives, and the dynamic loader's search rules.
//!
//! Nothing here runs or changes a file, and nothing here knows a tensor library.

mod arch;
pub mod archive;
mod error;
mod file;
pub mod loader;
mod shared;

pub use arch::Arch;
pub use error::{Error, Result};
pub use shared::{Export, Import, SharedObject, Symbols, VersionNeed};
