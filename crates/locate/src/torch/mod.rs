//! Finds libtorch, and describes an install from its files.

mod headers;
mod install;
mod layout;
mod libraries;
mod metadata;
mod record;
mod settings;

pub use headers::Headers;
pub use install::Install;
pub use layout::{API_INCLUDE, library_dirs, library_file, loadable_file, search_dirs};
pub use libraries::{Libraries, cuda_kernels, library_names};
pub use metadata::{cmake_dir, header_version, stated_label, uses_glog};
pub use record::{Record, gpu_lines, is_checked_import, lacks_lines};
pub use settings::choose;
