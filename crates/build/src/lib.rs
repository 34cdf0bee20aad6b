//! Build-script support for crates over C++ libraries that register things in
//! static initializers, which linkers otherwise throw away.
//!
//! The flow has one direction, and only its last step has effects:
//!
//! ```text
//! Env -> locate -> install -> Link::plan -> LinkPlan::emit -> Directives and files in OUT_DIR
//! ```
//!
//! [`Link`] serves any library; [`torch`] is the recipe for libtorch. To compile
//! your own C++ against the libtorch of `tensorlink-sys`, see [`torch::Dependency`].

mod archives;
mod cache;
mod cargo;
mod env;
mod error;
mod files;
mod inputs;
mod link;
mod shared;
mod shim;
mod target;
mod text;
mod tool;
pub mod torch;
mod vars;
mod version;

pub use archives::Registrar;
pub use cargo::{Directives, run};
/// The release of `cc` whose types appear in this crate's API.
pub use cc;
pub use env::Env;
pub use error::{Error, Result};
pub use link::{Link, LinkPlan};
pub use shared::{Pin, RuntimePath};
pub use shim::{CxxSettings, Shim};
pub use version::Version;
