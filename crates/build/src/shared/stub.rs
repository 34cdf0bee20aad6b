//! Writes import stubs: libraries with another's symbols and no code.

use crate::{Error, Result};
use object::read::elf::{FileHeader as _, SectionHeader as _, Sym as _};
use object::write::elf::{Encoder, FileHeader, FileHeaderLayout, SectionHeader, Sym};
use object::{Endianness, SymbolIndex, elf};
use tensorlink_inspect::SharedObject;

/// What a stub is to say.
pub(super) struct Stub<'a> {
    /// What a program that links the stub gets as its `DT_NEEDED` entry.
    pub soname: &'a str,
    /// Whether it has the real library's exports, with their versions.
    pub exports: bool,
    /// A function that it defines in any case.
    pub claims: Option<&'a str>,
    /// Functions that it leaves out, because other stubs claim them.
    pub cedes: Vec<&'a str>,
}

// The fixed order of a stub's sections. The first three are empty, and only give symbols their kind.
const TEXT: u32 = 1;
const DATA: u32 = 2;
const TLS: u32 = 3;
const DYNSTR: u32 = 4;
const DYNSYM: u32 = 5;

type Failure = Box<dyn std::error::Error>;

impl Stub<'_> {
    /// The stub's file, for the architecture and with the symbols of `real`.
    pub fn render(&self, real: &SharedObject) -> Result<Vec<u8>> {
        self.encode(real.bytes()).map_err(|error| {
            Error::new(format_args!("cannot read the symbols of {}", real.path().display()))
                .with("reason", error)
                .help("install the package that holds this file again")
        })
    }

    fn encode(&self, data: &[u8]) -> std::result::Result<Vec<u8>, Failure> {
        let header = elf::FileHeader64::<Endianness>::parse(data)?;
        let endian = header.endian()?;
        let encoder = Encoder::new(endian, true, header.e_machine(endian));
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
        let ceded: Vec<_> =
            self.cedes.iter().chain(&self.claims).map(|name| [name.as_bytes(), b"\0"].concat()).collect();
        let mut claimed = false;
        let (mut dynsym, mut versym) = (Vec::new(), Vec::new());
        encoder.null_symbol(&mut dynsym);
        encoder.gnu_versym(&mut versym, elf::VER_NDX_LOCAL.versym(false));
        for (index, symbol) in symbols.iter().enumerate().filter(|_| self.exports) {
            let version = versions.version_index(endian, SymbolIndex(index));
            // Version 0 makes a symbol local, whatever it says of itself. TensorFlow 2.12 has such, and lld refuses them.
            if symbol.is_local() || symbol.is_undefined(endian) || version.is_local() {
                continue;
            }
            let name = strings.get(symbol.st_name(endian) as usize..).unwrap_or_default();
            match ceded.iter().position(|ceded| name.starts_with(ceded)) {
                Some(position) if position < self.cedes.len() => continue,
                position => claimed |= position.is_some(),
            }
            let section = match symbol.st_type() {
                _ if symbol.is_absolute(endian) => None,
                elf::STT_FUNC | elf::STT_GNU_IFUNC => Some(TEXT),
                elf::STT_TLS => Some(TLS),
                _ => Some(DATA),
            };
            encoder.symbol(&mut dynsym, &Sym::from_raw(endian, symbol, section));
            encoder.gnu_versym(&mut versym, version);
        }
        if let Some(name) = self.claims.filter(|_| !claimed) {
            let function = Sym {
                section: Some(TEXT),
                st_name: append(&mut strings, name),
                st_info: elf::SymbolInfo::new(elf::STB_GLOBAL, elf::STT_FUNC),
                st_other: elf::SymbolOther::default(),
                st_shndx: elf::SHN_UNDEF,
                st_value: 0,
                st_size: 0,
            };
            encoder.symbol(&mut dynsym, &function);
            encoder.gnu_versym(&mut versym, elf::VER_NDX_GLOBAL.versym(false));
        }
        let mut dynamic = Vec::new();
        encoder.dynamic(&mut dynamic, elf::DT_SONAME, append(&mut strings, self.soname).into())?;
        encoder.dynamic(&mut dynamic, elf::DT_NULL, 0)?;

        let empty = |sh_flags| SectionHeader {
            sh_type: elf::SHT_PROGBITS,
            sh_flags: elf::SHF_ALLOC | sh_flags,
            sh_addralign: 64,
            ..SectionHeader::default()
        };
        let mut parts: Vec<(&str, SectionHeader, &[u8])> = vec![
            (".text", empty(elf::SHF_EXECINSTR), &[]),
            (".data", empty(elf::SHF_WRITE), &[]),
            (".tdata", empty(elf::SHF_WRITE | elf::SHF_TLS), &[]),
            (".dynstr", encoder.dynstr_section_header(), &strings),
            (".dynsym", encoder.dynsym_section_header(DYNSTR, 1), &dynsym),
            (".dynamic", encoder.dynamic_section_header(DYNSTR), &dynamic),
        ];
        if let Some(section) = definitions {
            let count = u16::try_from(section.sh_info(endian))?;
            parts.push((".gnu.version", encoder.gnu_versym_section_header(DYNSYM), &versym));
            parts.push((
                ".gnu.version_d",
                encoder.gnu_verdef_section_header(DYNSTR, count),
                section.data(endian, data)?,
            ));
        }
        lay_out(encoder, &FileHeader { e_entry: 0, ..FileHeader::from_raw(endian, header) }, parts)
    }
}

fn append(table: &mut Vec<u8>, text: &str) -> u32 {
    let offset = table.len() as u32;
    table.extend_from_slice(text.as_bytes());
    table.push(0);
    offset
}

/// An ELF file of these sections. Linkers need no program headers in a library.
fn lay_out(
    encoder: Encoder<Endianness>,
    header: &FileHeader,
    parts: Vec<(&str, SectionHeader, &[u8])>,
) -> std::result::Result<Vec<u8>, Failure> {
    let mut names = vec![0];
    let own_name = append(&mut names, ".shstrtab");
    let mut parts: Vec<_> =
        parts.into_iter().map(|(name, section, data)| (append(&mut names, name), section, data)).collect();
    parts.push((own_name, encoder.strtab_section_header(), &names));

    let mut file = vec![0; encoder.file_header_size() as usize];
    for (name, section, data) in &mut parts {
        (section.sh_name, section.sh_offset, section.sh_size) = (*name, file.len() as u64, data.len() as u64);
        file.extend_from_slice(data);
        file.resize(file.len().next_multiple_of(64), 0);
    }
    let count = parts.len() as u32;
    let layout = FileHeaderLayout {
        e_shoff: file.len() as u64,
        section_num: count + 1,
        shstrtab_index: count,
        ..FileHeaderLayout::default()
    };
    encoder.null_section_header(&mut file, &layout);
    for (_, section, _) in &parts {
        encoder.section_header(&mut file, section);
    }
    let mut start = Vec::new();
    encoder.file_header(&mut start, header, &layout)?;
    file[..start.len()].copy_from_slice(&start);
    Ok(file)
}
