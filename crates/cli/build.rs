//! Compiles the library that `verify --run` preloads.

use std::path::PathBuf;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    const SOURCE: &str = "src/verify/probe.c";
    println!("cargo::rerun-if-changed={SOURCE}");
    if std::env::var("CARGO_CFG_TARGET_OS")? != "linux" {
        return Ok(());
    }
    let output = PathBuf::from(std::env::var("OUT_DIR")?).join("probe.so");
    let mut compiler = cc::Build::new().debug(false).pic(true).try_get_compiler()?.to_command();
    match compiler.args(["-shared", SOURCE, "-ldl", "-o"]).arg(output).status()? {
        status if status.success() => Ok(()),
        status => Err(format!("the C compiler failed on {SOURCE} ({status})").into()),
    }
}
