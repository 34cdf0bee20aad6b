//! The dynamic linking tables of one 64-bit, little-endian ELF file, on disk or in memory.
//!
//! The `object` crate reads only files, and would be compiled into every program.

use crate::hashes::{Hashes, gnu_hash};
use crate::versions::{Version, Versions};
use crate::{number, text};
use core::cell::Cell;

const DT_NEEDED: usize = 1;
const DT_PLTRELSZ: usize = 2;
const DT_HASH: usize = 4;
const DT_STRTAB: usize = 5;
const DT_SYMTAB: usize = 6;
const DT_RELA: usize = 7;
const DT_RELASZ: usize = 8;
const DT_SONAME: usize = 14;
const DT_SYMBOLIC: usize = 16;
const DT_JMPREL: usize = 23;
const DT_FLAGS: usize = 30;
const DT_GNU_HASH: usize = 0x6fff_fef5;
const DT_VERSYM: usize = 0x6fff_fff0;
const DT_RELACOUNT: usize = 0x6fff_fff9;
const DT_VERDEF: usize = 0x6fff_fffc;
const DT_VERNEED: usize = 0x6fff_fffe;
const DF_SYMBOLIC: usize = 2;

const SHN_UNDEF: usize = 0;
const SHN_ABS: usize = 0xfff1;
const STB_LOCAL: usize = 0;
const STB_GLOBAL: usize = 1;
const STT_FUNC: usize = 2;
const STT_GNU_IFUNC: usize = 10;

/// The size of an `Elf64_Sym`, and of an `Elf64_Rela`.
const ENTRY: usize = 24;

/// A program or shared library.
#[derive(Debug, Clone, Default)]
pub struct Object<'a> {
    path: &'a [u8],
    file_name: &'a [u8],
    soname: &'a [u8],
    dynamic: &'a [u8],
    strings: &'a [u8],
    symbols: &'a [u8],
    pub(crate) hashes: Hashes<'a>,
    versions: Versions<'a>,
    relocations: [&'a [u8]; 2],
    /// Whether the loader looks for the file's references in the file itself first.
    pub(crate) is_symbolic: bool,
    /// The sets that an analysis has put the file in. They are kept here, since nothing may be allocated.
    pub(crate) marks: Cell<u8>,
}

/// An entry of a dynamic symbol table.
#[derive(Debug, Clone, Copy)]
pub struct Symbol<'a> {
    /// The mangled name.
    pub name: &'a [u8],
    /// The address of a definition, from the address at which its file is loaded.
    pub address: usize,
    pub(crate) index: usize,
    pub(crate) version: Version<'a>,
    entry: &'a [u8],
}

/// A place in which the loader writes the address of a symbol.
#[derive(Debug, Clone, Copy)]
pub struct Relocation {
    /// The address of the place, from the address at which its file is loaded.
    pub address: usize,
    /// The number that is added to the symbol's address.
    pub addend: usize,
    pub(crate) symbol: usize,
    kind: usize,
}

/// Returns the tags and the values of a dynamic section.
fn entries(dynamic: &[u8]) -> impl Iterator<Item = (usize, usize)> {
    dynamic
        .chunks_exact(16)
        .map(|entry| (number::<8>(entry, 0), number::<8>(entry, 8)))
        .take_while(|entry| entry.0 != 0)
}

fn value(dynamic: &[u8], tag: usize) -> Option<usize> {
    entries(dynamic).find(|entry| entry.0 == tag).map(|entry| entry.1)
}

pub(crate) fn file_name(path: &[u8]) -> &[u8] {
    path.rsplit(|byte| *byte == b'/').next().unwrap_or(path)
}

impl<'a> Object<'a> {
    /// Reads a file from its dynamic section. `bytes_at` returns the bytes from an address in that section to the end of
    /// their segment. A damaged table reads as a shorter one.
    pub fn new(path: &'a [u8], dynamic: &'a [u8], bytes_at: &dyn Fn(usize) -> &'a [u8]) -> Self {
        let table = |tag| value(dynamic, tag).map(bytes_at).unwrap_or_default();
        let amount = |tag| value(dynamic, tag).unwrap_or(0);
        let strings = table(DT_STRTAB);
        let hashes = match table(DT_GNU_HASH) {
            [] => Hashes::sysv(table(DT_HASH)),
            gnu => Hashes::gnu(gnu),
        };
        // The relocations that name no symbol come first.
        let general = table(DT_RELA).get(amount(DT_RELACOUNT).saturating_mul(ENTRY)..amount(DT_RELASZ));
        let of_calls = table(DT_JMPREL).get(..amount(DT_PLTRELSZ));
        Self {
            path,
            file_name: file_name(path),
            soname: value(dynamic, DT_SONAME).map(|offset| text(strings, offset)).unwrap_or_default(),
            dynamic,
            strings,
            symbols: table(DT_SYMTAB),
            hashes,
            versions: Versions { indices: table(DT_VERSYM), definitions: table(DT_VERDEF), needs: table(DT_VERNEED) },
            relocations: [general.unwrap_or_default(), of_calls.unwrap_or_default()],
            is_symbolic: value(dynamic, DT_SYMBOLIC).is_some() || amount(DT_FLAGS) & DF_SYMBOLIC != 0,
            marks: Cell::new(0),
        }
    }

