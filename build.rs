//! Locates each library, plans its link, compiles the shim and tells cargo.

#[path = "build/api.rs"]
mod api;
#[cfg(feature = "bindgen")]
#[path = "build/bindings.rs"]
mod bindings;
#[path = "build/embedded.rs"]
mod embedded;
#[path = "build/shim.rs"]
mod shim;

use std::path::Path;
use std::process::ExitCode;
use tensorlink_build::{Directives, Env, LinkPlan, Result, Target, Version, tensorflow, torch};

/// Each library is linked, loaded at run time, or absent. The crate can be checked, but not built, with one absent.
/// `rebinds` is set if the code of `src/rebind` runs at the start.
const CFGS: &str =
    "cfg(torch_linked, torch_loaded, torch_absent, tensorflow_linked, tensorflow_loaded, tensorflow_absent, rebinds)";

fn main() -> ExitCode {
    tensorlink_build::run(|env, cargo| {
        let csrc = env.manifest_dir()?.join("csrc");
        env.watch_file(&csrc);
        cargo.push("rustc-check-cfg", CFGS);
        cargo.push("metadata", "FORMAT=1");

        #[cfg(feature = "bindgen")]
        bindings::generate(env, &csrc)?;

        let callers = |install: &torch::Install| Some(api::add_separate_units(shim::without_facts(install, &csrc)));
        let torch =
            find(env, cargo, "torch", cfg!(feature = "torch"), |env| torch::Recipe::with_callers(env, &callers))?;
        let tensorflow = find(env, cargo, "tensorflow", cfg!(feature = "tensorflow"), tensorflow::Recipe::from_env)?;
        if let (Some(torch), Some(tensorflow)) = (&torch, &tensorflow) {
            tensorflow.check_beside(env, torch)?;
        }

        if let Some(mut recipe) = torch {
            if !recipe.install.is_static {
                rebind_at_start(cargo, &mut recipe.plan);
            }
            let shim = shim::for_linking(&recipe, &csrc, &recipe.plan.cxx_anchors());
            let include_dir = &recipe.install.include_dir;
            let shim = match recipe.install.is_static {
                true => api::add_table(api::add_separate_units(shim), include_dir, recipe.static_operators.as_deref())?,
                false => api::add_joined_units(shim, include_dir)?,
            };
            shim.compile(env, cargo)?;
            recipe.emit(env, cargo)?;
            publish_headers(cargo, &recipe.install.include_dir, recipe.install.version);
            cargo.push("rustc-cfg", "torch_linked");
        }
        if let Some(mut recipe) = tensorflow {
            rebind_at_start(cargo, &mut recipe.plan);
            recipe.emit(env, cargo)?;
            let install = &recipe.install;
            let built = format!("{} {} {}", install.version, install.variant, install.lib_dir.display());
            cargo.push("rustc-env", format_args!("TENSORLINK_BUILT_TENSORFLOW={built}"));
            cargo.push("rustc-cfg", "tensorflow_linked");
        }

        let loads_torch = cfg!(all(feature = "runtime-load", feature = "torch-api", not(feature = "torch")));
        let loads_tensorflow =
            cfg!(all(feature = "runtime-load", feature = "tensorflow-api", not(feature = "tensorflow")));
        let instead = "link the library, with the feature `torch` or `tensorflow`";
        let can_load = Target::from_env(env).and_then(|target| target.require_linux("loading at run time", instead));
        if can_load.is_err() && (loads_torch || loads_tensorflow) {
            return if env.is_docs_rs()? { Ok(()) } else { can_load };
        }
        if loads_torch || loads_tensorflow {
            tensorlink_build::check_spelling(env)?;
        }
        if loads_torch {
            let headers = find(env, cargo, "torch", true, torch::Headers::from_env)?;
            headers.iter().for_each(|headers| publish_headers(cargo, &headers.include_dir, headers.version));
            embedded::emit(env, &csrc, headers)?;
            cargo.push("rustc-cfg", "torch_loaded");
        }
        if loads_tensorflow {
            cargo.push("rustc-cfg", "tensorflow_loaded");
        }
        Ok(())
    })
}

/// Has a program keep the folded-in code of a shared library apart from that of its other libraries.
fn rebind_at_start(cargo: &mut Directives, plan: &mut LinkPlan) {
    if plan.preinit("tensorlink_rebind") {
        cargo.push("rustc-cfg", "rebinds");
    }
}

/// Tells dependents which headers the shim was compiled with, whether libtorch is linked or loaded at run time.
fn publish_headers(cargo: &mut Directives, include_dir: &Path, version: Version) {
    cargo.push("metadata", format_args!("TORCH_HEADERS={}", include_dir.display()));
    cargo.push("metadata", format_args!("TORCH_HEADERS_VERSION={version}"));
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
