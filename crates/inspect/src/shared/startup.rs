//! Finds out which C++ classes a linked file constructs before `main`, from its machine code and without symbols.
//!
//! A class's name leads to its `type_info`, which leads to its vtable, and a constructor refers to the vtable. The code
//! is not disassembled: any four bytes that would encode such a reference count as one. A chance match is unlikely.

use super::SharedObject;
use crate::{Arch, Format, Result};
use object::read::elf::{Rela, SectionHeader, Sym};
use object::{SymbolIndex, elf};
use std::collections::HashSet;

/// The maximum depth of calls from an initializer to a constructor. Unoptimised code needs two.
const MAX_DEPTH: usize = 3;
/// The maximum number of bytes of code to read before giving up.
const MAX_CODE: usize = 64 << 20;
/// The maximum number of locations that are followed for one address.
const MAX_HOLDERS: usize = 64;

struct Section<'a> {
    address: u64,
    bytes: &'a [u8],
    is_code: bool,
}

/// A file as it is laid out in memory.
#[derive(Default)]
struct Image<'a> {
    sections: Vec<Section<'a>>,
    /// The dynamic relocations, as pairs of a location and the address written there, sorted by location.
    relocated: Vec<(u64, u64)>,
    /// The start address of each function, sorted.
    functions: Vec<u64>,
    /// The addresses of the entries of `.init_array`.
    initializers: Vec<u64>,
}

impl SharedObject {
    /// Returns whether a static initializer of this file constructs an object of a polymorphic C++ class, given by its
    /// mangled name, such as `N3app5CodecE`. Returns `None` if the file has the class but its code cannot be followed.
    /// Only x86-64 code in ELF can be followed. Fails if the file's sections are damaged.
    pub fn constructs_at_start(&self, class: &str) -> Result<Option<bool>> {
        let name = [class.as_bytes(), b"\0"].concat();
        if !self.has_constant(&name)? {
            return Ok(self.has_sections().then_some(false));
        }
        if Some(self.arch()) != Arch::from_triple("x86_64") || self.format() != Format::Elf {
            return Ok(None);
        }
        let image = self.image()?;
        let holders = |addresses: Vec<u64>| -> Vec<u64> {
            addresses.into_iter().flat_map(|address| image.holders(address)).take(MAX_HOLDERS).collect()
        };
        // The name is the second word of the `type_info`, whose address is the second word of the vtable.
        let before = |places: Vec<u64>| places.into_iter().map(|place| place.wrapping_sub(8)).collect::<Vec<_>>();
        let tables = before(holders(before(holders(image.find(&name)))));
        let tables: Vec<_> = tables.into_iter().flat_map(|table| [table, table.wrapping_add(16)]).collect();
        // Code may also load the vtable's address from the GOT.
        let targets = [holders(tables.clone()), tables].concat();
        Ok(image.reaches(&targets).filter(|_| !targets.is_empty() && !image.functions.is_empty()))
    }

    fn image(&self) -> Result<Image<'_>> {
        self.parse(|endian, sections| {
            let (mut image, data) = (Image::default(), self.bytes());
            let symbols = sections.symbols(endian, data, elf::SHT_DYNSYM)?;
            // Linkers write one or two sections of each kind. The limit bounds the memory that a malformed file costs.
            for section in sections.iter().filter(|section| section.sh_flags(endian).contains(elf::SHF_ALLOC)).take(256)
            {
                let (address, bytes) = (section.sh_addr(endian), section.data(endian, data)?);
                if let Some((entries, _)) = section.rela(endian, data)? {
                    let room = (data.len() / size_of::<elf::Rela64<object::Endianness>>()) - image.relocated.len();
                    image.relocated.extend(entries.iter().take(room).map(|entry| {
                        let symbol = symbols.symbol(SymbolIndex(entry.r_sym(endian, false) as usize));
                        let base = symbol.map_or(0, |symbol| symbol.st_value(endian));
                        (entry.r_offset(endian), base.wrapping_add_signed(entry.r_addend(endian)))
                    }));
                    continue;
                }
                match sections.section_name(endian, section)? {
                    b".init_array" => image.initializers = places(address, bytes.len(), 8).collect(),
                    b".eh_frame_hdr" => image.functions = function_starts(address, bytes),
                    // Symbol and unwind tables hold addresses that are not references, and GPU code is very large.
                    b".dynsym" | b".eh_frame" | b".nv_fatbin" | b".hip_fatbin" => continue,
                    _ => {}
                }
                let is_code = section.sh_flags(endian).contains(elf::SHF_EXECINSTR);
                image.sections.push(Section { address, bytes, is_code });
            }
            image.relocated.sort_unstable();
            Ok(image)
        })
    }
}

