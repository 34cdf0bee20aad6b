//! Links libtorch or prepares to load it at run time, and compiles the shim if the features ask for it.

mod api;
mod embedded;
mod shim;

use crate::{find, rebind_at_start};
use std::path::Path;
use tensorlink_build::torch::{Headers, Install, Recipe, oldest_release};
use tensorlink_build::{Directives, Env, Result, Version};

const HAS_SHIM: bool = cfg!(feature = "torch-api");

/// Locates libtorch and plans the link. A list of operators is completed with those that the shim calls.
pub fn recipe(env: &Env, csrc: &Path) -> Result<Recipe> {
    if cfg!(feature = "stable-api") {
        return Recipe::for_stable_abi(env, oldest_release(env)?, HAS_SHIM);
    }
    let callers = |install: &Install| Some(api::add_separate_units(shim::without_facts(install, csrc)));
    Recipe::with_callers(env, &callers)
}

pub fn link(env: &Env, cargo: &mut Directives, csrc: &Path, mut recipe: Recipe) -> Result<()> {
    if !recipe.install.is_static {
        rebind_at_start(cargo, &mut recipe.plan);
    }
    if HAS_SHIM {
        compile_shim(env, cargo, csrc, &recipe)?;
    } else {
        #[cfg(feature = "stable-api")]
        crate::stable::write_record(env, &recipe)?;
    }
    recipe.emit(env, cargo)?;
    cargo.push("rustc-cfg", "torch_linked");
    Ok(())
}

fn compile_shim(env: &Env, cargo: &mut Directives, csrc: &Path, recipe: &Recipe) -> Result<()> {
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

pub fn load_at_run_time(env: &Env, cargo: &mut Directives, csrc: &Path) -> Result<()> {
    cargo.push("rustc-cfg", "torch_loaded");
    if !HAS_SHIM {
        return Ok(());
    }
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
