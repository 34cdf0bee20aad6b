//! The search for a dylib, as dyld(1) documents it.
//!
//! The fallback folders are not searched: programs built since 2023 have none by default.

use super::{Graph, Loader, Rule};
use crate::SharedObject;
use std::path::PathBuf;

/// Returns whether a dylib belongs to macOS. Since macOS 11 these exist only in dyld's shared cache, not as files.
pub(super) fn is_system(name: &str) -> bool {
    name.starts_with("/usr/lib/") || name.starts_with("/System/")
}

impl Loader {
    /// Returns `DYLD_LIBRARY_PATH`, then the run paths of the library at `index` and of the chain that loaded it.
    pub(super) fn dylib_dirs(&self, graph: &Graph, index: Option<usize>) -> Vec<(Rule, PathBuf)> {
        let mut dirs: Vec<_> = self.library_path.iter().map(|dir| (Rule::LibraryPath, dir.clone())).collect();
        for index in std::iter::successors(index, |index| graph.loaded[*index].needed_by) {
            let owner = &*graph.loaded[index].object;
            let own = owner.run_paths().iter().filter_map(|entry| self.dyld_path(graph, entry, Some(owner)));
            dirs.extend(own.map(|dir| (Rule::Rpath, dir)));
        }
        dirs
    }

    /// Returns the paths to try for a dylib. `DYLD_LIBRARY_PATH` comes first, even if `name` is an absolute path.
    pub(super) fn dylib_candidates(&self, graph: &Graph, name: &str, needed_by: Option<usize>) -> Vec<(Rule, PathBuf)> {
        let (leaf, below) = (name.rsplit('/').next().unwrap_or(name), name.strip_prefix("@rpath/"));
        let in_dirs = self
            .dylib_dirs(graph, needed_by)
            .into_iter()
            .filter_map(|(rule, dir)| Some((rule, dir.join(if rule == Rule::LibraryPath { leaf } else { below? }))));
        let user = needed_by.map(|index| &*graph.loaded[index].object);
        in_dirs.chain(self.dyld_path(graph, name, user).map(|path| (Rule::Path, path))).collect()
    }

    /// Expands `@loader_path` and `@executable_path`. Returns `None` if the entry depends on something unknown.
    fn dyld_path(&self, graph: &Graph, entry: &str, owner: Option<&SharedObject>) -> Option<PathBuf> {
        let (first, rest) = entry.split_once('/').unwrap_or((entry, ""));
        let program = graph.loaded.first().map(|first| &*first.object).filter(|first| first.is_program());
        let beside = |file: Option<&SharedObject>| {
            Some(self.root.real(file?.path())?.parent()?.join(rest.trim_start_matches('/')))
        };
        match first {
            "@loader_path" => beside(owner),
            "@executable_path" => beside(program),
            "@rpath" => None,
            _ if owner.is_none() => Some(entry.into()),
            "" => Some(self.root.join(entry)),
            _ => Some(self.process.working_dir.as_ref()?.join(entry)),
        }
    }
}
