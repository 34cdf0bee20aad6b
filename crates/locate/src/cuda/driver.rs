//! Asks NVIDIA's driver about itself and its GPUs.

use super::Capability;
use crate::{Env, Target};
use std::ffi::CStr;
use std::fmt;

/// One GPU of this machine. It displays as `Tesla V100 (sm_70)`.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Gpu {
    /// The name of the model.
    pub name: String,
    /// The compute capability, or `None` if the driver does not state it.
    pub capability: Option<Capability>,
}

impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        self.capability.map_or(Ok(()), |capability| write!(f, " ({capability})"))
    }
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

    /// Initializes the driver, and returns the GPUs that this process can see.
    pub fn gpus(&self) -> Vec<Gpu> {
        // SAFETY: this is the documented signature of `cuInit`.
        let init = unsafe { self.0.get::<unsafe extern "C" fn(u32) -> i32>(b"cuInit").map(|init| init(0)) };
        let count = init.is_ok_and(|status| status == 0).then(|| self.ask(b"cuDeviceGetCount")).flatten();
        let unknown = || Gpu { name: "a GPU".to_owned(), capability: None };
        (0..count.unwrap_or(0)).map(|ordinal| self.gpu(ordinal).unwrap_or_else(unknown)).collect()
    }

    fn gpu(&self, ordinal: u32) -> Option<Gpu> {
        /// The values of `CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR` and `_MINOR`.
        const ATTRIBUTES: [u32; 2] = [75, 76];
        let (mut device, mut name, [mut major, mut minor]) = (0, [0_u8; 256], [0; 2]);
        // SAFETY: these are the documented signatures, and each pointer is to a local of the stated size.
        let statuses = unsafe {
            let get = self.0.get::<unsafe extern "C" fn(*mut u32, u32) -> i32>(b"cuDeviceGet").ok()?;
            let get_name = self.0.get::<unsafe extern "C" fn(*mut u8, u32, u32) -> i32>(b"cuDeviceGetName").ok()?;
            let attribute =
                self.0.get::<unsafe extern "C" fn(*mut u32, u32, u32) -> i32>(b"cuDeviceGetAttribute").ok()?;
            [
                get(&mut device, ordinal),
                get_name(name.as_mut_ptr(), 255, device),
                attribute(&mut major, ATTRIBUTES[0], device),
                attribute(&mut minor, ATTRIBUTES[1], device),
            ]
        };
        let name = CStr::from_bytes_until_nul(&name).ok()?.to_string_lossy().into_owned();
        (statuses == [0; 4]).then(|| Gpu { name, capability: Some(Capability(major * 10 + minor)) })
    }

    /// Calls a function that writes one number, and returns that number unless it is zero.
    fn ask(&self, function: &[u8]) -> Option<u32> {
        let mut answer = 0;
        // SAFETY: each function that this type names takes a pointer to one `int`, and returns a status.
        let status = unsafe { self.0.get::<unsafe extern "C" fn(*mut u32) -> i32>(function).ok()?(&mut answer) };
        (status == 0 && answer > 0).then_some(answer)
    }
}
