//! Distinguishes a static initializer that registers something from one that only sets up its own object file.

use super::object_file::{Field, ObjectFile, sift};
use crate::Result;
use object::read::elf::{Rel, Rela, SectionHeader, Sym};
use object::{SectionIndex, SymbolIndex, elf};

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
        let (mut sections, mut next, mut names) = (self.initializers.clone(), 0, Vec::new());
        let mut seen = vec![false; self.sections.len()];
        while next < sections.len() && names.len() < MAX_EVIDENCE {
            for index in self.referred_symbols(sections[next])? {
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
            next += 1;
        }
        Ok(names)
    }

    fn referred_symbols(&self, target: SectionIndex) -> object::Result<Vec<SymbolIndex>> {
        let (endian, data) = (self.endian, self.member.data);
        if self.sections.section(target)?.sh_type(endian) == elf::SHT_NOBITS {
            return Ok(Vec::new());
        }
        let is_about_target = |section: &&elf::SectionHeader64<_>| {
            matches!(section.sh_type(endian), elf::SHT_RELA | elf::SHT_REL)
                && section.sh_info(endian) as usize == target.0
        };
        // Compilers put a section's relocations right after it, so that place is tried first.
        let next = self.sections.section(SectionIndex(target.0 + 1)).ok().filter(is_about_target);
        let anywhere = || {
            sift(&self.sections, endian, Field::Info, target.0 as u8)
                .into_iter()
                .map(|(_, section)| section)
                .find(is_about_target)
        };
        if let Some(section) = next.or_else(anywhere) {
            if let Some((entries, _)) = section.rela(endian, data)? {
                return Ok(entries.iter().filter_map(|entry| entry.symbol(endian, false)).collect());
            }
            if let Some((entries, _)) = section.rel(endian, data)? {
                return Ok(entries.iter().filter_map(|entry| entry.symbol(endian)).collect());
            }
        }
        Ok(Vec::new())
    }
}
