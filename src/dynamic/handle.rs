#[cfg(unix)]
use libloading::os::unix::{Library, RTLD_LAZY, RTLD_LOCAL, RTLD_NOW};
#[cfg(windows)]
use libloading::os::windows::Library;
use std::path::Path;
use tensorlink_locate::{Error, Result};

/// A library that stays loaded until the process ends.
#[derive(Clone, Copy)]
#[cfg_attr(not(any(feature = "torch-api", feature = "tensorflow-api")), allow(dead_code))]
pub struct Handle(&'static Library);

impl Handle {
    /// Opens a library with `RTLD_LOCAL`, so that only the libraries that name it in `DT_NEEDED` see its symbols.
    ///
    /// # Safety
    ///
    /// The library's static initializers run, and must be sound.
    pub unsafe fn open(path: &Path, binds_now: bool) -> Result<Self> {
        #[cfg(unix)]
        // SAFETY: the caller vouches for the initializers.
        let library = unsafe { Library::open(Some(path), RTLD_LOCAL | if binds_now { RTLD_NOW } else { RTLD_LAZY }) };
        #[cfg(windows)]
        // SAFETY: the caller vouches for the initializers. Windows always binds symbols at once.
        let (library, _) = (unsafe { Library::new(path) }, binds_now);
        let library = library
            .map_err(|error| Error::new(format_args!("cannot load {}", path.display())).with("reason", error))?;
        Ok(Self(Box::leak(Box::new(library))))
    }

    /// Returns a function of this library, or of one that it needs.
    #[cfg(any(feature = "torch-api", feature = "tensorflow-api"))]
    pub fn function(self, symbol: &str) -> Option<*mut ()> {
        // bindgen puts this byte before a name that must be taken as it is.
        let symbol = symbol.trim_start_matches('\u{1}');
        // SAFETY: only the address is taken.
        unsafe { self.0.get::<*mut ()>(symbol.as_bytes()) }
            .ok()
            .map(|symbol| *symbol)
            .filter(|address| !address.is_null())
    }
}
