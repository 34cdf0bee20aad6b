//! Reads how a static libtorch was built, from its headers, its CMake package and its main archive.

use super::Install;
use super::cmake_files::Listed;
use std::fmt;
use tensorlink_inspect::archive::Archive;
use tensorlink_locate::torch::{build_string, is_configured};

/// How a static libtorch was built. It displays as `Release, GCC 12.2.0, MKL, OpenMP, kernels for AVX2`.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct BuiltWith {
    /// CMake's build type, such as `Release`.
    pub build_type: Option<String>,
    /// The compiler, such as `GCC 12.2.0` or `clang 14.0.6`.
    pub compiler: Option<String>,
    /// PyTorch's word for the BLAS library, such as `mkl`, `open` or `generic`.
    pub blas: Option<String>,
    /// PyTorch's word for the LAPACK library.
    pub lapack: Option<String>,
    /// Whether it calls a BLAS library, even one that it does not name.
    pub has_blas: bool,
    /// Whether its threads are OpenMP's.
    pub has_openmp: bool,
    /// Whether it was built for the MKL that uses no threads.
    pub has_sequential_mkl: bool,
    /// The instruction sets for which it has kernels of their own, such as `AVX2`.
    pub instruction_sets: Vec<String>,
}

impl BuiltWith {
    pub(super) fn read(install: &Install) -> Self {
        let headers = &install.include_dir;
        let archive = Archive::open(install.library("torch_cpu")).ok();
        Self {
            build_type: build_string(headers, "BUILD_TYPE"),
            compiler: archive.as_ref().and_then(compiler),
            blas: build_string(headers, "BLAS_INFO").or_else(|| listed_blas(install)),
            lapack: build_string(headers, "LAPACK_INFO"),
            has_blas: is_configured(headers, "AT_BUILD_WITH_BLAS"),
            has_openmp: is_configured(headers, "AT_PARALLEL_OPENMP"),
            has_sequential_mkl: is_configured(headers, "AT_MKL_SEQUENTIAL"),
            instruction_sets: archive.as_ref().map(instruction_sets).unwrap_or_default(),
        }
    }

    /// Returns whether GCC compiled it, or `None` if the compiler is unknown.
    pub(super) fn is_by_gcc(&self) -> Option<bool> {
        self.compiler.as_ref().map(|compiler| compiler.starts_with("GCC"))
    }
}

impl fmt::Display for BuiltWith {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, ", self.build_type.as_deref().unwrap_or("an unknown build type"))?;
        write!(f, "{}, ", self.compiler.as_deref().unwrap_or("an unknown compiler"))?;
        match self.blas.as_deref() {
            Some(blas) => write!(f, "{}, ", blas_title(blas))?,
            None => f.write_str(if self.has_blas { "an unknown BLAS, " } else { "no BLAS, " })?,
        }
        f.write_str(if self.has_openmp { "OpenMP, " } else { "no OpenMP, " })?;
        match self.instruction_sets.as_slice() {
            [] => f.write_str("no vector kernels"),
            sets => write!(f, "kernels for {}", sets.join(" and ")),
        }
    }
}

/// Returns the usual name for PyTorch's word for a BLAS library.
pub(super) fn blas_title(word: &str) -> String {
    match word {
        "mkl" => "MKL".into(),
        "open" => "OpenBLAS".into(),
        other => format!("the BLAS `{other}`"),
    }
}

/// MKL is the only BLAS that the CMake package names.
fn listed_blas(install: &Install) -> Option<String> {
    Listed::read(&install.lib_dir).plain.into_iter().find(|name| name == "mkl")
}

/// A compiler leaves a note such as `GCC: (Debian 12.2.0-14) 12.2.0` or `Debian clang version 14.0.6` in each object.
fn compiler(archive: &Archive) -> Option<String> {
    let mut of_cxx = archive.members().filter(|member| member.name.ends_with(".cpp.o"));
    let member = of_cxx.next()?;
    let note = String::from_utf8_lossy(member.object().ok()??.comment()?);
    let (name, rest) = match note.split_once("clang version ") {
        Some((_, rest)) => ("clang", rest),
        None => ("GCC", note.split_once("GCC: ")?.1.split_once(") ")?.1),
    };
    Some(format!("{name} {}", rest.split([' ', '\0']).next()?))
}

/// CMake names the copy of a kernel for each instruction set like `Kernel.cpp.AVX2.cpp.o`, and Caffe2's kernels have
/// names such as `common_avx2.cc.o`.
pub(super) fn instruction_set_of(member: &str) -> Option<&str> {
    if let Some((_, set)) = member.strip_suffix(".cpp.o").and_then(|name| name.split_once(".cpp.")) {
        return Some(set).filter(|set| *set != "DEFAULT");
    }
    let endings = [("_avx2.cc.o", "AVX2"), ("_avx512.cc.o", "AVX512"), ("_sve.cc.o", "SVE256")];
    endings.into_iter().find(|(ending, _)| member.ends_with(ending)).map(|(_, set)| set)
}

fn instruction_sets(archive: &Archive) -> Vec<String> {
    let mut sets: Vec<_> = archive.members().filter_map(|member| instruction_set_of(member.name)).collect();
    sets.sort_unstable();
    sets.dedup();
    sets.into_iter().map(str::to_owned).collect()
}
