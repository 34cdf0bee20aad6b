//! Hands the named tensors of a file or a module to tch.

use crate::convert::Give;
use crate::error::Result;
use crate::tensor::Tensor;
use crate::value::{Owned, payload};
use std::ffi::{CString, c_char, c_void};
use tensorlink_sys::torch::*;
use torch_sys::C_tensor;

/// Receives a name that it borrows, and a tensor that it owns.
pub type Receiver = extern "C" fn(*mut c_void, *const c_char, *mut C_tensor);

/// Returns the entries of a dict of tensors.
pub unsafe fn named(dict: &Owned) -> Result<Vec<(CString, Tensor)>> {
    let entry = |entry: &tl_entry| {
        let name = CString::new(payload(&entry.key, TL_VALUE_STRING, "named by a string")?.span.as_slice::<u8>())?;
        let tensor = payload(&entry.value, TL_VALUE_TENSOR, "a tensor");
        let tensor = tensor.map_err(|_| format!("the entry {name:?} is not a dense tensor: save a flat dict of tensors that are neither sparse nor quantized"))?;
        Ok((name, Tensor::retain(tensor.tensor)?))
    };
    payload(&dict.0, TL_VALUE_DICT, "a dict of tensors")?.span.as_slice().iter().map(entry).collect()
}

/// Hands each tensor of a dict to tch, on the device if there is one.
pub unsafe fn send_each(dict: &Owned, device: Option<tl_device>, context: *mut c_void, receive: Receiver) -> Result {
    let mut tensors = named(dict)?;
    if let Some(device) = device {
        for (_, tensor) in &mut tensors {
            *tensor = Tensor::from_call(|out| tl_tensor_to_device(tensor.0, device, out))?;
        }
    }
    tensors.into_iter().try_for_each(|(name, tensor)| tensor.give().map(|raw| receive(context, name.as_ptr(), raw)))
}
