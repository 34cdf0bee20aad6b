//! Resolves paths inside an unpacked image, whose symlinks must not lead out of it.

use std::path::{Component, Path, PathBuf};

/// The maximum number of symlinks that Linux follows in one path.
const MAX_LINKS: usize = 40;

/// The folder that stands for `/`. The default is the host's own root.
#[derive(Debug, Clone, Default)]
pub struct Root(Option<PathBuf>);

impl Root {
    /// Creates the root of an image that is unpacked in `dir`, which must be absolute.
    pub fn new(dir: PathBuf) -> Self {
        Self(Some(dir))
    }

    /// Returns whether this is the root of an image, rather than of the host.
    pub fn is_image(&self) -> bool {
        self.0.is_some()
    }

    /// Returns the host path for an absolute path in the image, without resolving symlinks.
    pub fn join(&self, path: impl AsRef<Path>) -> PathBuf {
        match (&self.0, path.as_ref().strip_prefix("/")) {
            (Some(root), Ok(below)) => root.join(below),
            _ => path.as_ref().to_owned(),
        }
    }

    /// Resolves the symlinks in a host path, treating the image as `/`. Returns `None` if the path does not exist.
    pub fn real(&self, path: &Path) -> Option<PathBuf> {
        let Some((root, below)) = self.0.as_ref().and_then(|root| Some((root, path.strip_prefix(root).ok()?))) else {
            return path.canonicalize().ok();
        };
        let (mut real, mut rest, mut links) = (root.clone(), below.to_owned(), 0);
        loop {
            let mut parts = rest.components();
            let Some(part) = parts.next() else { return Some(real) };
            let mut after = parts.as_path().to_owned();
            match part {
                Component::RootDir | Component::Prefix(_) => real.clone_from(root),
                Component::ParentDir if real != *root => drop(real.pop()),
                Component::Normal(name) if real.join(name).symlink_metadata().ok()?.is_symlink() => {
                    links += 1;
                    after = real.join(name).read_link().ok().filter(|_| links <= MAX_LINKS)?.join(after);
                }
                Component::Normal(name) => real.push(name),
                Component::ParentDir | Component::CurDir => {}
            }
            rest = after;
        }
    }
}
