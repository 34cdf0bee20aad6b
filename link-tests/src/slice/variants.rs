//! The optimised slices, with the real libraries that they call.

use super::Build;
use crate::axes::{Compiler, Library};
use crate::platform::provision::{conda, from_conda};
use crate::provision::{self, cached, fingerprint};
use crate::workspace::link_entries;
use crate::{Result, neighbours, process, symlink};
use std::path::PathBuf;
use std::process::Command;

const MKL_RELEASE: &str = "2025.3.0";
/// nvcc, and the headers of MKL and of the CUDA libraries. The slice calls none of those CUDA libraries.
const TOOLKIT: [&str; 14] = [
    "cuda-cccl_linux-64=12.4",
    "cuda-crt-dev_linux-64=12.4",
    "cuda-crt-tools=12.4",
    "cuda-cudart-dev_linux-64=12.4",
    "cuda-nvcc-dev_linux-64=12.4",
    "cuda-nvcc-tools=12.4",
    "cuda-nvrtc-dev=12.4",
    "cuda-nvvm-impl=12.4",
    "cuda-nvvm-tools=12.4",
    "libcublas-dev=12.4",
    "libcufft-dev=11.2",
    "libcusolver-dev=11.6",
    "libcusparse-dev=12.3",
    "mkl-include=2025.3",
];

/// Returns the folder of libraries of one of Intel's packages, with Intel's OpenMP runtime.
pub fn mkl(package: &str) -> Result<PathBuf> {
    let dir = cached(&format!("platforms/{package}-{MKL_RELEASE}"), |dir| {
        let packages = [package, "intel-openmp"].map(|name| format!("{name}=={MKL_RELEASE}"));
        // With `--target`, pip would drop the folder `lib`.
        let mut pip = provision::pip_install();
        pip.args(["--no-deps", "--ignore-installed"]);
        Ok(process::show(pip.arg("--prefix").arg(dir).args(packages))?)
    });
    Ok(dir?.join("lib"))
}

/// Downloads what the variant with MKL and CUDA is compiled with.
pub fn toolkit() -> Result<PathBuf> {
    from_conda("mkl-and-nvcc", None, &TOOLKIT.map(String::from), false)
}

fn build_of(library: Library) -> Build {
    match library {
        Library::SliceOpenBlas => Build { variant: "openblas", compiler: Compiler::Clang, needs_toolkit: false },
        _ => Build { variant: "mkl-cuda", compiler: Compiler::Gcc, needs_toolkit: true },
    }
}

/// Returns why a variant cannot be built or run here.
pub fn obstacle(library: Library) -> Option<String> {
    if std::env::consts::ARCH != "x86_64" {
        return Some("its kernels are for x86-64".into());
    }
    let mut compiler = Command::new(build_of(library).compiler.word());
    compiler
        .args(["-E", "-xc++", "/dev/null"])
        .args(["cpuinfo.h", "omp.h", "sleef.h"].map(|name| format!("-include{name}")));
    if process::stdout(&mut compiler).is_err() || which::which("qemu-x86_64").is_err() {
        let packages = "g++ clang libcpuinfo-dev libomp-dev libsleef-dev qemu-user";
        return Some(format!("a compiler, a header or qemu is not installed (on Debian: apt install {packages})"));
    }
    conda().err().map(|error| error.to_string())
}

/// Returns the install, which is built at the first call. Its `lib` folder has links to cpuinfo and to every library
/// of the BLAS's package, so the build must choose among MKL's interfaces and layers.
pub fn install(library: Library) -> Result<PathBuf> {
    let build = build_of(library);
    let archives = build.install()?;
    let blas = match library {
        Library::SliceOpenBlas => neighbours::libraries()?,
        Library::SliceStaticMkl => mkl("mkl-static")?,
        _ => mkl("mkl")?,
    };
    cached(&format!("work/{}-{}", library.word(), fingerprint(&(&archives, &blas))), |dir| {
        link_entries(&archives.join("lib"), &dir.join("lib"))?;
        link_entries(&blas, &dir.join("lib"))?;
        let cpuinfo = process::stdout(Command::new(build.compiler.word()).arg("-print-file-name=libcpuinfo.so"))?;
        symlink(cpuinfo.trim(), dir.join("lib/libcpuinfo.so"))?;
        for part in ["include", super::CONTENTS] {
            symlink(archives.join(part), dir.join(part))?;
        }
        Ok(())
    })
}
