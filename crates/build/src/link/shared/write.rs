//! Writes the files that stand for the shared libraries in a link's folder.
//!
//! Cargo has the linker search that folder first, so another crate's `-l` for one of the libraries gets these files too.

use super::stub::Stub;
use super::{Pin, SharedPlan, soname, tbd};
use crate::{Error, Result, files};
use std::path::{Path, PathBuf};
use tensorlink_inspect::Format;

impl SharedPlan {
    /// Writes the files, and returns the `-l` names of the kept libraries. Each of the `aliases` stands for them all.
    pub fn write(&self, dir: &Path, link: &str, aliases: &[String]) -> Result<Vec<String>> {
        let kept = self.pins.iter().filter(|pin| pin.anchor.is_some());
        match self.format {
            Format::Pe => self.stage_dlls(dir)?,
            Format::MachO => self.write_text_stubs(dir, aliases)?,
            _ => return self.write_stubs(dir, link, aliases),
        }
        Ok(kept.map(|pin| pin.link_name().to_owned()).collect())
    }

    /// Puts the DLLs in `dir`. `cargo run` and `cargo test` put it on `PATH`, since it is a link folder within `target`.
    fn stage_dlls(&self, dir: &Path) -> Result<()> {
        for pin in self.pins.iter().filter(|pin| pin.anchor.is_some()) {
            files::link_or_copy(&import_library(pin.path())?, &dir.join(format!("{}.lib", pin.link_name())))?;
        }
        for dll in &self.dlls {
            let staged = dir.join(dll.file_name().unwrap_or_default());
            if !staged.exists() {
                files::link_or_copy(dll, &staged)?;
            }
        }
        Ok(())
    }

    fn write_text_stubs(&self, dir: &Path, aliases: &[String]) -> Result<()> {
        for (index, pin) in self.pins.iter().enumerate() {
            let text = tbd::render(&pin.object, &pin.needed_name)?;
            // Every kept library is linked by its own name, so an alias need only hide the real library of its name.
            let aliases = aliases.iter().map(String::as_str).filter(|_| index == 0);
            for name in aliases.chain([pin.link_name()]) {
                files::write(&dir.join(format!("lib{name}.tbd")), &text)?;
            }
        }
        Ok(())
    }

    fn write_stubs(&self, dir: &Path, link: &str, aliases: &[String]) -> Result<Vec<String>> {
        let mut kept = Vec::new();
        for (index, pin) in self.pins.iter().enumerate() {
            let plain = pin.link_name().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            let names = self.write_stub(pin, dir, &format!("{link}_pin{index}_{plain}"))?;
            // The system's libgcc_s.so is a script that also brings libgcc.a. It comes last in any link, after the pin.
            if pin.link_name() != "gcc_s" {
                redirect(dir, pin.link_name(), &names)?;
            }
            if pin.anchor.is_some() {
                kept.extend(names);
            }
        }
        for alias in aliases.iter().filter(|_| !kept.is_empty()) {
            redirect(dir, alias, &kept)?;
        }
        Ok(kept)
    }

    /// Writes a pin as `lib<name>.so`, and returns the names that `-l` takes for it.
    fn write_stub(&self, pin: &Pin, dir: &Path, name: &str) -> Result<Vec<String>> {
        let (anchor, all) = (pin.anchor(), self.anchors());
        let cedes = all.iter().copied().filter(|other| Some(*other) != anchor).collect();
        let mut stubs =
            vec![(name.to_owned(), Stub { soname: &pin.needed_name, exports: true, claims: anchor, cedes })];
        // The loader aborts on a versioned symbol whose library is named with
        // $ORIGIN. So that name gets the anchor alone, and the symbols come under
        // the bare name, which by then matches the library that is loaded.
        if pin.needed_name.starts_with("$ORIGIN/") && !pin.object.versions().is_empty() && anchor.is_some() {
            stubs[0].1.exports = false;
            stubs.push((
                format!("{name}_symbols"),
                Stub { soname: soname(&pin.object), exports: true, claims: None, cedes: all },
            ));
        }
        for (name, stub) in &stubs {
            files::write(&dir.join(format!("lib{name}.so")), stub.render(&pin.object)?)?;
        }
        Ok(stubs.into_iter().map(|(name, _)| name).collect())
    }
}

/// Writes a linker script by which any crate's `-l<name>` gets these libraries.
///
/// It is named `.a` because `cargo run` puts its folder on `LD_LIBRARY_PATH`, where a `.so` would be loaded.
fn redirect(dir: &Path, name: &str, libraries: &[String]) -> Result<()> {
    let inputs: Vec<_> = libraries.iter().map(|library| format!("-l{library}")).collect();
    files::write(&dir.join(format!("lib{name}.a")), format!("INPUT({})\n", inputs.join(" ")))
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
