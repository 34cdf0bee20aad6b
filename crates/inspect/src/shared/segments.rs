//! Reads an ELF file as the loader does, through its segments.

use super::{Header, SharedObject};
use object::read::elf::{FileHeader, ProgramHeader};
use object::{Endianness, elf};

impl SharedObject {
    /// Returns the type, the address and the bytes of each segment. A file that is not ELF has none.
    fn segments(&self) -> impl Iterator<Item = (elf::ProgramType, u64, &[u8])> {
        let read = || {
            let header = Header::parse(self.bytes()).ok()?;
            let endian: Endianness = header.endian().ok()?;
            let segments = header.program_headers(endian, self.bytes()).ok()?.iter();
            Some(segments.filter_map(move |segment| {
                Some((segment.p_type(endian), segment.p_vaddr(endian), segment.data(endian, self.bytes()).ok()?))
            }))
        };
        read().into_iter().flatten()
    }

    /// Returns the bytes of an ELF file's dynamic section, or none.
    pub fn dynamic_section(&self) -> &[u8] {
        self.segments().find(|(kind, ..)| *kind == elf::PT_DYNAMIC).map_or(&[], |(.., bytes)| bytes)
    }

    /// Returns the bytes from an address in an ELF file to the end of their segment, or none.
    pub fn bytes_at(&self, address: u64) -> &[u8] {
        let loaded = self.segments().filter(|(kind, ..)| *kind == elf::PT_LOAD);
        let mut rests =
            loaded.filter_map(|(_, start, bytes)| bytes.get(usize::try_from(address.checked_sub(start)?).ok()?..));
        rests.find(|rest| !rest.is_empty()).unwrap_or_default()
    }
}
