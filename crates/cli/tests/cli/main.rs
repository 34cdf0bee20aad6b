//! The commands, on STAND-IN libraries that the tests build. `link-tests` runs them on real ones.
//!
//! `SNAPSHOTS=overwrite cargo test -p cargo-tensorlink` writes the expected messages anew.

#![cfg(target_os = "linux")]

mod bad_files;
mod bundle;
#[allow(dead_code)]
#[path = "../../../build/tests/stand_in/cuda.rs"]
mod cuda;
mod dlopened;
mod doctor;
mod fetch;
#[allow(dead_code)]
#[path = "../../../build/tests/stand_in/foreign.rs"]
mod foreign;
mod loader;
mod matrix;
mod neighbours;
mod ops;
mod platforms;
mod support;
#[allow(dead_code)]
#[path = "../../../build/tests/stand_in/support.rs"]
mod tree;
mod verify;

use std::fs;
use std::os::unix::fs::symlink;
use support::*;
use tree::Tree;
