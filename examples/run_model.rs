//! `run_model MODEL OUT.npy IN.npy...` runs a TorchScript file or an AOTInductor package on the CPU, and writes its
//! first output. Loading either runs code from the file.

#[path = "common/npy.rs"]
mod npy;

use std::ffi::{CString, OsString};
use std::path::Path;
use std::process::ExitCode;
use std::ptr::{null, null_mut};
use tensorlink_sys::torch::*;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// NumPy's name for each dtype.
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

fn main() -> ExitCode {
    let arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    let [model, output, inputs @ ..] = &arguments[..] else {
        eprintln!("usage: run_model MODEL OUT.npy IN.npy...");
        return ExitCode::from(2);
    };
    match run(model, output.as_ref(), inputs) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

/// The process ends after one run, so nothing is freed here.
fn run(model: &OsString, output: &Path, inputs: &[OsString]) -> Result<()> {
    let path = CString::new(model.as_encoded_bytes())?;
    let inputs = inputs.iter().map(|input| read(input.as_ref())).collect::<Result<Vec<_>>>()?;
    let (mut kind, mut result) = (0, tl_value::NONE);
    // SAFETY: every pointer is to a live local, and each length is that of its vector.
    unsafe {
        check(tl_model_identify(path.as_ptr(), &mut kind))?;
        check(tl_mode_grad(false, &mut null_mut()))?;
        if kind == TL_MODEL_AOTI {
            let mut package = null_mut();
            check(tl_package_load(path.as_ptr(), null(), &mut package))?;
            check(tl_package_run(package, inputs.as_ptr(), inputs.len(), &mut result))?;
        } else {
            let mut module = null_mut();
            let values: Vec<_> = inputs.iter().copied().map(tl_value::tensor).collect();
            check(tl_module_load(path.as_ptr(), tl_device { kind: TL_DEVICE_CPU, index: -1 }, &mut module))?;
            check(tl_module_set_training(module, false))?;
            check(tl_module_call(module, c"forward".as_ptr(), values.as_ptr(), values.len(), &mut result))?;
        }
        write(output, first_tensor(&result).ok_or("the model gave no tensor")?)
    }
}

/// # Safety
///
/// `value` must be a result that has not been freed.
unsafe fn first_tensor(value: &tl_value) -> Option<*mut tl_tensor> {
    // SAFETY: the tag says which union field is valid, and what type the span's elements have.
    unsafe {
        match value.tag {
            TL_VALUE_TENSOR => Some(value.payload.tensor),
            TL_VALUE_TENSOR_LIST => value.payload.span.as_slice().first().copied(),
            TL_VALUE_LIST | TL_VALUE_TUPLE => value.payload.span.as_slice().iter().find_map(|item| first_tensor(item)),
            TL_VALUE_DICT => {
                value.payload.span.as_slice::<tl_entry>().iter().find_map(|item| first_tensor(&item.value))
            }
            _ => None,
        }
    }
}

fn read(path: &Path) -> Result<*mut tl_tensor> {
    let (npy::Array { sizes, data, .. }, dtype) = npy::read(path, &DTYPES)?;
    let mut tensor = null_mut();
    // SAFETY: both lengths are those of the vectors.
    unsafe {
        check(tl_tensor_from_data(data.as_ptr().cast(), data.len(), dtype, sizes.as_ptr(), sizes.len(), &mut tensor))
    }?;
    Ok(tensor)
}

/// Writes a tensor to a `.npy` file. A dtype that NumPy lacks, such as bfloat16, is written as float32.
///
/// # Safety
///
/// `tensor` is live.
unsafe fn write(path: &Path, mut tensor: *mut tl_tensor) -> Result<()> {
    let (mut dtype, mut sizes, mut dim, mut element) = (0, null(), 0, 0);
    // SAFETY: every pointer is to a live local, and the length is that of the vector.
    unsafe {
        check(tl_tensor_dtype(tensor, &mut dtype))?;
        let (name, dtype) = DTYPES.into_iter().find(|(_, known)| *known == dtype).unwrap_or(("<f4", TL_DTYPE_FLOAT32));
        check(tl_tensor_to_dtype(tensor, dtype, &mut tensor))?;
        check(tl_tensor_sizes(tensor, &mut sizes, &mut dim))?;
        check(tl_dtype_size(dtype, &mut element))?;
        let sizes = std::slice::from_raw_parts(sizes, dim).to_vec();
        let mut data = vec![0u8; sizes.iter().product::<i64>() as usize * element];
        check(tl_tensor_read(tensor, dtype, data.as_mut_ptr().cast(), data.len()))?;
        npy::write(path, &npy::Array { dtype: name.into(), sizes, data })
    }
}
