//! Implements `--run`: starts the file with `probe.c` preloaded, which reads the registries instead of running `main`.

use super::facts::Linked;
use super::program::{Program, is_glibc};
use crate::finding::Finding;
use crate::framework::Framework;
use crate::{Error, Result, process};
use std::fs::File;
use std::io::Write;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::time::Duration;
use tensorlink_locate::Backend;

const PROBE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/probe.so"));
const TIME_LIMIT: Duration = Duration::from_secs(120);

pub fn check(program: &Program, linked: &mut [Linked], findings: &mut Vec<Finding>) -> Result<()> {
    if let Some(reason) = obstacle(program)? {
        return Err(Error::new(format_args!("--run cannot stop {} before its main", program.path.display()))
            .with("reason", reason)
            .help("verify it without --run"));
    }
    let (_probe, probe_path) = probe().map_err(|error| {
        Error::new("--run cannot load its probe from memory").with("reason", error).help("verify without --run")
    })?;
    let out = tempfile::NamedTempFile::new().map_err(Error::io("write to", &std::env::temp_dir()))?;
    let mut command = command(program, linked)?;
    let outcome =
        process::within(TIME_LIMIT, command.env("LD_PRELOAD", probe_path).env("TENSORLINK_PROBE_OUT", out.path()));
    let said = std::fs::read_to_string(out.path()).unwrap_or_default();
    if outcome.is_err() || !said.ends_with("done\n") {
        let failure = outcome.err().unwrap_or_else(|| Error::new("an initializer ended the process"));
        let error = Error::new("it does not get as far as its main").with("reason", failure.cause());
        let error = failure.lines().fold(error, |error, (label, text)| error.with(label, text));
        findings.push(Finding::error("does-not-start", error));
        return Ok(());
    }
    for one in linked {
        findings.extend(correct(one, &said));
    }
    Ok(())
}

/// Returns why the probe cannot be preloaded, if so. Without the probe, the whole program would run.
fn obstacle(program: &Program) -> Result<Option<&'static str>> {
    let file = program.file();
    let is_library = file.interpreter().is_none() && !file.needed().is_empty();
    let mode = file.path().metadata().map_err(Error::io("read", file.path()))?.permissions().mode();
    Ok(if !file.arch().is_host() {
        Some("it is for another architecture")
    } else if is_library {
        None
    } else if !file.interpreter().is_some_and(is_glibc) || !file.imports()?.contains(&&b"__libc_start_main"[..]) {
        Some("it does not start through a shared glibc")
    } else if mode & 0o6000 != 0 || has_capabilities(file.path()) {
        Some("it is set-user-ID or set-group-ID, or has capabilities")
    } else {
        None
    })
}

fn has_capabilities(path: &std::path::Path) -> bool {
    let path = std::ffi::CString::new(path.as_os_str().as_encoded_bytes()).unwrap_or_default();
    // SAFETY: the path and the name are C strings. With a size of 0, `getxattr` writes nothing to the buffer.
    unsafe { libc::getxattr(path.as_ptr(), c"security.capability".as_ptr(), std::ptr::null_mut(), 0) > 0 }
}

/// Returns the probe as a memfd, and a path valid while that is open. `LD_PRELOAD` would split a disk path at a space.
fn probe() -> std::result::Result<(File, String), Box<dyn std::error::Error>> {
    // SAFETY: the name is a C string.
    let descriptor = unsafe { libc::memfd_create(c"tensorlink-probe".as_ptr(), libc::MFD_CLOEXEC) };
    if descriptor < 0 {
        return Err(std::io::Error::last_os_error().into());
    }
    // SAFETY: the descriptor is new, and nothing else owns it.
    let mut file = unsafe { File::from_raw_fd(descriptor) };
    file.write_all(PROBE)?;
    let path = format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd());
    // If a preload fails, the loader only warns and runs the program. So check first that the probe loads.
    // SAFETY: the probe has no static initializer, and `RTLD_LOCAL` keeps its symbols out of the global scope.
    unsafe { libloading::Library::new(&path) }?;
    Ok((file, path))
}

fn command(program: &Program, linked: &[Linked]) -> Result<Command> {
    let file = program.file();
    let own = std::env::current_exe().map_err(Error::io("find", "this program".as_ref()))?;
    let mut command = Command::new(if file.interpreter().is_some() { file.path() } else { &own });
    command.envs(file.interpreter().is_none().then(|| ("TENSORLINK_PROBE_OPEN", file.path())));
    command.env("LD_LIBRARY_PATH", &program.library_path);
    // Without this option, AddressSanitizer aborts unless it is the first library loaded.
    command.env("ASAN_OPTIONS", "verify_asan_link_order=0");
    // A static libtorch exports no symbols, so pass their addresses to the probe.
    let torch = linked.iter().find(|one| one.library == Framework::Torch && one.is_static);
    if let Some(host) =
        program.objects().find(|object| torch.is_some_and(|torch| torch.path.as_deref() == Some(object.path())))
    {
        command.envs(host.interpreter().is_none().then(|| ("TENSORLINK_PROBE_HOST", host.path())));
        for (variable, symbol) in
            [("GUARDS", "_ZN3c104impl26device_guard_impl_registryE"), ("HOOKS", "_ZN2at6detail12getCUDAHooksEv")]
        {
            let address = host.address_of(symbol.as_bytes())?;
            command.envs(address.map(|address| (format!("TENSORLINK_PROBE_{variable}"), address.to_string())));
        }
    }
    Ok(command)
}

/// Overrides the facts read from the files with the probe's output, which has lines such as `torch cuda guard 1`.
fn correct(one: &mut Linked, said: &str) -> Vec<Finding> {
    let mut findings = Vec::new();
    let is_rocm = one.backend(Backend::Rocm).is_some_and(|facts| !facts.parts_that_are(Some(true)).is_empty());
    for line in said.lines() {
        let [library, backend, part, state] = line.split(' ').collect::<Vec<_>>()[..] else { continue };
        let backend = if is_rocm && backend == "cuda" { "rocm" } else { backend };
        let facts = one.backends.iter_mut().find(|facts| facts.backend.name() == backend);
        let Some(facts) = facts.filter(|_| library == one.library.word()) else { continue };
        let Some((_, known)) = facts.parts.iter_mut().find(|(name, _)| *name == part) else { continue };
        let is_there = state == "1";
        if known.replace(is_there) == Some(!is_there) {
            let has = if is_there { "has" } else { "lacks" };
            let cause =
                format!("the running process {has} the {part} of {}, against what its files show", facts.backend);
            findings.push(Finding::warning("live-differs", Error::new(cause)));
        }
        facts.is_live = true;
        if facts.registered() == Some(true) {
            facts.reasons.clear();
        }
    }
    if !one.backends.iter().any(|facts| facts.is_live) {
        let cause = format!("it starts, but no symbol leads to the registry of {}", one.library.title());
        let help = "to read that too, run this on a build with `strip = \"none\"` in its profile";
        findings.push(Finding::warning("cannot-know", Error::new(cause).help(help)));
    }
    findings
}
