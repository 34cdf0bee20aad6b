//! Static archives, and the object files in them.

mod edit;
mod initializer;
mod inline_code;
mod object_file;
mod rename;
mod sections;
mod start_up;

pub use edit::Edited;
pub use initializer::Initializer;
pub use inline_code::InlineCode;
pub use object_file::{Definition, ObjectFile, Symbols};
pub use sections::{Reference, Sections};

use crate::{Arch, Error, Result, file};
use memmap2::Mmap;
use object::read::archive::ArchiveFile;
use std::ops::Range;
use std::path::{Path, PathBuf};

/// A static archive, regular or thin.
#[derive(Debug)]
pub struct Archive {
    path: PathBuf,
    data: Mmap,
    entries: Vec<(String, Content)>,
}

#[derive(Debug)]
enum Content {
    Inside(Range<usize>),
    Outside(PathBuf, Mmap),
}

/// One file of an archive. Several members can have the same name, so only the position identifies one.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Member<'a> {
    /// The path of the archive that holds the member.
    pub archive: &'a Path,
    /// The member's position in the archive, from 0.
    pub position: usize,
    /// The member's file name, without any folder.
    pub name: &'a str,
    /// The member's bytes.
    pub data: &'a [u8],
}

impl Archive {
    /// Opens an archive, whose members are read on demand. Fails if it is unreadable, damaged or not an archive.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let data = file::map(path)?;
        if !data.starts_with(b"!<arch>\n") && !data.starts_with(b"!<thin>\n") {
            return Err(Error::new(path, "not a static archive"));
        }
        let damaged = |error| Error::damaged(path, error);
        let mut entries = Vec::new();
        for member in ArchiveFile::parse(&*data).map_err(damaged)?.members() {
            let member = member.map_err(damaged)?;
            let name = String::from_utf8_lossy(member.name());
            let content = if member.is_thin() {
                let outside = path.with_file_name(&*name);
                let map = file::map(&outside).map_err(|error| {
                    Error::new(path, format_args!("a thin archive whose member is unreadable: {error}"))
                })?;
                Content::Outside(outside, map)
            } else {
                let (start, length) = (member.file_range().0 as usize, member.data(&*data).map_err(damaged)?.len());
                Content::Inside(start..start + length)
            };
            entries.push((name.rsplit('/').next().unwrap_or_default().to_owned(), content));
        }
        Ok(Self { path: path.to_owned(), data, entries })
    }

    /// Returns the path that the archive was opened with.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Returns the archive's own path and, for a thin archive, the paths of its members.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        let outside = self.entries.iter().filter_map(|(_, content)| match content {
            Content::Outside(path, _) => Some(path.as_path()),
            Content::Inside(_) => None,
        });
        [self.path()].into_iter().chain(outside)
    }

    /// Returns the archive's members, in order.
    pub fn members(&self) -> impl Iterator<Item = Member<'_>> {
        self.entries.iter().enumerate().map(|(position, (name, content))| {
            let data = match content {
                Content::Inside(range) => &self.data[range.clone()],
                Content::Outside(_, map) => map,
            };
            Member { archive: &self.path, position, name, data }
        })
    }

    /// Returns the architecture of the archive's first ELF member.
    pub fn arch(&self) -> Option<Arch> {
        self.members().find_map(|member| Arch::from_elf(member.data))
    }

    /// Returns the names in the archive's symbol index, which covers bitcode members too. Fails if it is damaged.
    pub fn index(&self) -> Result<Vec<&[u8]>> {
        let read = || {
            let symbols = ArchiveFile::parse(&*self.data)?.symbols()?;
            symbols.into_iter().flatten().map(|symbol| Ok(symbol?.name())).collect::<object::Result<_>>()
        };
        read().map_err(|error| Error::damaged(&self.path, error))
    }
}

impl<'a> Member<'a> {
    /// Returns whether the member is LLVM bitcode, which only a linker's LTO can read.
    pub fn is_bitcode(&self) -> bool {
        self.data.starts_with(b"BC\xc0\xde") || self.data.starts_with(b"\xde\xc0\x17\x0b")
    }

    /// Parses the member, or returns `None` if it is not a 64-bit ELF object. Fails if its tables are damaged.
    pub fn object(&self) -> Result<Option<ObjectFile<'a>>> {
        let is_object = Arch::from_elf(self.data).is_some_and(Arch::is_64);
        is_object.then(|| ObjectFile::parse(*self)).transpose()
    }

    fn damaged(&self, detail: object::Error) -> Error {
        Error::damaged(self.archive, format_args!("member {}: {detail}", self.name))
    }
}
