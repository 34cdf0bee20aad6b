//! Reads the shared library of a package for Linux.

use crate::{Error, Result};
use elf::endian::AnyEndian;
use elf::{ElfStream, ParseError, abi};
use std::io::{Read, Seek};

/// The OpenMP functions that g++ calls for Inductor's loops. The guard knows how to leave a region only among these.
const KNOWN_OPENMP: [&str; 7] = [
    "GOMP_parallel",
    "GOMP_barrier",
    "GOMP_single_start",
    "GOMP_atomic_start",
    "GOMP_atomic_end",
    "GOMP_critical_start",
    "GOMP_critical_end",
];

/// Anything that a library can be read from.
pub trait Stream: Read + Seek {}

impl<T: Read + Seek> Stream for T {}

/// What an ELF library imports and holds.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Library {
    /// The libraries in `DT_NEEDED`.
    pub needed: Vec<String>,
    /// The position and the new value of each byte that turns a `STB_GNU_UNIQUE` symbol into a weak one. glibc never
    /// unloads a library that has such a symbol, so its copy of the weights would stay in memory.
    pub unique_symbols: Vec<(u64, u8)>,
    /// The position and the new value of the byte that takes back the library's request for an executable stack.
    /// Older releases make that request by mistake, and glibc 2.41 refuses it.
    pub executable_stack: Option<(u64, u8)>,
    /// The name that Python gives the processor.
    pub(super) machine: Option<&'static str>,
    /// Whether the constants lie in a writable section, which Inductor uses only for a model that changes its buffers.
    pub(super) has_writable_constants: Option<bool>,
    pub(super) has_division_flag: bool,
    imports: Vec<String>,
}

impl Library {
    /// Reads a library of `size` bytes. Returns `None` unless it is little-endian 64-bit ELF with a table of symbols. Fails if it is
    /// truncated: glibc maps a library without checking its length, and the first missing page then kills the process.
    pub fn read(file: &mut dyn Stream, size: u64) -> Result<Option<Self>> {
        let damaged =
            |reason| Error::file(format!("its library is truncated or damaged: {reason}")).help("copy it again");
        let mut file = match ElfStream::<AnyEndian, _>::open_stream(file) {
            Err(ParseError::BadMagic(_)) => return Ok(None),
            opened => opened.map_err(|reason| damaged(reason.to_string()))?,
        };
        if file.segments().iter().any(|segment| segment.p_offset.saturating_add(segment.p_filesz) > size) {
            return Err(damaged(format!("it ends after {size} bytes")));
        }
        Self::from_tables(&mut file).map_err(|reason| damaged(reason.to_string()))
    }

    fn from_tables(file: &mut ElfStream<AnyEndian, &mut dyn Stream>) -> Result<Option<Self>, ParseError> {
        let machine = match file.ehdr.e_machine {
            abi::EM_X86_64 => Some("x86_64"),
            abi::EM_AARCH64 => Some("aarch64"),
            _ => None,
        };
        let mut library = Self { machine, ..Self::default() };
        for (section, is_writable) in [(".lrodata", false), (".ldata", true)] {
            if file.section_header_by_name(section)?.is_some() {
                library.has_writable_constants = Some(is_writable);
            }
        }

        let is_known = file.ehdr.class == elf::file::Class::ELF64 && file.ehdr.endianness == AnyEndian::Little;
        for (index, segment) in file.segments().iter().enumerate() {
            if segment.p_type == abi::PT_GNU_STACK && segment.p_flags & abi::PF_X != 0 {
                // `p_flags` follows the four bytes of `p_type`.
                let position = file.ehdr.e_phoff + index as u64 * u64::from(file.ehdr.e_phentsize) + 4;
                library.executable_stack = Some((position, (segment.p_flags & !abi::PF_X) as u8));
            }
        }

        let table = file.section_headers().iter().find(|section| section.sh_type == abi::SHT_DYNSYM).copied();
        let entries = file.dynamic()?.into_iter().flatten();
        let needed: Vec<_> = entries.filter(|entry| entry.d_tag == abi::DT_NEEDED).map(|entry| entry.d_val()).collect();
        let Some((table, (symbols, names))) = table.zip(file.dynamic_symbol_table()?).filter(|_| is_known) else {
            return Ok(None);
        };
        // A table of names can give each of many symbols the same huge name.
        let name = |at: u64| names.get(at as usize).map(|name| if name.len() < 256 { name } else { "" });

        for at in needed {
            library.needed.push(name(at)?.into());
        }
        for (index, symbol) in symbols.iter().enumerate() {
            let name = name(symbol.st_name.into())?;
            library.has_division_flag |= name.ends_with("integer_div_error_flag");
            if symbol.is_undefined() {
                library.imports.push(name.into());
            } else if symbol.st_bind() == abi::STB_GNU_UNIQUE {
                // `st_info` follows the four bytes of `st_name`.
                let position = table.sh_offset + index as u64 * table.sh_entsize + 4;
                library.unique_symbols.push((position, abi::STB_WEAK << 4 | symbol.st_symtype()));
            }
        }
        Ok(Some(library))
    }

    /// Returns whether the library has parallel loops.
    pub fn uses_openmp(&self) -> bool {
        self.openmp_imports().next().is_some()
    }

    /// Returns whether all its parallel loops are of the kind that g++ makes for Inductor.
    pub fn has_only_known_openmp(&self) -> bool {
        self.openmp_imports().all(|name| KNOWN_OPENMP.contains(&name.as_str()))
    }

    /// Returns whether the library imports a function.
    pub fn imports(&self, function: &str) -> bool {
        self.imports.iter().any(|name| name == function)
    }

    fn openmp_imports(&self) -> impl Iterator<Item = &String> {
        self.imports.iter().filter(|name| name.starts_with("GOMP_") || name.starts_with("__kmpc_"))
    }
}
