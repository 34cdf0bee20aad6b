use super::Loadable;
use crate::backend::Backend;
use crate::tensorflow::Install;
use crate::vars;
use std::path::{Path, PathBuf};

/// One library has all its kernels, so none can be left out.
impl Loadable for Install {
    const CORE: &[&str] = &["tensorflow", "tensorflow_cc", "tensorflow_framework"];
    const SETTINGS: &[&str] = &[vars::TENSORFLOW_DIR];

    fn main(&self) -> &Path {
        &self.libraries[0]
    }

    fn release(&self) -> (String, &str) {
        (self.version.to_string(), &self.variant)
    }

    fn backends(&self) -> &[Backend] {
        &self.backends
    }

    fn files(&self, _: bool) -> Vec<PathBuf> {
        self.libraries.clone()
    }

    fn dirs(&self) -> Vec<PathBuf> {
        vec![self.lib_dir.clone()]
    }

    fn registers(&self, _: &[PathBuf]) -> Vec<Backend> {
        self.backends.clone()
    }
}
