//! The other libraries that a set of archives could be linked with.

use super::Request;
use crate::files::{self, link_name};
use crate::{Env, Result, Target};
use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use tensorlink_inspect::SharedObject;
use tensorlink_inspect::archive::Archive;
use tensorlink_locate::needs;

/// The libraries that the compiler links into every C++ program.
const TOOLCHAIN: [&str; 7] =
    ["libstdc++.so.6", "libm.so.6", "libc.so.6", "libgcc_s.so.1", "libdl.so.2", "libpthread.so.0", "librt.so.1"];

/// Prefixes of the names that linkers, start files and the static parts of the C and C++ libraries define.
const BUILT_IN: [&[u8]; 11] = [
    b"__",
    b"_GLOBAL_",
    b"_DYNAMIC",
    b"_ZSt",
    b"_ZNSt",
    b"_ZNKSt",
    b"atexit",
    b"at_quick_exit",
    b"pthread_atfork",
    b"_end",
    b"_etext",
];

/// Prefixes of reserved names that do come from a library: libatomic, LLVM's OpenMP and the CUDA runtime.
const RUNTIME_LIBRARIES: [&[u8]; 3] = [b"__atomic_", b"__kmpc_", b"__cuda"];

/// A library that may supply symbols.
pub(super) enum Supplier {
    Shared(Rc<SharedObject>),
    Archive(Archive),
}

impl Supplier {
    pub fn path(&self) -> &Path {
        match self {
            Self::Shared(object) => object.path(),
            Self::Archive(archive) => archive.path(),
        }
    }

    pub fn is_shared(&self) -> bool {
        matches!(self, Self::Shared(_))
    }

    /// Returns those of the sorted `names` that the library defines.
    pub fn supplies<'a>(&self, names: &[&'a [u8]]) -> Vec<&'a [u8]> {
        match self {
            Self::Shared(object) => object.defined_among(names).unwrap_or_default(),
            Self::Archive(archive) => indexed(archive, names),
        }
    }
}

/// Returns those of the sorted `names` that are in an archive's index.
pub(super) fn indexed<'a>(archive: &Archive, names: &[&'a [u8]]) -> Vec<&'a [u8]> {
    let index = archive.index().unwrap_or_default();
    let mut found: Vec<_> = index.iter().filter_map(|name| Some(names[names.binary_search(name).ok()?])).collect();
    found.sort_unstable();
    found.dedup();
    found
}

/// The possible suppliers, in three tiers. A later tier is read only if the earlier ones leave a symbol undefined.
pub(super) struct Candidates<'a> {
    env: &'a Env,
    target: &'a Target,
    request: &'a Request,
    dirs: &'a [PathBuf],
    toolchain: Vec<Rc<SharedObject>>,
    tiers: [OnceCell<Vec<Supplier>>; 3],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tier {
    /// The libraries that the install names.
    Named,
    /// Those in the install's folders.
    InFolders,
    /// Those of the target's system, which the install says nothing of.
    System,
}

impl Tier {
    pub const ALL: [Self; 3] = [Self::Named, Self::InFolders, Self::System];
}

impl<'a> Candidates<'a> {
    pub fn new(env: &'a Env, target: &'a Target, request: &'a Request, dirs: &'a [PathBuf]) -> Result<Self> {
        let graph = target.loader(env)?.resolve(&TOOLCHAIN.map(String::from));
        let toolchain = graph.loaded.into_iter().map(|library| library.object).collect();
        Ok(Self { env, target, request, dirs, toolchain, tiers: Default::default() })
    }

    /// Drops from sorted `names` those that come with the compiler.
    pub fn drop_built_in(&self, names: &mut Vec<&[u8]>) -> Result<()> {
        for object in &self.toolchain {
            let defined = object.defined_among(names)?;
            names.retain(|name| defined.binary_search(name).is_err());
        }
        Ok(())
    }

