//! Raw FFI to libtorch and TensorFlow that cannot lose a backend.
//!
//! A program that depends on this crate, directly or through others, has every
//! backend of the installed library registered when `main` starts, and runs
//! against the library that it was built against. It needs no build script,
//! linker flag, `LD_LIBRARY_PATH` or init call for that.
//!
//! Rust links only the crates that a program names. If yours calls nothing here, write:
//!
//! ```
//! use tensorlink_sys as _;
//! ```

#![cfg_attr(docsrs, feature(doc_cfg))]
#![cfg_attr(docsrs, doc(auto_cfg(hide(torch_linked, torch_loaded, tensorflow_linked, tensorflow_loaded))))]

#[cfg(all(feature = "runtime-load", any(feature = "torch-api", feature = "stable-api", feature = "tensorflow-api")))]
mod dynamic;
#[cfg(any(rebinds, torch_loaded, tensorflow_loaded))]
mod rebind;
#[cfg(all(feature = "runtime-load", any(feature = "torch-api", feature = "stable-api", feature = "tensorflow-api")))]
pub mod runtime;
#[cfg(feature = "stable-api")]
pub mod stable;
#[cfg(feature = "tensorflow-api")]
pub mod tensorflow;
#[cfg(any(feature = "torch-api", feature = "stable-api", feature = "tensorflow-api"))]
mod text;
#[cfg(feature = "torch-api")]
pub mod torch;