fn places(address: u64, length: usize, step: usize) -> impl Iterator<Item = u64> {
    (0..length as u64).step_by(step).map(move |offset| address.wrapping_add(offset))
}

/// Reads function addresses from the search table of `.eh_frame_hdr`, in the one encoding that linkers write.
fn function_starts(address: u64, header: &[u8]) -> Vec<u64> {
    let table = header.strip_prefix(&[1, 0x1b, 0x03, 0x3b]).and_then(|rest| rest.get(8..)).unwrap_or_default();
    let mut starts: Vec<_> = table.chunks_exact(8).filter_map(|entry| relative(address, entry)).collect();
    starts.sort_unstable();
    starts
}

/// Returns `base` plus the signed 32-bit offset at the start of `bytes`.
fn relative(base: u64, bytes: &[u8]) -> Option<u64> {
    Some(base.wrapping_add_signed(i32::from_le_bytes(*bytes.first_chunk()?).into()))
}

impl Image<'_> {
    /// Returns the addresses at which `needle` occurs in the data sections.
    fn find(&self, needle: &[u8]) -> Vec<u64> {
        let in_section = |section: &Section| {
            let found = memchr::memmem::find_iter(section.bytes, needle).take(MAX_HOLDERS);
            found.map(|at| section.address.wrapping_add(at as u64)).collect::<Vec<_>>()
        };
        self.sections.iter().filter(|section| !section.is_code).flat_map(in_section).collect()
    }

    /// Returns the locations that hold `address` once the file is loaded.
    fn holders(&self, address: u64) -> impl Iterator<Item = u64> {
        let written = self.relocated.iter().filter(move |(_, value)| *value == address).map(|(place, _)| *place);
        written.chain(self.find(&address.to_le_bytes()).into_iter().filter(|place| place % 8 == 0))
    }

    /// Returns the section that contains an address, and the bytes from that address to the section's end.
    fn from(&self, address: u64) -> Option<(&Section<'_>, &[u8])> {
        self.sections.iter().find_map(|section| {
            let rest = section.bytes.get(usize::try_from(address.checked_sub(section.address)?).ok()?..)?;
            (!rest.is_empty()).then_some((section, rest))
        })
    }

    fn pointer_at(&self, place: u64) -> Option<u64> {
        match self.relocated.binary_search_by_key(&place, |(place, _)| *place) {
            Ok(index) => Some(self.relocated[index].1),
            Err(_) => Some(u64::from_le_bytes(*self.from(place)?.1.first_chunk()?)),
        }
    }

    /// Returns the function that a call to this address enters, directly or through the PLT.
    fn callee(&self, address: u64) -> Option<u64> {
        let (_, code) = self.from(address).filter(|(section, _)| section.is_code)?;
        // A PLT stub is `jmp [rip + distance]`, after at most `endbr64` and a `mov` or a prefix.
        let jump = [0, 4, 5, 6, 10].into_iter().find(|at| code.get(*at..at + 2) == Some(b"\xff\x25"));
        let is_start = |address: &u64| self.functions.binary_search(address).is_ok();
        let through_plt = || self.pointer_at(relative(address.wrapping_add(jump? as u64 + 6), &code[jump? + 2..])?);
        through_plt().filter(is_start).or(Some(address).filter(is_start))
    }

    /// Returns whether code that the initializers call refers to one of `targets`, or `None` if there is too much code.
    fn reaches(&self, targets: &[u64]) -> Option<bool> {
        let mut level: Vec<_> = self.initializers.iter().filter_map(|place| self.pointer_at(*place)).collect();
        let (mut seen, mut budget) = (HashSet::new(), MAX_CODE);
        for _ in 0..=MAX_DEPTH {
            let mut next = Vec::new();
            for start in level.into_iter().filter(|start| seen.insert(*start)) {
                // The C library's own initializers have no unwind entry, so their end is unknown.
                let (Ok(index), Some((_, code))) = (self.functions.binary_search(&start), self.from(start)) else {
                    continue;
                };
                let length = self.functions.get(index + 1).map_or(u64::MAX, |end| end - start);
                let code = &code[..code.len().min(usize::try_from(length).unwrap_or(usize::MAX))];
                budget = budget.checked_sub(code.len())?;
                for (place, bytes) in places(start, code.len(), 1).zip(code.windows(5)) {
                    let (near, absolute) = (relative(place.wrapping_add(5), &bytes[1..])?, relative(0, &bytes[1..])?);
                    if targets.contains(&near) || targets.contains(&absolute) {
                        return Some(true);
                    }
                    // These are the opcodes of `call` and `jmp`.
                    if matches!(bytes[0], 0xe8 | 0xe9) {
                        next.extend(self.callee(near));
                    }
                }
            }
            level = next;
        }
        Some(false)
    }
}
