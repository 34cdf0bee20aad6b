//! The two points at which a file that links a tensor library rebinds it.

use super::{Process, process, rebind};
use std::fmt::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use tensorlink_symbols::Clash;

/// Tells `cargo tensorlink verify` that this file rebinds. The section is `tensorlink_symbols::REBINDS_SECTION`.
#[unsafe(link_section = ".tensorlink_rebinds")]
static FORMAT: u8 = 1;

static HAS_RUN: AtomicBool = AtomicBool::new(false);

/// A shared library has no `.preinit_array`, so it rebinds before its own initializers, but after those of its libraries.
#[used]
#[unsafe(link_section = ".init_array.00100")]
static INITIALIZER: extern "C" fn() = initialize;

extern "C" fn initialize() {
    run(true);
}

/// The build script puts this function into the `.preinit_array` of a program.
#[unsafe(no_mangle)]
extern "C" fn tensorlink_rebind() {
    run(false);
}

fn run(are_libraries_initialized: bool) {
    if HAS_RUN.swap(true, Ordering::Relaxed) {
        return;
    }
    let own_address = std::ptr::from_ref(std::hint::black_box(&FORMAT)).addr();
    let outcome = Process::read(&mut |process| {
        let own = process.position(own_address).unwrap_or(0);
        let mut has_failed = false;
        rebind(process, own, &mut |clash, outcome| {
            let is_too_late = are_libraries_initialized && clash.is_captured && clash.is_cxx_variable();
            let reason = match outcome {
                Err(_) => "this host does not let a program change its own relocations",
                Ok(()) if is_too_late => "their initializers have already shared that variable",
                Ok(()) => return,
            };
            if !std::mem::replace(&mut has_failed, true) {
                let _ = report(process, clash, reason);
            }
        });
        // A program ends as it would if the loader had refused it. A plug-in must not end its host.
        if has_failed && own == 0 {
            process::exit(127);
        }
    });
    if outcome.is_err() {
        let _ = writeln!(Stderr, "error: there is no memory to check this program's libraries for clashes");
    }
}

fn report(process: &Process, clash: &Clash, reason: &str) -> fmt::Result {
    let path = |index: usize| match process.objects()[index].path() {
        [] => "this program",
        path => str::from_utf8(path).unwrap_or("a file whose name is not UTF-8"),
    };
    writeln!(Stderr, "error: {} and another file have the same code, and cannot be kept apart", clash.library.title)?;
    writeln!(Stderr, "  symbol:   {}", clash.definition.name.escape_ascii())?;
    writeln!(Stderr, "  one:      {}", path(clash.owner).escape_debug())?;
    writeln!(Stderr, "  other:    {}", path(clash.rival).escape_debug())?;
    writeln!(Stderr, "  reason:   {reason}")?;
    writeln!(Stderr, "  help:     link the other library statically, from its archive")
}

/// Writes to standard error without the standard library's lock, which uses thread-local storage.
struct Stderr;

impl Write for Stderr {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        process::write_to_stderr(text.as_bytes());
        Ok(())
    }
}
