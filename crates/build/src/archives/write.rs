//! The files of a static link.

use super::StaticPlan;
use crate::cache::Cache;
use crate::error::one_line;
use crate::text::path_text;
use crate::{Env, Error, Result, files};
use std::fmt::Write as _;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

impl StaticPlan {
    /// Writes an archive of the kept registrars, to be linked whole.
    ///
    /// They are copied because many have no strong symbol by which to pull them,
    /// and a thin archive cannot point into another archive.
    pub(crate) fn write_registrars(&self, env: &Env, path: &Path) -> Result<()> {
        let kept = || self.registrars.iter().filter(|registrar| registrar.kept);
        let mut key: String = self.scanned.iter().flat_map(|archive| archive.files()).map(files::stamp).collect();
        key.extend(kept().map(|registrar| format!("{:?} {}\n", registrar.archive, registrar.position)));
        let members = self.scanned.iter().flat_map(|archive| archive.members());
        let members = members
            .filter(|member| kept().any(|kept| kept.position == member.position && kept.archive == member.archive));
        let members: Vec<_> = members.map(|member| (member.name, member.data)).collect();
        Cache::from_env(env)?
            .provide(&key, path, |path| write_archive(path, &members).map_err(Error::io("write", path)))
    }

    /// A linker script that searches all the archives as one group, where they lie.
    pub(crate) fn group_script(&self) -> Result<String> {
        let mut script = String::from("GROUP(\n");
        for path in &self.archives {
            let text = path_text(path)?;
            if text.contains('"') {
                return Err(Error::new("a linker script cannot name a path with a double quote")
                    .with("path", text)
                    .help("rename the folder, or name a symbolic link to it"));
            }
            let _ = writeln!(script, "  \"{text}\"");
        }
        Ok(script + ")\n")
    }

    /// What was kept and why, as tab-separated values.
    pub(crate) fn listing(&self) -> String {
        let mut text = String::from("# tensorlink-registrars 1\nkept\tgroup\tarchive\tposition\tmember\treason\n");
        for registrar in &self.registrars {
            let kept = if registrar.kept { "yes" } else { "no" };
            let (archive, position) = (registrar.archive.to_string_lossy(), registrar.position.to_string());
            let fields = [kept, registrar.group, &archive, &position, &registrar.name, &registrar.reason()];
            let _ = writeln!(text, "{}", fields.map(one_line).join("\t"));
        }
        text
    }
}

/// An archive in GNU's format. It has no symbol index, which a whole link does not use.
fn write_archive(path: &Path, members: &[(&str, &[u8])]) -> io::Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    file.write_all(b"!<arch>\n")?;
    let mut entry = |name: &str, data: &[u8]| {
        writeln!(file, "{name:<16}{:<12}{:<6}{:<6}{:<8}{:<10}`", 0, 0, 0, 644, data.len())?;
        file.write_all(data)?;
        file.write_all(&b"\n"[..data.len() % 2])
    };
    // Each name starts with a number, because LTO needs the members of an archive to differ in name.
    let names: Vec<_> =
        members.iter().enumerate().map(|(index, (name, _))| format!("{index}-{}/\n", one_line(name))).collect();
    entry("//", names.concat().as_bytes())?;
    let mut offset = 0;
    for (name, (_, data)) in names.iter().zip(members) {
        entry(&format!("/{offset}"), data)?;
        offset += name.len();
    }
    file.flush()
}
