//! Writes the archives, the linker script and the listing of a static link.

use super::StaticPlan;
use super::trim::Trimmed;
use crate::cache::Cache;
use crate::cargo::path_text;
use crate::{Env, Error, Result, files};
use std::borrow::Cow;
use std::fmt::Write as _;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use tensorlink_inspect::archive::Member;
use tensorlink_locate::one_line;

/// An archive's index has 32-bit offsets. This leaves room for the index itself.
pub(super) const MAX_INDEXED_SIZE: usize = 1 << 30;

/// A member of the scanned archives, with its position among them all.
type Numbered<'a> = (usize, Member<'a>);

impl StaticPlan {
    /// Writes the archive of the kept registrars, to be linked whole.
    ///
    /// They are copied because many have no strong symbol by which to pull them,
    /// and a thin archive cannot point into another archive.
    pub(crate) fn write_registrars(&self, env: &Env, path: &Path) -> Result<()> {
        let forced: Vec<_> = self.members().filter(|(unit, _)| self.forced[*unit]).collect();
        self.write_members(env, path, &forced, true)
    }

    /// Writes a linker script that searches all other members as one group. Copies of them may go beside it.
    pub(crate) fn write_group(&self, env: &Env, path: &Path) -> Result<()> {
        let mut archives = Vec::new();
        if self.copies_rest {
            let rest: Vec<_> = self.members().filter(|(unit, _)| !self.forced[*unit]).collect();
            archives.push(path.with_file_name("rest.a"));
            self.write_members(env, &archives[0], &rest, false)?;
        }
        for archive in self.scanned.iter().filter(|_| !self.copies_rest) {
            let members: Vec<_> = self.members().filter(|(_, member)| member.archive == archive.path()).collect();
            if !members.iter().any(|(unit, _)| self.has_new_names(*unit)) {
                archives.push(archive.path().to_owned());
                continue;
            }
            // The original has the old names, so the linker must not see it at all. All groups and lists share this copy.
            for part in parts(&members) {
                let copy = path.with_file_name(format!("renamed{}.a", archives.len()));
                self.write_members(env, &copy, part, false)?;
                archives.push(copy);
            }
        }
        archives.extend_from_slice(&self.archives[self.scanned.len()..]);
        files::write(path, Self::group_script(&archives)?)
    }

    fn members(&self) -> impl Iterator<Item = Numbered<'_>> {
        self.scanned.iter().flat_map(|archive| archive.members()).enumerate()
    }

    fn has_new_names(&self, unit: usize) -> bool {
        self.renaming.units.contains(&unit) || self.separation.has(unit)
    }

    /// Returns the function that gives the new name of a member's symbol, if it has one.
    fn new_names<'a>(&'a self, (unit, member): Numbered<'a>) -> Result<impl Fn(&[u8]) -> Option<Vec<u8>>> {
        let (has_folded, separated) = (self.renaming.units.contains(&unit), self.separation.of(unit, &member)?);
        Ok(move |name: &[u8]| match has_folded {
            true => self.renaming.new_name(name).or_else(|| separated.new_name(name)),
            false => separated.new_name(name),
        })
    }

    /// Writes an archive of these members. Only one that is linked whole has trimmed members, and it needs no index.
    fn write_members(&self, env: &Env, path: &Path, members: &[Numbered], is_whole: bool) -> Result<()> {
        let trimmed = if is_whole { &self.trimmed[..] } else { &[] };
        let mut key: String = self.scanned.iter().flat_map(|archive| archive.files()).map(files::stamp).collect();
        key.extend(members.iter().map(|(unit, _)| format!("{unit} ")));
        key += if is_whole { "whole" } else { "indexed" };
        key.extend(trimmed.iter().map(|member| format!(" {member:?}")));
        key.extend(self.renaming.names.iter().map(|name| format!(" {}", name.escape_ascii())));
        key += &format!(" {:?}", self.separation);

        Cache::from_env(env)?.provide(&key, path, |path| {
            let mut symbols = Vec::new();
            for (index, &(unit, member)) in members.iter().enumerate().filter(|_| !is_whole) {
                let new_names = self.has_new_names(unit).then(|| self.new_names((unit, member))).transpose()?;
                let Some(object) = member.object()? else { continue };
                object.each_defined_name(|name| {
                    let new_name = new_names.as_ref().and_then(|new_name| new_name(name));
                    symbols.push((new_name.map_or(Cow::Borrowed(name), Cow::Owned), index));
                });
            }
            let names: Vec<_> = members.iter().map(|(_, member)| member.name).collect();
            let content = |index: usize| self.content(members[index], trimmed).map_err(io::Error::other);
            write_archive(path, &names, &content, &symbols).map_err(Error::io("write", path))
        })
    }

    /// Returns the bytes that stand for a member in a copy.
    fn content<'a>(&'a self, (unit, member): Numbered<'a>, trimmed: &[Trimmed]) -> Result<Cow<'a, [u8]>> {
        let data = match trimmed.iter().find(|trimmed| trimmed.unit == unit) {
            Some(trimmed) => Cow::Owned(trimmed.copy_of(&member)?),
            None => Cow::Borrowed(member.data),
        };
        if !self.has_new_names(unit) {
            return Ok(data);
        }
        let mut changed = member;
        changed.data = &data;
        Ok(Cow::Owned(changed.renamed(&self.new_names((unit, member))?)?))
    }

    fn group_script(archives: &[PathBuf]) -> Result<String> {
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

/// Splits members into runs that each fit an archive with an index.
fn parts<'m, 'a>(members: &'m [Numbered<'a>]) -> impl Iterator<Item = &'m [Numbered<'a>]> {
    let mut size = 0;
    members.split_inclusive(move |(_, member)| {
        size += member.data.len();
        let is_full = size >= MAX_INDEXED_SIZE;
        if is_full {
            size = 0;
        }
        is_full
    })
}

/// Writes an archive of one object, which defines `symbols`.
pub(in crate::link) fn write_single(path: &Path, object: &[u8], symbols: &[&[u8]]) -> Result<()> {
    let symbols: Vec<_> = symbols.iter().map(|name| (Cow::Borrowed(*name), 0)).collect();
    write_archive(path, &["only.o"], &|_| Ok(Cow::Borrowed(object)), &symbols).map_err(Error::io("write", path))
}

/// Writes an archive in GNU's format. `content` returns the bytes of the member at a position, and the index has
/// `symbols`, each with the position of its member, in that order.
fn write_archive<'a>(
    path: &Path,
    members: &[&str],
    content: &dyn Fn(usize) -> io::Result<Cow<'a, [u8]>>,
    symbols: &[(Cow<[u8]>, usize)],
) -> io::Result<()> {
    const MAGIC: &[u8] = b"!<arch>\n";
    let entry_size = |length: usize| 60 + length.next_multiple_of(2);
    // Each name starts with a number, because LTO needs the members of an archive to differ in name.
    let names: Vec<_> =
        members.iter().enumerate().map(|(index, name)| format!("{index}-{}/\n", one_line(name))).collect();
    let name_table = names.concat();

    let index_length = 4 + symbols.iter().map(|(name, _)| 4 + name.len() + 1).sum::<usize>();
    let mut offsets = vec![MAGIC.len() + entry_size(index_length) + entry_size(name_table.len())];
    for position in 0..symbols.last().map_or(0, |(_, member)| *member) {
        offsets.push(offsets[position] + entry_size(content(position)?.len()));
    }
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
    for (position, name) in names.iter().enumerate() {
        entry(&format!("/{name_offset}"), &content(position)?)?;
        name_offset += name.len();
    }
    file.flush()
}
