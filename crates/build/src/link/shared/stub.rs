//! Writes import stubs: libraries with another's symbols and no code.

use crate::link::Exports;
use crate::link::elf_file::{Section, append, lay_out, table};
use crate::{Error, Result};
use object::read::elf::{FileHeader as _, SectionHeader as _, Sym as _};
use object::{Endianness, I64, SymbolIndex, U16, U32, U64, elf};
use std::ffi::CStr;
use tensorlink_inspect::SharedObject;

/// The contents of one import stub.
pub(super) struct Stub<'a> {
    /// The SONAME, which becomes the `DT_NEEDED` entry of a program that links the stub.
    pub soname: &'a str,
    /// Whether the stub has the real library's exports, with their versions.
    pub exports: bool,
    /// The rule that leaves out some of those exports.
    pub only: Option<&'a Exports>,
    /// A function that the stub defines, whether the real library does or not.
    pub claims: Option<&'a str>,
    /// Functions that the stub leaves out, because other stubs claim them.
    pub cedes: Vec<&'a str>,
}

// A stub's sections have this fixed order. The first three are empty, and only give symbols their kind.
const TEXT: u32 = 1;
const DATA: u32 = 2;
const TLS: u32 = 3;
const DYNSTR: u32 = 4;
const DYNSYM: u32 = 5;

type Symbol = elf::Sym64<Endianness>;

impl Stub<'_> {
    /// Returns the stub's file, for the architecture and with the symbols of `real`.
    pub fn render(&self, real: &SharedObject) -> Result<Vec<u8>> {
        self.encode(real.bytes()).map_err(|error| {
            Error::new(format_args!("cannot read the symbols of {}", real.path().display()))
                .with("reason", error)
                .help("install the package that holds this file again")
        })
    }

    fn encode(&self, data: &[u8]) -> object::Result<Vec<u8>> {
        let header = elf::FileHeader64::<Endianness>::parse(data)?;
        let endian = header.endian()?;
        let sections = header.sections(endian, data)?;
        let symbols = sections.symbols(endian, data, elf::SHT_DYNSYM)?;
        let versions = sections.versions(endian, data)?.unwrap_or_default();
        let definitions =
            sections.iter().find(|section| self.exports && section.sh_type(endian) == elf::SHT_GNU_VERDEF);

        // The real string table is kept whole, so its symbols and versions need no new offsets.
        let mut strings = if self.exports {
            sections.section(symbols.string_section())?.data(endian, data)?.to_vec()
        } else {
            vec![0]
        };
        let mut claimed = false;
        let in_section = |index| U16::new(endian, elf::SymbolSection::new(index));
        let (mut dynsym, mut versym) = (vec![Symbol::default()], vec![elf::VER_NDX_LOCAL.versym(false)]);
        for (index, symbol) in symbols.iter().enumerate().filter(|_| self.exports) {
            let version = versions.version_index(endian, SymbolIndex(index));
            // Version 0 makes a symbol local, whatever its binding. Real libraries have such symbols, and lld refuses them.
            if symbol.is_local() || symbol.is_undefined(endian) || version.is_local() {
                continue;
            }
            let name = strings.get(symbol.st_name(endian) as usize..).unwrap_or_default();
            let name = CStr::from_bytes_until_nul(name).map_or(&[][..], CStr::to_bytes);
            let is_function = matches!(symbol.st_type(), elf::STT_FUNC | elf::STT_GNU_IFUNC);
            if self.claims.is_some_and(|claim| claim.as_bytes() == name) {
                claimed = true;
            } else if self.only.is_some_and(|only| !only.offers(name, is_function))
                || self.cedes.iter().any(|ceded| ceded.as_bytes() == name)
            {
                continue;
            }
            let st_shndx = match symbol.st_type() {
                _ if symbol.is_absolute(endian) => symbol.st_shndx,
                _ if is_function => in_section(TEXT),
                elf::STT_TLS => in_section(TLS),
                _ => in_section(DATA),
            };
            dynsym.push(Symbol { st_shndx, ..*symbol });
            versym.push(version);
        }
        if let Some(name) = self.claims.filter(|_| !claimed) {
            dynsym.push(Symbol {
                st_name: U32::new(endian, append(&mut strings, name)),
                st_info: elf::SymbolInfo::new(elf::STB_GLOBAL, elf::STT_FUNC),
                st_shndx: in_section(TEXT),
                ..Symbol::default()
            });
            versym.push(elf::VER_NDX_GLOBAL.versym(false));
        }
        let versym: Vec<_> = versym.into_iter().map(|version| elf::Versym(U16::new(endian, version))).collect();
        let dynamic = [(elf::DT_SONAME, append(&mut strings, self.soname)), (elf::DT_NULL, 0)]
            .map(|(tag, value)| elf::Dyn64 { d_tag: I64::new(endian, tag), d_val: U64::new(endian, value.into()) });

        let empty = |name, flags| Section {
            flags: elf::SHF_ALLOC | flags,
            align: 64,
            ..Section::new(name, elf::SHT_PROGBITS, &[])
        };
        let mut parts = vec![
            empty(".text", elf::SHF_EXECINSTR),
            empty(".data", elf::SHF_WRITE),
            empty(".tdata", elf::SHF_WRITE | elf::SHF_TLS),
            Section::new(".dynstr", elf::SHT_STRTAB, &strings),
            Section { info: 1, ..table(".dynsym", elf::SHT_DYNSYM, DYNSTR, &dynsym) },
            Section { flags: elf::SHF_ALLOC | elf::SHF_WRITE, ..table(".dynamic", elf::SHT_DYNAMIC, DYNSTR, &dynamic) },
        ];
        if let Some(section) = definitions {
            parts.push(table(".gnu.version", elf::SHT_GNU_VERSYM, DYNSYM, &versym));
            // Linkers trust the header's count. The loader never reads it, so a library may work with a wrong one.
            let count = section.gnu_verdef(endian, data)?.map_or(0, |(records, _)| records.count());
            parts.push(Section {
                link: DYNSTR,
                info: count as u32,
                align: 4,
                ..Section::new(".gnu.version_d", elf::SHT_GNU_VERDEF, section.data(endian, data)?)
            });
        }
        Ok(lay_out(endian, header, &parts))
    }
}
