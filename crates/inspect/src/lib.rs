//! Facts from ELF, PE and Mach-O libraries and from ELF archives, and the loaders' search rules.
//!
//! Nothing here runs or changes a file, and nothing here knows a tensor library.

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
