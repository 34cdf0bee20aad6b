//! The dynamic linking facts of one program or shared library.

mod constant;
mod dynamic;
mod segments;
mod startup;
mod symbols;
#[cfg_attr(all(target_os = "linux", not(feature = "cross")), path = "only_elf.rs")]
mod two_level;

pub use symbols::{Import, Symbols};

use crate::{Arch, Error, Format, Result, file};
use dynamic::Dynamic;
use memmap2::Mmap;
use object::read::elf::{FileHeader, SectionHeader, SectionTable, Sym, VersionTable};
use object::{Endianness, elf};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use two_level::Exports;

type Header = elf::FileHeader64<Endianness>;

/// A symbol version that a file requires from one of its libraries.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct VersionNeed {
    /// The library, as `DT_NEEDED` names it.
    pub library: String,
    /// The version, such as `GLIBCXX_3.4.31`.
    pub version: String,
}

/// A symbol that a library exports.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Export<'a> {
    /// The mangled name, without Mach-O's leading underscore.
    pub name: &'a [u8],
    /// Whether the symbol is a function that is neither weak nor indirect (an ifunc).
    pub strong_function: bool,
    /// Whether the symbol is weak, so that another definition may replace it.
    pub weak: bool,
    /// Whether the symbol is a thread-local variable.
    pub thread_local: bool,
    /// Whether this is a non-default version of the symbol, kept for programs linked against an older library.
    pub superseded: bool,
    /// Whether the symbol is `STB_GNU_UNIQUE`: a process has one copy, even across libraries opened with `RTLD_LOCAL`.
    pub unique: bool,
}

