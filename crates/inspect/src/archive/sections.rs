//! The sections of an object file and the references between them, which a linker follows to drop unused code.

use super::object_file::{Field, ObjectFile, sift};
use crate::Result;
use object::read::elf::{SectionHeader, Sym};
use object::{Endianness, SectionIndex, SymbolIndex, elf};

/// What a relocation refers to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reference<'a> {
    /// A section of the same file, by its index.
    Section(usize),
    /// A symbol that the file does not define.
    Symbol(&'a [u8]),
}

/// The sections of one object file, by index.
#[derive(Debug)]
pub struct Sections<'a> {
    pub(super) object: &'a ObjectFile<'a>,
    /// For each section, the index of the section with its relocations, or 0.
    pub(super) relocations: Vec<u32>,
}

impl<'a> ObjectFile<'a> {
    /// Returns the file's sections, to follow the references between them.
    pub fn sections(&'a self) -> Sections<'a> {
        let mut relocations = vec![0; self.sections.len()];
        for (index, section) in sift(&self.sections, self.endian, Field::Type, elf::SHT_RELA.0 as u8) {
            if section.sh_type(self.endian) == elf::SHT_RELA
                && let Some(slot) = relocations.get_mut(section.sh_info(self.endian) as usize)
            {
                *slot = index.0 as u32;
            }
        }
        Sections { object: self, relocations }
    }

    /// Reads a table of relocations. Returns `None` for one without addends, which no 64-bit target has.
    pub(super) fn relocations(&self, table: SectionIndex) -> object::Result<Option<&'a [elf::Rela64<Endianness>]>> {
        Ok(self.sections.section(table)?.rela(self.endian, self.member.data)?.map(|(entries, _)| entries))
    }

    /// Returns the section `.comment`, in which compilers leave their name and version.
    pub fn comment(&self) -> Option<&'a [u8]> {
        let (_, section) = self.sections.section_by_name(self.endian, b".comment")?;
        section.data(self.endian, self.member.data).ok()
    }

    /// Returns the contents of the read-only sections, which have the file's string constants.
    pub fn constants(&self) -> impl Iterator<Item = &'a [u8]> {
        // Without optimisation, g++ puts strings among the other constants.
        let kinds = [elf::SHF_ALLOC | elf::SHF_MERGE | elf::SHF_STRINGS, elf::SHF_ALLOC].into_iter();
        let sections = kinds.flat_map(|flags| sift(&self.sections, self.endian, Field::Flags, flags.0 as u8));
        // Tables for unwinding are large, and have no text.
        let sections = sections.filter(|(_, section)| {
            self.sections.section_name(self.endian, section).is_ok_and(|name| name.starts_with(b".rodata"))
        });
        sections.filter_map(|(_, section)| section.data(self.endian, self.member.data).ok())
    }
}

impl<'a> Sections<'a> {
    /// Returns the number of sections.
    pub fn count(&self) -> usize {
        self.relocations.len()
    }

    /// Returns a section's name, which is empty if the index or the name is invalid.
    pub fn name(&self, section: usize) -> &'a [u8] {
        let ObjectFile { sections, endian, .. } = self.object;
        let header = sections.section(SectionIndex(section));
        header.and_then(|header| sections.section_name(*endian, header)).unwrap_or_default()
    }

    /// Returns the sections that list the file's own static initializers. Those of templates' static members are left
    /// out, because they belong to every file that uses the template.
    pub fn initializers(&self) -> Vec<usize> {
        let all = self.object.initializers.iter().map(|index| index.0);
        all.filter(|section| !self.has_flag(*section, elf::SHF_GROUP)).collect()
    }

    /// Returns the section that defines a non-local symbol. This searches the whole symbol table.
    pub fn defining(&self, name: &[u8]) -> Option<usize> {
        let ObjectFile { symbols, endian, .. } = self.object;
        let (index, symbol) =
            symbols.enumerate().find(|(_, symbol)| !symbol.is_local() && self.object.name(symbol) == name)?;
        Some(symbols.symbol_section(*endian, symbol, index).ok()??.0)
    }

    /// Calls `visit` for each relocation of a section. Fails if a relocation or its symbol is damaged.
    pub fn each_reference(&self, section: usize, mut visit: impl FnMut(Reference<'a>)) -> Result<()> {
        let damaged = |error| self.object.member.damaged(error);
        for entry in self.entries(section).map_err(damaged)? {
            if let Some(reference) = self.target(entry).map_err(damaged)? {
                visit(reference);
            }
        }
        Ok(())
    }

    pub(super) fn entries(&self, section: usize) -> object::Result<&'a [elf::Rela64<Endianness>]> {
        let Some(&table @ 1..) = self.relocations.get(section) else { return Ok(&[]) };
        Ok(self.object.relocations(SectionIndex(table as usize))?.unwrap_or_default())
    }

    pub(super) fn target(&self, entry: &elf::Rela64<Endianness>) -> object::Result<Option<Reference<'a>>> {
        let ObjectFile { endian, symbols, .. } = self.object;
        let index @ SymbolIndex(1..) = SymbolIndex(entry.r_sym(*endian, false) as usize) else { return Ok(None) };
        let symbol = symbols.symbol(index)?;
        Ok(Some(match symbols.symbol_section(*endian, symbol, index)? {
            Some(section) if section.0 < self.relocations.len() => Reference::Section(section.0),
            _ => Reference::Symbol(self.object.name(symbol)),
        }))
    }

    pub(super) fn has_flag(&self, section: usize, flag: elf::SectionFlags) -> bool {
        let header = self.object.sections.section(SectionIndex(section));
        header.is_ok_and(|header| header.sh_flags(self.object.endian).contains(flag))
    }
}
