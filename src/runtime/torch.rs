//! Loads libtorch, and then the shim that this program carries.

use super::{Error, Library, Loader};
use crate::torch::*;
use tensorlink_locate::{Backend, Error as Message};

fn running() -> Result<Report, Error> {
    report().map_err(|error| Error::failed(Message::new("libtorch does not answer").with("reason", error)))
}

/// Returns the backends whose status in the running libtorch passes `has`.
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

/// Returns the backends that libtorch's own registry has, which may be fewer than its files promised.
fn registered(report: &Report) -> Vec<&'static str> {
    backends(report, |status| status.registered).into_iter().map(Backend::name).collect()
}

#[cfg(not(torch_loaded))]
pub(super) fn load(loader: &Loader) -> Result<Library, Error> {
    loader.say("libtorch is linked");
    let report = running()?;
    Ok(Library {
        name: tensorlink_locate::Package::TORCH.title,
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
    use super::super::{ErrorKind, abi::ShimAbi, choice::Plan, system::MemoryFile};
    use super::*;
    use crate::dynamic::handle::Handle;
    use std::ffi::{CString, c_char};
    use std::os::unix::ffi::OsStrExt;
    use std::sync::atomic::Ordering;
    use tensorlink_locate::{Env, Target, Version, inspect::SharedObject, torch::Gpus};

    // This defines `SHIM`, `VERSION`, `CXX11_ABI`, and `NEEDED`, the place of the shim's `DT_NEEDED` name for libtorch.
    include!(concat!(env!("OUT_DIR"), "/torch-shim.rs"));

    pub fn load(loader: &Loader) -> Result<Library, Error> {
        // This comes first, so that a host that forbids it is not left with a libtorch that nothing can call.
        let file = MemoryFile::new(&SHIM).map_err(|error| Error::new(ErrorKind::Forbidden, error))?;
        let abi = ShimAbi {
            version: VERSION,
            cxx11_abi: CXX11_ABI,
            shim: &SharedObject::open(file.path()).map_err(Error::failed)?,
        };
        let plan = loader.plan(&|libraries, graph| abi.check(libraries, graph))?;
        if plan.soname.len() >= NEEDED.len() {
            return Err(Error::failed(Message::new(format_args!(
                "the SONAME of {} is too long",
                plan.library.path.display()
            ))));
        }
        // With that SONAME in `DT_NEEDED`, the shim binds to the loaded copy, though that copy's symbols are local.
        file.write_at(&[plan.soname.as_bytes(), b"\0"].concat(), NEEDED.start)
            .map_err(Message::io("write", &file.path()))
            .map_err(Error::failed)?;
        loader.open(&plan)?;
        // SAFETY: the shim is this crate's own, and each of its symbols was found in that libtorch.
        let shim = unsafe { Handle::open(&file.path(), true) }.map_err(Error::failed)?;
        // The file's descriptor must not be used again, since the loader knows the shim by that number.
        std::mem::forget(file);
        connect(shim, &plan).map_err(Error::failed)?;
        #[cfg(feature = "stable-api")]
        crate::stable::library::adopt(plan.library.path.clone());

        let report = running()?;
        Ok(Library { backends: registered(&report), version: report.loaded_version, ..plan.library })
    }

    /// Tells the shim what was loaded, and then lets calls through to it.
    fn connect(shim: Handle, plan: &Plan) -> Result<(), Message> {
        let function =
            |name: &str| shim.function(name).ok_or_else(|| Message::new(format_args!("the shim lacks {name}")));
        let slots =
            crate::torch::SLOTS.iter().copied().flatten().map(|(name, slot)| Ok((*name, slot, function(name)?)));
        let mut slots = slots.collect::<Result<Vec<_>, Message>>()?;
        // SAFETY: the build script defines the function with this type.
        unsafe { describe(std::mem::transmute::<*mut (), Describe>(function("tensorlink_describe")?), plan) }?;
        // Another thread may call meanwhile. It must be able to read and free whatever it gets, so those functions go first.
        slots.sort_by_key(|(name, ..)| {
            !(name.ends_with("_free") || name.starts_with("tl_error_") || name.starts_with("tl_string_"))
        });
        slots.into_iter().for_each(|(_, slot, address)| slot.store(address, Ordering::Release));
        Ok(())
    }

    /// This is `tl::UnsupportedGpus` of `csrc/torch/base/built.hpp`.
    #[repr(C)]
    struct UnsupportedGpus {
        first: u32,
        last: u32,
        advice: *const c_char,
    }

    type Text = *const c_char;
    /// Takes the variant, the folder, the installed and the loaded backends, and then the fields `lacks`, `kernels` and
    /// `unsupported_gpus` of `tl::Built`.
    type Describe = unsafe extern "C" fn(Text, Text, u32, u32, *const Text, Text, *const UnsupportedGpus);

    /// # Safety
    ///
    /// `function` must be the shim's `tensorlink_describe`.
    unsafe fn describe(function: Describe, plan: &Plan) -> Result<(), Message> {
        let text = |bytes: &[u8]| CString::new(bytes).unwrap_or_default().into_raw().cast_const();
        let bits = |backends: &[Backend]| {
            let kind = |backend: &Backend| match backend {
                Backend::Cuda | Backend::Rocm => TL_DEVICE_CUDA,
                Backend::Xpu => TL_DEVICE_XPU,
                _ => TL_DEVICE_CPU,
            };
            backends.iter().fold(0, |bits, backend| bits | 1 << kind(backend))
        };

        let mut lacks: Vec<_> = plan.missing_files.iter().map(|message| text(message.as_bytes())).collect();
        lacks.push(std::ptr::null());
        let arch = Target::from_env(&Env::default())?.arch;
        let gpus = plan.kernels.as_ref().map(|kernels| Gpus::of(kernels, arch));
        let mut unsupported = Vec::new();
        for range in gpus.iter().flat_map(|gpus| &gpus.unsupported) {
            unsupported.push(UnsupportedGpus {
                first: range.first,
                last: range.last,
                advice: text(range.advice.as_bytes()),
            });
        }
        unsupported.push(UnsupportedGpus { first: 0, last: 0, advice: std::ptr::null() });

        let Library { path, variant, installed, .. } = &plan.library;
        // SAFETY: both arrays have their end marks, and nothing that is passed is ever freed.
        unsafe {
            function(
                text(variant.as_bytes()),
                text(path.parent().unwrap_or(path).as_os_str().as_bytes()),
                bits(installed),
                bits(&plan.backends),
                lacks.leak().as_ptr(),
                text(gpus.map(|gpus| gpus.kernels).unwrap_or_default().as_bytes()),
                unsupported.leak().as_ptr(),
            );
        }
        Ok(())
    }
}
