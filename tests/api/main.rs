//! The C ABI of the additive features, on whichever real libtorch the build finds.

// Every test hands the ABI live locals, or nulls on purpose.
#![allow(clippy::undocumented_unsafe_blocks)]

mod accelerators;
mod autograd;
mod census;
mod describe;
mod foreign;
mod jit;
mod modes;
mod nulls;
mod ops;
#[path = "../support/mod.rs"]
mod support;
mod threads;

use std::ptr::{null, null_mut};
use support::calls::*;
use support::*;
use tensorlink_sys::torch::{tl_value as V, *};