    /// Returns the path that the file was given.
    pub fn path(&self) -> &'a [u8] {
        self.path
    }

    /// Returns the file's SONAME, or else its file name.
    pub(crate) fn name(&self) -> &'a [u8] {
        if self.soname.is_empty() { self.file_name } else { self.soname }
    }

    /// Returns the file names in the `DT_NEEDED` entries.
    pub(crate) fn needed(&self) -> impl Iterator<Item = &'a [u8]> {
        let strings = self.strings;
        entries(self.dynamic).filter(|entry| entry.0 == DT_NEEDED).map(move |entry| file_name(text(strings, entry.1)))
    }

    pub(crate) fn is_named(&self, needed: &[u8]) -> bool {
        needed == self.file_name || needed == self.soname
    }

    pub(crate) fn relocations(&self) -> impl Iterator<Item = Relocation> {
        let [general, of_calls] = self.relocations;
        general.chunks_exact(ENTRY).chain(of_calls.chunks_exact(ENTRY)).map(|entry| Relocation {
            address: number::<8>(entry, 0),
            kind: number::<4>(entry, 8),
            symbol: number::<4>(entry, 12),
            addend: number::<8>(entry, 16),
        })
    }

    fn symbol_name(&self, index: usize) -> &'a [u8] {
        text(self.strings, number::<4>(self.symbols, index * ENTRY))
    }

    pub(crate) fn symbol(&self, index: usize) -> Symbol<'a> {
        let entry = crate::rest(self.symbols, index * ENTRY);
        let version = self.versions.of(index, self.strings);
        Symbol { name: self.symbol_name(index), address: number::<8>(entry, 8), index, version, entry }
    }

    /// Returns a symbol's GNU hash, but for its lowest bit.
    pub(crate) fn hash(&self, index: usize) -> usize {
        self.hashes.stored(index).unwrap_or_else(|| gnu_hash(self.symbol_name(index)))
    }

    /// Returns the definition in this file that the loader would give to a reference.
    pub(crate) fn definition(&self, name: &[u8], version: &Version) -> Option<Symbol<'a>> {
        let mut found = None;
        self.hashes.find(name, &mut |index| {
            let symbol = self.symbol(index);
            let fits = symbol.name == name && self.defines(&symbol) && version.accepts(&symbol.version);
            found = fits.then_some(symbol);
            fits
        });
        found
    }

    /// Returns whether a symbol of this file is a definition of its own. A variable that the loader copies into a program
    /// is not: it stands for the library's, and both must go on using it.
    pub(crate) fn defines(&self, symbol: &Symbol) -> bool {
        let is_copy = |relocation: Relocation| relocation.is_copy() && relocation.address == symbol.address;
        let may_be_copy = self.soname.is_empty() && !symbol.is_function();
        !matches!(number::<2>(symbol.entry, 6), SHN_UNDEF | SHN_ABS)
            && symbol.binding() != STB_LOCAL
            && !(may_be_copy && self.relocations().any(is_copy))
    }
}

impl Symbol<'_> {
    fn binding(&self) -> usize {
        number::<1>(self.entry, 4) >> 4
    }

    fn kind(&self) -> usize {
        number::<1>(self.entry, 4) & 15
    }

    /// Returns whether the symbol is a function.
    pub fn is_function(&self) -> bool {
        self.kind() == STT_FUNC || self.is_indirect()
    }

    /// Returns whether the symbol's address is that of a resolver, which returns the address of the function.
    pub fn is_indirect(&self) -> bool {
        self.kind() == STT_GNU_IFUNC
    }

    /// Returns whether the symbol is inline C++ or an instance of a template, which many files define alike.
    pub fn has_vague_linkage(&self) -> bool {
        self.name.starts_with(b"_Z") && self.binding() != STB_GLOBAL
    }

    /// Returns whether a definition in another file can take this symbol's place.
    pub(crate) fn is_preemptible(&self) -> bool {
        let has_default_visibility = number::<1>(self.entry, 5) & 3 == 0;
        self.index != 0 && self.binding() != STB_LOCAL && has_default_visibility
    }
}

// The types are those of x86-64, and then of AArch64. No number means something on both.
impl Relocation {
    /// Returns whether the place gets a plain address: `ABS64`, `GLOB_DAT` or `JUMP_SLOT`.
    pub(crate) fn is_address(&self) -> bool {
        matches!(self.kind, 1 | 6 | 7 | 257 | 1025 | 1026)
    }

    fn is_copy(&self) -> bool {
        matches!(self.kind, 5 | 1024)
    }
}
