//! Reads facts about a libtorch from its headers and its small text files.

use super::layout::{self, API_INCLUDE};
use crate::{Version, text};
use std::path::{Path, PathBuf};

/// Returns the rest of the first line that starts with `prefix`.
fn after<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    text.lines().find_map(|line| line.trim().strip_prefix(prefix))
}

fn read_any(dir: &Path, files: &[&str]) -> String {
    files.iter().filter_map(|file| text::read(&dir.join(file)).ok()).collect::<Vec<_>>().join("\n")
}

/// Returns the release that the headers in `include_dir` state.
pub fn header_version(include_dir: &Path) -> Option<Version> {
    let text = read_any(include_dir, &["torch/headeronly/version.h", &format!("{API_INCLUDE}/torch/version.h")]);
    let number = |part| after(&text, &format!("#define TORCH_VERSION_{part} "))?.trim().parse().ok();
    Some(Version::new(number("MAJOR")?, number("MINOR")?, number("PATCH")?))
}

/// Returns whether inline code in the headers calls glog, as it does in the builds of Linux distributions.
pub fn uses_glog(include_dir: &Path) -> bool {
    let text = read_any(include_dir, &["c10/macros/cmake_macros.h", "torch/headeronly/macros/cmake_macros.h"]);
    after(&text, "#define C10_USE_GLOG").is_some()
}

/// Returns a value that libtorch's own build recorded, such as `CUDA_VERSION`. Older wheels record none.
pub fn build_string(include_dir: &Path, name: &str) -> Option<String> {
    let text = read_any(include_dir, &["caffe2/core/macros.h"]);
    let (_, value) = after(&text, &format!("{{\"{name}\","))?.split_once('"')?;
    let value = match value.strip_prefix("PYT(") {
        Some(raw) => raw.split(")PYT").next()?,
        None => value.split('"').next()?,
    };
    (!value.is_empty()).then(|| value.to_owned())
}

/// Returns whether `ATen/Config.h` turns an option on, such as `AT_PARALLEL_OPENMP`.
pub fn is_configured(include_dir: &Path, option: &str) -> bool {
    let text = read_any(include_dir, &["ATen/Config.h"]);
    [" ", "() "].iter().any(|gap| after(&text, &format!("#define {option}{gap}")) == Some("1"))
}

/// Returns the version that a wheel or the official zip states, such as `2.15.0+cu132`.
pub(super) fn package_label(root: &Path) -> Option<String> {
    let wheel = read_any(root, &["version.py"]);
    let zip = read_any(root, &["build-version"]);
    let label = after(&wheel, "__version__").and_then(|rest| rest.split_once('=')).map_or(&*zip, |(_, value)| value);
    Some(text::unquote(label).to_owned()).filter(|label| Version::parse(label).is_some())
}

/// Returns the version, such as `2.15.0+cu132`, that the files beside the libraries in `lib_dir` state.
pub fn stated_label(lib_dir: &Path) -> Option<String> {
    let by_headers = || header_version(&layout::own_include_dir(lib_dir)?).or_else(|| cmake_version(lib_dir));
    // A bundle for Windows has its DLLs at the top.
    let labelled = package_label(layout::root(lib_dir)).or_else(|| package_label(lib_dir));
    labelled.or_else(|| Some(by_headers()?.to_string()))
}

/// Returns the folder that holds `Torch/TorchConfig.cmake` for the libraries in `lib_dir`.
pub fn cmake_dir(lib_dir: &Path) -> Option<PathBuf> {
    let dirs = [lib_dir.join("cmake"), layout::root(lib_dir).join("share/cmake")];
    dirs.into_iter().find(|dir| dir.join("Torch/TorchConfig.cmake").is_file())
}

/// Returns the release that the CMake package beside the libraries states.
pub(super) fn cmake_version(lib_dir: &Path) -> Option<Version> {
    let text = read_any(&cmake_dir(lib_dir)?, &["Torch/TorchConfigVersion.cmake"]);
    Version::parse(after(&text, "set(PACKAGE_VERSION \"")?)
}
