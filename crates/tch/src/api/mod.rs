//! Safe functions for what tch lacks.

pub mod autograd;
mod bridge;
pub mod checkpoint;
#[cfg(feature = "accelerators")]
mod graph;
#[cfg(feature = "accelerators")]
pub mod memory;
mod modes;
pub mod ops;
mod optimizer;
#[cfg(feature = "packages")]
mod package;
pub(crate) mod private_handle;
#[cfg(feature = "accelerators")]
pub mod profiler;
pub mod raw;
pub mod script;
pub mod settings;
#[cfg(feature = "accelerators")]
mod streams;
mod tree;

#[cfg(feature = "accelerators")]
pub use graph::Graph;
pub use modes::{autocast, inference_mode, without_autocast};
pub use optimizer::OptimizerExt;
#[cfg(feature = "packages")]
pub use package::{Package, PackageOptions};
pub use script::ModuleExt;
#[cfg(feature = "accelerators")]
pub use streams::{Event, Stream};
pub use tree::{Object, Value};
