//! Questions to Python and pkg-config about where things are installed.

use crate::Env;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

const TIME_LIMIT: Duration = Duration::from_secs(20);

/// An answer, or why there is none, worded to follow the tool's name.
pub(crate) type Answer<T> = Result<T, String>;

fn start(command: &mut Command) -> Answer<Child> {
    let child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
    child.map_err(|error| format!("does not start ({error})"))
}

/// The standard output of a command that succeeds in time.
fn output(mut child: Child) -> Answer<Vec<u8>> {
    let (stdout, (sender, receiver)) = (child.stdout.take(), mpsc::channel());
    // Without the thread nothing is sent, which is reported below.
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

/// The folder of a Python package, found without importing it.
pub(crate) fn python_package(env: &Env, python: &Path, package: &str) -> Answer<PathBuf> {
    // Python puts the working folder first on its path, where any folder of the package's name would win.
    const SCRIPT: &str = "\
import sys
sys.path = [entry for entry in sys.path if entry]
import importlib.util, os
spec = importlib.util.find_spec(sys.argv[1])
if spec and spec.origin:
    sys.stdout.buffer.write(b'\\0' + os.fsencode(os.path.dirname(os.path.abspath(spec.origin))) + b'\\0')
";
    for name in ["PYTHONPATH", "PYTHONHOME", "PYENV_VERSION"] {
        env.watch_var(name);
    }
    let answer = output(start(env.command(python).args(["-B", "-c", SCRIPT, package]))?)?;
    String::from_utf8_lossy(&answer)
        .split('\0')
        .nth(1)
        .map(PathBuf::from)
        .ok_or_else(|| format!("has no package {package}"))
}

/// The folders that pkg-config gives for a package.
pub(crate) struct PkgConfig {
    pub lib_dirs: Vec<PathBuf>,
    pub include_dirs: Vec<PathBuf>,
}

/// Asks pkg-config for the first of `packages` that it knows.
///
/// The `pkg-config` crate reads the process's environment, so it cannot be given an [`Env`].
pub(crate) fn pkg_config(env: &Env, packages: &[&str]) -> Answer<PkgConfig> {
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
    // All at once, since a program that loads at run time waits for this at each start. Each is waited for.
    let questions: Vec<_> = packages.iter().copied().flat_map(ask).collect();
    let answers: Vec<_> = questions.into_iter().flat_map(output).collect();
    let flags = answers.into_iter().next();
    let flags = flags.ok_or_else(|| format!("knows no package {}", packages.join(" or ")))?;
    // pkgconf escapes each byte of a letter beyond ASCII, so the text is UTF-8 only after it is split.
    let flags = shlex::bytes::split(&flags).unwrap_or_default();
    let flags: Vec<_> = flags.iter().map(|flag| String::from_utf8_lossy(flag)).collect();
    let dirs = |option| {
        flags.iter().filter_map(|flag| flag.strip_prefix(option)).map(|dir| crate::env::tidy(dir.as_ref())).collect()
    };
    Ok(PkgConfig { lib_dirs: dirs("-L"), include_dirs: dirs("-I") })
}
