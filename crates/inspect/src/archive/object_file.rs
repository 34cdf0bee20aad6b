//! The symbols of one object file.
//!
//! Build scripts are not optimised, and a large archive has millions of sections and symbols. So this code walks each
//! table as few times as possible, and with as few function calls as possible.

use super::Member;
use crate::Result;
use object::read::elf::{FileHeader, SectionHeader, SectionTable, Sym, SymbolTable};
use object::{Endianness, SectionIndex, SymbolIndex, elf};
use std::ffi::CStr;
use std::mem::offset_of;

pub(super) type Header = elf::FileHeader64<Endianness>;
type Section = elf::SectionHeader64<Endianness>;

/// A relocatable ELF file in an archive.
#[derive(Debug)]
pub struct ObjectFile<'a> {
    pub(super) member: Member<'a>,
    pub(super) endian: Endianness,
    pub(super) sections: SectionTable<'a, Header>,
    pub(super) symbols: SymbolTable<'a, Header>,
    names: &'a [u8],
    /// The sections that list static initializers, such as `.init_array`.
    pub(super) initializers: Vec<SectionIndex>,
}

/// A strong definition of a symbol, which no other file in the same link may define.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Definition<'a> {
    /// The mangled name.
    pub name: &'a [u8],
    /// The symbol's code or data, before relocation.
    pub content: &'a [u8],
    /// The index of the symbol's section.
    pub section: usize,
}

/// The symbols that an object file defines and needs.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Symbols<'a> {
    /// The file's strong definitions.
    pub defined: Vec<Definition<'a>>,
    /// The file's undefined symbols, except for weak ones.
    pub undefined: Vec<&'a [u8]>,
    /// Whether the file holds only GCC's LTO bytecode, which its symbol table does not describe.
    pub is_gcc_lto: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Field {
    Type,
    Flags,
    Info,
}

/// Returns the sections in which the lowest byte of `field` is `value`. Testing that one byte in place is many times
/// faster than decoding each header.
pub(super) fn sift<'a>(
    sections: &SectionTable<'a, Header>,
    endian: Endianness,
    field: Field,
    value: u8,
) -> Vec<(SectionIndex, &'a Section)> {
    let (offset, size) = match field {
        Field::Type => (offset_of!(Section, sh_type), 4),
        Field::Flags => (offset_of!(Section, sh_flags), 8),
        Field::Info => (offset_of!(Section, sh_info), 4),
    };
    const STEP: usize = size_of::<Section>();
    let table = sections.iter().as_slice();
    let bytes = object::pod::bytes_of_slice(table);
    let (mut at, end, mut found) =
        (offset + if endian == Endianness::Big { size - 1 } else { 0 }, bytes.len(), Vec::new());
    while at < end {
        if bytes[at] == value {
            found.push((SectionIndex(at / STEP), &table[at / STEP]));
        }
        at += STEP;
    }
    found
}

impl<'a> ObjectFile<'a> {
    pub(super) fn parse(member: Member<'a>) -> Result<Self> {
        let read = || {
            let header = Header::parse(member.data)?;
            let endian = header.endian()?;
            let sections = header.sections(endian, member.data)?;
            let of_type = |kind: elf::SectionType| {
                let likely = sift(&sections, endian, Field::Type, kind.0 as u8).into_iter();
                likely.filter(move |(_, section)| section.sh_type(endian) == kind)
            };
            let symtab = of_type(elf::SHT_SYMTAB).next();
            let arrays = of_type(elf::SHT_INIT_ARRAY).chain(of_type(elf::SHT_PREINIT_ARRAY));
            let mut initializers: Vec<_> = arrays.map(|(index, _)| index).collect();
            // Older compilers list initializers in `.ctors`, a plain data section that only its name identifies.
            for (index, section) in sift(&sections, endian, Field::Flags, (elf::SHF_WRITE | elf::SHF_ALLOC).0 as u8) {
                if sections.section_name(endian, section)?.starts_with(b".ctors") {
                    initializers.push(index);
                }
            }
            let (symbols, names) = match symtab {
                Some((index, section)) => {
                    let symbols = SymbolTable::parse(endian, member.data, &sections, index, section)?;
                    (symbols, sections.section(symbols.string_section())?.data(endian, member.data)?)
                }
                None => (SymbolTable::default(), &[][..]),
            };
            Ok(Self { member, endian, sections, symbols, names, initializers })
        };
        read().map_err(|error| member.damaged(error))
    }

    pub(super) fn name(&self, symbol: &elf::Sym64<Endianness>) -> &'a [u8] {
        let start = self.names.get(symbol.st_name.get(self.endian) as usize..).unwrap_or_default();
        CStr::from_bytes_until_nul(start).map_or(&[], CStr::to_bytes)
    }

    /// Returns the file's strong definitions and undefined symbols. Fails if a symbol or its section is damaged.
    pub fn symbols(&self) -> Result<Symbols<'a>> {
        let mut found = Symbols::default();
        let (table, mut index) = (self.symbols.symbols(), 0);
        while index < table.len() {
            if table[index].st_info.0 >> 4 == elf::STB_GLOBAL.0 {
                self.add_global(SymbolIndex(index), &table[index], &mut found)
                    .map_err(|error| self.member.damaged(error))?;
            }
            index += 1;
        }
        Ok(found)
    }

    fn add_global(
        &self,
        index: SymbolIndex,
        symbol: &elf::Sym64<Endianness>,
        found: &mut Symbols<'a>,
    ) -> object::Result<()> {
        let (name, endian) = (self.name(symbol), self.endian);
        if symbol.is_undefined(endian) {
            found.undefined.push(name);
        } else if let Some(at) = self.symbols.symbol_section(endian, symbol, index)? {
            let section = self.sections.section(at)?;
            // A linker keeps one copy of a COMDAT group, so its symbols cannot clash, whatever their binding.
            if !section.sh_flags(endian).contains(elf::SHF_GROUP) {
                let content = section.data(endian, self.member.data)?.get(symbol.st_value(endian) as usize..);
                let content = content.and_then(|rest| rest.get(..symbol.st_size(endian) as usize));
                found.defined.push(Definition { name, content: content.unwrap_or_default(), section: at.0 });
            }
        } else {
            found.is_gcc_lto |= name == b"__gnu_lto_slim";
        }
        Ok(())
    }

    /// Calls `visit` with the name of each non-local symbol that the file defines, including weak ones.
    pub fn each_defined_name(&self, mut visit: impl FnMut(&'a [u8])) {
        let (table, mut index) = (self.symbols.symbols(), 0);
        while index < table.len() {
            if table[index].st_info.0 >> 4 != elf::STB_LOCAL.0
                && table[index].st_shndx.get(self.endian).0 != elf::SHN_UNDEF.0
            {
                visit(self.name(&table[index]));
            }
            index += 1;
        }
    }

    /// Returns the path of the file's source, if a string constant such as `__FILE__` contains it.
    pub fn source_path(&self) -> Option<&'a str> {
        let file = self.member.name.strip_suffix(".o")?;
        // CMake names the copy of a kernel for each instruction set like `Kernel.cpp.AVX2.cpp`.
        let file = file.find(".cpp.").map_or(file, |end| &file[..end + 4]);
        let ending = format!("/{file}\0");
        let finder = memchr::memmem::Finder::new(&ending);
        self.constants().find_map(|strings| {
            let at = finder.find(strings)?;
            let start = memchr::memrchr(0, &strings[..at]).map_or(0, |nul| nul + 1);
            std::str::from_utf8(&strings[start..at + ending.len() - 1]).ok()
        })
    }
}
