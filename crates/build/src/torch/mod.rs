//! The recipe for libtorch, which says what to link of an install and how to compile against it.

mod cmake_files;
mod dependency;
mod groups;
mod install;
mod python;
mod recipe;
#[cfg(feature = "source")]
mod redirect;
mod selection;
#[cfg(feature = "source")]
mod source;
mod torch_sys;

pub use dependency::Dependency;
pub use install::{Install, locate, shim_for_headers};
pub use python::python_extension;
pub use recipe::Recipe;
#[doc(hidden)]
pub use selection::OperatorList;
#[cfg(feature = "source")]
pub use source::build_source;
pub use tensorlink_locate::Backend;
pub use tensorlink_locate::torch::Headers;
#[doc(hidden)]
pub use torch_sys::{ADAPTER_ADVICE, other_choice as torch_sys_choice};
