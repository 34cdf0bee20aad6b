//! Files that Python wrote. `cargo link-tests provide files` makes them, and prints the folder for `TEST_FILES`.

// Every test hands the ABI live locals.
#![allow(clippy::undocumented_unsafe_blocks)]

mod agreement;
mod conditions;
mod conversations;
mod kernels;
mod libraries;
mod packages;
mod serving;
mod state;
#[path = "../support/mod.rs"]
mod support;
mod tallies;
#[cfg(target_os = "linux")]
mod unpacking;
mod weights;

use std::path::{Path, PathBuf};
use support::calls::*;
use support::*;
use tensorlink_sys::torch::*;

fn file(name: &str) -> PathBuf {
    Path::new(&std::env::var_os("TEST_FILES").expect("TEST_FILES is not set")).join(name)
}
