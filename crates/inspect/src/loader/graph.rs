//! The outcome of a search: the libraries that load, and the libraries, versions and symbols that are missing.

use crate::{Error, Format, Import, Result, SharedObject};
use std::rc::Rc;

/// The rule by which the loader finds a library.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rule {
    /// The needed name is a path.
    Path,
    /// The library is in the `DT_RPATH` or `LC_RPATH` of the file that needs it, or of one that loaded that file.
    Rpath,
    /// The library is in `LD_LIBRARY_PATH`, `DYLD_LIBRARY_PATH`, or `PATH` on Windows.
    LibraryPath,
    /// The library is in the `DT_RUNPATH` of the file that needs it.
    Runpath,
    /// The library is listed in `ld.so.cache`.
    Cache,
    /// The library is in one of the loader's built-in folders.
    DefaultDir,
    /// The file is the one that the search began with.
    Start,
    /// The file is the ELF interpreter, which is the loader itself.
    Interpreter,
    /// The DLL is in the program's folder, on Windows.
    ProgramDir,
    /// The DLL is in the current folder, on Windows.
    WorkingDir,
}

/// A library that loads.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Loaded {
    /// The library's file.
    pub object: Rc<SharedObject>,
    /// The needed names that resolved to this library, besides its SONAME.
    pub names: Vec<String>,
    /// The index in [`Graph::loaded`] of the first file that needs this library; `None` for the program.
    pub needed_by: Option<usize>,
    /// The rule by which the library was found.
    pub rule: Rule,
    /// Whether the library was opened with `dlopen`, and is not a need of another.
    pub is_opened: bool,
}

/// A needed library that does not load.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Missing {
    /// The name under which the library is needed, as in `DT_NEEDED`.
    pub name: String,
    /// The index in [`Graph::loaded`] of the first file that needs this library; `None` for the program.
    pub needed_by: Option<usize>,
    /// The error, if the search stopped at a damaged file.
    pub damaged: Option<Error>,
}

/// A symbol version that a loaded library lacks.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct MissingVersion {
    /// The version, such as `GLIBCXX_3.4.31`.
    pub version: String,
    /// The `DT_NEEDED` name of the library that lacks the version.
    pub name: String,
    /// The index in [`Graph::loaded`] of the library that lacks the version.
    pub provider: usize,
    /// The index in [`Graph::loaded`] of the library that needs the version.
    pub needed_by: usize,
}

/// The imports of one library that no loaded library defines.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct MissingSymbols<'a> {
    /// The index in [`Graph::loaded`] of the library that imports the symbols.
    pub needed_by: usize,
    /// The unresolved imports.
    pub imports: Vec<Import<'a>>,
}

/// Every library of a program, in load order.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Graph {
    /// The libraries that load.
    pub loaded: Vec<Loaded>,
    /// The needed libraries that do not load, each listed once.
    pub missing: Vec<Missing>,
    /// The needed names that the target system is assumed to provide, each listed once. Most have no readable file.
    pub assumed: Vec<String>,
    /// Whether the search ended at its limit of 4,096 names.
    pub is_cut_short: bool,
}

impl Graph {
    /// Returns the index of the loaded library that a needed name resolves to.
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

    /// Returns the imported symbols that no loaded library defines. Fails if a library's symbol table is damaged.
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

    /// Returns the symbol versions that a loaded library needs, and that the library it names does not define.
    pub fn missing_versions(&self) -> Vec<MissingVersion> {
        let mut missing = Vec::new();
        for (needed_by, library) in self.loaded.iter().enumerate() {
            for need in library.object.version_needs() {
                let Some(provider) = self.position(&need.library) else { continue };
                let defined = self.loaded[provider].object.versions();
                // The loader only prints a warning if the library defines no versions at all.
                if !defined.is_empty() && !defined.contains(&need.version) {
                    let (version, name) = (need.version.clone(), need.library.clone());
                    missing.push(MissingVersion { version, name, provider, needed_by });
                }
            }
        }
        missing
    }
}
