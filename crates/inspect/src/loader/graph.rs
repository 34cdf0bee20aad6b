//! The outcome of a search: what loads, and what stands in the way.

use crate::{Error, Format, Import, Result, SharedObject};
use std::rc::Rc;

/// The rule by which the loader finds a library.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rule {
    /// The needed name is a path.
    Path,
    /// `DT_RPATH` or `LC_RPATH` of the file that needs it, or of one that led to that file.
    Rpath,
    /// `LD_LIBRARY_PATH`, `DYLD_LIBRARY_PATH`, or `PATH` on Windows.
    LibraryPath,
    /// `DT_RUNPATH` of the file that needs it.
    Runpath,
    /// `ld.so.cache`.
    Cache,
    /// One of the loader's built-in folders.
    DefaultDir,
    /// It is the file that the search began with.
    Start,
    /// It is the loader itself.
    Interpreter,
    /// It is in the program's folder, on Windows.
    ProgramDir,
    /// It is in the current folder, on Windows.
    WorkingDir,
}

/// A library that loads.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Loaded {
    /// The file.
    pub object: Rc<SharedObject>,
    /// The needed names that it answers to, besides its SONAME.
    pub names: Vec<String>,
    /// The index of the first library that needs it; `None` for the program.
    pub needed_by: Option<usize>,
    /// How it was found.
    pub rule: Rule,
}

/// A needed library that does not load.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Missing {
    /// The needed name.
    pub name: String,
    /// The index of the first library that needs it; `None` for the program.
    pub needed_by: Option<usize>,
    /// The damaged file at which the search ended, if it did at one.
    pub damaged: Option<Error>,
}

/// A symbol version that a loaded library lacks.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct MissingVersion {
    /// The version, such as `GLIBCXX_3.4.31`.
    pub version: String,
    /// The needed name of the library that lacks it.
    pub name: String,
    /// The index of that library.
    pub provider: usize,
    /// The index of the library that needs the version.
    pub needed_by: usize,
}

/// The imports of one library that no loaded one defines.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct MissingSymbols<'a> {
    /// The index of that library.
    pub needed_by: usize,
    /// The imports.
    pub imports: Vec<Import<'a>>,
}

/// Every library of a program, in load order.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Graph {
    /// The libraries that load.
    pub loaded: Vec<Loaded>,
    /// The libraries that do not, each once.
    pub missing: Vec<Missing>,
    /// The needed names that the target's system is taken to have, each once. Most are no files that could be read.
    pub assumed: Vec<String>,
    /// Whether the search ended at its limit of 4,096 names.
    pub is_cut_short: bool,
}

impl Graph {
    /// The index of the loaded library that a needed name stands for.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.loaded.iter().position(|library| {
            let object = &library.object;
            let is_own_name = match object.format() {
                Format::Elf => object.soname() == Some(name),
                Format::Pe => object.path().file_name().is_some_and(|file| file.eq_ignore_ascii_case(name)),
                Format::MachO => object.soname() == Some(name) && name.starts_with("@rpath/"),
            };
            is_own_name || library.names.iter().any(|known| known == name)
        })
    }

    /// The symbols that loaded libraries ask of each other in vain.
    pub fn missing_symbols(&self) -> Result<Vec<MissingSymbols<'_>>> {
        let tables = self.loaded.iter().map(|library| library.object.symbols()).collect::<Result<Vec<_>>>()?;
        let mut missing = Vec::new();
        for (needed_by, table) in tables.iter().enumerate() {
            let mut imports = table.imports()?;
            let has_unread = self.loaded[needed_by].object.needed().iter().any(|name| self.assumed.contains(name));
            imports.retain(|import| match import.library().map(String::from_utf8_lossy) {
                None => !has_unread && !tables.iter().any(|other| other.satisfies(import)),
                Some(name) => self
                    .position(&name)
                    .is_some_and(|index| !self.loaded[index].object.reexports() && !tables[index].satisfies(import)),
            });
            missing.extend((!imports.is_empty()).then_some(MissingSymbols { needed_by, imports }));
        }
        Ok(missing)
    }

    /// The symbol versions that loaded libraries ask of each other in vain.
    pub fn missing_versions(&self) -> Vec<MissingVersion> {
        let mut missing = Vec::new();
        for (needed_by, library) in self.loaded.iter().enumerate() {
            for need in library.object.version_needs() {
                let Some(provider) = self.position(&need.library) else { continue };
                let defined = self.loaded[provider].object.versions();
                // The loader only warns of a library that has no versions at all.
                if !defined.is_empty() && !defined.contains(&need.version) {
                    let (version, name) = (need.version.clone(), need.library.clone());
                    missing.push(MissingVersion { version, name, provider, needed_by });
                }
            }
        }
        missing
    }
}
