//! The dynamic linking information of a file of any format, and the code that reads it from ELF.

use super::{Header, VersionNeed};
use object::read::StringTable;
use object::read::elf::{Dyn, FileHeader, ProgramHeader, SectionTable};
use object::{Endianness, elf};
use std::cell::Cell;

/// The maximum number of libraries that one file may need.
const MAX_NEEDED: usize = 1024;
/// The maximum total bytes of names, search paths and versions in one file. Each entry counts as 16 extra bytes.
const MAX_TEXT: usize = 256 << 10;

pub(super) type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Debug, Clone, Default)]
pub(super) struct Dynamic {
    pub interpreter: Option<String>,
    pub soname: Option<String>,
    pub needed: Vec<String>,
    /// The entries of `needed` that the file can start without: weak dylibs and delay-loaded DLLs.
    pub optional: Vec<String>,
    /// Mach-O's `LC_RPATH` entries.
    pub run_paths: Vec<String>,
    /// Mach-O's current and compatibility versions.
    pub dylib_versions: [u32; 2],
    /// Whether the file re-exports another library (`LC_REEXPORT_DYLIB`).
    pub reexports: bool,
    pub is_program: bool,
    pub rpath: Option<String>,
    pub runpath: Option<String>,
    pub no_default_dirs: bool,
    pub version_needs: Vec<VersionNeed>,
    pub versions: Vec<String>,
    pub has_sections: bool,
    pub is_object_file: bool,
    pub needs_executable_stack: bool,
}

/// Copies strings out of a file, up to a total limit, because many entries can point to one long string.
pub(super) struct Budget(Cell<usize>);

impl Budget {
    pub fn new() -> Self {
        Self(Cell::new(MAX_TEXT))
    }

    pub fn text(&self, bytes: &[u8]) -> Result<String> {
        let left = self.0.get().checked_sub(bytes.len() + 16);
        self.0.set(left.ok_or_else(|| format!("its names take more than {} KiB", MAX_TEXT >> 10))?);
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }
}

impl Dynamic {
    pub fn read(data: &[u8]) -> Result<Self> {
        let header = Header::parse(data)?;
        let (endian, budget) = (header.endian()?, Budget::new());
        let (sections, segments) = (header.sections(endian, data)?, header.program_headers(endian, data)?);
        let mut facts = Self {
            has_sections: !sections.is_empty(),
            is_object_file: ![elf::ET_EXEC, elf::ET_DYN].contains(&header.e_type(endian)),
            ..Self::default()
        };
        let stack = segments.iter().find(|segment| segment.p_type(endian) == elf::PT_GNU_STACK);
        // glibc takes a file that does not say for one that needs it, on x86-64 but not on AArch64.
        let by_default = header.e_machine(endian) == elf::EM_X86_64;
        facts.needs_executable_stack = stack.map_or(by_default, |stack| stack.p_flags(endian).contains(elf::PF_X));
        for segment in segments {
            segment.data(endian, data).map_err(|()| "a segment lies past the end")?;
            if let Some(path) = segment.interpreter(endian, data)? {
                facts.interpreter = Some(budget.text(path)?);
                facts.is_program = true;
            }
        }
        let table = sections.dynamic_table(endian, data)?;
        let (entries, strings) = if facts.has_sections {
            (table.dynamics(), *table.strings())
        } else {
            by_segments(endian, data, segments)?
        };
        for entry in entries.iter().take_while(|entry| entry.tag(endian) != elf::DT_NULL) {
            let text = || budget.text(entry.string(endian, strings)?);
            match entry.tag(endian) {
                elf::DT_SONAME => facts.soname = Some(text()?),
                elf::DT_NEEDED => facts.need(text()?)?,
                elf::DT_RPATH => facts.rpath = Some(text()?),
                elf::DT_RUNPATH => facts.runpath = Some(text()?),
                elf::DT_FLAGS_1 => facts.no_default_dirs = entry.val(endian) & elf::DF_1_NODEFLIB.0 != 0,
                _ => {}
            }
        }
        facts.read_versions(endian, data, &sections, &budget)?;
        Ok(facts)
    }

    pub fn need(&mut self, name: String) -> Result<()> {
        self.needed.push(name);
        if self.needed.len() > MAX_NEEDED {
            Err(format!("it needs more than {MAX_NEEDED} libraries").into())
        } else {
            Ok(())
        }
    }

    fn read_versions(
        &mut self,
        endian: Endianness,
        data: &[u8],
        sections: &SectionTable<Header>,
        budget: &Budget,
    ) -> Result<()> {
        if let Some((mut needs, link)) = sections.gnu_verneed(endian, data)? {
            let strings = sections.strings(endian, data, link)?;
            while let Some((need, mut versions)) = needs.next()? {
                while let Some(version) = versions.next()? {
                    let library = budget.text(need.file(endian, strings)?)?;
                    if !version.vna_flags.get(endian).contains(elf::VER_FLG_WEAK) {
                        let version = budget.text(version.name(endian, strings)?)?;
                        self.version_needs.push(VersionNeed { library, version });
                    }
                }
            }
        }
        if let Some((mut definitions, link)) = sections.gnu_verdef(endian, data)? {
            let strings = sections.strings(endian, data, link)?;
            while let Some((_, mut names)) = definitions.next()? {
                if let Some(name) = names.next()? {
                    self.versions.push(budget.text(name.name(endian, strings)?)?);
                }
            }
        }
        Ok(())
    }
}

/// Finds the dynamic table and its strings through the program headers, for a file without section headers.
fn by_segments<'a>(
    endian: Endianness,
    data: &'a [u8],
    segments: &'a [elf::ProgramHeader64<Endianness>],
) -> Result<(&'a [elf::Dyn64<Endianness>], StringTable<'a>)> {
    let entries = segments.iter().find_map(|segment| segment.dynamic(endian, data).transpose()).transpose()?;
    let entries = entries.unwrap_or_default();
    let value = |tag| Some(entries.iter().find(|entry| entry.tag(endian) == tag)?.val(endian));
    let strings = value(elf::DT_STRTAB).zip(value(elf::DT_STRSZ)).and_then(|(address, size)| {
        segments.iter().find_map(|segment| segment.data_range(endian, data, address, size).ok()?)
    });
    Ok((entries, StringTable::new(strings.unwrap_or_default())))
}