/// A 64-bit program or shared library.
#[derive(Debug, Clone)]
pub struct SharedObject {
    path: PathBuf,
    data: Arc<Mmap>,
    /// The part of `data` to read: the whole file, or one architecture of a universal Mach-O file.
    slice: Range<usize>,
    identity: file::Identity,
    format: Format,
    arch: Arch,
    dynamic: Dynamic,
    /// The exports of a PE or Mach-O file, read on demand. ELF has its own hash table instead.
    exports: OnceLock<Result<Exports>>,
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
    /// Opens an ELF file; its symbols are read on demand. Fails unless it is a valid 64-bit program or shared library.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_as(path, Format::Elf, None)
    }

    /// Opens a file of the given format. From a universal Mach-O file it takes the slice for `arch`, if there is one.
    /// Fails unless the file is a valid 64-bit program or shared library of that format.
    pub fn open_as(path: impl AsRef<Path>, format: Format, arch: Option<Arch>) -> Result<Self> {
        let path = path.as_ref();
        let data = Arc::new(file::map(path)?);
        let damaged = |error| Error::damaged(path, error);
        let slice =
            if format == Format::MachO { two_level::slice(&data, arch).map_err(damaged)? } else { 0..data.len() };
        let (arch, dynamic) = match format {
            Format::Elf => {
                let arch = Arch::from_elf(&data).ok_or_else(|| Error::new(path, "not an ELF file"))?;
                if !arch.is_64() {
                    return Err(Error::new(path, format_args!("a 32-bit file, for {arch}")));
                }
                (arch, Dynamic::read(&data).map_err(damaged)?)
            }
            _ if Format::of(&data) != Some(format) => {
                return Err(Error::new(path, format_args!("not a file for {format}")));
            }
            _ if two_level::is_32_bit(&data) => return Err(Error::new(path, "a 32-bit file")),
            _ => two_level::read(format, &data[slice.clone()]).map_err(damaged)?,
        };
        if dynamic.is_object_file {
            return Err(Error::new(path, "neither a program nor a shared library"));
        }
        let (identity, exports) = (file::identity(path), OnceLock::new());
        Ok(Self { path: path.to_owned(), data, slice, identity, format, arch, dynamic, exports })
    }

    /// Opens an ELF, PE or Mach-O file. Fails unless it is a valid 64-bit program or shared library.
    pub fn open_any(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let format = Format::of(&file::map(path)?).ok_or_else(|| Error::new(path, "not an ELF, PE or Mach-O file"))?;
        Self::open_as(path, format, Arch::from_triple(std::env::consts::ARCH).filter(|_| format == Format::HOST))
    }

    /// Replaces the recorded path with the path by which a program would reach the file.
    pub fn named(self, path: &Path) -> Self {
        Self { path: path.to_owned(), ..self }
    }

    /// Returns whether both are the same file, even if they were opened through different links.
    pub fn is(&self, other: &Self) -> bool {
        self.identity.is_some() && self.identity == other.identity
    }

    /// Returns the path of the ELF interpreter (`PT_INTERP`). Libraries and fully static programs have none.
    pub fn interpreter(&self) -> Option<&str> {
        self.dynamic.interpreter.as_deref()
    }

    /// Returns the path that the file was opened with, without resolving symlinks.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Returns the file's bytes. For a universal Mach-O file, returns only the slice for the chosen architecture.
    pub fn bytes(&self) -> &[u8] {
        &self.data[self.slice.clone()]
    }

    /// Returns the file's format, which implies the system that it runs on.
    pub fn format(&self) -> Format {
        self.format
    }

    /// Returns whether the file is a program that a loader starts.
    pub fn is_program(&self) -> bool {
        self.dynamic.is_program
    }

    /// Returns whether an ELF file asks for an executable stack, which `dlopen` refuses from glibc 2.41 on.
    pub fn needs_executable_stack(&self) -> bool {
        self.dynamic.needs_executable_stack
    }

    /// Returns the architecture that the file is built for.
    pub fn arch(&self) -> Arch {
        self.arch
    }

    /// Returns `DT_SONAME`, or the install name of a dylib. A DLL has none.
    pub fn soname(&self) -> Option<&str> {
        self.dynamic.soname.as_deref()
    }

    /// Returns the libraries that the file needs, in order: its `DT_NEEDED` entries, imported DLLs or dylibs.
    pub fn needed(&self) -> &[String] {
        &self.dynamic.needed
    }

    /// Returns whether the file can start without this needed library: a weak dylib or a delay-loaded DLL.
    pub fn is_optional(&self, needed: &str) -> bool {
        self.dynamic.optional.iter().any(|name| name == needed)
    }

    /// Returns the `LC_RPATH` entries of a Mach-O file.
    pub fn run_paths(&self) -> &[String] {
        &self.dynamic.run_paths
    }

    /// Returns the current version and the compatibility version of a dylib, in the form `1.2.0`.
    pub fn dylib_versions(&self) -> [String; 2] {
        self.dynamic.dylib_versions.map(|packed| format!("{}.{}.{}", packed >> 16, packed >> 8 & 255, packed & 255))
    }

    pub(crate) fn reexports(&self) -> bool {
        self.dynamic.reexports
    }

    /// Returns `DT_RPATH`, unless the file has a `DT_RUNPATH`, which overrides it.
    pub fn rpath(&self) -> Option<&str> {
        self.dynamic.rpath.as_deref().filter(|_| self.dynamic.runpath.is_none())
    }

    /// Returns `DT_RUNPATH`.
    pub fn runpath(&self) -> Option<&str> {
        self.dynamic.runpath.as_deref()
    }

    pub(crate) fn no_default_dirs(&self) -> bool {
        self.dynamic.no_default_dirs
    }

    /// Returns the symbol versions that the file needs in order to load.
    pub fn version_needs(&self) -> &[VersionNeed] {
        &self.dynamic.version_needs
    }

    /// Returns the symbol versions that the file defines.
    pub fn versions(&self) -> &[String] {
        &self.dynamic.versions
    }

    /// Returns the first value that `wanted` returns for an export, in table order. Fails if the table is damaged.
    pub fn find_export<'a, T>(&'a self, mut wanted: impl FnMut(Export<'a>) -> Option<T>) -> Result<Option<T>> {
        if self.format != Format::Elf {
            return Ok(self.exports()?.iter().find_map(wanted));
        }
        self.parse(|endian, sections| {
            let symbols = sections.symbols(endian, self.bytes(), elf::SHT_DYNSYM)?;
            let versions = sections.versions(endian, self.bytes())?.unwrap_or_default();
            let strings = sections.section(symbols.string_section()).and_then(|table| table.data(endian, self.bytes()));
            let strings = strings.unwrap_or_default();
            for (index, symbol) in symbols.enumerate().filter(|(_, symbol)| is_export(symbol, endian)) {
                // std's search for the NUL is optimised even in a build script, and the `object` crate's is not.
                let rest = strings.get(symbol.st_name(endian) as usize..).unwrap_or_default();
                let export = Export {
                    name: match std::ffi::CStr::from_bytes_until_nul(rest) {
                        Ok(name) => name.to_bytes(),
                        Err(_) => symbols.symbol_name(endian, symbol)?,
                    },
                    strong_function: symbol.st_bind() == elf::STB_GLOBAL && symbol.st_type() == elf::STT_FUNC,
                    weak: symbol.st_bind() == elf::STB_WEAK,
                    thread_local: symbol.st_type() == elf::STT_TLS,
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

    /// Returns the names of the symbols that the file imports, except weak ones. Fails if the symbol table is damaged.
    pub fn imports(&self) -> Result<Vec<&[u8]>> {
        Ok(self.symbols()?.imports()?.iter().map(Import::name).collect())
    }

    /// Returns whether the file exports a symbol of this name, in any version. Fails if the symbol table is damaged.
    pub fn defines(&self, name: &[u8]) -> Result<bool> {
        Ok(self.symbols()?.defines(name))
    }

    /// Returns the `names` that the file exports, in the order given. Fails if the symbol table is damaged.
    pub fn defined_among<'n>(&self, names: &[&'n [u8]]) -> Result<Vec<&'n [u8]>> {
        let symbols = self.symbols()?;
        Ok(names.iter().copied().filter(|name| symbols.defines(name)).collect())
    }

    /// Returns whether the file's read-only data contains these bytes. Fails if the sections are damaged.
    pub fn has_constant(&self, bytes: &[u8]) -> Result<bool> {
        Ok(self.constants()?.iter().any(|data| memchr::memmem::find(data, bytes).is_some()))
    }

    /// Returns the first C string in the file's read-only data from these bytes on. Fails if the sections are damaged.
    pub fn constant_from(&self, start: &[u8]) -> Result<Option<&[u8]>> {
        Ok(self.constants_from(start)?.next())
    }

    /// Returns each C string in the file's read-only data from these bytes on, up to 4,096 of them. Fails if the
    /// sections are damaged.
    pub fn constants_from<'a>(&'a self, start: &[u8]) -> Result<impl Iterator<Item = &'a [u8]>> {
        let sections = self.constants()?.into_iter();
        let rests = sections.flat_map(move |data| memchr::memmem::find_iter(data, start).map(move |at| &data[at..]));
        Ok(rests.take(4096).map_while(|rest| Some(&rest[..memchr::memchr(0, rest)?])))
    }

    /// Returns the read-only data sections: `.rodata` and those that mold keeps separate, such as `.rodata.str1.1`, or
    /// their equivalents in PE and Mach-O. Fails if the sections are damaged.
    pub fn constants(&self) -> Result<Vec<&[u8]>> {
        if self.format != Format::Elf {
            return self.two_level_sections(&[".rdata", "__cstring", "__const"]);
        }
        self.parse(|endian, sections| {
            let is_constant =
                |section: &&_| sections.section_name(endian, section).is_ok_and(|name| name.starts_with(b".rodata"));
            sections.iter().filter(is_constant).take(32).map(|section| section.data(endian, self.bytes())).collect()
        })
    }

    /// Returns whether the file has section headers. Without them, its dependencies are read but its symbols are not.
    pub fn has_sections(&self) -> bool {
        self.dynamic.has_sections
    }

    /// Returns the bytes of the section with this name, if there is one. Fails if the sections are damaged.
    pub fn section(&self, name: &str) -> Result<Option<&[u8]>> {
        if self.format != Format::Elf {
            return Ok(self.two_level_sections(&[name])?.first().copied());
        }
        self.parse(|endian, sections| {
            let found = sections.section_by_name(endian, name.as_bytes());
            found.map(|(_, section)| section.data(endian, self.bytes())).transpose()
        })
    }

    /// Returns a symbol's address from `.symtab`, which stripped files lack. Fails if the file is damaged or not ELF.
    pub fn address_of(&self, name: &[u8]) -> Result<Option<u64>> {
        self.parse(|endian, sections| {
            let symbols = sections.symbols(endian, self.bytes(), elf::SHT_SYMTAB)?;
            let mut defined = symbols.iter().filter(|symbol| !symbol.is_undefined(endian));
            Ok(defined
                .find(|symbol| symbols.symbol_name(endian, symbol) == Ok(name))
                .map(|symbol| symbol.st_value(endian)))
        })
    }

    /// Returns whether the file has a section of this name. Fails if the sections are damaged.
    pub fn has_section(&self, name: &str) -> Result<bool> {
        if self.format != Format::Elf {
            return Ok(self.section(name)?.is_some());
        }
        self.parse(|endian, sections| Ok(sections.section_by_name(endian, name.as_bytes()).is_some()))
    }

    /// Returns the string constant that an exported function returns, if the function does nothing else. Only x86-64
    /// and aarch64 code is decoded. Fails if an ELF file's symbol tables are damaged.
    pub fn returned_string(&self, function: &[u8]) -> Result<Option<&[u8]>> {
        if self.format != Format::Elf {
            return Ok(two_level::returned_string(self.format, self.arch, self.bytes(), function).ok().flatten());
        }
        self.parse(|endian, sections| {
            let symbols = sections.symbols(endian, self.bytes(), elf::SHT_DYNSYM)?;
            let Some((table, _)) = sections.gnu_hash(endian, self.bytes())? else { return Ok(None) };
            let from = |address: u64| {
                sections.iter().filter(|section| section.sh_addr(endian) != 0).find_map(|section| {
                    let offset = usize::try_from(address.checked_sub(section.sh_addr(endian))?).ok()?;
                    section.data(endian, self.bytes()).ok()?.get(offset..).filter(|rest| !rest.is_empty())
                })
            };
            let found = table.find(endian, function, elf::gnu_hash(function), None, &symbols, &VersionTable::default());
            Ok(found.and_then(|(_, symbol)| constant::string(self.arch, symbol.st_value(endian), from)))
        })
    }

    fn exports(&self) -> Result<&Exports> {
        let read = || Exports::read(self.format, self.bytes()).map_err(|error| Error::damaged(&self.path, error));
        self.exports.get_or_init(read).as_ref().map_err(Error::clone)
    }

    fn two_level_sections(&self, names: &[&str]) -> Result<Vec<&[u8]>> {
        two_level::sections(self.format, self.bytes(), names).map_err(|error| Error::damaged(&self.path, error))
    }

    fn parse<'a, T>(
        &'a self,
        read: impl FnOnce(Endianness, SectionTable<'a, Header>) -> object::Result<T>,
    ) -> Result<T> {
        sections(self.bytes())
            .and_then(|(endian, sections)| read(endian, sections))
            .map_err(|error| Error::damaged(&self.path, error))
    }
}
