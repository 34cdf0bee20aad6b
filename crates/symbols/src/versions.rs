//! The symbol versions of one file.

use crate::{number, rest, text};

/// The tables of `DT_VERSYM`, `DT_VERDEF` and `DT_VERNEED`.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Versions<'a> {
    pub indices: &'a [u8],
    pub definitions: &'a [u8],
    pub needs: &'a [u8],
}

/// The version of one symbol.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Version<'a> {
    /// The version's name, which is empty if the symbol has none.
    pub name: &'a [u8],
    /// For an import, the `DT_NEEDED` name of the library in which the linker found it.
    pub library: &'a [u8],
    /// Whether only a reference that names this version gets the definition.
    pub is_hidden: bool,
}

const HIDDEN: usize = 0x8000;
/// The indices below this one stand for no version.
const FIRST_NAMED: usize = 2;

impl<'a> Versions<'a> {
    pub fn of(&self, symbol: usize, strings: &'a [u8]) -> Version<'a> {
        let entry = number::<2>(self.indices, symbol * 2);
        let index = entry & !HIDDEN;
        let unnamed = Version { is_hidden: entry & HIDDEN != 0, ..Version::default() };
        if index < FIRST_NAMED {
            return unnamed;
        }
        // The offsets are those of the fields of `Elf64_Verdef`, `Elf64_Verneed` and `Elf64_Vernaux`.
        if let Some(definition) = records(self.definitions, 16).find(|record| number::<2>(record, 4) == index) {
            let name = number::<4>(definition, number::<4>(definition, 12));
            return Version { name: text(strings, name), ..unnamed };
        }
        for need in records(self.needs, 12) {
            let mut versions = records(rest(need, number::<4>(need, 8)), 12);
            if let Some(version) = versions.find(|record| number::<2>(record, 6) == index) {
                let library = text(strings, number::<4>(need, 4));
                return Version { name: text(strings, number::<4>(version, 8)), library, ..unnamed };
            }
        }
        unnamed
    }
}

/// Returns the records of a list, each of which has the distance to the next at the offset `next`.
fn records(first: &[u8], next: usize) -> impl Iterator<Item = &[u8]> {
    /// No real list is near this length. It bounds the time that a damaged file takes.
    const MAX_RECORDS: usize = 256;
    let after = move |record: &&'_ [u8]| number::<4>(record, next);
    let all = core::iter::successors(Some(first), move |record| match after(record) {
        0 => None,
        distance => Some(rest(record, distance)),
    });
    all.take(MAX_RECORDS)
}

impl Version<'_> {
    /// Returns whether glibc's loader binds a reference with this version to a definition with that one.
    pub fn accepts(&self, definition: &Version) -> bool {
        let is_open = self.name.is_empty() || definition.name.is_empty();
        if is_open { !definition.is_hidden } else { self.name == definition.name }
    }
}
