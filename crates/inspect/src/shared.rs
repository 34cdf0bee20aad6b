//! The dynamic linking facts of one ELF program or shared library.

use crate::{Arch, Error, Result, file};
use memmap2::Mmap;
use object::read::elf::{FileHeader, SectionHeader, SectionTable, Sym, VersionTable};
use object::{Endianness, elf};
use std::collections::HashSet;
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
}

/// A 64-bit ELF program or shared library.
#[derive(Debug)]
pub struct SharedObject {
    path: PathBuf,
    data: Mmap,
    arch: Arch,
    dynamic: Dynamic,
}

#[derive(Debug, Default)]
struct Dynamic {
    soname: Option<String>,
    needed: Vec<String>,
    rpath: Option<String>,
    runpath: Option<String>,
    no_default_dirs: bool,
    version_needs: Vec<VersionNeed>,
    versions: Vec<String>,
}

fn sections(data: &[u8]) -> object::Result<(Endianness, SectionTable<'_, Header>)> {
    let header = Header::parse(data)?;
    let endian = header.endian()?;
    Ok((endian, header.sections(endian, data)?))
}

fn is_export(symbol: &elf::Sym64<Endianness>, endian: Endianness) -> bool {
    !symbol.is_local() && !symbol.is_undefined(endian)
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

impl Dynamic {
    fn read(data: &[u8]) -> object::Result<Self> {
        let (endian, sections) = sections(data)?;
        let mut facts = Self::default();
        let table = sections.dynamic_table(endian, data)?;
        for entry in table.iter() {
            match entry.tag {
                elf::DT_SONAME => facts.soname = Some(text(table.string(entry)?)),
                elf::DT_NEEDED => facts.needed.push(text(table.string(entry)?)),
                elf::DT_RPATH => facts.rpath = Some(text(table.string(entry)?)),
                elf::DT_RUNPATH => facts.runpath = Some(text(table.string(entry)?)),
                elf::DT_FLAGS_1 => facts.no_default_dirs = entry.val & elf::DF_1_NODEFLIB.0 != 0,
                _ => {}
            }
        }
        if let Some((mut needs, link)) = sections.gnu_verneed(endian, data)? {
            let strings = sections.strings(endian, data, link)?;
            while let Some((need, mut versions)) = needs.next()? {
                let library = text(need.file(endian, strings)?);
                while let Some(version) = versions.next()? {
                    if !version.vna_flags.get(endian).contains(elf::VER_FLG_WEAK) {
                        let version = text(version.name(endian, strings)?);
                        facts.version_needs.push(VersionNeed { library: library.clone(), version });
                    }
                }
            }
        }
        if let Some((mut definitions, link)) = sections.gnu_verdef(endian, data)? {
            let strings = sections.strings(endian, data, link)?;
            while let Some((_, mut names)) = definitions.next()? {
                if let Some(name) = names.next()? {
                    facts.versions.push(text(name.name(endian, strings)?));
                }
            }
        }
        Ok(facts)
    }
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
        Ok(Self { path: path.to_owned(), data, arch, dynamic })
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
        self.parse(|endian, sections| {
            let symbols = sections.symbols(endian, self.bytes(), elf::SHT_DYNSYM)?;
            let needed =
                symbols.iter().filter(|symbol| symbol.st_bind() == elf::STB_GLOBAL && symbol.is_undefined(endian));
            needed.map(|symbol| symbols.symbol_name(endian, symbol)).collect()
        })
    }

    /// Whether it exports a symbol of this name, in any version.
    pub fn defines(&self, name: &[u8]) -> Result<bool> {
        Ok(!self.defined_among(&[name])?.is_empty())
    }

    /// Those of `names` that it exports, in their order.
    pub fn defined_among<'n>(&self, names: &[&'n [u8]]) -> Result<Vec<&'n [u8]>> {
        self.parse(|endian, sections| {
            let symbols = sections.symbols(endian, self.bytes(), elf::SHT_DYNSYM)?;
            let mut names = names.to_vec();
            if let Some((table, _)) = sections.gnu_hash(endian, self.bytes())? {
                let any_version = VersionTable::default();
                let find = |name: &[u8]| table.find(endian, name, elf::gnu_hash(name), None, &symbols, &any_version);
                names.retain(|name| find(name).is_some_and(|(_, symbol)| is_export(symbol, endian)));
            } else {
                let exports = symbols.iter().filter(|symbol| is_export(symbol, endian));
                let exports = exports
                    .map(|symbol| symbols.symbol_name(endian, symbol))
                    .collect::<object::Result<HashSet<_>>>()?;
                names.retain(|name| exports.contains(name));
            }
            Ok(names)
        })
    }

    /// Whether its constant data (`.rodata`) holds these bytes.
    pub fn has_constant(&self, bytes: &[u8]) -> Result<bool> {
        self.parse(|endian, sections| match sections.section_by_name(endian, b".rodata") {
            Some((_, section)) => Ok(memchr::memmem::find(section.data(endian, self.bytes())?, bytes).is_some()),
            None => Ok(false),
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
