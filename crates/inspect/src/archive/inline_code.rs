//! The COMDAT groups of an object file that hold inline functions, or lead to them. A linker keeps one group of each name.

use super::object_file::ObjectFile;
use crate::Result;
use object::read::elf::{SectionHeader, Sym};
use object::{SectionIndex, SymbolIndex, elf};

/// The symbols of one such group.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct InlineCode<'a> {
    /// The group's signature, then the non-local symbols that it defines.
    pub names: Vec<&'a [u8]>,
}

impl<'a> ObjectFile<'a> {
    /// Returns the groups with code, and those with constant tables of addresses, such as vtables. A program may have
    /// several copies of these. Groups with variables or with type information are left out, since those must be
    /// unique. Fails if a group or a symbol is damaged.
    pub fn inline_code(&self) -> Result<Vec<InlineCode<'a>>> {
        self.read_inline_code().map_err(|error| self.member.damaged(error))
    }

    fn read_inline_code(&self) -> object::Result<Vec<InlineCode<'a>>> {
        let (mut groups, mut group_of) = (Vec::new(), vec![None; self.sections.len()]);
        for header in self.sections.iter() {
            let Some((flags, members)) = header.group(self.endian, self.member.data)? else { continue };
            let members: Vec<_> = members.iter().map(|member| member.get(self.endian) as usize).collect();
            let signature = self.name(self.symbols.symbol(SymbolIndex(header.sh_info(self.endian) as usize))?);
            if flags.contains(elf::GRP_COMDAT) && !signature.starts_with(b"_ZTI") && self.is_only_code(&members)? {
                members.iter().for_each(|member| group_of[*member] = Some(groups.len()));
                groups.push(InlineCode { names: vec![signature] });
            }
        }
        for (index, symbol) in self.symbols.enumerate().filter(|(_, symbol)| !symbol.is_local()) {
            let section = self.symbols.symbol_section(self.endian, symbol, index)?;
            if let Some(group) = section.and_then(|section| *group_of.get(section.0)?) {
                groups[group].names.push(self.name(symbol));
            }
        }
        Ok(groups)
    }

    /// Returns whether the sections have code or a table of addresses, and no variable.
    fn is_only_code(&self, sections: &[usize]) -> object::Result<bool> {
        let (mut has_code, mut has_variable) = (false, false);
        for index in sections {
            let header = self.sections.section(SectionIndex(*index))?;
            let flags = header.sh_flags(self.endian);
            let is_table = self.sections.section_name(self.endian, header)?.starts_with(b".data.rel.ro");
            has_code |= is_table || flags.contains(elf::SHF_EXECINSTR);
            has_variable |= !is_table && flags.contains(elf::SHF_WRITE);
        }
        Ok(has_code && !has_variable)
    }
}
