//! Finds the installs of libtorch and TensorFlow on a machine, and describes each from its files.
//!
//! [`torch::choose`] and [`tensorflow::choose`] return the install that a build takes, and [`search`] lists the others.
//! This crate writes no file, loads no tensor library and needs no compiler.

mod backend;
pub mod clashes;
pub mod cuda;
pub mod dlopened;
mod env;
mod error;
pub mod files;
pub mod needs;
mod package;
pub mod search;
pub mod stack;
mod target;
pub mod tensorflow;
pub mod text;
pub mod torch;
pub mod vars;
mod version;

pub use backend::Backend;
pub use env::Env;
pub use error::{Error, ErrorKind, Result, one_line};
pub use package::Package;
pub use target::Target;
pub use tensorlink_inspect as inspect;
pub use version::Version;
