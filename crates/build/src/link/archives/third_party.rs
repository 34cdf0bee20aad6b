//! Chooses, by their symbols, the other libraries that a set of archives needs.

use crate::files::{self, link_name};
use crate::{Env, Result, Target};
use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use tensorlink_inspect::SharedObject;
use tensorlink_inspect::archive::Archive;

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
    /// The link's own archives. A shared library of the same name must never be taken.
    own: &'a [PathBuf],
    named: &'a [PathBuf],
    dirs: &'a [PathBuf],
    toolchain: Vec<Rc<SharedObject>>,
    tiers: [OnceCell<Vec<Supplier>>; 3],
}

/// The tier of libraries that the install says nothing of.
pub(super) const SYSTEM_TIER: usize = 2;

impl<'a> Candidates<'a> {
    pub fn new(
        env: &'a Env,
        target: &'a Target,
        own: &'a [PathBuf],
        named: &'a [PathBuf],
        dirs: &'a [PathBuf],
    ) -> Result<Self> {
        let graph = target.loader(env)?.resolve(&TOOLCHAIN.map(String::from));
        let toolchain = graph.loaded.into_iter().map(|library| library.object).collect();
        Ok(Self { env, target, own, named, dirs, toolchain, tiers: Default::default() })
    }

    /// Drops from sorted `names` those that come with the compiler.
    pub fn drop_built_in(&self, names: &mut Vec<&[u8]>) -> Result<()> {
        for object in &self.toolchain {
            let defined = object.defined_among(names)?;
            names.retain(|name| defined.binary_search(name).is_err());
        }
        Ok(())
    }

    /// Returns one tier: the libraries that the install names, those in its folders, or those of the target's system.
    pub fn tier(&self, tier: usize) -> Result<&[Supplier]> {
        if let Some(libraries) = self.tiers[tier].get() {
            return Ok(libraries);
        }
        let mut loader = self.target.loader(self.env)?;
        let inside = |dirs: &[PathBuf]| dirs.iter().flat_map(|dir| files::entries(dir)).collect::<Vec<_>>();
        let paths = match tier {
            0 => self.named.to_vec(),
            1 => inside(self.dirs),
            // A sysroot or a cross toolchain usually has no ld.so.cache.
            _ if self.target.is_cross() => {
                [inside(&self.target.library_path(self.env)?), loader.all_cached(), inside(&loader.default_dirs())]
                    .concat()
            }
            _ => [inside(&self.target.library_path(self.env)?), loader.all_cached()].concat(),
        };
        let is_foreign = |path: &PathBuf| self.own.iter().all(|own| link_name(own) != link_name(path));
        // A link in a sysroot may have an absolute target, which this machine would look for in its own folders.
        let root = self.target.root(self.env)?;
        let is_in_sysroot = |path: &Path| root.is_image() && path.starts_with(root.join("/"));
        let real = |path: PathBuf| is_in_sysroot(&path).then(|| root.real(&path)).flatten().unwrap_or(path);
        let open = |path: PathBuf| {
            let archive = path.with_file_name(format!("lib{}.a", link_name(&path)));
            if archive == path || (self.target.crt_static && real(archive.clone()).is_file()) {
                let archive = Archive::open(real(archive))
                    .ok()
                    .filter(|archive| archive.arch().is_none_or(|arch| arch == self.target.arch));
                return archive.map(Supplier::Archive);
            }
            files::name(&path).contains(".so").then(|| loader.open(&real(path)).ok().flatten().map(Supplier::Shared))?
        };
        let libraries = paths.into_iter().filter(is_foreign).filter_map(open).collect();
        Ok(self.tiers[tier].get_or_init(|| libraries))
    }
}

/// Returns whether an undefined symbol needs no library of its own.
pub(super) fn is_built_in(name: &[u8]) -> bool {
    let has_any = |prefixes: &[&[u8]]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    has_any(&BUILT_IN) && !has_any(&RUNTIME_LIBRARIES)
}

/// Returns the library that defines the most of `names`, and those names. So protobuf wins over protobuf-lite.
pub(super) fn best<'l, 'n>(libraries: &'l [Supplier], names: &[&'n [u8]]) -> Option<(&'l Supplier, Vec<&'n [u8]>)> {
    let offers = libraries.iter().rev().map(|library| (library, library.supplies(names)));
    offers.filter(|(_, supplied)| !supplied.is_empty()).max_by_key(|(_, supplied)| supplied.len())
}
