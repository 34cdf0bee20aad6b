//! Locates each library, plans its link, compiles the shim and tells cargo.

#[cfg(feature = "bindgen")]
#[path = "build/bindings.rs"]
mod bindings;
#[cfg(feature = "stable-api")]
#[path = "build/stable.rs"]
mod stable;
#[cfg(any(feature = "torch-api", feature = "stable-api"))]
#[path = "build/torch/mod.rs"]
mod torch;

use std::process::ExitCode;
use tensorlink_build::{Directives, Env, LinkPlan, Result, Target, tensorflow};

/// Each library is linked, loaded at run time, or absent. The crate can be checked, but not built, with one absent.
/// `torch_static` is set for a link of archives, and `rebinds` if the code of `src/rebind` runs at the start.
const CFGS: &str = "cfg(torch_linked, torch_loaded, torch_absent, torch_static, \
                    tensorflow_linked, tensorflow_loaded, tensorflow_absent, rebinds)";
const LINKS_TORCH: bool = cfg!(any(feature = "torch", feature = "stable"));
const LOADS_TORCH: bool =
    cfg!(all(feature = "runtime-load", any(feature = "torch-api", feature = "stable-api"))) && !LINKS_TORCH;
const LOADS_TENSORFLOW: bool =
    cfg!(all(feature = "runtime-load", feature = "tensorflow-api", not(feature = "tensorflow")));

fn main() -> ExitCode {
    tensorlink_build::run(|env, cargo| {
        let csrc = env.manifest_dir()?.join("csrc");
        env.watch_file(&csrc);
        cargo.push("rustc-check-cfg", CFGS);
        cargo.push("metadata", "FORMAT=1");

        #[cfg(feature = "bindgen")]
        bindings::generate(env, &csrc)?;

        #[cfg(feature = "stable-api")]
        stable::choose_functions(env, cargo)?;

        #[cfg(any(feature = "torch-api", feature = "stable-api"))]
        let torch = find(env, cargo, "torch", LINKS_TORCH, |env| torch::recipe(env, &csrc))?;
        let tensorflow = find(env, cargo, "tensorflow", cfg!(feature = "tensorflow"), tensorflow::Recipe::from_env)?;
        #[cfg(any(feature = "torch-api", feature = "stable-api"))]
        if let Some(torch) = torch {
            if let Some(tensorflow) = &tensorflow {
                tensorflow.check_beside(env, &torch)?;
            }
            torch::link(env, cargo, &csrc, torch)?;
        }
        if let Some(tensorflow) = tensorflow {
            link_tensorflow(env, cargo, tensorflow)?;
        }

        if !LOADS_TORCH && !LOADS_TENSORFLOW {
            return Ok(());
        }
        let instead = "link the library, with the feature `torch`, `stable` or `tensorflow`";
        let can_load = Target::from_env(env).and_then(|target| target.require_linux("loading at run time", instead));
        if can_load.is_err() {
            return if env.is_docs_rs()? { Ok(()) } else { can_load };
        }
        tensorlink_build::check_spelling(env)?;
        #[cfg(any(feature = "torch-api", feature = "stable-api"))]
        if LOADS_TORCH {
            torch::load_at_run_time(env, cargo, &csrc)?;
        }
        if LOADS_TENSORFLOW {
            cargo.push("rustc-cfg", "tensorflow_loaded");
        }
        Ok(())
    })
}

fn link_tensorflow(env: &Env, cargo: &mut Directives, mut recipe: tensorflow::Recipe) -> Result<()> {
    rebind_at_start(cargo, &mut recipe.plan);
    recipe.emit(env, cargo)?;
    let install = &recipe.install;
    let built = format!("{} {} {}", install.version, install.variant, install.lib_dir.display());
    cargo.push("rustc-env", format_args!("TENSORLINK_BUILT_TENSORFLOW={built}"));
    cargo.push("rustc-cfg", "tensorflow_linked");
    Ok(())
}

/// Has a program keep the folded-in code of a shared library apart from that of its other libraries.
fn rebind_at_start(cargo: &mut Directives, plan: &mut LinkPlan) {
    if plan.preinit("tensorlink_rebind") {
        cargo.push("rustc-cfg", "rebinds");
    }
}

/// Looks for a library that the features want. Returns `None` on docs.rs, and if the machine has none.
fn find<T>(
    env: &Env,
    cargo: &mut Directives,
    name: &str,
    is_wanted: bool,
    read: impl FnOnce(&Env) -> Result<T>,
) -> Result<Option<T>> {
    if !is_wanted || env.is_docs_rs()? {
        return Ok(None);
    }
    let found = cargo.defer_not_found(env, name, read(env))?;
    if found.is_none() {
        cargo.push("rustc-cfg", format_args!("{name}_absent"));
    }
    Ok(found)
}
