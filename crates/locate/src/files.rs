//! The names of files and libraries.

use std::path::{Component, Path, PathBuf};
use tensorlink_inspect::SharedObject;

/// Returns the entries of a folder, sorted. A folder that cannot be read has none.
pub fn entries(dir: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = dir.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// Returns the last part of a path, or an empty string if there is none or it is not UTF-8.
pub fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// Returns the name that `-l` takes: `c10` for `libc10.so.1.13`, `libc10.a`, `libc10.2.dylib` or `c10.dll`.
pub fn link_name(path: &Path) -> &str {
    let file = name(path);
    let stem = match file.rsplit_once('.') {
        Some((stem, extension)) if extension == "a" || extension.eq_ignore_ascii_case("dll") => stem,
        Some((stem, "dylib")) => stem.split('.').next().unwrap_or(stem),
        _ => file.split(".so").next().unwrap_or(file),
    };
    stem.strip_prefix("lib").unwrap_or(stem)
}

/// Returns a library's SONAME, or its file name if it has none.
pub fn soname(object: &SharedObject) -> &str {
    object.soname().unwrap_or_else(|| name(object.path()))
}

/// Returns the [`link_name`] of a `DT_NEEDED` entry, without the hash that auditwheel adds, as in `libc10-1a2b3c4d.so`.
pub fn stem(needed: &str) -> &str {
    let stem = link_name(Path::new(needed));
    stem.rsplit_once('-')
        .filter(|(_, hash)| hash.len() == 8 && hash.bytes().all(|byte| byte.is_ascii_hexdigit()))
        .map_or(stem, |(stem, _)| stem)
}

/// Returns the [`stem`] of a library's SONAME.
pub fn stem_of(object: &SharedObject) -> &str {
    stem(soname(object))
}

/// Drops `.`, extra slashes, and each `..` that does not follow a symbolic link.
pub(crate) fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir && tidy.file_name().is_some() && !tidy.is_symlink() {
            tidy.pop();
        } else {
            tidy.push(part);
        }
    }
    tidy
}
