//! Loads libtorch, and then the shim that this program carries.

use super::{Library, Loader};
use crate::torch::*;
use tensorlink_build::torch::Backend;
use tensorlink_build::{Error, Result};

const NAME: &str = "libtorch";

fn running() -> Result<Report> {
    report().map_err(|error| Error::new("libtorch does not answer").with("reason", error))
}

/// The backends of which the running libtorch says `has`.
fn backends(report: &Report, has: fn(tl_backend_status) -> bool) -> Vec<Backend> {
    let cuda = if report.built_variant.starts_with("rocm") { Backend::Rocm } else { Backend::Cuda };
    let all = [
        (Backend::Cpu, TL_DEVICE_CPU),
        (cuda, TL_DEVICE_CUDA),
        (Backend::Xpu, TL_DEVICE_XPU),
        (Backend::Mps, TL_DEVICE_MPS),
    ];
    all.into_iter().filter(|(_, kind)| has(report.status(*kind))).map(|(backend, _)| backend).collect()
}

/// What the registry says counts for more than what the files promised.
fn registered(report: &Report) -> Vec<&'static str> {
    backends(report, |status| status.registered).into_iter().map(Backend::name).collect()
}

#[cfg(not(torch_loaded))]
pub(super) fn load(loader: &Loader) -> Result<Library> {
    loader.say("libtorch is linked");
    let report = running()?;
    Ok(Library {
        name: NAME,
        backends: registered(&report),
        installed: backends(&report, |status| status.installed),
        path: report.loaded_path,
        version: report.loaded_version,
        variant: report.built_variant,
        source: "the link".into(),
        passed_over: Vec::new(),
    })
}

#[cfg(torch_loaded)]
pub(super) use loaded::load;

#[cfg(torch_loaded)]
mod loaded {
    use super::super::handle::Handle;
    use super::super::system::MemoryFile;
    use super::*;
    use std::ffi::{CString, c_char};
    use std::os::unix::ffi::OsStrExt;
    use std::sync::atomic::Ordering;
    use tensorlink_build::Version;
    use tensorlink_build::internal::runtime::{Fit, Plan};
    use tensorlink_inspect::SharedObject;

    // `SHIM`, `VERSION`, `CXX11_ABI`, and `NEEDED`: where the shim names its libtorch.
    include!(concat!(env!("OUT_DIR"), "/torch-shim.rs"));

    pub fn load(loader: &Loader) -> Result<Library> {
        // First, so that a host which forbids this is not left with half of it.
        let file = MemoryFile::new(&SHIM)?;
        let fit = Fit { version: VERSION, cxx11_abi: CXX11_ABI, shim: &SharedObject::open(file.path())? };
        let plan = loader.plan(|request| request.torch(&fit))?;
        if plan.soname.len() >= NEEDED.len() {
            return Err(Error::new(format_args!("the SONAME of {} is too long", plan.main.display())));
        }
        // By that name the shim gets the copy that is loaded, though its symbols are local.
        file.write_at(&[plan.soname.as_bytes(), b"\0"].concat(), NEEDED.start)
            .map_err(Error::io("write", &file.path()))?;
        loader.open(&plan)?;
        // SAFETY: the shim is this crate's own, and each of its symbols was found in that libtorch.
        let shim = unsafe { Handle::open(&file.path(), true) }?;
        // Its descriptor must not be used again, since the loader knows the shim by that number.
        std::mem::forget(file);
        connect(shim, &plan)?;

        let report = running()?;
        Ok(Library { backends: registered(&report), version: report.loaded_version, ..Library::of(NAME, plan) })
    }

    /// Tells the shim what was loaded, and then lets calls through to it.
    fn connect(shim: Handle, plan: &Plan) -> Result<()> {
        let function =
            |name: &str| shim.function(name).ok_or_else(|| Error::new(format_args!("the shim lacks {name}")));
        let slots =
            crate::torch::SLOTS.iter().copied().flatten().map(|(name, slot)| Ok((*name, slot, function(name)?)));
        let mut slots = slots.collect::<Result<Vec<_>>>()?;
        let text = |bytes: &[u8]| CString::new(bytes).unwrap_or_default().into_raw();
        let bits = |backends: &[Backend]| {
            let kind = |backend: &Backend| match backend {
                Backend::Cuda | Backend::Rocm => TL_DEVICE_CUDA,
                Backend::Xpu => TL_DEVICE_XPU,
                _ => TL_DEVICE_CPU,
            };
            backends.iter().fold(0, |bits, backend| bits | 1 << kind(backend))
        };
        type Describe = unsafe extern "C" fn(*const c_char, *const c_char, u32, u32);
        // SAFETY: the build script defines it with this type, and the strings are never freed.
        unsafe {
            let lib_dir = plan.main.parent().unwrap_or(&plan.main).as_os_str().as_bytes();
            let describe = std::mem::transmute::<*mut (), Describe>(function("tensorlink_describe")?);
            describe(text(plan.variant.as_bytes()), text(lib_dir), bits(&plan.installed), bits(&plan.backends));
        }
        // Another thread may call meanwhile. It must be able to read and free whatever it gets, so those functions go first.
        slots.sort_by_key(|(name, ..)| {
            !(name.ends_with("_free") || name.starts_with("tl_error_") || name.starts_with("tl_string_"))
        });
        slots.into_iter().for_each(|(_, slot, address)| slot.store(address, Ordering::Release));
        Ok(())
    }
}
