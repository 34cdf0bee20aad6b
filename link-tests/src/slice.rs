//! The slice of static PyTorch: only the source files that the matrix's program runs. The folder `slice` builds it.

use crate::axes::Compiler;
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

/// Its name changes with the scripts that build it.
fn folder() -> Result<PathBuf> {
    let files = [entries(&scripts()), entries(&scripts().join("cxx"))].concat();
    let texts = files.iter().filter(|path| path.is_file()).map(fs::read).collect::<std::io::Result<Vec<_>>>()?;
    Ok(cache()?.join(format!("slice/{}", fingerprint(&texts))))
}

pub fn is_built() -> Result<bool> {
    Ok(folder()?.join(CONTENTS).exists())
}

/// The install, which is built at the first call.
pub fn install() -> Result<PathBuf> {
    if !is_built()? {
        let mut python = Command::new("python3");
        python.args(["-B", "-E"]).arg(scripts().join("build.py")).arg(folder()?).arg(Compiler::installed().word());
        process::show(python.arg(std::thread::available_parallelism()?.to_string())).map_err(
            |_| "the slice of PyTorch could not be built: the lines above say why, and the next run goes on from there",
        )?;
    }
    folder()
}

/// What the slice in `dir` holds: in words, and as JSON.
pub fn described(dir: &Path) -> Result<(String, Value)> {
    let contents: Value = serde_json::from_slice(&fs::read(dir.join(CONTENTS))?)?;
    let list = |key: &str| contents[key].as_array().into_iter().flatten().filter_map(Value::as_str).collect::<Vec<_>>();
    let words = format!(
        "\n  {} files of PyTorch: the real CPU and CUDA guards, the dispatcher, and the CPU operators\n  {}.\n  \
         It has no CUDA hooks or kernels, and cpuinfo is a STAND-IN. {CONTENTS} there lists the files.",
        list("files").len(),
        list("operators").join(", "),
    );
    Ok((words, contents))
}
