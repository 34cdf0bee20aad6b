//! Compiles C++. Nothing here knows a tensor library.

mod compiler;
mod jobs;
mod shim;

pub use compiler::CxxSettings;
pub use shim::Shim;
