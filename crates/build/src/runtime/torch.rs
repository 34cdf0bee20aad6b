//! A shared libtorch as machines that only run it have it: perhaps with no headers, and only under its SONAMEs.

use super::Loadable;
use crate::backend::Backend;
use crate::search::{Library, Place};
use crate::shared::link_name;
use crate::target::Target;
use crate::torch::{self, install, layout, metadata};
use crate::{Env, Error, Result, Version, files, vars};
use std::fmt;
use std::path::{Path, PathBuf};
use tensorlink_inspect::loader::Graph;
use tensorlink_inspect::{Arch, SharedObject};

pub(super) struct Libraries {
    lib_dir: PathBuf,
    main: SharedObject,
    /// Unless nothing states it.
    version: Option<Version>,
    variant: String,
    cxx11_abi: bool,
    backends: Vec<Backend>,
}

/// What a shim needs of a libtorch.
pub struct Fit<'a> {
    /// The release whose headers it was compiled with.
    pub version: Version,
    pub cxx11_abi: bool,
    pub shim: &'a SharedObject,
}

pub(super) fn places() -> Vec<Place<Libraries>> {
    // As in a build, this setting outranks the others.
    let python_first: Place<Libraries> = |search| match search.env.flag(vars::LIBTORCH_USE_PYTORCH)? {
        Some(true) => search.ask_python(),
        _ => Ok(()),
    };
    let settings: Place<Libraries> = |search| search.settings(&[vars::LIBTORCH_LIB, vars::LIBTORCH]);
    [python_first, settings].into_iter().chain(torch::locate::places()).collect()
}

fn file(lib_dir: &Path, name: &str) -> Option<PathBuf> {
    let plain = lib_dir.join(format!("lib{name}.so"));
    let versioned = || {
        let (entries, start) = (std::fs::read_dir(lib_dir).ok()?, format!("lib{name}.so."));
        let names = entries.flatten().map(|entry| entry.file_name());
        names.filter(|name| name.as_encoded_bytes().starts_with(start.as_bytes())).min().map(|name| lib_dir.join(name))
    };
    if plain.symlink_metadata().is_ok() { Some(plain) } else { versioned() }
}

impl Library for Libraries {
    const NAME: &str = torch::Install::NAME;
    const SETTING: &str = torch::Install::SETTING;
    const PYTHON_PACKAGE: &str = torch::Install::PYTHON_PACKAGE;
    const PKG_CONFIG: &[&str] = torch::Install::PKG_CONFIG;
    const MAIN_FILE: &str = torch::Install::MAIN_FILE;

    fn lib_dir(hint: &Path, arch: Arch) -> std::result::Result<PathBuf, &'static str> {
        layout::candidates(hint, arch).into_iter().find(|dir| Self::is_in(dir)).ok_or("has no libtorch_cpu.so")
    }

    fn is_in(dir: &Path) -> bool {
        file(dir, "torch_cpu").is_some()
    }

    fn include_dir(_: &Path, _: Arch) -> Option<PathBuf> {
        None
    }

    fn read(env: &Env, lib_dir: &Path, _: Option<&Path>, _: &str) -> Result<Self> {
        let open = |name| {
            let path = file(lib_dir, name).ok_or_else(|| Error::new(format_args!("lib{name}.so is missing")))?;
            Ok::<_, Error>(SharedObject::open(path)?)
        };
        let main = open("torch_cpu")?;
        Target::from_env(env)?.check(main.path(), main.arch())?;
        let has = |backend: &Backend| backend.libraries().first().is_some_and(|name| file(lib_dir, name).is_some());
        let backends: Vec<_> = Backend::ALL.into_iter().filter(has).collect();
        let label = metadata::stated_label(lib_dir);
        let by_soname =
            Version::parse(main.soname().and_then(|name| name.strip_prefix("libtorch_cpu.so.")).unwrap_or_default());
        let stated = label.as_deref().and_then(Version::parse);
        Ok(Self {
            lib_dir: lib_dir.to_owned(),
            version: stated.filter(|stated| by_soname.is_none_or(|own| own.series() == stated.series())).or(by_soname),
            variant: install::variant(&backends, label.as_deref(), layout::own_include_dir(lib_dir).as_deref()),
            cxx11_abi: install::has_cxx11_abi(&open("c10")?)?,
            backends,
            main,
        })
    }

    fn folder(&self) -> &Path {
        &self.lib_dir
    }
}

