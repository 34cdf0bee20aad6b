//! Build-script support for crates over C++ libraries that register things in static initializers, which linkers
//! otherwise throw away.
//!
//! A build goes through these steps, and only the last one writes anything:
//!
//! ```text
//! Env -> locate -> install -> Link::plan -> LinkPlan::emit -> Directives and files in OUT_DIR
//! ```
//!
//! [`Link`] serves any library. [`torch`] and [`tensorflow`] are *recipes*, which say what to link of those two. To
//! learn which installs `tensorlink-sys` links, see [`torch::Dependency`] and [`tensorflow::Dependency`].

#![cfg_attr(docsrs, feature(doc_cfg))]
// The linking layer has parts that only the recipe for libtorch calls.
#![cfg_attr(not(feature = "torch"), allow(dead_code, unused_imports))]

mod cache;
mod cargo;
#[cfg(feature = "cxx")]
mod cxx;
mod cxx_settings;
mod files;
mod link;
mod part;
mod settings;
mod spelling;
pub mod tensorflow;
#[cfg(feature = "torch-stable")]
pub mod torch;

pub use cargo::{Directives, run};
/// The release of `cc` whose types appear in this crate's API.
#[cfg(feature = "cxx")]
pub use cc;
#[cfg(feature = "cxx")]
pub use cxx::{OptLevel, Shim};
pub use cxx_settings::CxxSettings;
pub use link::{Link, LinkPlan, Pin, Registrar, RuntimePath};
pub use part::{Part, Refusal};
pub use spelling::check_spelling;
pub use tensorlink_inspect::{Arch, Error as InspectError, Format};
pub use tensorlink_locate::{Env, Error, ErrorKind, Result, Target, Version};
