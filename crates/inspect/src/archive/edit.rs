//! Changes a copy of an object file, so that a linker can drop more of it.

use super::object_file::{Field, sift};
use super::sections::{Reference, Sections};
use crate::Result;
use object::read::elf::SectionHeader;
use object::{Endianness, SectionIndex, elf, pod};

type Header = elf::SectionHeader64<Endianness>;

/// A copy of an object file that is being changed. Each change is made at most once.
#[derive(Debug)]
pub struct Edited<'a> {
    sections: &'a Sections<'a>,
    bytes: Vec<u8>,
}

impl<'a> Edited<'a> {
    /// Copies a file.
    pub fn new(sections: &'a Sections<'a>) -> Self {
        Self { sections, bytes: sections.object.member.data.to_vec() }
    }

    /// Returns the changed file.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// Ties each function's table of exception handlers to that function. Otherwise lld keeps the table even if it drops
    /// the function. GNU ld understands this from 2.36 on. Fails if a section is damaged.
    pub fn tie_exception_tables(&mut self) -> Result<()> {
        /// Compilers put a table soon after its function.
        const DISTANCE: usize = 6;
        let (sections, object) = (self.sections, self.sections.object);
        for (SectionIndex(index), header) in sift(&object.sections, object.endian, Field::Flags, elf::SHF_ALLOC.0 as u8)
        {
            // A table in a group already goes with its function.
            if header.sh_flags(object.endian) == elf::SHF_ALLOC
                && let Some(function @ [b'.', ..]) = sections.name(index).strip_prefix(b".gcc_except_table")
                && let Some(text) = (index.saturating_sub(DISTANCE)..index)
                    .rfind(|text| sections.name(*text).strip_prefix(b".text") == Some(function))
            {
                let tie = |header: &mut Header| {
                    header.sh_flags.set(object.endian, elf::SHF_ALLOC | elf::SHF_LINK_ORDER);
                    header.sh_link.set(object.endian, text as u32);
                };
                self.change_header(index, tie).map_err(|error| object.member.damaged(error))?;
            }
        }
        Ok(())
    }

    /// Empties the lists of the file's own static initializers. Fails if a section or relocation is damaged.
    ///
    /// Every reference to one of `variables` becomes one to the undefined symbol `complaint`. So if a program uses such a
    /// variable, its link fails with that text. Code that the linker drops does no harm.
    pub fn remove_initializers(&mut self, variables: &[usize], complaint: &str) -> Result<()> {
        let (sections, object) = (self.sections, self.sections.object);
        let mut edit = || {
            for list in sections.initializers() {
                for section in [list, sections.relocations[list] as usize].into_iter().filter(|section| *section != 0) {
                    self.change_header(section, |header| header.sh_size.set(object.endian, 0))?;
                }
            }
            if variables.is_empty() { Ok(()) } else { self.redirect(variables, complaint) }
        };
        edit().map_err(|error| object.member.damaged(error))
    }

    /// Writes `new` at the place where the original file has `old`.
    fn replace<T: pod::Pod>(&mut self, old: &T, new: &T) {
        let start = std::ptr::from_ref(old).addr() - self.sections.object.member.data.as_ptr().addr();
        self.bytes[start..][..size_of::<T>()].copy_from_slice(pod::bytes_of(new));
    }

    fn change_header(&mut self, section: usize, change: impl FnOnce(&mut Header)) -> object::Result<()> {
        let old = self.sections.object.sections.section(SectionIndex(section))?;
        let mut new = *old;
        change(&mut new);
        self.replace(old, &new);
        Ok(())
    }

    /// Moves a section to the end of the file, and adds `more` to it. Returns its earlier length.
    fn extend(&mut self, section: SectionIndex, more: &[u8]) -> object::Result<usize> {
        let (object, start) = (self.sections.object, self.bytes.len().next_multiple_of(8));
        let old = object.sections.section(section)?.data(object.endian, object.member.data)?;
        self.bytes.resize(start, 0);
        self.bytes.extend_from_slice(old);
        self.bytes.extend_from_slice(more);
        self.change_header(section.0, |header| {
            header.sh_offset.set(object.endian, start as u64);
            header.sh_size.set(object.endian, (old.len() + more.len()) as u64);
        })?;
        Ok(old.len())
    }

    fn redirect(&mut self, variables: &[usize], name: &str) -> object::Result<()> {
        let (object, sections) = (self.sections.object, self.sections);
        let (symbols, endian) = (&object.symbols, object.endian);
        let mut undefined = elf::Sym64::<Endianness>::default();
        undefined.set_st_info(elf::STB_GLOBAL, elf::STT_NOTYPE);
        undefined.st_name.set(endian, self.extend(symbols.string_section(), format!("{name}\0").as_bytes())? as u32);
        self.extend(symbols.section(), pod::bytes_of(&undefined))?;
        if symbols.shndx_section().0 != 0 {
            self.extend(symbols.shndx_section(), &[0; 4])?;
        }
        let mut is_variable = vec![false; sections.count()];
        variables.iter().for_each(|section| is_variable[*section] = true);
        // Debugging information also refers to the variables, and is never dropped.
        for section in
            (0..sections.count()).filter(|at| sections.relocations[*at] != 0 && sections.has_flag(*at, elf::SHF_ALLOC))
        {
            for entry in sections.entries(section)? {
                if matches!(sections.target(entry)?, Some(Reference::Section(found)) if is_variable[found]) {
                    let mut new = *entry;
                    new.set_r_info(endian, false, symbols.len() as u32, entry.r_type(endian, false));
                    self.replace(entry, &new);
                }
            }
        }
        Ok(())
    }
}
