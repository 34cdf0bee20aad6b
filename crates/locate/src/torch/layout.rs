//! Finds libtorch's libraries and headers from any folder near them that a user names.

pub(super) use crate::search::root;
use crate::search::{layout as common, tool};
use crate::target::FORMATS;
use crate::{Env, files};
use std::path::{Path, PathBuf};
use tensorlink_inspect::{Arch, Format};

/// The folder of the C++ front end's headers, relative to the include folder.
pub const API_INCLUDE: &str = "torch/csrc/api/include";

pub(super) fn candidates(hint: &Path, arch: Arch) -> Vec<PathBuf> {
    common::candidates(hint, arch, "libtorch/lib", "torch/lib")
}

/// Returns the path, which need not exist, under which a linker knows the library with this `-l` name in `lib_dir`.
pub fn library_file(lib_dir: &Path, name: &str, format: Format, is_static: bool) -> PathBuf {
    if is_static { lib_dir.join(format!("lib{name}.a")) } else { common::shared_library(lib_dir, name, format) }
}

/// Returns the path of a shared library for Linux, which without its development package may have only a versioned name.
pub fn loadable_file(lib_dir: &Path, name: &str) -> PathBuf {
    let (plain, start) = (lib_dir.join(format!("lib{name}.so")), format!("lib{name}.so."));
    let entries = plain.symlink_metadata().is_err().then(|| lib_dir.read_dir().ok()).flatten();
    let names = entries.into_iter().flatten().flatten().map(|entry| entry.file_name());
    let versioned = names.filter(|name| name.as_encoded_bytes().starts_with(start.as_bytes())).min();
    versioned.map_or(plain, |name| lib_dir.join(name))
}

/// Returns whether `dir` has a libtorch that a linker could be given, or a broken link to one.
pub(super) fn has_library(dir: &Path) -> bool {
    FORMATS.iter().any(|format| has_library_for(dir, *format))
}

pub(super) fn has_library_for(dir: &Path, format: Format) -> bool {
    let archive = if format == Format::Pe { "torch_cpu.lib" } else { "libtorch_cpu.a" };
    [dir.join(format.library_file("torch_cpu")), dir.join(archive)].iter().any(|file| file.symlink_metadata().is_ok())
}

/// Returns the library folder of the install at or near `hint`, or why there is none.
pub(super) fn lib_dir(hint: &Path, arch: Arch) -> Result<PathBuf, &'static str> {
    let dirs = candidates(hint, arch);
    if let Some(dir) = dirs.iter().find(|dir| has_library(dir)) {
        return Ok(dir.clone());
    }
    let has =
        |test: fn(&str) -> bool| dirs.iter().flat_map(|dir| files::entries(dir)).any(|file| test(files::name(&file)));
    Err(if !hint.exists() {
        "does not exist"
    } else if hint.extension().is_some_and(|extension| extension == "zip" || extension == "whl") && hint.is_file() {
        "is an archive that must be unpacked first"
    } else if has(|name| name.starts_with("libtorch_cpu.so.")) {
        "has libtorch's run-time package, but not its development package"
    } else {
        "has no libtorch_cpu.so or libtorch_cpu.a, nor such a dylib or DLL"
    })
}

fn has_headers(dir: &Path) -> bool {
    dir.join(API_INCLUDE).join("torch/version.h").is_file()
}

/// Returns the include folder that was installed with the libraries in `lib_dir`.
pub(super) fn own_include_dir(lib_dir: &Path) -> Option<PathBuf> {
    let dirs = [Some(lib_dir.to_owned()), lib_dir.canonicalize().ok()];
    dirs.iter().flatten().map(|dir| root(dir).join("include")).find(|dir| has_headers(dir))
}

/// Returns the include folder at or near `hint`.
pub(super) fn include_dir(hint: &Path, arch: Arch) -> Option<PathBuf> {
    let above_api = hint.ancestors().nth(4).filter(|_| hint.ends_with(API_INCLUDE)).map(Path::to_owned);
    let near = candidates(hint, arch).into_iter().filter(|dir| dir != hint).map(|dir| root(&dir).join("include"));
    [hint.to_owned()].into_iter().chain(above_api).chain(near).find(|dir| has_headers(dir))
}

/// Returns the folders that belong to the install in `lib_dir`, and that may hold libraries that it needs.
pub fn library_dirs(lib_dir: &Path) -> Vec<PathBuf> {
    let mut dirs = vec![lib_dir.to_owned()];
    // In conda's Python package the files are links into the prefix.
    let real = ["libtorch_cpu.so", "libtorch_cpu.dylib"].iter().find_map(|main| lib_dir.join(main).canonicalize().ok());
    dirs.extend(real.and_then(|real| Some(real.parent()?.to_owned())));
    let (root, is_windows) = (root(lib_dir), has_library_for(lib_dir, Format::Pe));
    dirs.extend(is_windows.then(|| root.join("bin")));
    let is_wheel = root.join("version.py").is_file() || files::name(root) == "torch";
    // The official zip looks for NVIDIA's packages beside its own folder, as a wheel does.
    let packages = root.parent().filter(|_| is_wheel || root.join("build-version").is_file());
    dirs.extend(packages.into_iter().flat_map(nvidia_dirs));
    if let Some(packages) = packages.filter(|_| is_wheel) {
        dirs.push(packages.join("torch.libs"));
        // Intel's wheels install into the environment's own lib folder. `fetch` has that among the packages.
        let prefix = match packages.ends_with("site-packages") {
            true => packages.ancestors().nth(if is_windows { 2 } else { 3 }),
            false => Some(packages),
        };
        dirs.extend(prefix.map(|dir| if is_windows { dir.join("Library").join("bin") } else { dir.join("lib") }));
    }
    dirs.dedup();
    dirs.retain(|dir| dir.is_dir());
    dirs
}

/// Returns the [`library_dirs`] of an install. For a CUDA wheel that lacks some of NVIDIA's packages beside it, it adds
/// those on Python's path, where `import torch` would find them.
pub fn search_dirs(env: &Env, lib_dir: &Path) -> Vec<PathBuf> {
    const USUAL: [&str; 7] = ["cudart", "cublas", "cudnn", "cusolver", "cusparse", "nccl", "nvrtc"];
    let mut dirs = library_dirs(lib_dir);
    let is_complete = || {
        let paths: Vec<_> = dirs.iter().flat_map(|dir| files::entries(dir)).collect();
        USUAL.iter().all(|stem| paths.iter().any(|path| files::stem(files::name(path)) == *stem))
    };
    if files::name(root(lib_dir)) == "torch" && lib_dir.join("libtorch_cuda.so").exists() && !is_complete() {
        let others = tool::python_path(env).into_iter().flat_map(|packages| nvidia_dirs(&packages));
        dirs.extend(Vec::from_iter(others.filter(|dir| dir.is_dir() && !dirs.contains(dir))));
    }
    dirs
}

/// Returns the library folders of NVIDIA's packages in one folder of Python packages.
fn nvidia_dirs(packages: &Path) -> Vec<PathBuf> {
    let all = files::entries(&packages.join("nvidia")).into_iter().chain([packages.join("cusparselt")]);
    all.map(|package| package.join("lib")).collect()
}
