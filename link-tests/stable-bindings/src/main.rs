//! Makes the bindings for libtorch's stable ABI. `ci/sweep-stable` compares them with the committed ones.
//!
//! With no argument it prints a survey of the CUDA wheel in `LIBTORCH`. With the files of such surveys, each named
//! after its release and the oldest first, it prints the bindings.

mod merge;
mod survey;

use std::path::PathBuf;
use tensorlink_build::{Env, torch};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result<()> {
    let surveys: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let text = match surveys.is_empty() {
        true => survey::of(&torch::locate(&Env::process())?)?,
        false => merge::bindings(&surveys)?,
    };
    print!("{text}");
    Ok(())
}
