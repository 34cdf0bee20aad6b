//! The recipe for libtorch, which says what to link of an install and how to compile against it.

mod built_with;
mod cmake_files;
#[cfg(feature = "torch")]
mod compiling;
mod dependency;
#[cfg(feature = "torch")]
mod groups;
mod install;
#[cfg(feature = "torch")]
mod math_libraries;
#[cfg(feature = "torch")]
mod nvcc;
mod parts;
mod python;
mod recipe;
#[cfg(feature = "source")]
mod redirect;
#[cfg(feature = "torch")]
mod selection;
#[cfg(feature = "source")]
mod source;
mod stable;
#[cfg(feature = "torch")]
mod static_link;
mod torch_sys;
mod wishes;

pub use built_with::BuiltWith;
#[cfg(feature = "torch")]
pub use compiling::shim_for_headers;
pub use dependency::Dependency;
#[cfg(feature = "torch")]
pub use groups::group_words;
pub use install::{Install, locate};
pub use parts::{PARTS, parts_of_operator};
pub use python::python_extension;
pub use recipe::Recipe;
#[cfg(feature = "torch")]
pub use selection::{OperatorList, check_for_lists};
#[cfg(feature = "source")]
pub use source::build_source;
pub use stable::{LAST_MINOR, oldest_release};
pub use tensorlink_locate::Backend;
pub use tensorlink_locate::torch::{
    Gpus, Headers, Operator, Record, checked_import_prefixes, is_checked_import, operators,
};
pub use torch_sys::{ADAPTER_ADVICE, other_choice as torch_sys_choice};
