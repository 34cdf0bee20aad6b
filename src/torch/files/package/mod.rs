//! Loads and runs the packages of AOTInductor. A `tl_package` is an [`Instance`].

#[cfg(unix)]
mod folder;
mod host;
mod instance;
mod load;
mod model;
mod options;
mod pool;
mod runner;
mod tensors;

use super::boundary::{
    Failure, Result, bytes_argument, check, null_argument, path_argument, place, slice_argument, to_text,
};
use super::owned::{Value, new_bytes, new_dict, new_sequence};
use crate::torch::*;
use instance::Instance;
use options::Options;
use std::ffi::c_char;
use std::sync::Arc;
use tensorlink_formats::package::Constant;

/// # Safety
///
/// `package` must be null, or a package that outlives `'a`.
unsafe fn instance<'a>(package: *const tl_package) -> Result<&'a Instance> {
    // SAFETY: the caller vouches for the package, which `into_raw` made.
    unsafe {
        check(tl_private_packages_require())?;
        package.cast::<Instance>().as_ref().ok_or_else(|| null_argument("package"))
    }
}

fn into_raw(instance: Instance) -> *mut tl_package {
    Box::into_raw(Box::new(instance)).cast()
}

/// # Safety
///
/// `path` must be null or a C string, and `out` null or valid for writes.
unsafe fn open(path: *const c_char, options: Result<Options>, out: *mut *mut tl_package) -> Result<()> {
    // SAFETY: the caller vouches for both pointers.
    let (out, path) = unsafe {
        check(tl_private_packages_require())?;
        (place(out)?, path_argument(path, "path")?)
    };
    let model = load::load(path, &options?)?;
    out.write(into_raw(Instance::new(Arc::new(model))?));
    Ok(())
}

pub unsafe fn tl_package_open(path: *const c_char, options: *const tl_value, out: *mut *mut tl_package) -> Result<()> {
    // SAFETY: the caller vouches for every pointer.
    unsafe { open(path, Options::from_value(options.as_ref().unwrap_or(&tl_value::NONE)), out) }
}

pub unsafe fn tl_package_load_with(
    path: *const c_char,
    options: tl_package_options,
    out: *mut *mut tl_package,
) -> Result<()> {
    // SAFETY: the caller vouches for every pointer.
    unsafe { open(path, Options::from_struct(&options), out) }
}

pub unsafe fn tl_package_load(path: *const c_char, model: *const c_char, out: *mut *mut tl_package) -> Result<()> {
    let options = tl_package_options { model, device_index: -1, ..Default::default() };
    // SAFETY: the caller vouches for every pointer.
    unsafe { tl_package_load_with(path, options, out) }
}

pub unsafe fn tl_package_instance(package: *const tl_package, out: *mut *mut tl_package) -> Result<()> {
    // SAFETY: the caller vouches for both pointers.
    let (instance, out) = unsafe { (instance(package)?, place(out)?) };
    out.write(into_raw(instance.sibling()?));
    Ok(())
}

pub unsafe fn tl_package_run(
    package: *const tl_package,
    inputs: *const *mut tl_tensor,
    count: usize,
    out: *mut tl_value,
) -> Result<()> {
    // SAFETY: the caller vouches for every pointer, and keeps the tensors alive during the call.
    unsafe {
        let instance = instance(package)?;
        let out = place(out)?;
        out.write(instance.run(slice_argument(inputs, count, "inputs")?)?.into_raw());
    }
    Ok(())
}

pub unsafe fn tl_package_weight_names(package: *const tl_package, out: *mut tl_value) -> Result<()> {
    // SAFETY: the caller vouches for both pointers.
    let (instance, out) = unsafe { (instance(package)?, place(out)?) };
    out.write(names(instance, &|_| true)?);
    Ok(())
}

pub unsafe fn tl_package_buffer_names(package: *const tl_package, out: *mut tl_value) -> Result<()> {
    // SAFETY: the caller vouches for both pointers.
    let (instance, out) = unsafe { (instance(package)?, place(out)?) };
    out.write(names(instance, &model::is_per_instance)?);
    Ok(())
}

