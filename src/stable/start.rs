//! Does for a linked program without the shim what the shim does: it keeps the anchors and the record of the build,
//! and on Linux it checks libtorch before `main`. On the other systems the first call makes that check.

include!(concat!(env!("OUT_DIR"), "/torch-anchors.rs"));

/// The text that `cargo tensorlink verify` reads from the program's file.
#[cfg(torch_linked)]
#[used]
static RECORD: &str = include!(concat!(env!("OUT_DIR"), "/stable-record.rs"));

#[cfg(all(torch_linked, target_os = "linux"))]
const _: () = {
    use super::library::{self, Libtorch};
    use super::system::start::{is_in_program, is_loaded, load};
    use std::io::Write;
    use std::path::Path;

    /// The libraries that libtorch would miss when it opens them by name, as paths from its folder.
    const OPENS: &[&str] = &include!(concat!(env!("OUT_DIR"), "/stable-opens.rs"));

    /// The priority puts this after the rebinding of clashes, and before the program's own initializers.
    #[used]
    #[unsafe(link_section = ".init_array.00101")]
    static INITIALIZER: extern "C" fn() = start;

    extern "C" fn start() {
        match library::get() {
            Ok(libtorch) => open_early(libtorch),
            Err(error) => {
                let _ = writeln!(std::io::stderr(), "error: {error}");
                // A program ends as it would if the loader had refused it. A plug-in must not end its host, so its calls fail.
                if is_in_program() {
                    std::process::exit(127);
                }
            }
        }
    }

    /// Loads each of those libraries from beside libtorch, or else from where it lay at the build.
    fn open_early(libtorch: &Libtorch) {
        for way in OPENS.iter().map(Path::new) {
            let name = way.file_name().unwrap_or_default();
            if !is_loaded(name.as_ref()) && !load(&libtorch.path.with_file_name(name)) {
                load(&libtorch.path.with_file_name(way));
            }
        }
    }
};
