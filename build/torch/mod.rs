//! Links libtorch or prepares to load it at run time.

#[cfg(feature = "torch-api")]
mod api;
#[cfg(feature = "torch-api")]
mod embedded;
#[cfg(feature = "torch-api")]
mod shim;
#[cfg(feature = "torch-api")]
mod with_shim;

use crate::rebind_at_start;
use std::path::Path;
use tensorlink_build::torch::Recipe;
use tensorlink_build::{Directives, Env, Result};

/// Locates libtorch and plans the link.
#[cfg(feature = "stable-api")]
pub fn recipe(env: &Env, _csrc: &Path) -> Result<Recipe> {
    let oldest = tensorlink_build::torch::oldest_release(env)?;
    Recipe::for_stable_abi(env, oldest, cfg!(feature = "torch-api"))
}

#[cfg(not(feature = "stable-api"))]
pub use with_shim::recipe;

#[cfg_attr(not(feature = "torch-api"), allow(unused_variables))]
pub fn link(env: &Env, cargo: &mut Directives, csrc: &Path, mut recipe: Recipe) -> Result<()> {
    if recipe.install.is_static {
        cargo.push("rustc-cfg", "torch_static");
    } else {
        rebind_at_start(cargo, &mut recipe.plan);
    }
    #[cfg(feature = "torch-api")]
    with_shim::compile(env, cargo, csrc, &recipe)?;
    #[cfg(not(feature = "torch-api"))]
    crate::stable::write_record(env, &recipe)?;
    recipe.emit(env, cargo)?;
    cargo.push("rustc-cfg", "torch_linked");
    Ok(())
}

#[cfg_attr(not(feature = "torch-api"), allow(unused_variables))]
pub fn load_at_run_time(env: &Env, cargo: &mut Directives, csrc: &Path) -> Result<()> {
    cargo.push("rustc-cfg", "torch_loaded");
    #[cfg(feature = "torch-api")]
    with_shim::embed(env, cargo, csrc)?;
    Ok(())
}
