//! Distinguishes a static initializer that registers something from one that only sets up its own object file.

use super::object_file::{Field, ObjectFile, sift};
use crate::Result;
use object::read::elf::{Rela, SectionHeader, Sym};
use object::{SectionIndex, elf};

/// The symbols that `#include <iostream>`, static destructors and compiler support use. They register nothing.
const HARMLESS: [&[u8]; 7] = [
    b"_ZNSt8ios_base4InitC1Ev",
    b"_ZNSt8ios_base4InitD1Ev",
    b"_ZSt21ios_base_library_initv",
    b"__cxa_atexit",
    b"__dso_handle",
    b"__stack_chk_fail",
    b"_GLOBAL_OFFSET_TABLE_",
];

/// The maximum number of names that are collected for [`Initializer::Reaches`].
const MAX_EVIDENCE: usize = 64;

/// What an object file's static initializers do before `main`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Initializer<'a> {
    /// The file has no static initializer.
    None,
    /// The initializers have no effect that is visible outside the file.
    Private,
    /// The initializers reach these symbols, which other files can see. The most directly reached come first.
    Reaches(Vec<&'a [u8]>),
}

impl<'a> ObjectFile<'a> {
    /// Follows the relocations from the file's static initializers through its own code and data.
    ///
    /// The analysis works on whole sections, since a call within a section leaves no relocation. That can make a
    /// private initializer look public, but never the reverse. Fails if the relocations or symbols are damaged.
    pub fn initializer(&self) -> Result<Initializer<'a>> {
        if self.initializers.is_empty() {
            return Ok(Initializer::None);
        }
        let names = self.reached_names().map_err(|error| self.member.damaged(error))?;
        Ok(if names.is_empty() { Initializer::Private } else { Initializer::Reaches(names) })
    }

    fn reached_names(&self) -> object::Result<Vec<&'a [u8]>> {
        let mut sections = self.initializers.clone();
        let mut next = 0;
        let mut names = Vec::new();
        let mut seen = vec![false; self.sections.len()];
        while next < sections.len() && names.len() < MAX_EVIDENCE {
            let table = self.table_of(sections[next]);
            next += 1;
            let Some(table) = table else { continue };
            // Relocations that cannot be read may reach anything.
            let Some(entries) = self.relocations(table)? else { return Ok(vec![b"relocations without addends"]) };
            for index in entries.iter().filter_map(|entry| entry.symbol(self.endian, false)) {
                let symbol = self.symbols.symbol(index)?;
                let section = self.symbols.symbol_section(self.endian, symbol, index)?;
                let name = self.name(symbol);
                match section {
                    _ if !symbol.is_local() && (HARMLESS.contains(&name) || names.contains(&name)) => {}
                    // Even a symbol that this file defines counts: others may refer to it weakly, or by dlsym.
                    _ if !symbol.is_local() => names.extend((names.len() < MAX_EVIDENCE).then_some(name)),
                    Some(section) if seen.get(section.0) == Some(&false) => {
                        seen[section.0] = true;
                        sections.push(section);
                    }
                    _ => {}
                }
            }
        }
        Ok(names)
    }

    /// Finds the table with a section's relocations. Compilers put it right after the section, so that is tried first.
    fn table_of(&self, target: SectionIndex) -> Option<SectionIndex> {
        let is_about_target = |section: &elf::SectionHeader64<_>| {
            matches!(section.sh_type(self.endian), elf::SHT_RELA | elf::SHT_REL)
                && section.sh_info(self.endian) as usize == target.0
        };
        if self.sections.section(target).ok()?.sh_type(self.endian) == elf::SHT_NOBITS {
            return None;
        }
        let next = SectionIndex(target.0 + 1);
        if self.sections.section(next).is_ok_and(is_about_target) {
            return Some(next);
        }
        let candidates = sift(&self.sections, self.endian, Field::Info, target.0 as u8);
        candidates.into_iter().find(|(_, section)| is_about_target(section)).map(|(index, _)| index)
    }
}
