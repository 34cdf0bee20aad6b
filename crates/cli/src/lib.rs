//! The code of `cargo tensorlink`.
//!
//! Only the command line is stable. This library is for the project's own tests, and may change in any release.

#![allow(missing_docs)]

pub mod bundle;
mod config;
pub mod doctor;
pub mod fetch;
pub mod files;
pub mod finding;
mod fingerprint;
pub mod framework;
mod interrupt;
pub mod matrix;
pub mod ops;
pub mod output;
pub mod process;
mod staging;
pub mod verify;

pub use tensorlink_locate::{Error, Result};
