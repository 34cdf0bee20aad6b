//! The core of the C ABI, on whichever real libtorch the build finds.

#![cfg(feature = "torch")]
// Every test hands the ABI live locals, or nulls on purpose.
#![allow(clippy::undocumented_unsafe_blocks)]

mod backend;
mod device;
mod exports;
mod layouts;
#[path = "../support/mod.rs"]
mod support;
mod tensor;

use support::*;
use tensorlink_sys::torch::*;
