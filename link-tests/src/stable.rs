//! Runs and judges the cells that call only libtorch's stable ABI.

use crate::cell::{Cell, Verdict};
use crate::compile::Built;
use crate::{Result, inspect, judge, verdict};
use tensorlink_build::torch::{Backend, Install};
use tensorlink_inspect::SharedObject;

/// The cell and its control both compute through the ABI. The control must lose CUDA, and `verify` must agree with both.
pub fn judge(cell: &Cell, install: &Install, built: &Built) -> Result<Verdict> {
    inspect::check(cell, install, built)?;
    let is_cxx_runtime = |name: &&String| name.starts_with("libstdc++");
    if let Some(name) = SharedObject::open(&built.program)?.needed().iter().find(is_cxx_runtime) {
        return Err(format!("it has no C++, but needs {name}").into());
    }
    let seen = judge::observe(cell, install, built)?;
    let has_cuda = (cell.control.is_none() && install.backends.contains(&Backend::Cuda)).to_string();
    seen.expect(&[("square", "49"), ("guard.cpu", "true"), ("kernels.cpu", "true")])?;
    seen.expect(&["guard.cuda", "hooks.cuda", "kernels.cuda"].map(|key| (key, has_cuda.as_str())))?;
    verdict::of_torch(&built.program, judge::library_path(cell, install), &seen)?;
    Ok(cell.control.map_or(Verdict::Passed, |_| Verdict::Lost("guard.cuda, hooks.cuda, kernels.cuda".into())))
}
