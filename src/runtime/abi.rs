//! Decides whether a shared libtorch fits the shim that this program carries.

use super::choice::{Loadable, Parts};
use std::path::PathBuf;
use tensorlink_locate::cuda::{self, Kernels};
use tensorlink_locate::files::{self, link_name};
use tensorlink_locate::inspect::loader::Graph;
use tensorlink_locate::inspect::{self, Format, Import, SharedObject};
use tensorlink_locate::torch::{Libraries, cuda_kernels, library_dirs, library_names, loadable_file, search_dirs};
use tensorlink_locate::{Backend, Env, Error, Result, Version};

/// What a shim needs of a libtorch.
pub struct ShimAbi<'a> {
    /// The release whose headers the shim was compiled with.
    pub version: Version,
    pub cxx11_abi: bool,
    pub shim: &'a SharedObject,
}

impl Loadable for Libraries {
    const CORE: &[&str] = &["torch_cpu", "c10"];

    fn parts(&self) -> Parts {
        let files = |backend| {
            let names = library_names(backend).iter().filter(|_| self.backends.contains(&backend));
            let files = names.map(|name| loadable_file(&self.lib_dir, name));
            files.filter(|file| backend == Backend::Cpu || file.symlink_metadata().is_ok()).collect::<Vec<_>>()
        };
        Parts {
            version: self.version.map_or_else(|| "?".to_owned(), |version| version.to_string()),
            variant: self.variant.clone(),
            always: files(Backend::Cpu),
            for_cuda: files(Backend::Cuda),
            backends: self.backends.iter().filter_map(|one| Some((*one, files(*one).into_iter().next()?))).collect(),
        }
    }

    fn dirs(&self, env: &Env, with_cuda: bool) -> Vec<PathBuf> {
        // Only the libraries for CUDA are worth the time that it may take to ask Python for its path.
        if with_cuda { search_dirs(env, &self.lib_dir) } else { library_dirs(&self.lib_dir) }
    }

    fn cuda(&self) -> (Option<(u32, u32)>, Option<Kernels>) {
        (cuda::release_of(&self.variant), cuda_kernels(&self.lib_dir, Format::Elf, &self.variant))
    }
}

impl ShimAbi<'_> {
    /// Checks the release and the string ABI. With `graph`, which is all that would be loaded, it checks every symbol.
    pub fn check(&self, libraries: &Libraries, graph: Option<&Graph>) -> Result<()> {
        let ((major, minor), built) = (self.version.series(), self.version);
        let Some(graph) = graph else {
            let abi = |is_cxx11| if is_cxx11 { "C++11" } else { "pre-C++11" };
            let has_trace = |main: &SharedObject| main.has_constant(format!("{major}.{minor}.").as_bytes());
            return match libraries.version {
                Some(version) if version.series() != (major, minor) => Err(Error::new(format_args!(
                    "it is {version}, and this program, built against {built}, fits only {major}.{minor}"
                ))),
                None if !libraries.main.as_ref().map_or(Ok(false), has_trace)? => Err(Error::new(format_args!(
                    "it has no trace of {major}.{minor}, the only series that this program fits; a file build-version above its folder can state its release"
                ))),
                _ if libraries.cxx11_abi != self.cxx11_abi => Err(Error::new(format_args!(
                    "it has the {} string ABI, and this program the {} one",
                    abi(libraries.cxx11_abi),
                    abi(self.cxx11_abi)
                ))),
                _ => Ok(()),
            };
        };
        let tables = graph.loaded.iter().map(|library| library.object.symbols());
        let tables = tables.collect::<inspect::Result<Vec<_>>>()?;
        let is_unmet = |import: &Import| !tables.iter().any(|table| table.satisfies(import));
        // A CUDA library of another release would fail to load only after the others, which cannot be unloaded.
        for (library, table) in graph.loaded.iter().zip(&tables) {
            if library_names(Backend::Cuda).contains(&link_name(library.object.path())) {
                let is_own =
                    |import: &Import| [&b"_ZN3c10"[..], b"_ZN2at"].iter().any(|start| import.name().starts_with(start));
                if let Some(import) = table.imports()?.into_iter().filter(is_own).find(is_unmet) {
                    let (file, name) = (files::name(library.object.path()), String::from_utf8_lossy(import.name()));
                    return Err(Error::new(format_args!("its {file} is of another release: it needs {name}")));
                }
            }
        }
        let imports = self.shim.symbols()?.imports()?;
        match imports.into_iter().find(is_unmet) {
            Some(import) => Err(Error::new(format_args!(
                "{} lacks {}, which the libtorch {built} that this program was built against has",
                files::name(&libraries.parts().always[0]),
                String::from_utf8_lossy(import.name())
            ))),
            None => Ok(()),
        }
    }
}
