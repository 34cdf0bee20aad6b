//! Patches the copied ELF files so that they look for their libraries in the bundle.

use crate::{Error, Result, process};
use std::path::{Path, PathBuf};
use std::process::Command;
use tensorlink_inspect::SharedObject;
use tensorlink_locate::cuda;
use tensorlink_locate::files::name;

pub struct Patchelf(PathBuf);

impl Patchelf {
    pub fn find() -> Result<Self> {
        which::which("patchelf").map(Self).map_err(|_| {
            Error::new("there is no patchelf on PATH")
                .help("install it: apt install patchelf, or python3 -m pip install patchelf")
        })
    }

    /// Runs patchelf for one kind of change. Older releases corrupt the file when given several kinds at once.
    fn run(&self, arguments: &[&str], copy: &Path) -> Result<()> {
        process::stdout(Command::new(&self.0).args(arguments).arg(copy))
            .map(drop)
            .map_err(|error| error.with("file", name(copy)))
    }

    /// Replaces each pin (a `DT_NEEDED` entry that is a path) with its bare file name.
    fn unpin(&self, original: &SharedObject, copy: &Path) -> Result<()> {
        let pins = original.needed().iter().filter(|needed| needed.contains('/'));
        let arguments: Vec<_> = pins.flat_map(|pin| ["--replace-needed", pin, name(Path::new(pin))]).collect();
        if arguments.is_empty() { Ok(()) } else { self.run(&arguments, copy) }
    }

    /// Sets `DT_RPATH`, which unlike `DT_RUNPATH` outranks `LD_LIBRARY_PATH` and is inherited by dependencies.
    fn set_rpath(&self, copy: &Path, rpath: &str) -> Result<()> {
        self.run(&["--force-rpath", "--set-rpath", rpath], copy)
    }

    pub fn add_needed(&self, library: &str, copy: &Path) -> Result<()> {
        self.run(&["--add-needed", library], copy)
    }

    pub fn program(&self, original: &SharedObject, copy: &Path) -> Result<()> {
        if original.needed().is_empty() {
            return Ok(());
        }
        self.unpin(original, copy)?;
        self.set_rpath(copy, "$ORIGIN/lib")
    }

    /// Patches a library. One with no pins and a harmless search path stays byte for byte as it was shipped.
    /// It then relies on the search path of the program, which a bundle of a shared library does not have.
    pub fn library(&self, original: &SharedObject, copy: &Path, has_program: bool) -> Result<()> {
        if is_as_nvidia_ships_it(original) {
            return Ok(());
        }
        self.unpin(original, copy)?;
        let entries = original.rpath().into_iter().flat_map(|list| list.split(':'));
        let mut first = entries
            .map(|entry| entry.replace("${ORIGIN}", "$ORIGIN"))
            .take_while(|entry| !matches!(entry.as_str(), "$ORIGIN" | "$ORIGIN/."));
        let is_lost =
            !has_program && original.rpath().is_none_or(|list| list.split(':').all(|entry| entry != "$ORIGIN"));
        if is_lost || original.runpath().is_some() || first.any(|entry| !entry.starts_with("$ORIGIN")) {
            self.set_rpath(copy, "$ORIGIN")
        } else {
            Ok(())
        }
    }
}

/// Returns whether a library is one of NVIDIA's that finds its companions in its own folder. A packager has already
/// changed one that does not, and it could not work in a bundle as it is.
fn is_as_nvidia_ships_it(library: &SharedObject) -> bool {
    let has_origin = |list: &str| list.split(':').any(|entry| matches!(entry, "$ORIGIN" | "${ORIGIN}" | "$ORIGIN/."));
    cuda::is_nvidias(name(library.path()))
        && library.needed().iter().all(|needed| !needed.contains('/'))
        && library.runpath().or(library.rpath()).is_none_or(has_origin)
}
