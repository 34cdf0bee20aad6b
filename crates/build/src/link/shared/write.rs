//! Writes the files that stand for the shared libraries in a link's folder.
//!
//! Cargo has the linker search that folder first, so another crate's `-l` for one of the libraries gets these files too.

use super::stub::Stub;
use super::{Pin, SharedPlan, soname, tbd};
use crate::{Result, files};
use std::path::Path;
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

    fn write_text_stubs(&self, dir: &Path, aliases: &[String]) -> Result<()> {
        for (index, pin) in self.pins.iter().enumerate() {
            let only = self.exports_of(pin);
            let is_anchor = |name: &[u8]| pin.anchor().is_some_and(|anchor| anchor.as_bytes() == name);
            // An export of Mach-O does not say whether it is a function.
            let is_offered = |name: &[u8]| is_anchor(name) || only.is_none_or(|only| only.offers(name, false));
            let text = tbd::render(&pin.object, &pin.needed_name, is_offered)?;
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
            match pin.link_name() {
                // The system's libgcc_s.so is a script that also brings libgcc.a. It comes last in any link, after the pin.
                "gcc_s" => {}
                // A crate that asks for a static C++ runtime gets an empty archive, and so uses the pinned runtime. A second,
                // older one in the program would take the place of the newer one that the libraries need.
                "stdc++" => {
                    files::write(&dir.join("libstdc++.so"), script(&names))?;
                    files::write(&dir.join("libstdc++.a"), "!<arch>\n")?;
                }
                name => redirect(dir, name, &names)?,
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
        let only = self.exports_of(pin);
        let mut stubs =
            vec![(name.to_owned(), Stub { soname: &pin.needed_name, exports: true, only, claims: anchor, cedes })];
        // The loader aborts on a versioned symbol whose library is named with
        // $ORIGIN. So that name gets the anchor alone, and the symbols come under
        // the bare name, which by then matches the library that is loaded.
        if pin.needed_name.starts_with("$ORIGIN/") && !pin.object.versions().is_empty() && anchor.is_some() {
            stubs[0].1.exports = false;
            stubs.push((
                format!("{name}_symbols"),
                Stub { soname: soname(&pin.object), exports: true, only, claims: None, cedes: all },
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
    files::write(&dir.join(format!("lib{name}.a")), script(libraries))
}

fn script(libraries: &[String]) -> String {
    let inputs: Vec<_> = libraries.iter().map(|library| format!("-l{library}")).collect();
    format!("INPUT({})\n", inputs.join(" "))
}