    /// Fails if the system may not supply one of the sorted `names`.
    pub fn refuse_reserved(&self, names: &[&[u8]]) -> Result<()> {
        let needed = self.request.reserved.iter().find(|(name, _)| names.binary_search(&name.as_bytes()).is_ok());
        needed.map_or(Ok(()), |(_, error)| Err(error.clone()))
    }

    /// Returns the symbols that the loader could not bind if a program loaded the shared ones of these libraries. They
    /// are sorted, and each comes with a library that imports it.
    pub fn unmet_imports(&self, libraries: &[&Supplier]) -> Result<Vec<(Vec<u8>, PathBuf)>> {
        let mut roots = Vec::new();
        for library in libraries {
            if let Supplier::Shared(object) = library {
                roots.push(Rc::clone(object));
            }
        }
        if roots.is_empty() || self.target.crt_static {
            return Ok(Vec::new());
        }

        let graph = needs::complete(self.env, &mut self.target.loader(self.env)?, &roots, self.dirs)?.graph;
        let mut unmet: Vec<(Vec<u8>, PathBuf)> = Vec::new();
        for missing in graph.missing_symbols()? {
            // A library that this machine lacks may define any of them.
            if graph.missing.iter().any(|library| library.needed_by == Some(missing.needed_by)) {
                continue;
            }
            let user = graph.loaded[missing.needed_by].object.path();
            let mut names: Vec<_> = missing.imports.iter().map(|import| import.name()).collect();
            names.sort_unstable();
            self.drop_built_in(&mut names)?;
            for name in names {
                if let Err(place) = unmet.binary_search_by(|(known, _)| known.as_slice().cmp(name)) {
                    unmet.insert(place, (name.to_vec(), user.to_owned()));
                }
            }
        }
        Ok(unmet)
    }

    pub fn tier(&self, tier: Tier) -> Result<&[Supplier]> {
        if let Some(libraries) = self.tiers[tier as usize].get() {
            return Ok(libraries);
        }
        let mut loader = self.target.loader(self.env)?;
        let inside = |dirs: &[PathBuf]| dirs.iter().flat_map(|dir| files::entries(dir)).collect::<Vec<_>>();
        let paths = match tier {
            Tier::Named => self.request.dependencies.clone(),
            Tier::InFolders => inside(self.dirs),
            // A sysroot or a cross toolchain usually has no ld.so.cache.
            Tier::System if self.target.is_cross() => {
                [inside(&self.target.library_path(self.env)?), loader.all_cached(), inside(&loader.default_dirs())]
                    .concat()
            }
            Tier::System => [inside(&self.target.library_path(self.env)?), loader.all_cached()].concat(),
        };
        // A shared library with the name of one of the link's own archives must never be taken.
        let is_foreign = |path: &PathBuf| self.request.scanned.iter().all(|own| link_name(own) != link_name(path));
        let root = self.target.root(self.env)?;
        let real = |path: PathBuf| files::followed(&root, &path);
        let open = |path: PathBuf| {
            let archive = path.with_file_name(format!("lib{}.a", link_name(&path)));
            if archive == path || (self.target.crt_static && real(archive.clone()).is_some()) {
                let archive = Archive::open(real(archive)?)
                    .ok()
                    .filter(|archive| archive.arch().is_none_or(|arch| arch == self.target.arch));
                return archive.map(Supplier::Archive);
            }
            files::name(&path)
                .contains(".so")
                .then(|| loader.open(&real(path)?).ok().flatten().map(Supplier::Shared))?
        };
        let libraries = paths.into_iter().filter(is_foreign).filter_map(open).collect();
        Ok(self.tiers[tier as usize].get_or_init(|| libraries))
    }
}

/// Returns whether an undefined symbol needs no library of its own.
pub(super) fn is_built_in(name: &[u8]) -> bool {
    let has_any = |prefixes: &[&[u8]]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    has_any(&BUILT_IN) && !has_any(&RUNTIME_LIBRARIES)
}
