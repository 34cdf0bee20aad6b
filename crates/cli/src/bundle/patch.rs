//! Makes copies look for their libraries in the bundle.

use crate::{Error, Result, process};
use std::path::{Path, PathBuf};
use std::process::Command;
use tensorlink_build::internal::name;
use tensorlink_inspect::SharedObject;

pub struct Patchelf(PathBuf);

impl Patchelf {
    pub fn find() -> Result<Self> {
        which::which("patchelf").map(Self).map_err(|_| {
            Error::new("there is no patchelf on PATH")
                .help("install it: apt install patchelf, or python3 -m pip install patchelf")
        })
    }

    /// One change at a time: older releases damage a file when given several kinds.
    fn run(&self, arguments: &[&str], copy: &Path) -> Result<()> {
        process::stdout(Command::new(&self.0).args(arguments).arg(copy))
            .map(drop)
            .map_err(|error| error.with("file", name(copy)))
    }

    /// Turns each pin, which is a path, into a bare name.
    fn unpin(&self, original: &SharedObject, copy: &Path) -> Result<()> {
        let pins = original.needed().iter().filter(|needed| needed.contains('/'));
        let arguments: Vec<_> = pins.flat_map(|pin| ["--replace-needed", pin, name(Path::new(pin))]).collect();
        if arguments.is_empty() { Ok(()) } else { self.run(&arguments, copy) }
    }

    /// `DT_RPATH`, not `DT_RUNPATH`: it comes before `LD_LIBRARY_PATH`, and serves the libraries with no search path too.
    fn set_rpath(&self, original: &SharedObject, copy: &Path, rpath: &str) -> Result<()> {
        if original.runpath().is_some() {
            self.run(&["--remove-rpath"], copy)?;
        }
        self.run(&["--force-rpath", "--set-rpath", rpath], copy)
    }

    pub fn program(&self, original: &SharedObject, copy: &Path) -> Result<()> {
        if original.needed().is_empty() {
            return Ok(());
        }
        self.unpin(original, copy)?;
        self.set_rpath(original, copy, "$ORIGIN/lib")
    }

    /// Most are left byte for byte as their makers shipped them, which also spares patchelf gigabytes.
    pub fn library(&self, original: &SharedObject, copy: &Path) -> Result<()> {
        self.unpin(original, copy)?;
        let Some(list) = original.runpath().or(original.rpath()) else { return Ok(()) };
        let mut entries = list.split(':').map(|entry| entry.replace("${ORIGIN}", "$ORIGIN"));
        let is_own_folder = |entry: &String| entry.trim_end_matches(['/', '.']) == "$ORIGIN" && !entry.contains("..");
        let decisive = entries.find(|entry| is_own_folder(entry) || !entry.starts_with("$ORIGIN"));
        match decisive {
            Some(entry) if is_own_folder(&entry) => Ok(()),
            None if original.runpath().is_none() => Ok(()),
            _ => self.set_rpath(original, copy, "$ORIGIN"),
        }
    }
}
