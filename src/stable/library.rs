//! The libtorch of this process, and whether it is new enough for the program.

use super::{Error, system};
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::PathBuf;
use std::sync::OnceLock;

/// The series of the oldest release that the program runs on.
pub const OLDEST: (u32, u32) = include!(concat!(env!("OUT_DIR"), "/stable-oldest.rs"));

/// The libraries beside the main one that have the functions for GPUs.
const FOR_GPUS: [&str; 3] = ["torch_cuda", "torch_hip", "torch_xpu"];

static FOUND: OnceLock<Libtorch> = OnceLock::new();

/// A libtorch that is in this process.
pub struct Libtorch {
    /// The file of its main library.
    pub path: PathBuf,
    /// What its `aoti_torch_abi_version` returns, or zero if it is from before that function.
    version: u64,
}

/// Returns the libtorch that calls go to. Fails if there is none yet, or if it is too old.
pub fn get() -> Result<&'static Libtorch, Error> {
    let libtorch = match FOUND.get() {
        Some(libtorch) => libtorch,
        None => {
            let path = if cfg!(torch_loaded) { None } else { system::linked_libtorch() };
            let help = "call runtime::Loader::torch first, or turn on the feature `stable`";
            adopt(path.ok_or_else(|| Error(format!("libtorch is not loaded\n  help:    {help}")))?)
        }
    };
    libtorch.check().map(|()| libtorch)
}

/// Has calls go to the loaded library in this file.
pub fn adopt(path: PathBuf) -> &'static Libtorch {
    let function = system::function(&path, "aoti_torch_abi_version");
    // SAFETY: every release that has the function gives it this type.
    let version =
        function.map_or(0, |address| unsafe { std::mem::transmute::<*mut (), extern "C" fn() -> u64>(address) }());
    // The loader is asked before the cell is locked, because an initializer that calls here holds the loader's lock.
    FOUND.get_or_init(|| Libtorch { path, version })
}

impl Libtorch {
    pub fn series(&self) -> (u32, u32) {
        let [major, minor, ..] = self.version.to_be_bytes();
        (major.into(), minor.into())
    }

    /// Returns the release, such as `2.15.0`.
    pub fn release(&self) -> String {
        let [major, minor, patch, ..] = self.version.to_be_bytes();
        format!("{major}.{minor}.{patch}")
    }

    /// Fails if the release is older than the program allows.
    pub fn check(&self) -> Result<(), Error> {
        if self.series() >= OLDEST {
            return Ok(());
        }
        let (major, minor) = OLDEST;
        let loaded = if self.version == 0 { "one from before the stable ABI".to_owned() } else { self.release() };
        Err(Error(format!(
            "this program needs libtorch {major}.{minor} or later, but loads {loaded}\n  library: {}\n  help:    give it a newer libtorch",
            self.path.display()
        )))
    }

    /// Returns the address of a function of the ABI, or of the C++ runtime that libtorch uses.
    pub fn function(&self, name: &str) -> Option<*mut ()> {
        // A program may replace C++'s allocator, and libtorch then calls that one.
        let replaced = name.starts_with("_Z").then(|| system::global_function(name)).flatten();
        let for_gpus = FOR_GPUS.map(|stem| self.path.with_file_name(format!("{DLL_PREFIX}{stem}{DLL_SUFFIX}")));
        replaced.or_else(|| [&self.path].into_iter().chain(&for_gpus).find_map(|path| system::function(path, name)))
    }
}
