//! Writes pkg-config files for installs that have none, such as wheels.

use crate::framework::{Details, Install};
use crate::{Error, Result};
use std::path::{Path, PathBuf};
use tensorlink_locate::files::{link_name, name};
use tensorlink_locate::torch::{library_names, uses_glog};

/// The first line of each file. A later run overwrites only files that start with it.
const MARK: &str = "# Written by cargo tensorlink doctor, format 1.\n";

/// Writes a `.pc` file for each install, and returns their paths.
pub fn write(dir: &Path, installs: &[&Install]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for install in installs {
        let (package, flags) = match &install.details {
            Details::Torch(torch) => ("libtorch", torch_flags(torch)?),
            Details::Tensorflow(tensorflow) => ("tensorflow", tensorflow_flags(tensorflow)?),
        };
        let path = dir.join(format!("{package}.pc"));
        if path.symlink_metadata().is_ok() && !std::fs::read(&path).is_ok_and(|old| old.starts_with(MARK.as_bytes())) {
            return Err(Error::new(format_args!("{} exists, and this command did not write it", path.display()))
                .help("name another folder, or move that file away"));
        }
        let variant = install.variant.replace(|c: char| !c.is_ascii_alphanumeric(), ".");
        let header = format!("{MARK}Name: {package}\nDescription: The {variant} build\nVersion: {}", install.version);
        files.push((path, format!("{header}\n{flags}")));
    }
    std::fs::create_dir_all(dir).map_err(Error::io("create", dir))?;
    files
        .into_iter()
        .map(|(path, text)| std::fs::write(&path, text).map_err(Error::io("write", &path)).map(|()| path))
        .collect()
}

/// Escapes a path so that pkg-config reads it as one word.
fn word(path: &Path) -> Result<String> {
    let text = path.to_str().filter(|text| !text.contains(|c: char| c.is_control() || c == '$')).ok_or_else(|| {
        Error::new("a pkg-config file cannot hold this path, with its $ or control character")
            .with("path", path.display())
            .help("name the install through a symbolic link with a plain name")
    })?;
    Ok(text.chars().flat_map(|c| " \\'\"#".contains(c).then_some('\\').into_iter().chain([c])).collect())
}

fn search(lib_dir: &Path) -> Result<String> {
    // `-Wl,` would split the path at a comma, so such a path needs `-Xlinker`.
    let dir = word(lib_dir)?;
    Ok(if dir.contains(',') { format!("-L{dir} -Xlinker -rpath={dir}") } else { format!("-L{dir} -Wl,-rpath,{dir}") })
}

fn torch_flags(install: &tensorlink_build::torch::Install) -> Result<String> {
    if install.is_static {
        return Err(Error::new("a pkg-config file cannot keep the registrars of a static libtorch")
            .help("link C and C++ with the torch-link.rsp that a build writes; or add `tensorflow` to the command, for that one alone"));
    }
    let settings = install.cxx_settings();
    let includes =
        settings.include_dirs.iter().map(|dir| Ok(format!(" -I{}", word(dir)?))).collect::<Result<String>>()?;
    let defines: String = settings.defines.iter().map(|define| format!(" -D{define}")).collect();
    let names = install.backends.iter().rev().filter_map(|backend| library_names(*backend).first()).chain(&["c10"]);
    let present = names.filter(|name| install.lib_dir.join(format!("lib{name}.so")).exists());
    let libraries: String = present.map(|name| format!(" -l{name}")).collect();
    let glog = if uses_glog(&install.include_dir) { " -lglog" } else { "" };
    Ok(format!(
        "Cflags:{includes}{defines}\nLibs: {} -Wl,--push-state,--no-as-needed{libraries} -Wl,--pop-state{glog}\n",
        search(&install.lib_dir)?
    ))
}

fn tensorflow_flags(install: &tensorlink_build::tensorflow::Install) -> Result<String> {
    let includes =
        install.include_dir.as_deref().map(word).transpose()?.map(|dir| format!(" -I{dir}")).unwrap_or_default();
    // A wheel has its libraries only under their versioned names.
    let flag = |path: &PathBuf| match name(path).ends_with(".so") {
        true => format!(" -l{}", link_name(path)),
        false => format!(" -l:{}", name(path)),
    };
    let libraries: String = install.libraries.iter().map(flag).collect();
    Ok(format!("Cflags:{includes}\nLibs: {}{libraries}\n", search(&install.lib_dir)?))
}
