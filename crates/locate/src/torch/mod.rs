//! Finds libtorch, and describes an install from its files.

mod catalog;
mod headers;
mod install;
mod layout;
mod libraries;
mod metadata;
mod record;
mod settings;
mod torch_sys;
pub mod unavailable;

pub use catalog::{Operator, operators};
pub use headers::Headers;
pub use install::Install;
pub use layout::{API_INCLUDE, library_dirs, library_file, loadable_file, search_dirs};
pub use libraries::{Libraries, cuda_kernels, library_names};
pub use metadata::{build_string, cmake_dir, header_version, is_configured, stated_label, uses_glog};
pub use record::{Gpus, Record, UnsupportedGpus, checked_import_prefixes, is_checked_import};
pub use settings::choose;
pub use torch_sys::release_of_torch_sys;
