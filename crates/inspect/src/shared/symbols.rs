//! Imports and exports, matched as the loader matches them.

use super::two_level::{self, Exports};
use super::{Header, SharedObject, is_export};
use crate::{Error, Format, Result};
use object::read::elf::{GnuHashTable, Sym, SymbolTable, Version, VersionTable};
use object::{Endianness, elf};
use std::collections::HashSet;

/// The maximum length of a symbol's name. In a malformed file, many symbols can share one huge name.
const MAX_NAME: usize = 16 << 10;

/// A symbol that a file needs from another.
#[derive(Debug, Clone, Copy)]
pub struct Import<'a> {
    name: &'a [u8],
    hash: u32,
    version: Option<Version<'a>>,
    library: Option<&'a [u8]>,
}

impl<'a> Import<'a> {
    #[cfg(any(feature = "cross", not(target_os = "linux")))]
    pub(super) fn from_library(name: &'a [u8], library: &'a [u8]) -> Self {
        Self { name, hash: elf::gnu_hash(name), version: None, library: Some(library) }
    }

    /// Returns the library that must define the symbol, in PE and Mach-O. In ELF any library may, and this is `None`.
    pub fn library(&self) -> Option<&'a [u8]> {
        self.library
    }

    /// Returns the symbol's mangled name.
    pub fn name(&self) -> &'a [u8] {
        self.name
    }

    /// Returns the symbol version that the import requires, if any.
    pub fn version(&self) -> Option<&'a [u8]> {
        self.version.map(|version| version.name())
    }
}

/// One file's dynamic symbols, indexed for repeated lookups.
pub struct Symbols<'a> {
    object: &'a SharedObject,
    endian: Endianness,
    table: SymbolTable<'a, Header>,
    versions: VersionTable<'a, Header>,
    index: Index<'a>,
}

enum Index<'a> {
    Gnu(GnuHashTable<'a, Header>),
    Names(HashSet<&'a [u8]>),
    TwoLevel(&'a Exports),
}

impl SharedObject {
    /// Returns the file's dynamic symbols. Fails if the symbol, version or hash table is damaged.
    pub fn symbols(&self) -> Result<Symbols<'_>> {
        if self.format != Format::Elf {
            let (endian, table, versions) = Default::default();
            return Ok(Symbols { object: self, endian, table, versions, index: Index::TwoLevel(self.exports()?) });
        }
        self.parse(|endian, sections| {
            let table = sections.symbols(endian, self.bytes(), elf::SHT_DYNSYM)?;
            let versions = sections.versions(endian, self.bytes())?.unwrap_or_default();
            let index = match sections.gnu_hash(endian, self.bytes())? {
                Some((hashes, _)) => Index::Gnu(hashes),
                None => {
                    let names = table.iter().filter(|symbol| is_export(symbol, endian));
                    let names = names.map(|symbol| table.symbol_name(endian, symbol));
                    let sound = |name: &object::Result<&[u8]>| !name.is_ok_and(|name| name.len() > MAX_NAME);
                    Index::Names(names.take_while(sound).collect::<object::Result<_>>()?)
                }
            };
            Ok(Symbols { object: self, endian, table, versions, index })
        })
    }
}

impl<'a> Symbols<'a> {
    /// Returns the symbols that the file imports, except weak ones. Fails if a name is damaged or too long.
    pub fn imports(&self) -> Result<Vec<Import<'a>>> {
        if self.object.format == Format::Elf {
            return self.undefined(elf::STB_GLOBAL);
        }
        let imports = two_level::imports(self.object.format, self.object.bytes());
        imports.map_err(|error| Error::damaged(self.object.path(), &error))
    }

    /// Returns the imports of an ELF file that the loader sets to null if no library defines them. Fails as
    /// [`imports`](Self::imports) does.
    pub fn weak_imports(&self) -> Result<Vec<Import<'a>>> {
        self.undefined(elf::STB_WEAK)
    }

    fn undefined(&self, binding: elf::SymbolBind) -> Result<Vec<Import<'a>>> {
        let damaged = |detail: &dyn std::fmt::Display| Error::damaged(self.object.path(), detail);
        let mut imports = Vec::new();
        for (index, symbol) in self.table.enumerate() {
            if symbol.st_bind() == binding && symbol.is_undefined(self.endian) {
                let name = self.table.symbol_name(self.endian, symbol).map_err(|error| damaged(&error))?;
                if name.len() > MAX_NAME {
                    return Err(damaged(&format_args!("a symbol's name is longer than {} KiB", MAX_NAME >> 10)));
                }
                let version = self.versions.version(self.versions.version_index(self.endian, index).index());
                imports.push(Import {
                    name,
                    hash: elf::gnu_hash(name),
                    version: version.ok().flatten().copied(),
                    library: None,
                });
            }
        }
        Ok(imports)
    }

    /// Returns whether the file exports a symbol of this name, in any version.
    pub fn defines(&self, name: &[u8]) -> bool {
        self.satisfies(&Import { name, hash: elf::gnu_hash(name), version: None, library: None })
    }

    /// Returns whether the loader would bind the import to one of this file's exports.
    pub fn satisfies(&self, import: &Import) -> bool {
        let hashes = match &self.index {
            Index::Gnu(hashes) => hashes,
            Index::Names(names) => return names.contains(import.name),
            Index::TwoLevel(exports) => return exports.contains(import.name),
        };
        let find = |version, versions| {
            let found = hashes.find(self.endian, import.name, import.hash, version, &self.table, versions);
            found.filter(|(_, symbol)| is_export(symbol, self.endian))
        };
        let any_version = VersionTable::default();
        let Some((index, _)) = find(None, &any_version) else { return false };
        // An unversioned export satisfies an import of any version.
        let own = self.versions.version(self.versions.version_index(self.endian, index).index());
        import.version.is_none() || matches!(own, Ok(None)) || find(import.version.as_ref(), &self.versions).is_some()
    }
}
