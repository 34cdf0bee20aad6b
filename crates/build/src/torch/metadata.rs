//! What an install's headers and small text files say about it.

use super::layout::{self, API_INCLUDE};
use crate::{Version, text};
use std::path::{Path, PathBuf};

/// The rest of the first line that starts with `prefix`.
fn after<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    text.lines().find_map(|line| line.trim().strip_prefix(prefix))
}

fn read_any(dir: &Path, files: &[&str]) -> String {
    files.iter().filter_map(|file| text::read(&dir.join(file)).ok()).collect::<Vec<_>>().join("\n")
}

/// The release that the headers are of.
pub fn header_version(include_dir: &Path) -> Option<Version> {
    let text = read_any(include_dir, &["torch/headeronly/version.h", &format!("{API_INCLUDE}/torch/version.h")]);
    let number = |part| after(&text, &format!("#define TORCH_VERSION_{part} "))?.trim().parse().ok();
    Some(Version::new(number("MAJOR")?, number("MINOR")?, number("PATCH")?))
}

/// Whether libtorch was configured with this option, such as `C10_USE_GLOG`.
pub(super) fn has_option(include_dir: &Path, option: &str) -> bool {
    let text = read_any(include_dir, &["c10/macros/cmake_macros.h", "torch/headeronly/macros/cmake_macros.h"]);
    after(&text, &format!("#define {option}")).is_some()
}

/// A value that the build recorded, such as `CUDA_VERSION`. Older wheels record none.
pub(super) fn build_string(include_dir: &Path, name: &str) -> Option<String> {
    let text = read_any(include_dir, &["caffe2/core/macros.h"]);
    let (_, value) = after(&text, &format!("{{\"{name}\","))?.split_once('"')?;
    let value = match value.strip_prefix("PYT(") {
        Some(raw) => raw.split(")PYT").next()?,
        None => value.split('"').next()?,
    };
    (!value.is_empty()).then(|| value.to_owned())
}

/// The version as the package states it, such as `2.15.0+cu132`: from a wheel or the official zip.
pub(super) fn package_label(root: &Path) -> Option<String> {
    let wheel = read_any(root, &["version.py"]);
    let zip = read_any(root, &["build-version"]);
    let label = after(&wheel, "__version__").and_then(|rest| rest.split_once('=')).map_or(&*zip, |(_, value)| value);
    Some(text::unquote(label).to_owned()).filter(|label| Version::parse(label).is_some())
}

/// The version of the libraries in a folder, with or without headers, as the files beside them state it.
pub fn stated_label(lib_dir: &Path) -> Option<String> {
    let by_headers = || header_version(&layout::own_include_dir(lib_dir)?).or_else(|| cmake_version(lib_dir));
    // A bundle for Windows has its DLLs at the top.
    let labelled = package_label(layout::root(lib_dir)).or_else(|| package_label(lib_dir));
    labelled.or_else(|| Some(by_headers()?.to_string()))
}

/// The folder that holds `Torch/TorchConfig.cmake`.
pub(super) fn cmake_dir(lib_dir: &Path) -> Option<PathBuf> {
    let dirs = [lib_dir.join("cmake"), layout::root(lib_dir).join("share/cmake")];
    dirs.into_iter().find(|dir| dir.join("Torch/TorchConfig.cmake").is_file())
}

/// The release that the CMake package beside the libraries is of.
pub(super) fn cmake_version(lib_dir: &Path) -> Option<Version> {
    let text = read_any(&cmake_dir(lib_dir)?, &["Torch/TorchConfigVersion.cmake"]);
    Version::parse(after(&text, "set(PACKAGE_VERSION \"")?)
}
