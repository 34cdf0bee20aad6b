//! Writes the archives, the linker script and the listing of a static link.

use super::StaticPlan;
use super::trim::Trimmed;
use crate::cache::Cache;
use crate::cargo::path_text;
use crate::{Env, Error, Result, files};
use std::fmt::Write as _;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use tensorlink_inspect::archive::Member;
use tensorlink_locate::one_line;

/// An archive's index has 32-bit offsets. This leaves room for the index itself.
pub(super) const MAX_INDEXED_SIZE: usize = 1 << 30;

impl StaticPlan {
    /// Writes the archive of the kept registrars, to be linked whole.
    ///
    /// They are copied because many have no strong symbol by which to pull them,
    /// and a thin archive cannot point into another archive.
    pub(crate) fn write_registrars(&self, env: &Env, path: &Path) -> Result<()> {
        self.write_members(env, path, true)
    }

    /// Writes a linker script that searches all other members as one group. A copy of them may go to `rest`.
    pub(crate) fn write_group(&self, env: &Env, path: &Path, rest: &Path) -> Result<()> {
        let mut archives: Vec<_> = self.archives.iter().map(PathBuf::as_path).collect();
        if self.copies_rest {
            self.write_members(env, rest, false)?;
            archives.splice(..self.scanned.len(), [rest]);
        }
        files::write(path, Self::group_script(&archives)?)
    }

    fn write_members(&self, env: &Env, path: &Path, forced: bool) -> Result<()> {
        let mut key: String = self.scanned.iter().flat_map(|archive| archive.files()).map(files::stamp).collect();
        key.extend(self.forced.iter().map(|is_forced| if *is_forced == forced { '+' } else { '-' }));
        key += if forced { " whole" } else { " indexed" };
        key.extend(self.trimmed.iter().filter(|_| forced).map(|member| format!(" {member:?}")));
        let members = self.scanned.iter().flat_map(|archive| archive.members()).enumerate();
        let (trimmed, members): (Vec<_>, Vec<_>) = members
            .filter(|(unit, _)| self.forced[*unit] == forced)
            .map(|(unit, member)| (self.trimmed.iter().find(|trimmed| trimmed.unit == unit), member))
            .unzip();
        Cache::from_env(env)?.provide(&key, path, |path| {
            let mut symbols = Vec::new();
            // An archive that is linked whole needs no index.
            for (index, member) in members.iter().enumerate().filter(|_| !forced) {
                member.object()?.inspect(|object| object.each_defined_name(|name| symbols.push((name, index))));
            }
            write_archive(path, &members, &trimmed, &symbols).map_err(Error::io("write", path))
        })
    }

    fn group_script(archives: &[&Path]) -> Result<String> {
        let mut script = String::from("GROUP(\n");
        for path in archives {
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

    /// Lists what was kept and why, as tab-separated values.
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

/// Writes an archive in GNU's format. Its index has `symbols`, each with the position of its member.
/// A trimmed copy may differ in length, so an archive that has one must have no symbols.
fn write_archive(
    path: &Path,
    members: &[Member],
    trimmed: &[Option<&Trimmed>],
    symbols: &[(&[u8], usize)],
) -> io::Result<()> {
    const MAGIC: &[u8] = b"!<arch>\n";
    let entry_size = |length: usize| 60 + length.next_multiple_of(2);
    // Each name starts with a number, because LTO needs the members of an archive to differ in name.
    let names: Vec<_> =
        members.iter().enumerate().map(|(index, member)| format!("{index}-{}/\n", one_line(member.name))).collect();
    let name_table = names.concat();

    let index_length = 4 + symbols.iter().map(|(name, _)| 4 + name.len() + 1).sum::<usize>();
    let mut offsets = vec![MAGIC.len() + entry_size(index_length) + entry_size(name_table.len())];
    members.iter().for_each(|member| offsets.push(offsets[offsets.len() - 1] + entry_size(member.data.len())));
    let mut index = (symbols.len() as u32).to_be_bytes().to_vec();
    symbols.iter().for_each(|(_, member)| index.extend_from_slice(&(offsets[*member] as u32).to_be_bytes()));
    for (name, _) in symbols {
        index.extend_from_slice(name);
        index.push(0);
    }

    let mut file = BufWriter::new(File::create(path)?);
    file.write_all(MAGIC)?;
    let mut entry = |name: &str, data: &[u8]| {
        writeln!(file, "{name:<16}{:<12}{:<6}{:<6}{:<8}{:<10}`", 0, 0, 0, 644, data.len())?;
        file.write_all(data)?;
        file.write_all(&b"\n"[..data.len() % 2])
    };
    if !members.is_empty() {
        entry("/", &index)?;
        entry("//", name_table.as_bytes())?;
    }
    let mut name_offset = 0;
    for ((name, member), trimmed) in names.iter().zip(members).zip(trimmed) {
        let copy = trimmed.map(|trimmed| trimmed.copy_of(member)).transpose().map_err(io::Error::other)?;
        entry(&format!("/{name_offset}"), copy.as_deref().unwrap_or(member.data))?;
        name_offset += name.len();
    }
    file.flush()
}
