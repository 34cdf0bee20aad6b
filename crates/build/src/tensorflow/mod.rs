//! The recipe for TensorFlow: where it is, what it has, and what to link.

mod dependency;
mod install;
pub(crate) mod locate;
mod recipe;

pub use crate::backend::Backend;
pub use dependency::Dependency;
pub use install::Install;
pub use locate::locate;
pub use recipe::Recipe;
