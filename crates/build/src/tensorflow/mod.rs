//! The recipe for TensorFlow, which says what to link of an install.

mod dependency;
mod recipe;

pub use dependency::Dependency;
pub use recipe::Recipe;
pub use tensorlink_locate::Backend;
pub use tensorlink_locate::tensorflow::Install;

/// Returns the TensorFlow that a build with this environment takes. Fails if a setting is wrong or none is found.
pub fn locate(env: &crate::Env) -> crate::Result<Install> {
    Ok(tensorlink_locate::tensorflow::choose(env)?.install)
}
