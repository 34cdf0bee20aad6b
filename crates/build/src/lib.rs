//! Build-script support for crates over C++ libraries that register things in
//! static initializers, which linkers otherwise throw away.
//!
//! The flow has one direction, and only its last step has effects:
//!
//! ```text
//! Env -> locate -> install -> Link::plan -> LinkPlan::emit -> Directives and files in OUT_DIR
//! ```
//!
//! [`Link`] serves any library; [`torch`] and [`tensorflow`] are the recipes for those two. To learn which
//! installs `tensorlink-sys` links, see [`torch::Dependency`] and [`tensorflow::Dependency`].

mod archives;
mod backend;
mod cache;
mod cargo;
mod compiler;
mod env;
mod error;
mod extras;
mod fetched;
mod files;
mod inputs;
mod layout;
mod link;
#[allow(missing_docs)]
mod runtime;
mod search;
mod shared;
mod shim;
mod target;
pub mod tensorflow;
mod text;
mod tool;
pub mod torch;
mod vars;
mod version;

pub use archives::Registrar;
pub use cargo::{Directives, run};
/// The release of `cc` whose types appear in this crate's API.
pub use cc;
pub use compiler::CxxSettings;
pub use env::Env;
pub use error::{Error, Result};
pub use link::{Link, LinkPlan};
pub use shared::{Pin, RuntimePath};
pub use shim::Shim;
pub use version::Version;

/// For `cargo-tensorlink` and `tensorlink-sys`, which are released with this crate. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::error::one_line;
    pub use crate::fetched::Fetched;
    pub use crate::files::{entries, name};
    pub use crate::search::Candidate;
    pub use crate::shared::link_name;
    pub use crate::target::require_linux;
    pub use crate::tensorflow::locate::candidates as tensorflow_candidates;
    pub use crate::torch::headers::Headers;
    pub use crate::torch::layout::library_dirs;
    pub use crate::torch::locate::candidates as torch_candidates;
    pub use crate::torch::metadata::{header_version, stated_label};

    /// The choice of an install by a running program.
    pub mod runtime {
        pub use crate::runtime::{Fit, Plan, Request, cuda_is_too_late, driver_file};
    }
}
