//! Tells `src/stable` which releases the program runs on, and what it links.

use std::fmt::Debug;
use tensorlink_build::torch::{LAST_MINOR, oldest_release};
use tensorlink_build::{Directives, Env, Error, Result};

/// Turns on the functions of each release up to the oldest one that the program must run on.
pub fn choose_functions(env: &Env, cargo: &mut Directives) -> Result<()> {
    let (major, minor) = oldest_release(env)?.series();
    cargo.push("rustc-check-cfg", "cfg(oldest_torch_at_least, values(any()))");
    // The documentation shows the functions of every release.
    let last = if env.is_docs_rs()? { LAST_MINOR } else { minor };
    for earlier in 0..=last {
        cargo.push("rustc-cfg", format_args!("oldest_torch_at_least=\"{major}.{earlier}\""));
    }
    cargo.push("metadata", format_args!("TORCH_OLDEST={major}.{minor}"));
    write(env, "stable-oldest.rs", &(major, minor))
}

/// Writes what `src/stable/start.rs` includes, for a program that has no shim to hold its record.
#[cfg(not(feature = "torch-api"))]
pub fn write_record(env: &Env, recipe: &tensorlink_build::torch::Recipe) -> Result<()> {
    let record = recipe.stable_record(oldest_release(env)?);
    let opens: Vec<_> = record.opens.iter().map(|path| path.to_string_lossy()).collect();
    write(env, "stable-record.rs", &format!("{record}\0"))?;
    write(env, "stable-opens.rs", &opens)
}

/// Writes a value as a Rust expression.
fn write(env: &Env, name: &str, value: &impl Debug) -> Result<()> {
    let path = env.out_dir()?.join(name);
    std::fs::write(&path, format!("{value:?}\n")).map_err(Error::io("write", &path))
}
