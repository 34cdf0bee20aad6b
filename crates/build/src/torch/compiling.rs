//! Sets up the compilation of C++ and CUDA against a libtorch.

use super::install::{NEWEST, cxx_settings};
use super::{Dependency, Headers, Install};
use crate::{CxxSettings, Directives, Env, Format, Result, Shim, files};
use std::path::Path;
use tensorlink_locate::torch::library_file;

impl Install {
    /// Returns a shim named `name`, with its sources in `source_dir`, set up for this install.
    pub fn shim(&self, name: &str, source_dir: &Path) -> Shim {
        self.new_shim(name, Some(source_dir))
    }

    /// Returns a shim that has only generated code.
    pub(super) fn generated_shim(&self, name: &str) -> Shim {
        self.new_shim(name, None)
    }

    fn new_shim(&self, name: &str, source_dir: Option<&Path>) -> Shim {
        let untested = if self.version.series() > NEWEST { ", newer than any tested release" } else { "" };
        shim(name, source_dir, self.cxx_settings(), &self.lib_dir, format!("{self}{untested}"))
    }
}

impl Dependency {
    /// Returns a shim named `name`, with its sources in `source_dir`. Unlike `cc::Build`, it uses `TENSORLINK_CACHE_DIR`.
    pub fn shim(&self, name: &str, source_dir: &Path) -> Shim {
        let subject = format!("{} ({}+{})", self.lib_dir.display(), self.version, self.variant);
        shim(name, Some(source_dir), self.cxx.clone(), &self.lib_dir, subject)
    }

    /// Sets up `build` to compile `.cu` files with nvcc, for this libtorch and on its CUDA runtime. Use it in place of
    /// [`CxxSettings::configure`]. It prints directives for cargo, so name your sources with `rerun-if-changed`.
    ///
    /// nvcc is that of `NVCC`, `CUDA_HOME` or `CUDA_PATH`, or else pip's beside the wheel, or else the system's. The code
    /// is for the GPUs of `TORCH_CUDA_ARCH_LIST`, or else for those that libtorch has kernels for. Fails if CUDA is not
    /// linked, if there is no nvcc, or if it is of another major release of CUDA than libtorch. This works only for Linux.
    pub fn configure_cuda<'a>(&self, build: &'a mut cc::Build) -> Result<&'a mut cc::Build> {
        let (env, mut cargo) = (Env::process(), Directives::default());
        super::nvcc::configure(&env, self, build, &mut cargo)?;
        cargo.rerun_triggers(&env)?;
        print!("{cargo}");
        Ok(build)
    }
}

/// Returns a shim whose cached objects stay valid until the install's main library or version header changes.
fn shim(name: &str, source_dir: Option<&Path>, cxx: CxxSettings, lib_dir: &Path, subject: String) -> Shim {
    let headers = cxx.include_dirs.iter().map(|dir| dir.join("torch/version.h"));
    let shared =
        [Format::Elf, Format::Pe, Format::MachO].map(|format| library_file(lib_dir, "torch_cpu", format, false));
    let libraries = shared.into_iter().chain([lib_dir.join("libtorch_cpu.a")]);
    let stamp = headers.chain(libraries).map(|path| files::stamp(&path)).collect();
    Shim::new(name, source_dir, cxx, subject, stamp)
}

/// Returns a shim named `name`, with its sources in `source_dir`, for a libtorch that is loaded at run time.
pub fn shim_for_headers(headers: &Headers, name: &str, source_dir: &Path) -> Shim {
    let Headers { include_dir, version, cxx11_abi, .. } = headers;
    let settings = cxx_settings(include_dir, *version, Format::Elf, *cxx11_abi);
    let subject = format!("the headers in {} ({version})", include_dir.display());
    shim(name, Some(source_dir), settings, &include_dir.with_file_name("lib"), subject)
}
