//! Tells the macro that derives the functions which libtorch `tensorlink-sys` has chosen.

use std::process::ExitCode;
use tensorlink_build::Error;

fn main() -> ExitCode {
    tensorlink_build::run(|env, cargo| {
        if !cfg!(any(feature = "link", feature = "runtime-load")) {
            return Err(Error::new("tensorlink-tch has no way to reach libtorch")
                .help("turn on its feature `link`, which is the default, or `runtime-load`"));
        }
        for (name, key) in [("HEADERS", "HEADERS"), ("LIBTORCH", "HEADERS_VERSION")] {
            if let Some(value) = env.given(&format!("DEP_TENSORLINK_TORCH_{key}")) {
                cargo.push("rustc-env", format_args!("TENSORLINK_TCH_{name}={value}"));
            }
        }
        let prints_list = env.flag("TENSORLINK_TCH_LIST")?.unwrap_or(false);
        cargo.push("rustc-env", format_args!("TENSORLINK_TCH_PRINTS_LIST={prints_list}"));
        Ok(())
    })
}
