//! Makes some imports of an ELF object weak. A program then starts even if a library lacks one, and can say so itself.

use crate::{Error, Result, files};
use object::read::elf::{FileHeader as _, SectionHeader as _, Sym as _};
use object::{Endianness, elf};
use std::path::Path;
use tensorlink_inspect::SharedObject;

/// The imports to make weak: those that pass `test`, and that one of `libraries` defines. Others stay errors of the link.
#[derive(Debug, Clone)]
pub(crate) struct WeakImports {
    pub libraries: Vec<SharedObject>,
    pub test: fn(&[u8]) -> bool,
    /// The names that stay strong.
    pub except: Vec<String>,
}

impl WeakImports {
    /// Rewrites the object at `path`, which may be a hard link into the cache, as a new file.
    pub fn apply(&self, path: &Path) -> Result<()> {
        let mut bytes = std::fs::read(path).map_err(Error::io("read", path))?;
        let tables =
            self.libraries.iter().map(SharedObject::symbols).collect::<tensorlink_inspect::Result<Vec<_>>>()?;
        let is_wanted = |name: &[u8]| {
            (self.test)(name)
                && self.except.iter().all(|strong| strong.as_bytes() != name)
                && tables.iter().any(|table| table.defines(name))
        };
        // With `-flto` in CXXFLAGS the object may be bitcode, whose imports stay as they are.
        for (at, info) in changes(&bytes, is_wanted).unwrap_or_default() {
            bytes[at] = info;
        }
        std::fs::remove_file(path).map_err(Error::io("remove", path))?;
        files::write(path, bytes)
    }
}

/// Returns the offset and the new value of the `st_info` of each symbol that is to be weak.
fn changes(data: &[u8], is_wanted: impl Fn(&[u8]) -> bool) -> object::Result<Vec<(usize, u8)>> {
    type Symbol = elf::Sym64<Endianness>;
    let header = elf::FileHeader64::<Endianness>::parse(data)?;
    let endian = header.endian()?;
    let sections = header.sections(endian, data)?;
    let symbols = sections.symbols(endian, data, elf::SHT_SYMTAB)?;
    let start = sections.section(symbols.section())?.sh_offset(endian) as usize + std::mem::offset_of!(Symbol, st_info);
    let mut changes = Vec::new();
    for (index, symbol) in symbols.enumerate() {
        let is_import = symbol.is_undefined(endian) && symbol.st_type() != elf::STT_TLS;
        if is_import && is_wanted(symbols.symbol_name(endian, symbol)?) {
            changes
                .push((start + index.0 * size_of::<Symbol>(), elf::SymbolInfo::new(elf::STB_WEAK, symbol.st_type()).0));
        }
    }
    Ok(changes)
}
