//! The recipe for libtorch: where it is, what it has, and what to link.

mod backend;
mod cmake_files;
mod dependency;
mod extras;
mod groups;
mod install;
mod layout;
mod locate;
mod metadata;
mod recipe;
#[cfg(feature = "source")]
mod source;

pub use backend::Backend;
pub use dependency::Dependency;
pub use install::Install;
pub use locate::locate;
pub use recipe::Recipe;
#[cfg(feature = "source")]
pub use source::build_source;
