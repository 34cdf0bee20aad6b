//! Lets a cell start here although its run-time path mode names the place where the project will ship its libraries.

use crate::bundle::source::library_path_with_installs;
use crate::verify::{self, Options};
use crate::{Error, Result, files};
use std::ffi::OsString;
use std::fs;
use std::path::{Component, Path, PathBuf};
use tensorlink_locate::files::name;
use tensorlink_locate::{Env, vars};

/// How a built file can be checked on this machine.
pub struct Setting {
    pub file: PathBuf,
    pub library_path: OsString,
    /// A library that the file needs at a path of another machine. Such a file can be read here, but not started.
    pub elsewhere: Option<String>,
}

/// Puts the libraries where a build with `TENSORLINK_RUNTIME_PATH` looks for them, using the folder `scratch`.
/// Without that setting a file must start as it is.
pub fn arrange(file: &Path, library_path: &OsString, build: &Env, scratch: &Path) -> Result<Setting> {
    let mut setting = Setting { file: file.to_owned(), library_path: library_path.clone(), elsewhere: None };
    if build.text(vars::RUNTIME_PATH)?.is_none_or(|mode| mode.eq_ignore_ascii_case("absolute")) {
        return Ok(setting);
    }
    let read = |library_path: &OsString, is_unpinned| {
        verify::file(file, &Options { library_path: Some(library_path.clone()), is_unpinned, ..Options::default() })
    };
    let as_it_is = read(library_path, false)?;
    if as_it_is.program.graph.missing.is_empty() {
        return Ok(setting);
    }
    setting.library_path = library_path_with_installs(&as_it_is, build);
    let found = read(&setting.library_path, true)?.program;
    let pins = as_it_is.program.graph.missing.iter().map(|missing| &missing.name).filter(|name| name.contains('/'));
    setting.elsewhere = pins.clone().find(|pin| !pin.starts_with("$ORIGIN/")).cloned();

    // The copy lies deep enough that no `..` in a pin leads out of the folder.
    let pins: Vec<_> = pins.filter_map(|pin| Some((pin, Path::new(pin.strip_prefix("$ORIGIN/")?)))).collect();
    let depth =
        pins.iter().map(|(_, path)| path.components().filter(|part| *part == Component::ParentDir).count()).max();
    let Some(depth) = depth else { return Ok(setting) };
    let dir = (0..depth).fold(scratch.to_owned(), |dir, _| dir.join("deeper"));
    setting.file = dir.join(name(file));
    let _ = fs::remove_dir_all(scratch);
    fs::create_dir_all(&dir).and_then(|()| fs::copy(file, &setting.file)).map_err(Error::io("write to", &dir))?;
    for (pin, below) in pins {
        let (link, Some(index)) = (dir.join(below), found.graph.position(pin)) else { continue };
        fs::create_dir_all(link.with_file_name(""))
            .and_then(|()| files::symlink(found.object(index).path(), &link))
            .map_err(Error::io("write", &link))?;
    }
    Ok(setting)
}
