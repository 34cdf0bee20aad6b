//! Asks Python and pkg-config where packages are installed.

use crate::{Env, files, vars};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

const TIME_LIMIT: Duration = Duration::from_secs(20);

/// A tool's answer, or else the rest of a sentence that starts with the tool's name and says why there is none.
type Answer<T> = Result<T, String>;

fn start(command: &mut Command) -> Answer<Child> {
    let child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
    child.map_err(|error| format!("does not start ({error})"))
}

/// Returns the standard output of a command that succeeds within the time limit.
fn output(mut child: Child) -> Answer<Vec<u8>> {
    let (stdout, (sender, receiver)) = (child.stdout.take(), mpsc::channel());
    // If the thread cannot start, nothing is sent, and that is reported as a missing answer.
    let _ = std::thread::Builder::new().spawn(move || {
        let mut bytes = Vec::new();
        let _ = stdout.map(|stdout| stdout.take(1 << 20).read_to_end(&mut bytes));
        let _ = sender.send(bytes);
    });
    let bytes = receiver.recv_timeout(TIME_LIMIT);
    if bytes.is_err() {
        let _ = child.kill();
    }
    match (bytes, child.wait()) {
        (Ok(bytes), Ok(status)) if status.success() => Ok(bytes),
        (Ok(_), Ok(status)) => Err(format!("failed ({status})")),
        _ => Err(format!("gave no answer in {} seconds", TIME_LIMIT.as_secs())),
    }
}

/// Returns the Python on `PATH`, and the folder of one of its packages.
pub(crate) fn python_on_path(env: &Env, package: &str) -> Result<(PathBuf, PathBuf), String> {
    // PATH is not watched, but activating an environment also changes one of these variables.
    env.watch_var(vars::VIRTUAL_ENV);
    env.watch_var(vars::CONDA_PREFIX);
    let python = env.python().ok_or("there is no python3 on PATH")?;
    let package = python_package(env, &python, package).map_err(|reason| format!("{} {reason}", python.display()))?;
    Ok((python, package))
}

/// Returns the prefixes under which the Python on `PATH` usually has its packages, without starting it.
pub(super) fn python_folders(env: &Env) -> crate::Result<Vec<PathBuf>> {
    let python = env.python();
    let prefix = python.as_deref().and_then(|python| python.ancestors().nth(2));
    let is_system = prefix.is_some_and(|prefix| !prefix.join("pyvenv.cfg").exists());
    let mut dirs = env.search_path("PYTHONPATH")?;
    dirs.extend(env.home().filter(|_| is_system).map(|home| home.join(".local")));
    dirs.extend(prefix.map(|prefix| if prefix == Path::new("/usr") { "/usr/local".into() } else { prefix.to_owned() }));
    Ok(dirs)
}

/// Asks `python` for the folder of a package, without importing it. The error says why Python gave no answer.
pub fn python_package(env: &Env, python: &Path, package: &str) -> Result<PathBuf, String> {
    // An editable torch has its Python files in a source tree, and its libraries in the folder of its distribution.
    const SCRIPT: &str = "\
import importlib.util
spec = importlib.util.find_spec(sys.argv[1])
if spec and spec.origin:
    folder = os.path.dirname(os.path.abspath(spec.origin))
    has_libraries = lambda folder: any('torch_cpu' in name for name in os.listdir(folder + '/lib'))
    is_built = lambda folder: os.path.isdir(folder + '/lib') and has_libraries(folder)
    if sys.argv[1] == 'torch' and not is_built(folder):
        others = [*(spec.submodule_search_locations or []), *(os.path.join(entry, 'torch') for entry in sys.path)]
        folder = next(filter(is_built, others), folder)
    answer([folder])
";
    ask_python(env, python, SCRIPT, package)?.into_iter().next().ok_or_else(|| format!("has no package {package}"))
}

/// Returns the folders from which the Python on `PATH` imports. Without one, it returns those of `PYTHONPATH`.
pub(crate) fn python_path(env: &Env) -> Vec<PathBuf> {
    let answer = env.python().and_then(|python| ask_python(env, &python, "answer(sys.path)", "").ok());
    answer.filter(|dirs| !dirs.is_empty()).unwrap_or_else(|| env.search_path("PYTHONPATH").unwrap_or_default())
}

/// Runs a script that may call `answer` once, and returns the paths that it passed.
fn ask_python(env: &Env, python: &Path, script: &str, argument: &str) -> Answer<Vec<PathBuf>> {
    // Python puts the working folder first on its path, where any folder of a package's name would win.
    const START: &str = "\
import sys
sys.path = [entry for entry in sys.path if entry]
import os
answer = lambda paths: sys.stdout.buffer.write(b''.join(b'\\0' + os.fsencode(path) for path in paths) + b'\\0')
";
    for name in ["PYTHONPATH", "PYTHONHOME", "PYENV_VERSION"] {
        env.watch_var(name);
    }
    let said = output(start(env.command(python).args(["-B", "-c", &[START, script].concat(), argument]))?)?;
    // Python's start-up files may print text of their own before and after the answer.
    let mut paths: Vec<_> = String::from_utf8_lossy(&said).split('\0').skip(1).map(PathBuf::from).collect();
    paths.pop();
    Ok(paths)
}

/// The folders that pkg-config gives for a package.
pub(super) struct PkgConfig {
    pub lib_dirs: Vec<PathBuf>,
    pub include_dirs: Vec<PathBuf>,
}

/// Asks pkg-config for the first of `packages` that it knows.
///
/// The `pkg-config` crate reads the process's environment, so it cannot be given an [`Env`].
pub(super) fn pkg_config(env: &Env, packages: &[&str]) -> Answer<PkgConfig> {
    let setting = |name| env.text(name).map_err(|error| error.cause().to_owned());
    let program = setting("PKG_CONFIG")?.unwrap_or_else(|| "pkg-config".to_owned());
    let mut settings = Vec::new();
    for name in ["PKG_CONFIG_PATH", "PKG_CONFIG_LIBDIR", "PKG_CONFIG_SYSROOT_DIR"] {
        settings.extend(setting(name)?.map(|value| (name, value)));
    }
    settings
        .extend(["PKG_CONFIG_ALLOW_SYSTEM_LIBS", "PKG_CONFIG_ALLOW_SYSTEM_CFLAGS"].map(|name| (name, "1".to_owned())));
    let program = env.which(&program).ok_or("is not installed")?;
    let ask = |package| start(env.command(&program).envs(settings.clone()).args(["--cflags", "--libs", package]));
    // The questions run side by side, because a program that loads at run time waits for them at each start.
    let questions: Vec<_> = packages.iter().copied().flat_map(ask).collect();
    let answers: Vec<_> = questions.into_iter().flat_map(output).collect();
    let flags = answers.into_iter().next();
    let flags = flags.ok_or_else(|| format!("knows no package {}", packages.join(" or ")))?;
    // pkgconf escapes each byte of a letter beyond ASCII, so the text is UTF-8 only after it is split.
    let flags = shlex::bytes::split(&flags).unwrap_or_default();
    let flags: Vec<_> = flags.iter().map(|flag| String::from_utf8_lossy(flag)).collect();
    let dirs = |option| {
        flags.iter().filter_map(|flag| flag.strip_prefix(option)).map(|dir| files::tidy(dir.as_ref())).collect()
    };
    Ok(PkgConfig { lib_dirs: dirs("-L"), include_dirs: dirs("-I") })
}
