//! Passes a cell's settings to cargo and the C compiler.

use super::axes::{Linker, Lto, Opt};
use crate::{Result, process};
use std::path::PathBuf;
use std::process::Command;
use tensorlink_inspect::SharedObject;

/// The Rust toolchain, as `rustc --print` describes it.
pub struct Toolchain {
    pub host: String,
    /// The folder that contains the compiled standard library.
    pub lib_dir: PathBuf,
}

impl Toolchain {
    pub fn find() -> Result<Self> {
        let print =
            |what| process::stdout(Command::new("rustc").args(["--print", what])).map(|text| text.trim().to_owned());
        Ok(Self { host: print("host-tuple")?, lib_dir: print("target-libdir")?.into() })
    }

    /// Returns the folder in which a C compiler finds rust-lld.
    fn lld_dir(&self) -> PathBuf {
        self.lib_dir.with_file_name("bin").join("gcc-ld")
    }

    /// Returns the arguments that make a C compiler use `linker`.
    pub fn linker_args(&self, linker: Linker) -> Vec<String> {
        let own_lld = (linker == Linker::RustLld).then(|| format!("-B{}", self.lld_dir().display()));
        own_lld.into_iter().chain([format!("-fuse-ld={}", linker.word())]).collect()
    }

    /// Returns why `linker` cannot be used, or `None` if it is available.
    pub fn obstacle(&self, linker: Linker) -> Option<String> {
        let program = format!("ld.{}", linker.word());
        match linker {
            Linker::RustLld => (!self.lld_dir().exists()).then(|| "this Rust toolchain has no rust-lld".into()),
            // Only the tests for macOS use it, and they install it.
            Linker::Ld64 => None,
            _ => which::which(&program).is_err().then(|| format!("{program} is not installed")),
        }
    }
}

/// Sets the opt-level and LTO mode of cargo's release profile.
pub fn set_profile(cargo: &mut Command, opt: Opt, lto: Lto) {
    cargo.env("CARGO_PROFILE_RELEASE_OPT_LEVEL", &opt.word()[1..]).env("CARGO_PROFILE_RELEASE_LTO", lto.word());
}

/// Identifies the linker that produced a file. Every linker except bfd leaves a comment or note section.
pub fn linker_of(file: &SharedObject) -> Result<Linker> {
    Ok(match String::from_utf8_lossy(file.section(".comment")?.unwrap_or_default()) {
        comment if comment.contains("Linker: LLD") => Linker::RustLld,
        comment if comment.contains("mold ") => Linker::Mold,
        _ if file.has_section(".note.gnu.gold-version")? => Linker::Gold,
        _ => Linker::Bfd,
    })
}
