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

use std::process::ExitCode;
use tensorlink_build::internal::require_linux;
use tensorlink_build::{Error, tensorflow, torch};

fn main() -> ExitCode {
    tensorlink_build::run(|env, cargo| {
        let csrc = env.manifest_dir()?.join("csrc");
        env.watch_file(&csrc);
        cargo.push("rustc-check-cfg", "cfg(torch_linked, torch_loaded, tensorflow_linked, tensorflow_loaded)");
        cargo.push("metadata", "FORMAT=1");

        #[cfg(feature = "bindgen")]
        bindings::generate(env, &csrc)?;

        let is_linked = |is_on: bool| Ok::<_, Error>(is_on && !env.is_docs_rs()?);
        let torch = is_linked(cfg!(feature = "torch"))?.then(|| torch::Recipe::from_env(env)).transpose()?;
        let tensorflow =
            is_linked(cfg!(feature = "tensorflow"))?.then(|| tensorflow::Recipe::from_env(env)).transpose()?;
        if let (Some(torch), Some(tensorflow)) = (&torch, &tensorflow) {
            tensorflow.check_beside(env, torch)?;
        }

        if let Some(recipe) = torch {
            let shim = shim::for_linking(&recipe, &csrc, &recipe.plan.cxx_anchors());
            api::add_units(shim, &recipe.install.include_dir, recipe.install.is_static)?.compile(env, cargo)?;
            recipe.emit(env, cargo)?;
            cargo.push("rustc-cfg", "torch_linked");
        }
        if let Some(recipe) = tensorflow {
            recipe.emit(env, cargo)?;
            let install = &recipe.install;
            let built = format!("{} {} {}", install.version, install.variant, install.lib_dir.display());
            cargo.push("rustc-env", format_args!("TENSORLINK_BUILT_TENSORFLOW={built}"));
            cargo.push("rustc-cfg", "tensorflow_linked");
        }

        let can_load =
            require_linux(env, "loading at run time", "link the library, with the feature `torch` or `tensorflow`");
        let loads_torch = cfg!(all(feature = "runtime-load", feature = "torch-api", not(feature = "torch")));
        let loads_tensorflow =
            cfg!(all(feature = "runtime-load", feature = "tensorflow-api", not(feature = "tensorflow")));
        if can_load.is_err() && (loads_torch || loads_tensorflow) {
            return if env.is_docs_rs()? { Ok(()) } else { can_load };
        }
        if loads_torch {
            embedded::emit(env, &csrc)?;
            cargo.push("rustc-cfg", "torch_loaded");
        }
        if loads_tensorflow {
            cargo.push("rustc-cfg", "tensorflow_loaded");
        }
        Ok(())
    })
}
