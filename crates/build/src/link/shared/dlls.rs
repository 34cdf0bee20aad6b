//! Puts DLLs where `cargo run` and `cargo test` find them, and import libraries where the linker does.

use super::SharedPlan;
use crate::{Env, Error, Format, Result, files};
use std::fs::File;
use std::path::{Path, PathBuf};

impl SharedPlan {
    /// Puts the files in `dir`. Cargo adds that to `PATH` if it is a link folder within the target folder.
    pub(super) fn stage_dlls(&self, dir: &Path) -> Result<()> {
        for pin in self.pins.iter().filter(|pin| pin.anchor.is_some()) {
            files::link_or_copy(&import_library(pin.path())?, &dir.join(format!("{}.lib", pin.link_name())))?;
        }
        self.put_dlls(dir)
    }

    /// Puts the DLLs beside the program if `build.build-dir` has moved `OUT_DIR` out of the target folder.
    pub fn stage_beside_program(&self, env: &Env) -> Result<()> {
        match program_dir(env).filter(|_| self.format == Format::Pe) {
            Some(dir) if !env.out_dir()?.starts_with(&dir) => {
                files::create_dir(&dir).and_then(|()| self.put_dlls(&dir))?;
                // The target folder can be deleted while the build folder stays, and cargo takes a missing file for a changed one.
                self.dlls.iter().take(1).for_each(|dll| env.watch_file(dir.join(files::name(dll))));
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Replaces any earlier copy, which may be of another install.
    fn put_dlls(&self, dir: &Path) -> Result<()> {
        for (index, dll) in self.dlls.iter().enumerate() {
            let staged = dir.join(files::name(dll));
            let is_first =
                self.dlls[..index].iter().all(|other| !files::name(other).eq_ignore_ascii_case(files::name(dll)));
            if is_first && staged.canonicalize().ok() != dll.canonicalize().ok() {
                let _ = std::fs::remove_file(&staged);
                files::link_or_copy(dll, &staged)?;
                // A copy with the time of this build would look changed to the next one.
                let time = |path: &Path| path.metadata().and_then(|metadata| metadata.modified()).ok();
                if let Some(own) = time(dll).filter(|own| Some(*own) != time(&staged)) {
                    let _ = File::options().write(true).open(&staged).and_then(|file| file.set_modified(own));
                }
            }
        }
        Ok(())
    }
}

/// Returns the folder in which cargo puts the finished program. No variable names it, but cargo starts a build script's
/// library path with the same folder for the host, such as `target/debug`.
fn program_dir(env: &Env) -> Option<PathBuf> {
    let out_dir = env.out_dir().ok()?;
    let profile = out_dir.ancestors().find(|dir| dir.ends_with("build"))?.parent()?;
    let variable = if cfg!(target_os = "macos") { "DYLD_FALLBACK_LIBRARY_PATH" } else { Format::HOST.path_variable() };
    let for_host = std::env::split_paths(env.given(variable)?).find(|dir| dir.file_name() == profile.file_name())?;
    // With --target, both folders have the triple before the profile.
    let triple = env.given("TARGET").filter(|triple| profile.parent().is_some_and(|dir| dir.ends_with(triple)));
    Some(for_host.with_file_name(triple.unwrap_or_default()).join(profile.file_name()?))
}

/// Returns the import library of a DLL. It lies beside the DLL, or in the `lib` of its prefix.
pub(super) fn import_library(dll: &Path) -> Result<PathBuf> {
    let beside = dll.with_extension("lib");
    let in_prefix = dll.with_file_name("").with_file_name("lib").join(files::name(&beside));
    [&beside, &in_prefix].into_iter().find(|path| path.is_file()).cloned().ok_or_else(|| {
        Error::new(format_args!("{} has no import library", dll.display()))
            .with("missing", beside.display())
            .help("install the whole package again, or its development part")
    })
}
