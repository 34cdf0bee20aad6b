//! Paths inside an unpacked image, whose links must not lead out of it.

use std::path::{Component, Path, PathBuf};

/// As many links as Linux follows in one path.
const MAX_LINKS: usize = 40;

/// The folder that stands for `/`.
#[derive(Debug, Clone, Default)]
pub struct Root(Option<PathBuf>);

impl Root {
    /// An image that is unpacked in this absolute folder. The default is this machine itself.
    pub fn new(dir: PathBuf) -> Self {
        Self(Some(dir))
    }

    /// Whether it is an image, and not this machine.
    pub fn is_image(&self) -> bool {
        self.0.is_some()
    }

    /// Where an absolute path of the image lies on this machine, with no link resolved.
    pub fn join(&self, path: impl AsRef<Path>) -> PathBuf {
        match (&self.0, path.as_ref().strip_prefix("/")) {
            (Some(root), Ok(below)) => root.join(below),
            _ => path.as_ref().to_owned(),
        }
    }

    /// The file that a path of this machine stands for, with every link resolved: in the image, as it would be there.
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
