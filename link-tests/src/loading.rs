//! Runs and judges the cells that load libtorch at run time.

use crate::cell::{Cell, Verdict};
use crate::compile::Built;
use crate::judge::Observation;
use crate::{Result, inspect, provision};
use std::process::Command;
use tensorlink_build::torch::Install;
use tensorlink_inspect::SharedObject;

/// Runs the cell with a CPU copy of the same release first on `LD_LIBRARY_PATH`.
/// The control calls `dlopen` with a bare name, and so loads that copy.
pub fn judge(cell: &Cell, install: &Install, built: &Built) -> Result<Verdict> {
    let file = SharedObject::open(&built.program)?;
    inspect::check_linker(cell, &file)?;
    if let Some(needed) = file
        .needed()
        .iter()
        .find(|name| ["torch", "c10", "tensorflow", "stdc++"].iter().any(|part| name.contains(part)))
    {
        return Err(format!("it needs {needed}").into());
    }
    let mut command = Command::new(&built.program);
    command.env_clear().env(
        "LD_LIBRARY_PATH",
        std::env::join_paths([&provision::without_cuda(install)?.join("lib"), &install.lib_dir])?,
    );
    command
        .args(cell.control.map(|_| ["dlopen:libtorch_cpu.so", "torch:auto"]).unwrap_or(["torch:cuda", "torch:auto"]));
    let seen = Observation::of(command.args(["torch:cuda", "observe"]))?;
    let has_cuda = cell.control.is_none().to_string();
    let cuda = ["guard.cuda", "hooks.cuda", "kernels.cuda"].map(|key| (key, has_cuda.as_str()));
    seen.expect(&[&cuda[..], &[("sum", "11 22 33"), ("copies", "1"), ("openmp", "1")]].concat())?;
    match cell.control {
        None => Ok(Verdict::Passed),
        Some(_) if seen.facts()["2"].contains("so CUDA cannot be") => Ok(Verdict::Lost("CUDA, to a CPU copy".into())),
        Some(_) => Err(format!("the loader said: {}", seen.facts()["2"]).into()),
    }
}