impl fmt::Display for Libraries {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.lib_dir.display().fmt(f)
    }
}

impl Loadable for Libraries {
    const CORE: &[&str] = &["torch_cpu", "c10"];
    // `places` has them, after the one that outranks them.
    const SETTINGS: &[&str] = &[];

    fn main(&self) -> &Path {
        self.main.path()
    }

    fn release(&self) -> (String, &str) {
        (self.version.map_or_else(|| "?".to_owned(), |version| version.to_string()), &self.variant)
    }

    fn backends(&self) -> &[Backend] {
        &self.backends
    }

    fn files(&self, with_cuda: bool) -> Vec<PathBuf> {
        let backends = with_cuda.then_some(Backend::Cuda).into_iter().chain([Backend::Cpu]);
        backends.flat_map(Backend::libraries).filter_map(|name| file(&self.lib_dir, name)).collect()
    }

    fn dirs(&self) -> Vec<PathBuf> {
        layout::library_dirs(&self.lib_dir)
    }

    fn registers(&self, files: &[PathBuf]) -> Vec<Backend> {
        let is_among =
            |backend: &Backend| files.iter().any(|file| backend.libraries().first() == Some(&link_name(file)));
        self.backends.iter().copied().filter(is_among).collect()
    }
}

impl Fit<'_> {
    /// With `graph`, which is all that would be loaded, it checks the shim's every symbol.
    pub(super) fn check(&self, libraries: &Libraries, graph: Option<&Graph>) -> Result<()> {
        let ((major, minor), built) = (self.version.series(), self.version);
        let Some(graph) = graph else {
            let abi = |is_cxx11| if is_cxx11 { "C++11" } else { "pre-C++11" };
            return match libraries.version {
                Some(version) if version.series() != (major, minor) => Err(Error::new(format_args!(
                    "it is {version}, and this program, built against {built}, fits only {major}.{minor}"
                ))),
                None if !libraries.main.has_constant(format!("{major}.{minor}.").as_bytes())? => {
                    Err(Error::new(format_args!(
                        "it has no trace of {major}.{minor}, the only series that this program fits; a file build-version above its folder can state its release"
                    )))
                }
                _ if libraries.cxx11_abi != self.cxx11_abi => Err(Error::new(format_args!(
                    "it has the {} string ABI, and this program the {} one",
                    abi(libraries.cxx11_abi),
                    abi(self.cxx11_abi)
                ))),
                _ => Ok(()),
            };
        };
        let tables = graph
            .loaded
            .iter()
            .map(|library| library.object.symbols())
            .collect::<tensorlink_inspect::Result<Vec<_>>>()?;
        // A CUDA part of another release would fail only once the rest is loaded for good.
        for (library, table) in graph.loaded.iter().zip(&tables) {
            if Backend::Cuda.libraries().contains(&link_name(library.object.path())) {
                let mut own = table
                    .imports()?
                    .into_iter()
                    .filter(|import| [&b"_ZN3c10"[..], b"_ZN2at"].iter().any(|start| import.name().starts_with(start)));
                if let Some(import) = own.find(|import| !tables.iter().any(|table| table.satisfies(import))) {
                    let name = String::from_utf8_lossy(import.name());
                    return Err(Error::new(format_args!(
                        "its {} is of another release: it needs {name}",
                        files::name(library.object.path())
                    )));
                }
            }
        }
        let imports = self.shim.symbols()?.imports()?;
        match imports.iter().find(|import| !tables.iter().any(|table| table.satisfies(import))) {
            Some(import) => Err(Error::new(format_args!(
                "{} lacks {}, which the libtorch {built} that this program was built against has",
                files::name(libraries.main.path()),
                String::from_utf8_lossy(import.name())
            ))),
            None => Ok(()),
        }
    }
}
