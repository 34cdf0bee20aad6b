//! Says which files of a shared libtorch are loaded, and whether they belong together.

use super::choice::{Loadable, Parts};
use std::path::PathBuf;
use tensorlink_locate::cuda::{self, Kernels};
use tensorlink_locate::files::{self, link_name};
use tensorlink_locate::inspect::loader::Graph;
use tensorlink_locate::inspect::{self, Format, Import, Symbols};
use tensorlink_locate::torch::{Libraries, cuda_kernels, library_dirs, library_names, loadable_file, search_dirs};
use tensorlink_locate::{Backend, Env, Error, Result};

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

/// The symbols of all the files that would be loaded.
pub struct LoadedSymbols<'a> {
    graph: &'a Graph,
    tables: Vec<Symbols<'a>>,
}

impl<'a> LoadedSymbols<'a> {
    pub fn read(graph: &'a Graph) -> Result<Self> {
        let tables = graph.loaded.iter().map(|library| library.object.symbols());
        Ok(Self { graph, tables: tables.collect::<inspect::Result<_>>()? })
    }

    pub fn lacks(&self, import: &Import) -> bool {
        !self.tables.iter().any(|table| table.satisfies(import))
    }

    /// Fails if a CUDA library is of another release. It would fail to load only after the others, which cannot be unloaded.
    pub fn check_one_release(&self) -> Result<()> {
        let is_own =
            |import: &Import| [&b"_ZN3c10"[..], b"_ZN2at"].iter().any(|start| import.name().starts_with(start));
        for (library, table) in self.graph.loaded.iter().zip(&self.tables) {
            if library_names(Backend::Cuda).contains(&link_name(library.object.path()))
                && let Some(import) = table.imports()?.into_iter().filter(is_own).find(|import| self.lacks(import))
            {
                let (file, name) = (files::name(library.object.path()), String::from_utf8_lossy(import.name()));
                return Err(Error::new(format_args!("its {file} is of another release: it needs {name}")));
            }
        }
        Ok(())
    }
}
