//! TorchScript modules, tracing, and the switches of the executor.

use super::values::raw_values;
use crate::arguments::{handles, tensor, to_device};
use crate::convert::{boxed, slice};
use crate::error::{Result, done, get};
use crate::named::{Receiver, send_each};
use crate::tensor::Tensor;
use crate::value::{Owned, Value};
use std::ffi::{CStr, c_char, c_int, c_void};
use tensorlink_sys::torch::*;
use torch_sys::{C_tensor, CIValue};

/// Leaves each tensor of a file on the device that it was saved from.
pub(super) const AS_SAVED: tl_device = tl_device { kind: TL_DEVICE_AS_SAVED, index: -1 };

/// An owned module, which is what torch-sys's `CModule_` points to.
pub struct Module(pub(super) *mut tl_module);

boxed!(torch_sys::CModule_: Module);

impl Module {
    pub(super) unsafe fn new(name: &CStr) -> Result<Self> {
        get(|out| tl_module_new(name.as_ptr(), out)).map(Self)
    }

    pub(super) unsafe fn load(path: &CStr, device: tl_device) -> Result<Self> {
        get(|out| tl_module_load(path.as_ptr(), device, out)).map(Self)
    }

    pub(super) unsafe fn from_bytes(bytes: &[u8], device: tl_device) -> Result<Self> {
        get(|out| tl_module_from_bytes(bytes.as_ptr().cast(), bytes.len(), device, out)).map(Self)
    }

    pub(super) unsafe fn parameters(&self) -> Result<Owned> {
        Owned::from_call(|out| tl_module_parameters(self.0, out))
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: `self` owns the module.
        unsafe { tl_module_free(self.0) }
    }
}

pub unsafe fn atm_load(path: &CStr) -> Result<Module> {
    Module::load(path, AS_SAVED)
}

pub unsafe fn atm_load_on_device(path: &CStr, device: c_int) -> Result<Module> {
    Module::load(path, to_device(device))
}

pub unsafe fn atm_load_str(data: *const c_char, length: usize) -> Result<Module> {
    Module::from_bytes(slice(data.cast(), length), AS_SAVED)
}

pub unsafe fn atm_load_str_on_device(data: *const c_char, length: usize, device: c_int) -> Result<Module> {
    Module::from_bytes(slice(data.cast(), length), to_device(device))
}

pub unsafe fn atm_save(module: &Module, path: &CStr) -> Result {
    #[cfg(feature = "api")]
    if crate::api::private_handle::answer(module.0.cast()) {
        return Ok(());
    }
    done(tl_module_save(module.0, path.as_ptr()))
}

pub fn atm_free(_: Option<Box<Module>>) -> Result {
    Ok(())
}

pub unsafe fn atm_method(module: &Module, name: &CStr, first: *const *mut C_tensor, count: c_int) -> Result<Tensor> {
    let arguments: Vec<_> = slice(first, count).iter().map(|raw| tensor(*raw)).collect();
    let result = get(|out| tl_module_call(module.0, name.as_ptr(), arguments.as_ptr(), arguments.len(), out))?;
    if result.tag == TL_VALUE_TENSOR {
        return Ok(Tensor(result.payload.tensor));
    }
    drop(Owned(result));
    Err(format!("{} did not return a tensor: call it with `forward_is` or `method_is`", name.to_string_lossy()).into())
}

pub unsafe fn atm_forward(module: &Module, first: *const *mut C_tensor, count: c_int) -> Result<Tensor> {
    atm_method(module, c"forward", first, count)
}

pub unsafe fn atm_method_(module: &Module, name: &CStr, first: *const *mut CIValue, count: c_int) -> Result<Value> {
    let arguments = raw_values(first, count);
    Value::from_call(|out| tl_module_call(module.0, name.as_ptr(), arguments.as_ptr(), arguments.len(), out))
}

pub unsafe fn atm_forward_(module: &Module, first: *const *mut CIValue, count: c_int) -> Result<Value> {
    atm_method_(module, c"forward", first, count)
}

pub unsafe fn atm_create_class_(
    module: &Module,
    name: &CStr,
    first: *const *mut CIValue,
    count: c_int,
) -> Result<Value> {
    let arguments = raw_values(first, count);
    Value::from_call(|out| tl_object_new(module.0, name.as_ptr(), arguments.as_ptr(), arguments.len(), out))
}

pub unsafe fn atm_eval(module: &Module) -> Result {
    done(tl_module_set_training(module.0, false))
}

pub unsafe fn atm_train(module: &Module) -> Result {
    done(tl_module_set_training(module.0, true))
}

/// The copies always block, which is allowed when tch asks for ones that need not.
pub unsafe fn atm_to(module: &Module, device: c_int, dtype: tl_dtype, _is_non_blocking: bool) -> Result {
    done(tl_module_convert(module.0, to_device(device), dtype))
}

pub unsafe fn atm_named_parameters(module: &Module, context: *mut c_void, receive: Receiver) -> Result {
    send_each(&module.parameters()?, None, context, receive)
}

pub unsafe fn atm_create_for_tracing(name: &CStr, first: *const *mut C_tensor, count: c_int) -> Result<Module> {
    let (module, inputs) = (Module::new(name)?, handles(first, count));
    done(tl_trace_begin(module.0, inputs.as_ptr(), inputs.len())).map(|()| module)
}

pub unsafe fn atm_end_tracing(module: &Module, name: &CStr, first: *const *mut C_tensor, count: c_int) -> Result {
    let outputs = handles(first, count);
    done(tl_trace_end(module.0, name.as_ptr(), outputs.as_ptr(), outputs.len()))
}

pub unsafe fn at_set_graph_executor_optimize(enabled: bool) -> Result {
    done(tl_script_flag_set(TL_SCRIPT_OPTIMIZE, enabled))
}

pub unsafe fn atm_get_profiling_mode() -> Result<bool> {
    get(|out| tl_script_flag_get(TL_SCRIPT_PROFILE, out))
}

pub unsafe fn atm_set_profiling_mode(enabled: bool) -> Result {
    done(tl_script_flag_set(TL_SCRIPT_PROFILE, enabled))
}

pub unsafe fn atm_get_tensor_expr_fuser_enabled() -> Result<bool> {
    get(|out| tl_script_flag_get(TL_SCRIPT_FUSER, out))
}

pub unsafe fn atm_set_tensor_expr_fuser_enabled(enabled: bool) -> Result {
    done(tl_script_flag_set(TL_SCRIPT_FUSER, enabled))
}

pub unsafe fn atm_fuser_cuda_is_enabled() -> Result<bool> {
    get(|out| tl_script_flag_get(TL_SCRIPT_NVFUSER, out))
}

pub unsafe fn atm_fuser_cuda_set_enabled(enabled: bool) -> Result {
    done(tl_script_flag_set(TL_SCRIPT_NVFUSER, enabled))
}
