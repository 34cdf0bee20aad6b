//! The dynamic linking facts of one ELF program or shared library.

mod dynamic;
mod startup;
mod symbols;

pub use symbols::{Import, Symbols};

use crate::{Arch, Error, Result, file};
use dynamic::Dynamic;
use memmap2::Mmap;
use object::read::elf::{FileHeader, SectionHeader, SectionTable, Sym, VersionTable};
use object::{Endianness, elf};
use std::path::{Path, PathBuf};

type Header = elf::FileHeader64<Endianness>;

/// A symbol version that a file asks of one of its libraries.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct VersionNeed {
    /// The library, as `DT_NEEDED` names it.
    pub library: String,
    /// The version, such as `GLIBCXX_3.4.31`.
    pub version: String,
}

/// A symbol that a library defines for others.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Export<'a> {
    /// The mangled name.
    pub name: &'a [u8],
    /// Whether it is a function, and neither weak nor an indirect one.
    pub strong_function: bool,
    /// Whether it is an older version of its name, which only programs linked long ago use.
    pub superseded: bool,
    /// Whether the whole process has one copy of it, even across libraries that are opened locally.
    pub unique: bool,
}

/// A 64-bit ELF program or shared library.
#[derive(Debug)]
pub struct SharedObject {
    path: PathBuf,
    data: Mmap,
    identity: file::Identity,
    arch: Arch,
    dynamic: Dynamic,
}

fn sections(data: &[u8]) -> object::Result<(Endianness, SectionTable<'_, Header>)> {
    let header = Header::parse(data)?;
    let endian = header.endian()?;
    Ok((endian, header.sections(endian, data)?))
}

fn is_export(symbol: &elf::Sym64<Endianness>, endian: Endianness) -> bool {
    !symbol.is_local() && !symbol.is_undefined(endian)
}

