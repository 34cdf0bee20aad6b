//! Makes tensors, and reads their properties and elements.

use super::{ats_to_float, ats_to_int};
use crate::arguments::to_device;
use crate::convert::{consume, slice};
use crate::direct;
use crate::error::{Result, done, get};
use crate::operator::operator;
use crate::tensor::Tensor;
use std::ffi::{c_int, c_void};
use std::io::Write;
use std::ptr;
use tensorlink_sys::torch::*;
use torch_sys::C_tensor;

pub unsafe fn at_new_tensor() -> Result<Tensor> {
    Tensor::adopt(ptr::null_mut())
}

pub unsafe fn at_shallow_clone(tensor: &Tensor) -> Result<Tensor> {
    Tensor::retain(tensor.0)
}

#[inline(always)]
pub unsafe fn at_free(tensor: *mut C_tensor) -> Result {
    if !tensor.is_null() {
        Tensor::free_box(tensor.cast());
    }
    Ok(())
}

pub unsafe fn at_tensor_of_data(
    data: *const c_void,
    sizes: *const i64,
    dim: usize,
    element_size: usize,
    dtype: tl_dtype,
) -> Result<Tensor> {
    // Sizes that are negative or overflow give no bytes, and the next call then says what is wrong with them.
    let sizes = slice(sizes, dim);
    let length = sizes.iter().try_fold(element_size, |bytes, size| bytes.checked_mul(usize::try_from(*size).ok()?));
    Tensor::from_call(|out| tl_tensor_from_data(data, length.unwrap_or(0), dtype, sizes.as_ptr(), dim, out))
}

pub unsafe fn at_tensor_of_blob(
    data: *const c_void,
    sizes: *const i64,
    dim: usize,
    strides: *const i64,
    stride_count: usize,
    dtype: tl_dtype,
    device: c_int,
) -> Result<Tensor> {
    if stride_count != 0 && stride_count != dim {
        return Err(format!("there are {dim} sizes, but {stride_count} strides").into());
    }
    // tch passes no length, so the memory is taken to end with the last element.
    let (sizes, strides) = (slice(sizes, dim), slice(strides, stride_count));
    let elements = match strides.is_empty() || sizes.contains(&0) {
        true => sizes.iter().try_fold(1, |count: i64, size| count.checked_mul(*size)),
        false => sizes
            .iter()
            .zip(strides)
            .try_fold(1, |end: i64, (size, stride)| end.checked_add(size.checked_sub(1)?.checked_mul(*stride)?)),
    };
    let element_size = get(|out| tl_dtype_size(dtype, out))?;
    let length = elements.and_then(|count| element_size.checked_mul(count.try_into().ok()?)).unwrap_or(0);
    let memory = tl_memory { data: data.cast_mut(), length, device: to_device(device), ..Default::default() };
    let strides = if strides.is_empty() { ptr::null() } else { strides.as_ptr() };
    Tensor::from_call(|out| tl_tensor_from_memory(memory, dtype, sizes.as_ptr(), strides, dim, out))
}

/// Copies the first `count` elements.
pub unsafe fn at_copy_data(tensor: &Tensor, data: *const c_void, count: usize, element_size: usize) -> Result {
    let (dtype, all) = (tensor.dtype()?, get(|out| tl_tensor_numel(tensor.0, out))?);
    let own_size = get(|out| tl_dtype_size(dtype, out))?;
    if element_size != own_size {
        return Err(format!("the tensor's elements have {own_size} bytes, but the buffer's have {element_size}").into());
    }
    let copy = |source: &Tensor| done(tl_tensor_copy_data(source.0, data.cast_mut(), count * element_size));
    match i64::try_from(count)? {
        count if count > all => Err(format!("cannot copy {count} elements from a tensor that has {all}").into()),
        count if count == all => copy(tensor),
        count => {
            let flat = operator!("reshape").call(&[tensor.value(), tl_value::int_list(&[-1])])?;
            let [dim, start, length] = [0, 0, count].map(tl_value::int);
            copy(&operator!("narrow").call(&[flat.value(), dim, start, length])?)
        }
    }
}

