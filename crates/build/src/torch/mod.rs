//! The recipe for libtorch: where it is, what it has, and what to link.

mod cmake_files;
mod dependency;
mod groups;
pub(crate) mod headers;
pub(crate) mod install;
pub(crate) mod layout;
pub(crate) mod locate;
pub(crate) mod metadata;
mod python;
mod recipe;
#[cfg(feature = "source")]
mod redirect;
#[cfg(feature = "source")]
mod source;
mod torch_sys;

pub use crate::backend::Backend;
pub use dependency::Dependency;
pub use install::Install;
pub use locate::locate;
pub use python::python_extension;
pub use recipe::Recipe;
#[cfg(feature = "source")]
pub use source::build_source;
