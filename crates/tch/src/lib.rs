//! Runs any release of tch on any libtorch.
//!
//! Add this crate to a program that uses tch, directly or through other crates, and write:
//!
//! ```
//! use tensorlink_tch as _;
//! ```
//!
//! It switches off the C++ of torch-sys, and supplies the functions that torch-sys declares through `tensorlink-sys`.
//!
//! The features `api`, `packages` and `accelerators` add safe functions for what tch lacks, on tch's own `Tensor`,
//! `Device` and `TchError`. An error of a known kind is `TchError::Io`, whose `kind` is `InvalidInput`, `NotFound`,
//! `InvalidData`, `Unsupported` or `OutOfMemory`. Any other is `TchError::Torch`.

// Nearly every line here calls a C function, under the one contract that the module `convert` states.
#![allow(unsafe_op_in_unsafe_fn)]

#[cfg(feature = "api")]
mod api;
mod arguments;
mod boundary;
mod box_cache;
mod convert;
#[cfg_attr(not(feature = "link"), path = "indirect.rs")]
mod direct;
mod error;
mod named;
mod operator;
#[cfg(feature = "images")]
mod picture;
mod stream;
mod supplied;
mod tensor;
mod update;
mod value;

#[cfg(feature = "api")]
pub use api::*;
#[cfg(feature = "runtime-load")]
pub use tensorlink_sys::runtime;

/// The functions of this tch that the installed libtorch cannot serve, each with the reason. Calling one is an error.
///
/// The names are torch-sys's, without `atg_`. tch has the same ones, but writes a leading `_` as `internal_`.
pub const UNAVAILABLE: &[(&str, &str)] = exports::UNAVAILABLE;

#[allow(unused, non_snake_case, clippy::all, clippy::undocumented_unsafe_blocks)]
mod exports {
    use crate::arguments::*;
    use crate::boundary::{guarded, refuse};
    use crate::convert::{Give, Take};
    use crate::operator::operator;
    use crate::supplied::C_pyobject;
    use libc::*;
    use tensorlink_sys::torch::tl_value;
    use torch_sys::*;

    // The macro reads these variables. Naming them tells a compiler cache, such as sccache, that the code depends on them.
    const _: [Option<&str>; 3] = [
        option_env!("TENSORLINK_TCH_HEADERS"),
        option_env!("TENSORLINK_TCH_LIBTORCH"),
        option_env!("TENSORLINK_TCH_PRINTS_LIST"),
    ];

    tensorlink_tch_macros::supply!();
}
