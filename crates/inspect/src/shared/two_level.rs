//! Reads PE and Mach-O files, which have a two-level namespace: each import names its library.
//!
//! This module strips the leading underscore from Mach-O symbols, so that names are the same as in ELF.

use super::dynamic::{Budget, Dynamic, Result};
use super::{Export, Import, constant};
use crate::{Arch, Format};
use object::read::macho::{FatArch, LoadCommandVariant, MachOFatFile32, MachOFile64};
use object::read::pe::PeFile64;
use object::{Endianness, ExportTarget, ImportLibraryFlags, NameOrOrdinal, Object, ObjectKind, ObjectSection};
use object::{SectionKind, macho};
use std::ops::Range;

/// The maximum bytes of exports or imports in one file, counting 32 extra for each name. Real files reach 84 MiB.
const MAX_TABLE: usize = 256 << 20;

/// Runs the same code on a file of either format.
macro_rules! with_file {
    ($format:expr, $data:expr, |$file:ident| $body:expr) => {
        if $format == Format::Pe {
            let $file = PeFile64::parse($data)?;
            $body
        } else {
            let $file = MachOFile64::<Endianness>::parse($data)?;
            $body
        }
    };
}

/// Only x86-64 and aarch64 are supported.
fn to_arch(architecture: object::Architecture) -> Option<Arch> {
    match architecture {
        object::Architecture::X86_64 => Arch::from_triple("x86_64"),
        object::Architecture::Aarch64 => Arch::from_triple("aarch64"),
        _ => None,
    }
}

/// Returns the byte range to read. In a universal file, that is the slice for `wanted`, or else the first 64-bit one.
pub(super) fn slice(data: &[u8], wanted: Option<Arch>) -> Result<Range<usize>> {
    let Ok(universal) = MachOFatFile32::parse(data) else { return Ok(0..data.len()) };
    let parts = universal.arches().iter().filter_map(|part| Some((to_arch(part.architecture())?, part)));
    let (_, part) = parts.min_by_key(|(arch, _)| Some(*arch) != wanted).ok_or("it has no part with 64 bits")?;
    let start = usize::try_from(part.file_range().0)?;
    Ok(start..start + part.data(data)?.len())
}

/// Returns whether the data is a 32-bit PE or Mach-O file.
pub(super) fn is_32_bit(data: &[u8]) -> bool {
    matches!(object::FileKind::parse(data), Ok(object::FileKind::Pe32 | object::FileKind::MachO32))
}

pub(super) fn read(format: Format, data: &[u8]) -> Result<(Arch, Dynamic)> {
    let (budget, mut facts) = (Budget::new(), Dynamic { has_sections: true, ..Dynamic::default() });
    let (architecture, kind) = with_file!(format, data, |file| {
        for section in file.sections() {
            section.data()?;
        }
        for library in file.import_libraries()? {
            let library = library?;
            let is_optional = match library.flags() {
                ImportLibraryFlags::MachO { cmd, .. } => {
                    facts.reexports |= cmd == macho::LC_REEXPORT_DYLIB;
                    cmd == macho::LC_LOAD_WEAK_DYLIB
                }
                flags => flags == ImportLibraryFlags::Pe { delay: true },
            };
            facts.optional.extend(is_optional.then(|| budget.text(library.name())).transpose()?);
            facts.need(budget.text(library.name())?)?;
        }
        (file.architecture(), file.kind())
    });
    if format == Format::MachO {
        read_commands(data, &budget, &mut facts)?;
    }
    (facts.is_program, facts.is_object_file) = (kind == ObjectKind::Executable, kind == ObjectKind::Relocatable);
    Ok((to_arch(architecture).ok_or("it is for neither x86_64 nor aarch64")?, facts))
}

fn read_commands(data: &[u8], budget: &Budget, facts: &mut Dynamic) -> Result<()> {
    let file = MachOFile64::<Endianness>::parse(data)?;
    let (endian, mut commands) = (file.endian(), file.macho_load_commands()?);
    while let Some(command) = commands.next()? {
        match command.variant()? {
            LoadCommandVariant::IdDylib(id) => {
                facts.soname = Some(budget.text(command.string(endian, id.dylib.name)?)?);
                facts.dylib_versions =
                    [id.dylib.current_version, id.dylib.compatibility_version].map(|version| version.get(endian).0);
            }
            LoadCommandVariant::Rpath(entry) => facts.run_paths.push(budget.text(command.string(endian, entry.path)?)?),
            _ => {}
        }
    }
    Ok(())
}

