//! Releases of CUDA, and NVIDIA's driver.

use crate::{Env, Target};

/// Returns the release of CUDA that a variant names: `(13, 2)` for `cu132`.
pub fn release_of(variant: &str) -> Option<(u32, u32)> {
    variant.strip_prefix("cu")?.parse().ok().map(|number: u32| (number / 10, number % 10))
}

/// NVIDIA's driver. It is never closed, because some drivers leave handlers behind.
pub struct Driver(&'static libloading::Library);

impl Driver {
    /// Opens the driver if the machine has one. On Linux the working folder is never searched.
    pub fn open(env: &Env) -> Option<Self> {
        let target = Target::from_env(env).ok()?;
        let on_linux = || {
            let mut loader = target.loader(env).ok()?.library_path(target.library_path(env).ok()?);
            Some(loader.resolve(&["libcuda.so.1".to_owned()]).loaded.first()?.object.path().to_owned())
        };
        let file = if cfg!(windows) { "nvcuda.dll".into() } else { on_linux()? };
        // SAFETY: NVIDIA's driver library may be opened by any program.
        unsafe { libloading::Library::new(file) }.ok().map(|library| Self(Box::leak(Box::new(library))))
    }

    /// Returns the newest release of CUDA that the driver runs, and starts no GPU. The toolkit's stub states none.
    pub fn newest_cuda(&self) -> Option<(u32, u32)> {
        self.ask(b"cuDriverGetVersion").map(|version| (version / 1000, version % 1000 / 10))
    }

    /// Initializes the driver, and returns whether this process can see a GPU.
    pub fn has_gpu(&self) -> bool {
        // SAFETY: this is the documented signature of `cuInit`.
        let init = unsafe { self.0.get::<unsafe extern "C" fn(u32) -> i32>(b"cuInit").map(|init| init(0)) };
        init.is_ok_and(|status| status == 0) && self.ask(b"cuDeviceGetCount").is_some()
    }

    /// Calls a function that writes one number, and returns that number unless it is zero.
    fn ask(&self, function: &[u8]) -> Option<u32> {
        let mut answer = 0;
        // SAFETY: each function that this type names takes a pointer to one `int`, and returns a status.
        let status = unsafe { self.0.get::<unsafe extern "C" fn(*mut u32) -> i32>(function).ok()?(&mut answer) };
        (status == 0 && answer > 0).then_some(answer)
    }
}
