//! Lays out an ELF file that only a linker reads.
//!
//! The `object` crate has an ELF writer, but it brings writers for Mach-O and PE, which every clean build would compile.

use object::pod::{Pod, bytes_of, bytes_of_slice};
use object::{Endianness, U16, U32, U64, elf};

pub(super) type Header = elf::FileHeader64<Endianness>;
type SectionHeader = elf::SectionHeader64<Endianness>;

const ALIGN: usize = 64;

pub(super) struct Section<'a> {
    pub name: &'a str,
    pub kind: elf::SectionType,
    pub flags: elf::SectionFlags,
    pub link: u32,
    pub info: u32,
    pub align: usize,
    pub entry_size: usize,
    pub data: &'a [u8],
}

impl<'a> Section<'a> {
    /// Makes a section of bytes that refers to no other section.
    pub fn new(name: &'a str, kind: elf::SectionType, data: &'a [u8]) -> Self {
        Self { name, kind, flags: elf::SHF_ALLOC, link: 0, info: 0, align: 1, entry_size: 0, data }
    }

    fn header(&self, endian: Endianness, name: u32, offset: usize) -> SectionHeader {
        let wide = |number: usize| U64::new(endian, number as u64);
        SectionHeader {
            sh_name: U32::new(endian, name),
            sh_type: U32::new(endian, self.kind),
            sh_flags: U64::new(endian, self.flags),
            sh_addr: wide(0),
            sh_offset: wide(offset),
            sh_size: wide(self.data.len()),
            sh_link: U32::new(endian, self.link),
            sh_info: U32::new(endian, self.info),
            sh_addralign: wide(self.align),
            sh_entsize: wide(self.entry_size),
        }
    }
}

/// Returns a section of records that refer to the section `link`.
pub(super) fn table<'a, T: Pod>(name: &'a str, kind: elf::SectionType, link: u32, records: &'a [T]) -> Section<'a> {
    let entry_size = size_of::<T>();
    Section { link, entry_size, align: entry_size.min(8), ..Section::new(name, kind, bytes_of_slice(records)) }
}

/// Adds text to a string table, and returns its offset.
pub(super) fn append(table: &mut Vec<u8>, text: &str) -> u32 {
    let offset = table.len() as u32;
    table.extend_from_slice(text.as_bytes());
    table.push(0);
    offset
}

/// Returns a file with these sections, numbered from 1, for the machine of `real`. Linkers need no program headers.
pub(super) fn lay_out(endian: Endianness, real: &Header, sections: &[Section]) -> Vec<u8> {
    let mut names = vec![0];
    let own_name = append(&mut names, ".shstrtab");
    let offsets: Vec<_> = sections.iter().map(|section| append(&mut names, section.name)).collect();
    let own = Section { flags: elf::SectionFlags(0), ..Section::new(".shstrtab", elf::SHT_STRTAB, &names) };

    let (mut file, mut headers) = (vec![0; size_of::<Header>()], Vec::new());
    for (section, name) in sections.iter().zip(offsets).chain([(&own, own_name)]) {
        headers.push(section.header(endian, name, file.len()));
        file.extend_from_slice(section.data);
        file.resize(file.len().next_multiple_of(ALIGN), 0);
    }
    let short = |number: usize| U16::new(endian, number as u16);
    let header = Header {
        e_entry: U64::new(endian, 0),
        e_phoff: U64::new(endian, 0),
        e_phentsize: short(0),
        e_phnum: short(0),
        e_shoff: U64::new(endian, file.len() as u64),
        e_shentsize: short(size_of::<SectionHeader>()),
        e_shnum: short(headers.len() + 1),
        e_shstrndx: U16::new(endian, elf::SymbolSection::new(headers.len() as u32)),
        ..*real
    };
    file[..size_of::<Header>()].copy_from_slice(bytes_of(&header));
    file.extend_from_slice(&[0; size_of::<SectionHeader>()]);
    file.extend_from_slice(bytes_of_slice(&headers));
    file
}
