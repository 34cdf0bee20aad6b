//! The recipe for TensorFlow, which says what to link of an install.

mod dependency;
mod recipe;

use crate::{Part, Refusal};

pub use dependency::Dependency;
pub use recipe::Recipe;
pub use tensorlink_locate::Backend;
pub use tensorlink_locate::tensorflow::Install;

/// The parts that a bundle can leave out. TensorFlow has no others that fail with an ordinary error: without cuDNN,
/// cuFFT, cuSOLVER or cuSPARSE it ignores every GPU or ends the process, and without CUPTI its traces lack the GPU.
pub const PARTS: &[Part] = &[Part { refusal: Some(Refusal::NCCL), ..Part::new("distributed", &["nccl"], &["nccl"]) }];

/// Returns the TensorFlow that a build with this environment takes. Fails if a setting is wrong or none is found.
pub fn locate(env: &crate::Env) -> crate::Result<Install> {
    Ok(tensorlink_locate::tensorflow::choose(env)?.install)
}
