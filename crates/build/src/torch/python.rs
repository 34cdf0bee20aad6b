//! Supports Python extension modules, which must use the torch of whichever environment they are installed in.

use super::Dependency;
use crate::{Error, Format, Target};
use std::process::ExitCode;
use tensorlink_locate::vars;

/// Serves as the whole `main` of the build script of a Python extension module that uses `tensorlink-sys`.
///
/// `module` is the module's full name in Python, such as `mypackage._native`. Maturin puts a module `name` that has no Python
/// package of its own at `name.name`.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     tensorlink_build::torch::python_extension("mypackage._native")
/// }
/// ```
///
/// The module then uses the libtorch that is loaded, or else finds the `torch` that is installed beside its package. This needs
/// `TENSORLINK_RUNTIME_PATH=system`, and any other mode is refused. On Windows the module must be imported after `torch`.
pub fn python_extension(module: &str) -> ExitCode {
    crate::run(|env, cargo| {
        if module.split('.').any(|name| name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || c == '_')) {
            return Err(Error::new(format_args!("{module:?} is not the name of a Python module"))
                .help("write it as in mypackage._native"));
        }
        let Some(torch) = Dependency::from_env(env)? else { return Ok(()) };
        let mode = env.given("DEP_TENSORLINK_TORCH_RUNTIME_PATH").unwrap_or_default();
        if torch.is_static {
            return Err(Error::new("a Python extension with a static libtorch would be a second copy beside Python's")
                .help("build against the torch of a Python environment"));
        } else if mode != "system" {
            return Err(Error::new(
                "a Python extension must not be pinned: in another environment a second libtorch would load",
            )
            .with("mode", mode)
            .help(format_args!("set {}=system, best under [env] in .cargo/config.toml", vars::RUNTIME_PATH)));
        }
        let option = match Target::from_env(env)?.format {
            Format::Pe => None,
            Format::MachO => Some("-rpath,@loader_path"),
            // DT_RPATH comes before LD_LIBRARY_PATH, as it does for torch's own modules.
            _ => Some("--disable-new-dtags,-rpath,$ORIGIN"),
        };
        if let Some(option) = option {
            let packages = "../".repeat(module.matches('.').count());
            cargo.push("rustc-link-arg-cdylib", format_args!("-Wl,{option}/{packages}torch/lib"));
        }
        cargo.push("rerun-if-env-changed", "DEP_TENSORLINK_TORCH_RUNTIME_PATH");
        Ok(())
    })
}
