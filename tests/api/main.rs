//! The C ABI of the additive features, on whichever real libtorch the build finds.

#![cfg(any(feature = "torch", feature = "runtime-load"))]
// Every test hands the ABI live locals, or nulls on purpose.
#![allow(clippy::undocumented_unsafe_blocks)]

mod accelerators;
mod autograd;
mod census;
mod describe;
mod flags;
mod foreign;
mod jit;
mod kernels;
mod modes;
mod nulls;
mod ops;
mod profiler;
mod saving;
#[path = "../support/mod.rs"]
mod support;
mod threads;
mod tracing;

use std::ptr::{null, null_mut};
use support::calls::*;
use support::*;
use tensorlink_sys::torch::{tl_value as V, *};

/// When libtorch is not linked, loads it first, so that the same tests can run.
#[cfg(not(feature = "torch"))]
#[used]
#[unsafe(link_section = ".init_array")]
static LOAD: extern "C" fn() = {
    extern "C" fn load() {
        use tensorlink_sys::runtime::{Loader, Wish};
        Loader::new(Wish::Cuda).torch().or_else(|_| Loader::new(Wish::Cpu).torch()).unwrap();
    }
    load
};
