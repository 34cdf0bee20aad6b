//! The order in which TensorFlow is looked for.

use super::Install;
use crate::search::{Candidate, Choice, Library, Place, Search};
use crate::target::Target;
use crate::{Env, Error, Result, Version, files, vars};
use std::path::PathBuf;

/// Where to look when no setting says, in order.
pub(crate) fn places() -> [Place<Install>; 9] {
    [
        |search| search.pkg_config(),
        |search| search.environment(vars::VIRTUAL_ENV),
        |search| search.environment(vars::CONDA_PREFIX),
        |search| search.python(),
        downloads,
        |search| search.library_path(),
        |search| search.system(),
        |search| search.beside_program(),
        |search| search.fetched(),
    ]
}

/// The TensorFlow that a build with this environment takes.
pub fn locate(env: &Env) -> Result<Install> {
    Ok(choose(env)?.install)
}

pub(super) fn choose(env: &Env) -> Result<Choice<Install>> {
    let Some(hint) = env.path(vars::TENSORFLOW_DIR)? else {
        let help = "run `python3 -m pip install tensorflow`, or set TENSORFLOW_DIR to the folder of an install";
        return Search::new(env, None)?.first(&places(), vars::TENSORFLOW_DIR, help);
    };
    let install = match Install::lib_dir(&hint, Target::from_env(env)?.arch) {
        Ok(lib_dir) => Install::read(env, &lib_dir, None, vars::TENSORFLOW_DIR),
        Err(reason) => {
            Err(Error::new(format_args!("TENSORFLOW_DIR does not name a TensorFlow: {} {reason}", hint.display()))
                .help(
                    "name the folder of its libraries, the prefix above that, or a Python environment with tensorflow",
                ))
        }
    };
    Ok(Choice {
        install: install.map_err(|error| error.via(env.describe(vars::TENSORFLOW_DIR)))?,
        warnings: Vec::new(),
    })
}

/// Every install that needs no setting, for advice in messages.
pub(super) fn detected(env: &Env) -> Result<Vec<Install>> {
    Ok(Search::new(env, None)?.all(&[], &places(), &[]).into_iter().filter_map(|found| found.install.ok()).collect())
}

/// Every install that a setting names or the search would reach, in that order, and then those at or near `others`.
pub fn candidates(env: &Env, others: &[(&str, PathBuf)]) -> Result<Vec<Candidate<Install>>> {
    Ok(Search::new(env, None)?.all(&[vars::TENSORFLOW_DIR], &places(), others))
}

/// What tensorflow-sys has unpacked, in folders such as `libtensorflow-gpu-linux-x86_64-2.13.0`.
/// GPU builds come first, and then the newest.
fn downloads(search: &mut Search<Install>) -> Result<()> {
    let dir = search.env.path(vars::TF_RUST_DOWNLOAD_DIR)?;
    let mut unpacked = dir.as_deref().map(files::entries).unwrap_or_default();
    unpacked.retain(|path| files::name(path).starts_with("libtensorflow-") && path.is_dir());
    unpacked.sort_by_key(|path| {
        let name = files::name(path);
        std::cmp::Reverse((name.contains("-gpu-"), name.split('-').find_map(Version::parse)))
    });
    unpacked.extend(dir);
    search.prefixes(vars::TF_RUST_DOWNLOAD_DIR, &unpacked);
    Ok(())
}