impl SharedObject {
    /// Reads the file's headers. Symbols are read only when they are asked for.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let data = file::map(path)?;
        let arch = Arch::from_elf(&data).ok_or_else(|| Error::new(path, "not an ELF file"))?;
        if !arch.is_64() {
            return Err(Error::new(path, format_args!("a 32-bit file, for {arch}")));
        }
        let dynamic = Dynamic::read(&data).map_err(|error| Error::damaged(path, error))?;
        if dynamic.is_object_file {
            return Err(Error::new(path, "neither a program nor a shared library"));
        }
        Ok(Self { path: path.to_owned(), data, identity: file::identity(path), arch, dynamic })
    }

    /// The same file under the path by which a program would reach it.
    pub fn named(self, path: &Path) -> Self {
        Self { path: path.to_owned(), ..self }
    }

    /// Whether both are one file, by whatever links.
    pub fn is(&self, other: &Self) -> bool {
        self.identity.is_some() && self.identity == other.identity
    }

    /// The loader that starts it. Libraries and fully static programs have none.
    pub fn interpreter(&self) -> Option<&str> {
        self.dynamic.interpreter.as_deref()
    }

    /// The path that it was opened by, with no link resolved.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The whole file.
    pub fn bytes(&self) -> &[u8] {
        &self.data
    }

    /// The architecture that it runs on.
    pub fn arch(&self) -> Arch {
        self.arch
    }

    /// `DT_SONAME`.
    pub fn soname(&self) -> Option<&str> {
        self.dynamic.soname.as_deref()
    }

    /// `DT_NEEDED`, in order.
    pub fn needed(&self) -> &[String] {
        &self.dynamic.needed
    }

    /// `DT_RPATH`, unless a `DT_RUNPATH` cancels it.
    pub fn rpath(&self) -> Option<&str> {
        self.dynamic.rpath.as_deref().filter(|_| self.dynamic.runpath.is_none())
    }

    /// `DT_RUNPATH`.
    pub fn runpath(&self) -> Option<&str> {
        self.dynamic.runpath.as_deref()
    }

    pub(crate) fn no_default_dirs(&self) -> bool {
        self.dynamic.no_default_dirs
    }

    /// The symbol versions without which it does not load.
    pub fn version_needs(&self) -> &[VersionNeed] {
        &self.dynamic.version_needs
    }

    /// The symbol versions that it defines.
    pub fn versions(&self) -> &[String] {
        &self.dynamic.versions
    }

    /// The first export, in table order, for which `wanted` gives a value.
    pub fn find_export<'a, T>(&'a self, mut wanted: impl FnMut(Export<'a>) -> Option<T>) -> Result<Option<T>> {
        self.parse(|endian, sections| {
            let symbols = sections.symbols(endian, self.bytes(), elf::SHT_DYNSYM)?;
            let versions = sections.versions(endian, self.bytes())?.unwrap_or_default();
            for (index, symbol) in symbols.enumerate().filter(|(_, symbol)| is_export(symbol, endian)) {
                let export = Export {
                    name: symbols.symbol_name(endian, symbol)?,
                    strong_function: symbol.st_bind() == elf::STB_GLOBAL && symbol.st_type() == elf::STT_FUNC,
                    unique: symbol.st_bind() == elf::STB_GNU_UNIQUE,
                    superseded: versions.version_index(endian, index).is_hidden(),
                };
                if let Some(found) = wanted(export) {
                    return Ok(Some(found));
                }
            }
            Ok(None)
        })
    }

    /// The symbols that it needs from other files. Weak ones are not needed.
    pub fn imports(&self) -> Result<Vec<&[u8]>> {
        Ok(self.symbols()?.imports()?.iter().map(Import::name).collect())
    }

    /// Whether it exports a symbol of this name, in any version.
    pub fn defines(&self, name: &[u8]) -> Result<bool> {
        Ok(self.symbols()?.defines(name))
    }

    /// Those of `names` that it exports, in their order.
    pub fn defined_among<'n>(&self, names: &[&'n [u8]]) -> Result<Vec<&'n [u8]>> {
        let symbols = self.symbols()?;
        Ok(names.iter().copied().filter(|name| symbols.defines(name)).collect())
    }

    /// Whether its constant data holds these bytes.
    pub fn has_constant(&self, bytes: &[u8]) -> Result<bool> {
        Ok(self.constants()?.iter().any(|data| memchr::memmem::find(data, bytes).is_some()))
    }

    /// Its constant data: `.rodata`, and the parts that mold keeps apart, such as `.rodata.str1.1`.
    pub fn constants(&self) -> Result<Vec<&[u8]>> {
        self.parse(|endian, sections| {
            let is_constant =
                |section: &&_| sections.section_name(endian, section).is_ok_and(|name| name.starts_with(b".rodata"));
            sections.iter().filter(is_constant).take(32).map(|section| section.data(endian, self.bytes())).collect()
        })
    }

    /// Whether it has section headers. Without them only its needs and search path are read, and it seems to have no symbols.
    pub fn has_sections(&self) -> bool {
        self.dynamic.has_sections
    }

    /// The bytes of a section.
    pub fn section(&self, name: &str) -> Result<Option<&[u8]>> {
        self.parse(|endian, sections| {
            let found = sections.section_by_name(endian, name.as_bytes());
            found.map(|(_, section)| section.data(endian, self.bytes())).transpose()
        })
    }

    /// The address of a symbol by the full symbol table, which stripped files lack.
    pub fn address_of(&self, name: &[u8]) -> Result<Option<u64>> {
        self.parse(|endian, sections| {
            let symbols = sections.symbols(endian, self.bytes(), elf::SHT_SYMTAB)?;
            let mut defined = symbols.iter().filter(|symbol| !symbol.is_undefined(endian));
            Ok(defined
                .find(|symbol| symbols.symbol_name(endian, symbol) == Ok(name))
                .map(|symbol| symbol.st_value(endian)))
        })
    }

    /// Whether it has a section of this name.
    pub fn has_section(&self, name: &str) -> Result<bool> {
        self.parse(|endian, sections| Ok(sections.section_by_name(endian, name.as_bytes()).is_some()))
    }

    /// The string that an exported function returns, if that is all it does. Only x86-64 code is read.
    pub fn returned_string(&self, function: &[u8]) -> Result<Option<&[u8]>> {
        self.parse(|endian, sections| {
            let symbols = sections.symbols(endian, self.bytes(), elf::SHT_DYNSYM)?;
            let Some((table, _)) = sections.gnu_hash(endian, self.bytes())? else { return Ok(None) };
            let from = |address: u64| {
                sections.iter().filter(|section| section.sh_addr(endian) != 0).find_map(|section| {
                    let offset = usize::try_from(address.checked_sub(section.sh_addr(endian))?).ok()?;
                    section.data(endian, self.bytes()).ok()?.get(offset..).filter(|rest| !rest.is_empty())
                })
            };
            let read = || {
                let hash = elf::gnu_hash(function);
                let (_, symbol) = table.find(endian, function, hash, None, &symbols, &VersionTable::default())?;
                let length = usize::try_from(symbol.st_size(endian)).ok().filter(|length| *length <= 24)?;
                let code = from(symbol.st_value(endian))?.get(..length)?;
                // `lea rax, [rip + distance]`
                let end = memchr::memmem::find(code, b"\x48\x8d\x05")? + 7;
                let distance = i32::from_le_bytes(code.get(end - 4..end)?.try_into().ok()?);
                let text = from(symbol.st_value(endian).checked_add(end as u64)?.checked_add_signed(distance.into())?)?;
                text.get(..memchr::memchr(0, text)?)
            };
            Ok((Some(self.arch) == Arch::from_triple("x86_64")).then(read).flatten())
        })
    }

    fn parse<'a, T>(
        &'a self,
        read: impl FnOnce(Endianness, SectionTable<'a, Header>) -> object::Result<T>,
    ) -> Result<T> {
        sections(&self.data)
            .and_then(|(endian, sections)| read(endian, sections))
            .map_err(|error| Error::damaged(&self.path, error))
    }
}
