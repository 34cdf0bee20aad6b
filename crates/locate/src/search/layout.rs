//! Where prefixes, archives and Python environments keep a package's libraries.

use crate::{Version, files};
use std::path::{Path, PathBuf};
use tensorlink_inspect::{Arch, Format};

/// Returns the folders in which an install at or near `hint` may have its libraries, likeliest first. `unpacked` is the
/// library folder's path within the official archive, and `in_wheel` is its path below `site-packages`.
pub(crate) fn candidates(hint: &Path, arch: Arch, unpacked: &str, in_wheel: &str) -> Vec<PathBuf> {
    let mut dirs = vec![hint.to_owned()];
    let (multiarch, in_packages) = (format!("lib/{}", arch.multiarch()), format!("site-packages/{in_wheel}"));
    dirs.extend(["lib", "lib64", &multiarch, unpacked, in_wheel, &in_packages].map(|below| hint.join(below)));
    // Python and conda environments on Windows use these folders.
    dirs.extend([hint.join("Lib").join(&in_packages), hint.join("Library").join("lib")]);
    for lib in [hint.join("lib"), hint.join("lib64"), hint.to_owned()] {
        let mut pythons = files::entries(&lib);
        pythons.retain(|dir| files::name(dir).starts_with("python3"));
        // The newest comes first, because an environment that was made again keeps its earlier Python's folder.
        pythons.sort_by_key(|dir| std::cmp::Reverse(Version::parse(&files::name(dir)["python".len()..])));
        let below = ["site", "dist"].map(|kind| format!("{kind}-packages/{in_wheel}"));
        dirs.extend(pythons.iter().flat_map(|python| below.iter().map(|below| python.join(below))));
    }
    if let Some(parent) = hint.parent() {
        match files::name(hint) {
            "include" => dirs.extend(["lib", "lib64", &multiarch, "."].map(|below| files::tidy(&parent.join(below)))),
            name if (name.starts_with("lib") || name.ends_with(".dll") || name.ends_with(".lib")) && hint.is_file() => {
                dirs.push(parent.to_owned())
            }
            _ => {}
        }
    }
    // Collecting the components gives each path the host's own separators.
    dirs.iter().map(|dir| dir.components().collect()).collect()
}

/// Returns the path of the shared library `name` of the install in `lib_dir`. On Windows a prefix keeps it in `bin`.
pub(crate) fn shared_library(lib_dir: &Path, name: &str, format: Format) -> PathBuf {
    let (file, in_bin) =
        (lib_dir.join(format.library_file(name)), lib_dir.with_file_name("bin").join(format.library_file(name)));
    if format == Format::Pe && !file.exists() && in_bin.exists() { in_bin } else { file }
}

/// Returns the folder above `lib_dir` that has the install's `lib` and `include`.
pub fn root(lib_dir: &Path) -> &Path {
    let multiarch = files::name(lib_dir).ends_with("-linux-gnu");
    lib_dir.ancestors().nth(if multiarch { 2 } else { 1 }).unwrap_or(lib_dir)
}
