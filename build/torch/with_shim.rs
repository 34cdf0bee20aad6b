//! The steps of a build that has the shim.

use super::{api, embedded, shim};
use crate::find;
use std::path::Path;
use tensorlink_build::torch::{Headers, Recipe};
use tensorlink_build::{Directives, Env, Result, Version};

/// Locates libtorch and plans the link. A list of operators is completed with those that the shim calls.
#[cfg(not(feature = "stable-api"))]
pub fn recipe(env: &Env, csrc: &Path) -> Result<Recipe> {
    Recipe::with_callers(env, &|install| Some(api::add_separate_units(install.shim(shim::NAME, csrc))))
}

/// Compiles the shim for a linked libtorch.
pub fn compile(env: &Env, cargo: &mut Directives, csrc: &Path, recipe: &Recipe) -> Result<()> {
    let shim = shim::for_linking(recipe, csrc, &recipe.plan.cxx_anchors());
    let include_dir = &recipe.install.include_dir;
    let shim = match recipe.install.is_static {
        true => api::add_table(api::add_separate_units(shim), include_dir, recipe.static_operators.as_deref())?,
        false => api::add_joined_units(shim, include_dir)?,
    };
    shim.compile(env, cargo)?;
    publish_headers(cargo, include_dir, recipe.install.version);
    Ok(())
}

/// Compiles the shim for a libtorch that is loaded at run time.
pub fn embed(env: &Env, cargo: &mut Directives, csrc: &Path) -> Result<()> {
    let headers = find(env, cargo, "torch", true, Headers::from_env)?;
    if let Some(headers) = &headers {
        publish_headers(cargo, &headers.include_dir, headers.version);
    }
    embedded::emit(env, csrc, headers)
}

/// Tells dependents which headers the shim was compiled with, whether libtorch is linked or loaded at run time.
fn publish_headers(cargo: &mut Directives, include_dir: &Path, version: Version) {
    cargo.push("metadata", format_args!("TORCH_HEADERS={}", include_dir.display()));
    cargo.push("metadata", format_args!("TORCH_HEADERS_VERSION={version}"));
}
