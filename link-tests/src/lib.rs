//! The link matrix of tensorlink-sys: builds one program in many ways, and asks each what it has.

pub mod axes;
pub mod cell;
pub mod compile;
pub mod controls;
pub mod first_run;
pub mod inspect;
pub mod judge;
mod loading;
pub mod matrix;
pub mod neighbours;
mod pairwise;
pub mod platform;
pub mod provision;
pub mod python;
pub mod runner;
pub mod siblings;
pub mod simulator;
pub mod slice;
mod stable;
pub mod tensorflow;
pub mod tools;
pub mod verdict;
pub mod wheel;
pub mod workspace;

pub use cargo_tensorlink::files::symlink;
pub use cargo_tensorlink::process;

/// What went wrong, for a person to read.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;