pub unsafe fn at_copy_(target: &Tensor, source: &Tensor) -> Result {
    operator!("copy_").call(&[target.value(), source.value()]).map(drop)
}

pub unsafe fn at_data_ptr(tensor: &Tensor) -> Result<*mut c_void> {
    get(|out| tl_tensor_data(tensor.0, out))
}

pub unsafe fn at_defined(tensor: &Tensor) -> Result<bool> {
    Ok(tensor.0 != at_new_tensor()?.0)
}

pub unsafe fn at_is_sparse(tensor: &Tensor) -> Result<bool> {
    Ok(tensor.layout()? == TL_LAYOUT_SPARSE_COO)
}

pub unsafe fn at_is_mkldnn(tensor: &Tensor) -> Result<bool> {
    Ok(tensor.layout()? == TL_LAYOUT_MKLDNN)
}

/// No memory is pinned for a device that cannot be used.
pub unsafe fn atg_is_pinned(tensor: &Tensor, device: c_int) -> Result<bool> {
    let device = to_device(device);
    if !get(|out| tl_backend_query(device.kind, out))?.usable {
        return Ok(false);
    }
    Ok(operator!("is_pinned").value(&[tensor.value(), tl_value::device(device)])?.payload.boolean)
}

pub unsafe fn at_is_contiguous(tensor: &Tensor) -> Result<bool> {
    get(|out| tl_tensor_is_contiguous(tensor.0, TL_MEMORY_FORMAT_CONTIGUOUS, out))
}

#[inline(always)]
pub unsafe fn at_dim(tensor: &Tensor) -> Result<usize> {
    direct::dim(tensor)
}

#[inline(always)]
pub unsafe fn at_shape(tensor: &Tensor, out: *mut i64) -> Result {
    direct::copy_sizes(tensor, out)
}

pub unsafe fn at_stride(tensor: &Tensor, out: *mut i64) -> Result {
    let mut first = ptr::null();
    let count = get(|count| tl_tensor_strides(tensor.0, &mut first, count))?;
    out.copy_from_nonoverlapping(slice(first, count).as_ptr(), count);
    Ok(())
}

pub unsafe fn at_scalar_type(tensor: &Tensor) -> Result<c_int> {
    tensor.dtype()
}

pub unsafe fn at_device(tensor: &Tensor) -> Result<c_int> {
    let device = get(|out| tl_tensor_device(tensor.0, out))?;
    get(|out| tl_device_to_tch(device, out))
}

pub unsafe fn at_to_string(tensor: &Tensor, width: c_int) -> Result<String> {
    Ok(consume(get(|out| tl_tensor_format(tensor.0, width.max(20), out))?, |text| {
        String::from_utf8_lossy(text).into_owned()
    }))
}

pub unsafe fn at_print(tensor: &Tensor) -> Result {
    // As in C++, a closed standard output is not an error.
    let _ = writeln!(std::io::stdout(), "{}", at_to_string(tensor, 80)?);
    Ok(())
}

unsafe fn select(tensor: &Tensor, index: i64) -> Result<Tensor> {
    operator!("select" "int").call(&[tensor.value(), tl_value::int(0), tl_value::int(index)])
}

pub unsafe fn at_get(tensor: &Tensor, index: c_int) -> Result<Tensor> {
    select(tensor, index.into())
}

unsafe fn element(tensor: &Tensor, indexes: &[i64]) -> Result<tl_value> {
    let chosen = indexes.iter().try_fold(Tensor::retain(tensor.0)?, |part, index| select(&part, *index))?;
    operator!("item").value(&[chosen.value()])
}

pub unsafe fn at_double_value_at_indexes(tensor: &Tensor, indexes: *const i64, count: c_int) -> Result<f64> {
    ats_to_float(&element(tensor, slice(indexes, count))?)
}

pub unsafe fn at_int64_value_at_indexes(tensor: &Tensor, indexes: *const i64, count: c_int) -> Result<i64> {
    ats_to_int(&element(tensor, slice(indexes, count))?)
}
