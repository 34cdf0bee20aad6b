//! Judges what the program of an optimised slice runs on: its BLAS, its threads, its vector kernels and its GPU code.

use crate::axes::{Library, Opt, Section};
use crate::cell::Cell;
use crate::compile::Built;
use crate::judge::Observation;
use crate::provision::{cached, fingerprint};
use crate::workspace::fixture;
use crate::{Result, process, symlink};
use std::fs;
use std::process::Command;

/// The value of `TENSORLINK_STATIC_OPS` in the section `listed`.
pub const OPERATORS: &str = "add.Tensor,mm,_weight_int8pack_mm,fill_.Scalar";
/// The facts that show that the kernel of nvcc is registered with libtorch, and its code with the CUDA runtime.
pub const CUDA_FACTS: [&str; 2] = ["stub.cuda", "gpu_code"];
/// Processors of qemu, each with the best instruction set that it has.
const OLDER_PROCESSORS: [(&str, &str); 2] = [("Haswell", "AVX2"), ("Nehalem", "DEFAULT")];

/// Has MKL name each call, and preloads the library that reports the GPU code.
pub fn watch(command: &mut Command, built: &Built) -> Result<()> {
    let source = fixture("c/watch_gpu_code.c");
    let dir = cached(&format!("work/watch-{}", fingerprint(&fs::read(&source)?)), |dir| {
        let mut cc = Command::new("cc");
        cc.args(["-shared", "-fPIC", "-o"]).arg(dir.join("watch.so")).arg(&source).arg("-ldl");
        Ok(process::stdout(&mut cc).map(drop)?)
    })?;
    // LD_PRELOAD splits at spaces, so the file is linked into the run folder and named from there.
    symlink(dir.join("watch.so"), built.program.with_file_name("watch.so"))?;
    command.env("LD_PRELOAD", "./watch.so").env("MKL_VERBOSE", "1");
    Ok(())
}

pub fn judge(cell: &Cell, built: &Built, seen: &Observation) -> Result<()> {
    let (blas, runtime) = match cell.library {
        Library::SliceOpenBlas => ("openblasp", "omp"),
        Library::SliceStaticMkl => ("", "gomp"),
        _ => ("mkl_intel_lp64", "gomp"),
    };
    let unlisted = if cell.section == Section::Listed { "fails" } else { "3" };
    seen.expect(&[("product", "right"), ("blas", blas), ("runtime", runtime), ("threads", "2")])?;
    seen.expect(&[("vectors", best_instruction_set()), ("unlisted", unlisted)])?;
    if cell.library != Library::SliceOpenBlas {
        seen.expect_text(&[" lp64 gnu_thread", "MKL_VERBOSE SGEMM("])?;
    }

    // The opt-level of Rust changes nothing in the order of libtorch's members, so one level is enough.
    for (processor, instruction_set) in OLDER_PROCESSORS.into_iter().filter(|_| cell.opt == Opt::O3) {
        let mut qemu = Command::new(which::which("qemu-x86_64")?);
        qemu.env_clear().args(["-cpu", processor]).arg(&built.program);
        let facts = [("sum", "11 22 33"), ("product", "right"), ("vectors", instruction_set)];
        Observation::of(&mut qemu)
            .and_then(|seen| seen.expect(&facts))
            .map_err(|error| format!("on a {processor} processor: {error}"))?;
    }
    Ok(())
}

/// Returns the instruction set that libtorch should choose on this machine.
fn best_instruction_set() -> &'static str {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::is_x86_feature_detected as has;
        if has!("avx512vl") && has!("avx512bw") && has!("avx512dq") && has!("fma") {
            return "AVX512";
        }
        if has!("avx2") && has!("fma") {
            return "AVX2";
        }
    }
    "DEFAULT"
}
