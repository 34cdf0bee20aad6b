//! Locates each library, plans its link, compiles the shim and tells cargo.

#[path = "build/api.rs"]
mod api;
#[cfg(feature = "bindgen")]
#[path = "build/bindings.rs"]
mod bindings;
#[path = "build/shim.rs"]
mod shim;

use std::path::Path;
use std::process::ExitCode;
use tensorlink_build::{tensorflow, torch};

fn main() -> ExitCode {
    tensorlink_build::run(|env, cargo| {
        let csrc = Path::new(env!("CARGO_MANIFEST_DIR")).join("csrc");
        env.watch_file(&csrc);
        cargo.push("rustc-check-cfg", "cfg(torch_linked, tensorflow_linked)");
        cargo.push("metadata", "FORMAT=1");

        #[cfg(feature = "bindgen")]
        bindings::generate(env, &csrc)?;

        if cfg!(feature = "torch") && !env.is_docs_rs()? {
            let recipe = torch::Recipe::from_env(env)?;
            let core = shim::core(&recipe, &csrc, &recipe.plan.cxx_anchors());
            api::add_units(core, &recipe.install)?.compile(env, cargo)?;
            recipe.emit(env, cargo)?;
            cargo.push("rustc-cfg", "torch_linked");
        }
        if cfg!(feature = "tensorflow") && !env.is_docs_rs()? {
            let recipe = tensorflow::Recipe::from_env(env)?;
            recipe.emit(env, cargo)?;
            let install = &recipe.install;
            let built = format_args!("{} {} {}", install.version, install.variant, install.lib_dir.display());
            cargo.push("rustc-env", format_args!("TENSORLINK_BUILT_TENSORFLOW={built}"));
            cargo.push("rustc-cfg", "tensorflow_linked");
        }
        Ok(())
    })
}
