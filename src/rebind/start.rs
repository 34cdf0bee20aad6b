//! The two points at which a file that links a tensor library rebinds it.

use super::{Process, process, rebind};
use std::fmt::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use tensorlink_symbols::{Clash, each_clash};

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
        let shared = if are_libraries_initialized { shared_variable(process, own) } else { None };
        // The other copy of a shared variable was never set up, so rebinding would only make matters worse.
        let failure = match shared {
            Some(clash) => Some((clash, "their initializers have already shared that variable")),
            None => rebind(process, own)
                .err()
                .map(|clash| (clash, "this host does not let a program change its relocations")),
        };
        let Some((clash, reason)) = failure else { return };
        let _ = report(process, &clash, reason);
        // A program ends as it would if the loader had refused it. A plug-in must not end its host.
        if own == 0 {
            process::exit(127);
        }
    });
    if outcome.is_err() {
        let _ = writeln!(Stderr, "error: there is no memory to check this program's libraries for clashes");
    }
}

/// Returns a C++ variable that a file from the position `first` on has taken from the wrong library.
fn shared_variable<'a>(process: &Process<'a>, first: usize) -> Option<Clash<'a>> {
    let mut found = None;
    each_clash(process.objects(), first, &mut |clash| {
        if clash.user >= first && clash.shares_a_variable() {
            found.get_or_insert(clash);
        }
    });
    found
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
