//! The slice of static PyTorch: only the source files that the matrix's program runs. The folder `slice` builds it.

pub mod kernels;
pub mod variants;

use crate::axes::{Compiler, Library};
use crate::provision::fingerprint;
use crate::workspace::{cache, checkout};
use crate::{Result, process};
use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tensorlink_locate::files::entries;

/// The size of PyTorch's source and NVIDIA's headers.
pub const DOWNLOAD_MEGABYTES: u32 = 52;
/// The room that the build takes on disk. The finished slice takes a sixth of that.
pub const BUILD_MEGABYTES: u32 = 720;

const CONTENTS: &str = "slice.json";

fn scripts() -> PathBuf {
    checkout().join("link-tests/slice")
}

/// One compilation of the slice.
struct Build {
    /// Its name in `variants.py`.
    variant: &'static str,
    compiler: Compiler,
    needs_toolkit: bool,
}

impl Build {
    /// The unoptimised slice of the first run, which needs only a C++ compiler.
    fn plain() -> Self {
        Self { variant: "plain", compiler: Compiler::installed(), needs_toolkit: false }
    }

    /// The folder's name changes with the scripts that build it.
    fn folder(&self) -> Result<PathBuf> {
        let files = ["", "cxx", "cxx/stand-in"].map(|folder| entries(&scripts().join(folder))).concat();
        let texts = files.iter().filter(|path| path.is_file()).map(fs::read).collect::<std::io::Result<Vec<_>>>()?;
        Ok(cache()?.join(format!("slice/{}-{}", self.variant, fingerprint(&texts))))
    }

    fn is_built(&self) -> Result<bool> {
        Ok(self.folder()?.join(CONTENTS).exists())
    }

    fn install(&self) -> Result<PathBuf> {
        if !self.is_built()? {
            let mut python = Command::new("python3");
            python.args(["-B", "-E"]).arg(scripts().join("build.py")).arg(self.folder()?);
            python.args([self.variant, self.compiler.word(), &std::thread::available_parallelism()?.to_string()]);
            python.args(self.needs_toolkit.then(variants::toolkit).transpose()?);
            process::show(&mut python).map_err(
                |_| "the slice of PyTorch could not be built: the lines above say why, and the next run goes on from there",
            )?;
        }
        self.folder()
    }
}

/// Returns whether the plain slice is in the cache.
pub fn is_built() -> Result<bool> {
    Build::plain().is_built()
}

/// The plain slice, which is built at the first call.
pub fn install() -> Result<PathBuf> {
    Build::plain().install()
}

/// What the slice in `dir` holds: in words, and as JSON.
pub fn described(library: Library, dir: &Path) -> Result<(String, Value)> {
    let contents: Value = serde_json::from_slice(&fs::read(dir.join(CONTENTS))?)?;
    let list = |key: &str| contents[key].as_array().into_iter().flatten().filter_map(Value::as_str).collect::<Vec<_>>();
    let remark = match library {
        Library::SliceOpenBlas => "clang built it at Release, for OpenBLAS, with its generated members split",
        Library::SliceCuda => {
            "g++ and nvcc built it at Release, for shared MKL, with the CUDA hooks and one CUDA kernel"
        }
        Library::SliceStaticMkl => "It has the archives of slice-cuda, with static MKL",
        _ => "It has no CUDA hooks or kernels, and cpuinfo is a STAND-IN",
    };
    let words = format!(
        "\n  {} files of PyTorch: the real CPU and CUDA guards, the dispatcher, and the CPU operators\n  {}.\n  \
         {remark}. {CONTENTS} there lists the files.",
        list("files").len(),
        list("operators").join(", "),
    );
    Ok((words, contents))
}
