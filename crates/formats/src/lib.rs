//! Reads PyTorch's model files in safe Rust. Nothing here runs code from a file, or needs libtorch.

#![forbid(unsafe_code)]

mod archive;
#[cfg(feature = "checkpoint")]
pub mod checkpoint;
mod error;
mod identify;
#[cfg(feature = "package")]
pub mod package;
#[cfg(feature = "checkpoint")]
mod pickle;
mod source;
#[cfg(feature = "torchscript")]
pub mod torchscript;

pub use archive::{Archive, Member};
pub use error::{Error, ErrorKind, Result};
pub use identify::{Kind, Model};
pub use source::Source;

/// Returns a quick configuration for a property test, with a fixed seed.
#[cfg(all(test, feature = "package"))]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
