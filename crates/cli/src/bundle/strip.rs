//! Removes the symbol tables that the loader does not read.

use crate::{Error, Result, process};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader};
use object::{Endianness, elf};
use std::path::{Path, PathBuf};
use std::process::Command;
use tensorlink_inspect::{Format, SharedObject};
use tensorlink_locate::cuda;
use tensorlink_locate::files::name;

const ADVICE: &str = "install binutils, or set STRIP to a program such as llvm-strip";

pub struct Strip(PathBuf);

impl Strip {
    pub fn find(format: Format) -> Result<Self> {
        if format != Format::Elf {
            return Err(Error::new("--strip is supported only for files for Linux").help("bundle without --strip"));
        }
        let program = std::env::var_os("STRIP").filter(|name| !name.is_empty()).unwrap_or_else(|| "strip".into());
        let missing = |_| Error::new(format_args!("there is no {} on PATH", program.display())).help(ADVICE);
        which::which(&program).map(Self).map_err(missing)
    }

    /// Strips the copy of a file, unless it is NVIDIA's or has nothing to remove.
    pub fn run(&self, original: &SharedObject, copy: &Path) -> Result<()> {
        if removable_bytes(original) == 0 {
            return Ok(());
        }
        process::stdout(Command::new(&self.0).arg(copy)).map_err(|error| error.help(ADVICE))?;
        // Some releases of strip damage a file that patchelf has changed, as it has those of a wheel.
        let stripped = SharedObject::open(copy)?;
        if !matches!((loaded_sections(original), loaded_sections(&stripped)), (Some(old), Some(new)) if old == new) {
            return Err(Error::new(format_args!("{} damaged its copy of {}", self.0.display(), name(copy)))
                .with("folder", "is as it was")
                .help("set STRIP to another program, such as llvm-strip, or bundle without --strip"));
        }
        Ok(())
    }
}

/// Returns how many bytes `--strip` takes off a file.
pub fn removable_bytes(object: &SharedObject) -> u64 {
    const SECTIONS: [&str; 8] = [
        ".symtab",
        ".strtab",
        ".debug_info",
        ".debug_str",
        ".debug_line",
        ".debug_loc",
        ".debug_loclists",
        ".debug_ranges",
    ];
    if object.format() != Format::Elf || cuda::is_nvidias(name(object.path())) {
        return 0;
    }
    SECTIONS.iter().filter_map(|section| Some(object.section(section).ok()??.len() as u64)).sum()
}

/// Returns the address and the bytes of each section as the loader maps it, or `None` if it could not map them all.
/// The dynamic symbols are left out, since they have section numbers, which may change.
fn loaded_sections(object: &SharedObject) -> Option<Vec<(u64, &[u8])>> {
    let data = object.bytes();
    let header = elf::FileHeader64::<Endianness>::parse(data).ok()?;
    let endian = header.endian().ok()?;
    let segments = header.program_headers(endian, data).ok()?.iter().filter(|one| one.p_type(endian) == elf::PT_LOAD);
    let is_aligned = |segment: &elf::ProgramHeader64<_>| {
        segment.p_vaddr(endian).wrapping_sub(segment.p_offset(endian)).is_multiple_of(segment.p_align(endian).max(1))
    };
    if !segments.clone().all(is_aligned) {
        return None;
    }

    let mut sections = Vec::new();
    for section in header.sections(endian, data).ok()?.iter() {
        let (address, size) = (section.sh_addr(endian), section.sh_size(endian));
        let has_bytes = size > 0 && ![elf::SHT_NOBITS, elf::SHT_DYNSYM].contains(&section.sh_type(endian));
        if has_bytes && section.sh_flags(endian).contains(elf::SHF_ALLOC) {
            let mut mapped =
                segments.clone().filter_map(|segment| segment.data_range(endian, data, address, size).ok()?);
            sections.push((address, mapped.next()?));
        }
    }
    sections.sort_by_key(|(address, _)| *address);
    Some(sections)
}
