//! Compiles C++. Nothing here knows a tensor library.

mod compiler;
mod flags;
mod jobs;
mod probe;
mod shim;
mod weak;

pub use shim::{OptLevel, Shim};
