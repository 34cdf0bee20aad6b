//! Renames symbols in a copy of an object file.

use super::Member;
use super::object_file::Header;
use crate::Result;
use object::read::elf::{FileHeader, SectionHeader};
use object::{Endianness, elf, pod};

impl Member<'_> {
    /// Returns a copy of this ELF member in which each symbol has the name that `new_name` gives it, if any.
    /// Fails if the member is damaged.
    pub fn renamed(&self, new_name: &dyn Fn(&[u8]) -> Option<Vec<u8>>) -> Result<Vec<u8>> {
        rename(self.data, new_name).map_err(|error| self.damaged(error))
    }
}

fn rename(data: &[u8], new_name: &dyn Fn(&[u8]) -> Option<Vec<u8>>) -> object::Result<Vec<u8>> {
    let header = Header::parse(data)?;
    let endian: Endianness = header.endian()?;
    let sections = header.sections(endian, data)?;
    let symbols = sections.symbols(endian, data, elf::SHT_SYMTAB)?;
    let old_table = sections.section(symbols.string_section())?;

    let mut copy = data.to_vec();
    let mut replace = |old: *const u8, new: &[u8]| {
        copy[old.addr() - data.as_ptr().addr()..][..new.len()].copy_from_slice(new);
    };
    // Names may share their ends, so the new ones are added to the string table, which moves to the end of the file.
    let mut strings = old_table.data(endian, data)?.to_vec();
    for symbol in symbols.iter() {
        let Some(name) = new_name(symbols.symbol_name(endian, symbol)?) else { continue };
        let mut renamed = *symbol;
        renamed.st_name.set(endian, strings.len() as u32);
        replace(std::ptr::from_ref(symbol).cast(), pod::bytes_of(&renamed));
        strings.extend(name);
        strings.push(0);
    }
    let mut new_table = *old_table;
    new_table.sh_offset.set(endian, data.len() as u64);
    new_table.sh_size.set(endian, strings.len() as u64);
    replace(std::ptr::from_ref(old_table).cast(), pod::bytes_of(&new_table));
    copy.extend(strings);
    Ok(copy)
}
