//! TensorFlow's own C API, with a few safe functions that say which backends are there.
//!
//! ```
//! use tensorlink_sys::tensorflow;
//!
//! println!("{}", tensorflow::report()?);
//! tensorflow::require_registered("CPU")?;
//! # Ok::<(), tensorflow::Error>(())
//! ```
//!
//! The names are those of TensorFlow's headers in `tensorflow/c`, which describe each function. Enums are integers.
//! A function that not every release has says so; a program that calls it does not link against the others.
//!
//! TensorFlow checks no pointer for null, and **ends the process** when one of its own checks fails, as for a
//! negative size in [`TF_AllocateTensor`]. That cannot be caught.

/// The one list of declarations, as linked functions or as jumps through a table.
macro_rules! functions {
    ($($all:tt)*) => {
        #[cfg(not(tensorflow_loaded))]
        unsafe extern "C" { $($all)* }
        #[cfg(tensorflow_loaded)]
        crate::runtime::slots! { crate::tensorflow::unloaded::answer; $($all)* }
        #[cfg(feature = "runtime-load")]
        crate::runtime::symbols! { $($all)* }
    };
}

#[allow(missing_docs, non_camel_case_types, non_snake_case, non_upper_case_globals)]
#[allow(clippy::undocumented_unsafe_blocks)]
#[rustfmt::skip]
mod bindings;
mod error;
mod filesystem;
mod kernels;
mod owner;
pub(crate) mod report;
mod string;
#[cfg(tensorflow_loaded)]
pub(crate) mod unloaded;

#[cfg(tensorflow_linked)]
include!(concat!(env!("OUT_DIR"), "/tensorflow-anchors.rs"));

#[cfg(feature = "runtime-load")]
pub use crate::runtime::tensorflow::has_function;
pub use bindings::*;
pub use error::{Error, ErrorKind, checked};
pub use filesystem::*;
pub use report::{BackendReport, Device, Report, report, require_registered, require_usable};
pub use string::*;

/// Whether calls reach TensorFlow.
pub(crate) fn is_loaded() -> bool {
    #[cfg(tensorflow_loaded)]
    return unloaded::LOADED.get().is_some();
    #[cfg(not(tensorflow_loaded))]
    true
}

/// The first two numbers of the loaded release.
fn loaded_series() -> (u32, u32) {
    let version = report::loaded_version();
    let mut numbers = version.split('.').map(|number| number.parse().unwrap_or(0));
    (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0))
}
