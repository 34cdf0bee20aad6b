//! Between `.npy` files and tensors.

use crate::Result;
use npyz::{DType, NpyHeader, Order};
use std::path::Path;
use std::ptr::{null, null_mut};
use tensorlink_sys::torch::*;

/// NumPy's name for each dtype, on a little-endian machine.
const DTYPES: [(&str, tl_dtype); 14] = [
    ("|b1", TL_DTYPE_BOOL),
    ("|u1", TL_DTYPE_UINT8),
    ("<u2", TL_DTYPE_UINT16),
    ("<u4", TL_DTYPE_UINT32),
    ("<u8", TL_DTYPE_UINT64),
    ("|i1", TL_DTYPE_INT8),
    ("<i2", TL_DTYPE_INT16),
    ("<i4", TL_DTYPE_INT32),
    ("<i8", TL_DTYPE_INT64),
    ("<f2", TL_DTYPE_FLOAT16),
    ("<f4", TL_DTYPE_FLOAT32),
    ("<f8", TL_DTYPE_FLOAT64),
    ("<c8", TL_DTYPE_COMPLEX64),
    ("<c16", TL_DTYPE_COMPLEX128),
];

pub fn read(path: &Path) -> Result<*mut tl_tensor> {
    let tensor = std::fs::read(path).map_err(Into::into).and_then(|bytes| parse(&bytes));
    tensor.map_err(|error| format!("cannot read {path:?}: {error}").into())
}

fn parse(mut bytes: &[u8]) -> Result<*mut tl_tensor> {
    let header = NpyHeader::from_reader(&mut bytes)?;
    let name = if let DType::Plain(name) = header.dtype() { name.to_string() } else { header.dtype().descr() };
    let (_, dtype) = DTYPES.iter().find(|(known, _)| *known == name).ok_or(format!("libtorch has no dtype {name}"))?;
    let sizes = header.shape().iter().map(|size| i64::try_from(*size)).collect::<std::result::Result<Vec<_>, _>>()?;
    let (mut tensor, mut element) = (null_mut(), 0);
    // SAFETY: both lengths are those of the slices.
    unsafe {
        check(tl_tensor_from_data(
            bytes.as_ptr().cast(),
            bytes.len(),
            *dtype,
            sizes.as_ptr(),
            sizes.len(),
            &mut tensor,
        ))?;
        if header.order() == Order::Fortran {
            check(tl_dtype_size(*dtype, &mut element))?;
            let strides = header.strides();
            let offset = |mut index: usize| {
                let steps = header.shape().iter().zip(strides).rev();
                steps.fold(0, |offset, (size, stride)| {
                    let place = index % *size as usize;
                    index /= *size as usize;
                    offset + place * *stride as usize * element
                })
            };
            let rows: Vec<u8> =
                (0..bytes.len() / element).flat_map(|index| &bytes[offset(index)..][..element]).copied().collect();
            check(tl_tensor_write(tensor, *dtype, rows.as_ptr().cast(), rows.len()))?;
        }
    }
    Ok(tensor)
}

/// A dtype that NumPy lacks, such as bfloat16, is written as float32.
///
/// # Safety
///
/// `tensor` is live.
pub unsafe fn write(path: &Path, mut tensor: *mut tl_tensor) -> Result<()> {
    let (mut dtype, mut sizes, mut dim, mut element) = (0, null(), 0, 0);
    // SAFETY: every pointer is to a live local, and the length is that of the vector.
    let (name, sizes, data) = unsafe {
        check(tl_tensor_dtype(tensor, &mut dtype))?;
        let (name, dtype) = DTYPES.into_iter().find(|(_, known)| *known == dtype).unwrap_or(("<f4", TL_DTYPE_FLOAT32));
        check(tl_tensor_to_dtype(tensor, dtype, &mut tensor))?;
        check(tl_tensor_sizes(tensor, &mut sizes, &mut dim))?;
        check(tl_dtype_size(dtype, &mut element))?;
        let sizes = std::slice::from_raw_parts(sizes, dim);
        let mut data = vec![0u8; sizes.iter().product::<i64>() as usize * element];
        check(tl_tensor_read(tensor, dtype, data.as_mut_ptr().cast(), data.len()))?;
        (name, sizes, data)
    };
    // npyz writes only elements of a type that is known when the program is compiled.
    let shape: String = sizes.iter().map(|size| format!("{size},")).collect();
    let header = format!("{{'descr': '{name}', 'fortran_order': False, 'shape': ({shape})}}");
    let header = format!("{header:<width$}\n", width = (header.len() + 11).next_multiple_of(64) - 11);
    let file = [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), &data].concat();
    std::fs::write(path, file).map_err(|error| format!("cannot write {path:?}: {error}").into())
}