pub unsafe fn tl_package_set_weights(package: *mut tl_package, weights: *const tl_value) -> Result<()> {
    // SAFETY: the caller vouches for the package, for the dict, and for all that the dict points to.
    unsafe {
        let instance = instance(package)?;
        let mut named = Vec::new();
        for (name, value) in
            super::dict::entries(weights.as_ref().ok_or_else(|| null_argument("weights"))?, "the weights")?
        {
            if value.tag != TL_VALUE_TENSOR {
                return Err(Failure::new(TL_ERROR_TYPE, &format!("the weight \"{name}\" is not a tensor")));
            }
            named.push((name, tensors::retain(value.payload.tensor)?));
        }
        instance.set_weights(&named)
    }
}

pub unsafe fn tl_package_tensor(
    package: *const tl_package,
    name: *const c_char,
    out: *mut *mut tl_tensor,
) -> Result<()> {
    // SAFETY: the caller vouches for every pointer.
    let (instance, name, out) = unsafe { (instance(package)?, bytes_argument(name, "name")?, place(out)?) };
    let tensor = instance.tensor(to_text(name, "the argument `name`")?)?;
    out.write(std::mem::ManuallyDrop::new(tensor).as_ptr());
    Ok(())
}

pub unsafe fn tl_package_share(package: *mut tl_package, name: *const c_char, tensor: *const tl_tensor) -> Result<()> {
    // SAFETY: the caller vouches for every pointer.
    let (instance, name, tensor) =
        unsafe { (instance(package)?, bytes_argument(name, "name")?, tensors::retain(tensor)?) };
    instance.share(to_text(name, "the argument `name`")?, tensor)
}

pub unsafe fn tl_package_reset(package: *mut tl_package) -> Result<()> {
    // SAFETY: the caller vouches for the package.
    unsafe { instance(package) }?.reset()
}

pub unsafe fn tl_package_metadata(package: *const tl_package, out: *mut tl_value) -> Result<()> {
    // SAFETY: the caller vouches for both pointers.
    let (instance, out) = unsafe { (instance(package)?, place(out)?) };
    let metadata = &instance.model.package.metadata.0;
    let mut dict = Value(tl_value::NONE);
    for (entry, (key, value)) in new_dict(&mut dict.0, metadata.len())?.iter_mut().zip(metadata) {
        new_bytes(&mut entry.key, TL_VALUE_STRING, key.as_bytes())?;
        new_bytes(&mut entry.value, TL_VALUE_STRING, value.as_bytes())?;
    }
    out.write(dict.into_raw());
    Ok(())
}

pub unsafe fn tl_package_call_spec(package: *const tl_package, out: *mut tl_value) -> Result<()> {
    // SAFETY: the caller vouches for both pointers.
    let (instance, out) = unsafe { (instance(package)?, place(out)?) };
    let spec = instance.model.runners[0].call_spec()?;
    out.write(strings(&runner::split_at_nuls(&spec))?);
    Ok(())
}

pub unsafe fn tl_package_free(package: *mut tl_package) -> Result<()> {
    if !package.is_null() {
        // SAFETY: `into_raw` made the package, and the caller gives it up.
        drop(unsafe { Box::from_raw(package.cast::<Instance>()) });
    }
    Ok(())
}

/// Returns the sorted names of some of the constants that a caller can reach.
fn names(instance: &Instance, is_wanted: &dyn Fn(&Constant) -> bool) -> Result<tl_value> {
    let constants = instance.model.constants.iter().filter(|constant| !constant.is_opaque && is_wanted(constant));
    strings(&constants.map(|constant| constant.name.as_bytes()).collect::<Vec<_>>())
}

fn strings(texts: &[&[u8]]) -> Result<tl_value> {
    let mut list = Value(tl_value::NONE);
    for (item, text) in new_sequence(&mut list.0, TL_VALUE_LIST, texts.len())?.iter_mut().zip(texts) {
        new_bytes(item, TL_VALUE_STRING, text)?;
    }
    Ok(list.into_raw())
}
