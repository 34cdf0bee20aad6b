//! Writes the objects that put a function into a program's `.preinit_array`, and into no shared library's.
//!
//! A build script does not know which of the two will be linked, and GNU ld refuses that section in a shared library. So
//! the entry is in a COMDAT group, and an empty group of the same name comes first if the link has no `_start`:
//!
//! 1. `probe` refers to `_start`, which the start file of a program has already defined.
//! 2. `blank` defines `_start`, so only a shared library takes it from its archive. It has the empty group.
//! 3. `entry` has the group with the entry. A linker keeps only the first group of a name.

use super::archives::write_single;
use super::elf_file::{Header, Section, append, lay_out, table};
use super::inputs::Input;
use crate::{Arch, Error, Format, Result};
use object::read::elf::FileHeader as _;
use object::{Endianness, I64, U16, U32, U64, elf};
use std::path::Path;
use tensorlink_inspect::SharedObject;

type Symbol = elf::Sym64<Endianness>;

// An object's sections have this fixed order. Those of the group follow.
const STRTAB: u32 = 2;
const SYMTAB: u32 = 3;
const GROUP: u32 = 4;

/// The index of an object's one global symbol, which follows the null symbol and the group's signature.
const GLOBAL: u32 = 2;

/// Returns whether the objects can be written for the machine of a library.
pub(super) fn supports(like: &SharedObject) -> bool {
    like.format() == Format::Elf && ["x86_64", "aarch64"].map(Arch::from_triple).contains(&Some(like.arch()))
}

/// Writes three archives for the machine of `like`, and returns them in link order.
pub(super) fn write(dir: &Path, link: &str, function: &str, like: &SharedObject) -> Result<Vec<Input>> {
    let unreadable = |error| Error::new(format_args!("cannot read {}", like.path().display())).with("reason", error);
    let real = Header::parse(like.bytes()).map_err(unreadable)?;
    let endian = real.endian().map_err(unreadable)?;
    let writer = Writer { endian, header: Header { e_type: U16::new(endian, elf::ET_REL), ..*real }, function };

    let kind = if real.e_machine(endian) == elf::EM_AARCH64 { elf::R_AARCH64_ABS64 } else { elf::R_X86_64_64 };
    let r_info = elf::Rela64::r_info(endian, false, GLOBAL, kind);
    let relocation = [elf::Rela64 { r_offset: U64::new(endian, 0), r_info, r_addend: I64::new(endian, 0) }];
    let array = Section {
        flags: elf::SHF_ALLOC | elf::SHF_WRITE | elf::SHF_GROUP,
        align: 8,
        ..Section::new(".preinit_array", elf::SHT_PREINIT_ARRAY, &[0; 8])
    };
    let relocations = Section {
        flags: elf::SHF_INFO_LINK | elf::SHF_GROUP,
        info: GROUP + 1,
        ..table(".rela.preinit_array", elf::SHT_RELA, SYMTAB, &relocation)
    };
    let empty = Section { flags: elf::SHF_ALLOC | elf::SHF_GROUP, ..Section::new(".rodata", elf::SHT_PROGBITS, &[]) };

    let [probe, blank, entry] = ["probe", "blank", "entry"].map(|part| format!("{link}_preinit_{part}"));
    let path = |name: &str| dir.join(format!("lib{name}.a"));
    write_single(&path(&probe), &writer.object("_start", false, Vec::new()), &[])?;
    write_single(&path(&blank), &writer.object("_start", true, vec![empty]), &[b"_start"])?;
    write_single(&path(&entry), &writer.object(function, false, vec![array, relocations]), &[])?;
    Ok(vec![Input::WholeArchive(probe), Input::Archive(blank), Input::WholeArchive(entry)])
}

struct Writer<'a> {
    endian: Endianness,
    header: Header,
    function: &'a str,
}

impl Writer<'_> {
    /// Returns an object that needs or defines one symbol, and has these sections as its group.
    fn object(&self, symbol: &str, is_defined: bool, grouped: Vec<Section>) -> Vec<u8> {
        let endian = self.endian;
        let mut strings = vec![0];
        let signature = Symbol {
            st_name: U32::new(endian, append(&mut strings, &format!("preinit.{}", self.function))),
            st_shndx: U16::new(endian, if grouped.is_empty() { elf::SHN_ABS } else { elf::SymbolSection::new(GROUP) }),
            ..Symbol::default()
        };
        let mut global = Symbol { st_name: U32::new(endian, append(&mut strings, symbol)), ..Symbol::default() };
        global.set_st_info(elf::STB_GLOBAL, elf::STT_NOTYPE);
        if is_defined {
            global.st_shndx = U16::new(endian, elf::SHN_ABS);
            global.st_other = elf::STV_HIDDEN.into();
        }
        let symbols = [Symbol::default(), signature, global];
        let members = (GROUP + 1..).take(grouped.len());
        let group: Vec<_> = [elf::GRP_COMDAT.0].into_iter().chain(members).map(|word| U32::new(endian, word)).collect();

        let unloaded = |section| Section { flags: elf::SectionFlags(0), ..section };
        let mut sections = vec![
            // Without this note, GNU ld would give the program an executable stack.
            unloaded(Section::new(".note.GNU-stack", elf::SHT_PROGBITS, &[])),
            unloaded(Section::new(".strtab", elf::SHT_STRTAB, &strings)),
            unloaded(Section { info: GLOBAL, ..table(".symtab", elf::SHT_SYMTAB, STRTAB, &symbols) }),
        ];
        if !grouped.is_empty() {
            sections.push(unloaded(Section { info: GLOBAL - 1, ..table(".group", elf::SHT_GROUP, SYMTAB, &group) }));
            sections.extend(grouped);
        }
        lay_out(endian, &self.header, &sections)
    }
}
