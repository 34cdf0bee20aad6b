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
//! The docs mark each function that only some releases have. A program that calls one links only against those.
//!
//! TensorFlow checks no pointer for null, and **ends the process** when one of its own checks fails, as for a
//! negative size in [`TF_AllocateTensor`]. That cannot be caught.

/// Turns a list of declarations into linked functions, or into functions that jump through a table.
macro_rules! functions {
    ($($all:tt)*) => {
        #[cfg(not(tensorflow_loaded))]
        unsafe extern "C" { $($all)* }
        #[cfg(tensorflow_loaded)]
        crate::dynamic::slots! { crate::tensorflow::unloaded::fallback; $($all)* }
        #[cfg(feature = "runtime-load")]
        crate::dynamic::symbols! { $($all)* }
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

#[cfg(any(tensorflow_linked, tensorflow_absent))]
include!(concat!(env!("OUT_DIR"), "/tensorflow-anchors.rs"));

pub use bindings::*;
pub use error::{Error, ErrorKind, checked};
pub use filesystem::*;
pub use report::{BackendReport, Device, Report, report, require_registered, require_usable};
pub use string::*;

/// Returns whether the TensorFlow of this process has a function of this module, such as `TF_TensorIsAligned`.
///
/// It returns false before TensorFlow is loaded. Calling a function that the loaded release lacks returns zero, and sets
/// its status argument, if it has one, to [`TF_UNIMPLEMENTED`].
#[cfg(feature = "runtime-load")]
pub fn has_function(name: &str) -> bool {
    use crate::dynamic::handle::Handle;
    static LIBRARY: std::sync::OnceLock<Option<Handle>> = std::sync::OnceLock::new();
    let Some((_, symbol)) = SYMBOLS.iter().find(|(own, _)| *own == name && is_loaded()) else { return false };
    // SAFETY: the library is loaded already, so no initializer runs.
    let library = LIBRARY.get_or_init(|| unsafe { Handle::open(report::loaded_path().as_ref(), false) }.ok());
    library.is_some_and(|library| library.function(symbol).is_some())
}

/// Returns whether calls reach TensorFlow.
pub(crate) fn is_loaded() -> bool {
    #[cfg(tensorflow_loaded)]
    return unloaded::LOADED.get().is_some();
    #[cfg(not(tensorflow_loaded))]
    true
}

/// Returns the first two numbers of the loaded release.
fn loaded_series() -> (u32, u32) {
    let version = report::loaded_version();
    let mut numbers = version.split('.').map(|number| number.parse().unwrap_or(0));
    (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0))
}
