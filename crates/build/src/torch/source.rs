//! Builds static archives from a PyTorch source tree.

use super::redirect::Redirect;
use crate::cache::{Cache, digest, lock};
use crate::{Env, Error, Result, Target, files};
use std::fs::{self, File};
use std::io::Write;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use tensorlink_locate::search::Findable;
use tensorlink_locate::{torch::Install, vars};

/// The CMake options for a build of the libraries alone. NNPACK is off because it downloads its own dependencies.
const DEFAULTS: [(&str, &str); 8] = [
    ("BUILD_SHARED_LIBS", "OFF"),
    ("BUILD_PYTHON", "OFF"),
    ("BUILD_TEST", "OFF"),
    ("BUILD_BINARY", "OFF"),
    ("BUILD_FUNCTORCH", "OFF"),
    ("USE_NNPACK", "OFF"),
    ("CMAKE_POSITION_INDEPENDENT_CODE", "ON"),
    ("FETCHCONTENT_FULLY_DISCONNECTED", "ON"),
];

/// Builds and reads the install for `LIBTORCH_SOURCE`, if that is set. It outranks every other setting.
pub(super) fn install(env: &Env) -> Result<Option<Install>> {
    let Some(prefix) = build_source(env)? else { return Ok(None) };
    let lib_dir = Install::lib_dir(&prefix, Target::from_env(env)?.arch).map_err(|reason| {
        Error::new(format_args!("the build from source ended well, but {} {reason}", prefix.display()))
            .help("check LIBTORCH_CMAKE_ARGS")
    })?;
    Install::read(env, &lib_dir, None, vars::LIBTORCH_SOURCE).map(Some)
}

/// Builds the tree that `LIBTORCH_SOURCE` names, and returns the folder of the install, or `None` if that is unset.
/// Fails if the tree is not PyTorch's, or if CMake is missing or fails. An interrupted build goes on where it was.
///
/// While CMake runs, all that this process prints goes to the build's log.
pub fn build_source(env: &Env) -> Result<Option<PathBuf>> {
    let Some(tree) = env.path(vars::LIBTORCH_SOURCE)? else { return Ok(None) };
    Target::from_env(env)?.require_linux("a build from source", "unset LIBTORCH_SOURCE, and use a shared build")?;
    if let Some(absent) = ["CMakeLists.txt", "c10", "aten"].iter().find(|part| !tree.join(part).exists()) {
        return Err(Error::new(format_args!("{} is not a PyTorch source tree: it has no {absent}", tree.display()))
            .with("from", env.describe(vars::LIBTORCH_SOURCE))
            .help("name the top folder of a checkout, with its submodules"));
    }
    if env.which(&env.text("CMAKE")?.unwrap_or_else(|| "cmake".to_owned())).is_none() {
        return Err(Error::new("building libtorch needs CMake, which is not on PATH")
            .help("install cmake, and ninja for speed"));
    }
    let (target, options) = (Target::from_env(env)?, user_options(env)?);
    let mut key = format!("{tree:?} {} {options:?}", target.triple);
    for name in ["CC", "CXX", "CFLAGS", "CXXFLAGS", "CMAKE_GENERATOR"] {
        key += &format!(" {:?}", env.text(name)?);
    }
    let base = Cache::from_env(env)?.dir().map_or_else(|| env.out_dir(), Ok)?;
    let prefix = base.join(format!("libtorch-{}", digest(key.as_bytes())));
    files::create_dir(&prefix)?;
    files::entries(&tree)
        .iter()
        .filter(|entry| !files::name(entry).starts_with('.'))
        .for_each(|entry| env.watch_file(entry));
    let _lock = lock(&prefix.join("lock"))?;

    let mut config = cmake::Config::new(&tree);
    config.target(&target.triple).host(env.given("HOST").unwrap_or(&target.triple)).profile("Release").out_dir(&prefix);
    // CMake writes its cache before it has finished configuring, but the generator's file only after.
    config.always_configure(!["build.ninja", "Makefile"].iter().any(|file| prefix.join("build").join(file).exists()));
    if env.text("CMAKE_GENERATOR")?.is_none() && env.which("ninja").is_some() {
        config.generator("Ninja");
    }
    for (name, value) in DEFAULTS {
        config.define(name, value);
    }
    // A proxy of no known scheme fails any download before it opens a connection.
    for name in ["http_proxy", "https_proxy", "HTTPS_PROXY", "all_proxy"] {
        config.env(name, "none://tensorlink-downloads-nothing");
    }
    config
        .env("no_proxy", "")
        .env("NO_PROXY", "")
        .env("GIT_ALLOW_PROTOCOL", "file")
        .env("PYTHONDONTWRITEBYTECODE", "1");
    for option in options {
        config.configure_arg(option);
    }
    run(&mut config, &prefix.join("build.log"))?;
    Ok(Some(prefix))
}

fn user_options(env: &Env) -> Result<Vec<String>> {
    let text = env.text(vars::LIBTORCH_CMAKE_ARGS)?.unwrap_or_default();
    let options = shlex::split(&text).ok_or_else(|| {
        Error::new(format_args!("{} has an unclosed quote", vars::LIBTORCH_CMAKE_ARGS)).with("value", &text)
    })?;
    let is_assignment = |option: &str| {
        option
            .split_once('=')
            .is_some_and(|(name, _)| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_'))
    };
    // CMake would take a bare USE_CUDA=OFF, as PyTorch's own instructions write it, for a folder.
    let mut after_flag = false;
    let complete = |option: String| {
        let is_value = std::mem::replace(&mut after_flag, option.len() == 2 && option.starts_with('-'));
        if is_assignment(&option) && !is_value { format!("-D{option}") } else { option }
    };
    Ok(options.into_iter().map(complete).collect())
}

fn run(config: &mut cmake::Config, log: &Path) -> Result<()> {
    // Cargo shows a build script's output only when it has ended.
    if let Ok(mut terminal) = File::options().write(true).open("/dev/tty") {
        let _ = writeln!(terminal, "\nbuilding libtorch from source; to follow it: tail -f {log:?}");
    }
    let file = File::create(log).map_err(Error::io("write", log))?;
    let redirect = Redirect::to(&file).map_err(Error::io("write", log))?;
    // The `cmake` crate reports failure by panicking, and lets its children write to our own output.
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| config.build()));
    drop(redirect);
    outcome.map(drop).map_err(|_| {
        let text = String::from_utf8_lossy(&fs::read(log).unwrap_or_default()).into_owned();
        let is_error = |line: &&str| line.contains("CMake Error") || line.contains("error:") || line.contains("Killed");
        let lines = text.lines().skip_while(|line| !is_error(line)).take(3).filter(|line| !line.trim().is_empty());
        Error::new("libtorch did not build from source")
            .with_each("it said", lines.map(|line| line.trim().chars().take(300).collect::<String>()))
            .with("log", log.display())
            .help("mend that, or set options in LIBTORCH_CMAKE_ARGS, and build again; finished work is kept")
    })
}