/// Subtracts a name's cost from `left`, and fails once `MAX_TABLE` is used up.
fn spend(left: &mut usize, name: &[u8]) -> Result<()> {
    *left = left.checked_sub(name.len() + 32).ok_or("its symbols' names are too long")?;
    Ok(())
}

fn plain(format: Format, name: &[u8]) -> Option<&[u8]> {
    if format == Format::MachO { name.strip_prefix(b"_") } else { Some(name) }
}

/// A file's exports, sorted by name. The names are copies, because Mach-O's export trie stores no whole names.
#[derive(Debug, Clone)]
pub(super) struct Exports(Vec<(Vec<u8>, Export<'static>)>);

impl Exports {
    pub fn read(format: Format, data: &[u8]) -> Result<Self> {
        let (mut all, mut left) = (Vec::new(), MAX_TABLE);
        with_file!(format, data, |file| {
            let code = file.sections().filter(|section| section.kind() == SectionKind::Text).take(32);
            let code: Vec<_> = code.map(|code| code.address()..code.address().saturating_add(code.size())).collect();
            for export in file.exports()? {
                let export = export?;
                let NameOrOrdinal::Name(name) = export.name() else { continue };
                spend(&mut left, name)?;
                let is_code = |address| code.iter().any(|range| range.contains(&address));
                let facts = Export {
                    name: &[],
                    strong_function: matches!(export.target(), ExportTarget::Address { address } if is_code(address))
                        && !export.is_weak(),
                    weak: export.is_weak(),
                    thread_local: matches!(export.target(), ExportTarget::TlvDescriptor { .. }),
                    superseded: false,
                    unique: false,
                };
                all.extend(plain(format, name).map(|name| (name.to_vec(), facts)));
            }
        });
        all.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        Ok(Self(all))
    }

    pub fn iter(&self) -> impl Iterator<Item = Export<'_>> {
        self.0.iter().map(|(name, facts)| Export { name, ..*facts })
    }

    pub fn contains(&self, name: &[u8]) -> bool {
        self.0.binary_search_by(|(other, _)| other[..].cmp(name)).is_ok()
    }
}

/// Returns the imports that name a library, except weak imports and imports by ordinal.
pub(super) fn imports(format: Format, data: &[u8]) -> Result<Vec<Import<'_>>> {
    let (mut all, mut left) = (Vec::new(), MAX_TABLE);
    with_file!(format, data, |file| {
        for import in file.imports()? {
            let import = import?;
            let name = if let NameOrOrdinal::Name(name) = import.name() { name } else { &[] };
            spend(&mut left, name)?;
            if !name.is_empty() && !import.is_weak() && !import.library().is_empty() {
                all.extend(plain(format, name).map(|name| Import::from_library(name, import.library())));
            }
        }
    });
    Ok(all)
}

/// Returns the string constant that an exported function returns, if the function does nothing else.
pub(super) fn returned_string<'a>(
    format: Format,
    arch: Arch,
    data: &'a [u8],
    function: &[u8],
) -> Result<Option<&'a [u8]>> {
    let mut left = MAX_TABLE;
    with_file!(format, data, |file| {
        let from = |address: u64| {
            file.sections().find_map(|section| {
                let offset = usize::try_from(address.checked_sub(section.address())?).ok()?;
                section.data().ok()?.get(offset..).filter(|rest| !rest.is_empty())
            })
        };
        for export in file.exports()? {
            let export = export?;
            let NameOrOrdinal::Name(name) = export.name() else { continue };
            spend(&mut left, name)?;
            if let (true, ExportTarget::Address { address }) = (plain(format, name) == Some(function), export.target())
            {
                return Ok(constant::string(arch, address, from));
            }
        }
    });
    Ok(None)
}

/// Returns the bytes of each section that has one of these names.
pub(super) fn sections<'a>(format: Format, data: &'a [u8], names: &[&str]) -> Result<Vec<&'a [u8]>> {
    with_file!(format, data, |file| {
        let named = file.sections().filter(|section| section.name().is_ok_and(|name| names.contains(&name)));
        Ok(named.take(32).map(|section| section.data()).collect::<object::Result<_>>()?)
    })
}
