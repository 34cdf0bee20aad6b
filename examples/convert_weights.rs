//! `convert_weights IN OUT` converts named tensors between `.safetensors` files and those of `torch.save`.
//! It maps a `.safetensors` file into memory, and the tensors use that memory without a copy.

use memmap2::{MmapMut, MmapOptions};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use std::ffi::{CString, c_void};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::ptr::{null, null_mut};
use std::sync::Arc;
use tensorlink_sys::torch::*;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The process ends after one conversion, so these tensors are never freed.
type Weights = Vec<(String, *mut tl_tensor)>;

const DTYPES: [(Dtype, tl_dtype); 16] = [
    (Dtype::BOOL, TL_DTYPE_BOOL),
    (Dtype::U8, TL_DTYPE_UINT8),
    (Dtype::U16, TL_DTYPE_UINT16),
    (Dtype::U32, TL_DTYPE_UINT32),
    (Dtype::U64, TL_DTYPE_UINT64),
    (Dtype::I8, TL_DTYPE_INT8),
    (Dtype::I16, TL_DTYPE_INT16),
    (Dtype::I32, TL_DTYPE_INT32),
    (Dtype::I64, TL_DTYPE_INT64),
    (Dtype::F8_E4M3, TL_DTYPE_FLOAT8_E4M3FN),
    (Dtype::F8_E5M2, TL_DTYPE_FLOAT8_E5M2),
    (Dtype::F16, TL_DTYPE_FLOAT16),
    (Dtype::BF16, TL_DTYPE_BFLOAT16),
    (Dtype::F32, TL_DTYPE_FLOAT32),
    (Dtype::F64, TL_DTYPE_FLOAT64),
    (Dtype::C64, TL_DTYPE_COMPLEX64),
];

fn main() -> ExitCode {
    let paths: Vec<PathBuf> = std::env::args_os().skip(1).map(Into::into).collect();
    let [input, output] = &paths[..] else {
        eprintln!("usage: convert_weights IN OUT");
        return ExitCode::from(2);
    };
    let is_safetensors = |path: &Path| path.extension().is_some_and(|ending| ending == "safetensors");
    let read = if is_safetensors(input) { read_safetensors } else { read_torch };
    let write = if is_safetensors(output) { write_safetensors } else { write_torch };
    match read(input).and_then(|weights| write(output, &weights)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: cannot convert {} to {}: {error}", input.display(), output.display());
            ExitCode::FAILURE
        }
    }
}

fn read_safetensors(path: &Path) -> Result<Weights> {
    /// Each tensor keeps the mapping alive.
    unsafe extern "C" fn release(mapping: *mut c_void) {
        // SAFETY: the context is from `Arc::into_raw`, and the library calls this once for it.
        drop(unsafe { Arc::from_raw(mapping.cast::<MmapMut>()) });
    }
    // SAFETY: no program may change the file meanwhile. The mapping is private, so writing to a tensor does not either.
    let mut mapping = unsafe { MmapOptions::new().map_copy(&std::fs::File::open(path)?) }?;
    let (header_length, header) = SafeTensors::read_metadata(&mapping)?;
    let start = mapping[size_of::<u64>() + header_length..].as_mut_ptr();
    let mapping = Arc::new(mapping);
    let read = |name: String| {
        let info = header.info(&name).ok_or("the header lacks a tensor")?;
        let dtype = DTYPES.iter().find(|(known, _)| *known == info.dtype);
        let (_, dtype) = dtype.ok_or_else(|| format!("{name} has the dtype {}", info.dtype))?;
        let sizes: Vec<_> = info.shape.iter().map(|size| *size as i64).collect();
        let memory = tl_memory {
            data: start.wrapping_add(info.data_offsets.0).cast(),
            length: info.data_offsets.1 - info.data_offsets.0,
            device: tl_device { kind: TL_DEVICE_CPU, index: -1 },
            deleter: Some(release),
            context: Arc::into_raw(mapping.clone()).cast_mut().cast(),
        };
        let mut tensor = null_mut();
        // SAFETY: `read_metadata` has checked that the bytes lie within the mapping.
        unsafe { check(tl_tensor_from_memory(memory, *dtype, sizes.as_ptr(), null(), sizes.len(), &mut tensor)) }?;
        Ok((name, tensor))
    };
    header.offset_keys().into_iter().map(read).collect()
}

fn write_safetensors(path: &Path, weights: &Weights) -> Result<()> {
    let mut contents = Vec::new();
    for (name, tensor) in weights {
        let (mut dtype, mut sizes, mut dim, mut element) = (0, null(), 0, 0);
        // SAFETY: the tensor is live, every other pointer is to a local, and the length is that of the vector.
        unsafe {
            check(tl_tensor_dtype(*tensor, &mut dtype))?;
            check(tl_tensor_sizes(*tensor, &mut sizes, &mut dim))?;
            check(tl_dtype_size(dtype, &mut element))?;
            let shape: Vec<_> = std::slice::from_raw_parts(sizes, dim).iter().map(|size| *size as usize).collect();
            let mut data = vec![0u8; shape.iter().product::<usize>() * element];
            check(tl_tensor_read(*tensor, dtype, data.as_mut_ptr().cast(), data.len()))?;
            let known = DTYPES.iter().find(|(_, known)| *known == dtype);
            contents.push((
                name,
                known.ok_or_else(|| format!("safetensors lacks the dtype of {name}"))?.0,
                shape,
                data,
            ));
        }
    }
    let views =
        contents.iter().map(|(name, dtype, shape, data)| Ok((name, TensorView::new(*dtype, shape.clone(), data)?)));
    // The input may be this very file, and still be mapped, so the new one replaces it only when it is complete.
    let partial = path.with_extension("safetensors.partial");
    safetensors::serialize_to_file(views.collect::<Result<Vec<_>>>()?, None, &partial)?;
    Ok(std::fs::rename(partial, path)?)
}

fn read_torch(path: &Path) -> Result<Weights> {
    let (path, mut value, mut weights) =
        (CString::new(path.as_os_str().as_encoded_bytes())?, tl_value::NONE, Vec::new());
    // SAFETY: both pointers are to locals, and the value is never freed.
    unsafe {
        check(tl_state_dict_load(path.as_ptr(), &mut value))?;
        collect("", &value, &mut weights);
    }
    if weights.is_empty() { Err("it has no named tensors".into()) } else { Ok(weights) }
}

/// Finds the tensors in nested dicts, and joins their keys with dots.
///
/// # Safety
///
/// `value` must be a result that has not been freed.
unsafe fn collect(name: &str, value: &tl_value, weights: &mut Weights) {
    // SAFETY: each tag says which union field is valid, and what type the span's elements have.
    unsafe {
        match value.tag {
            TL_VALUE_TENSOR if !name.is_empty() => weights.push((name.to_owned(), value.payload.tensor)),
            TL_VALUE_DICT => {
                for entry in value.payload.span.as_slice::<tl_entry>() {
                    let key = match entry.key.tag {
                        TL_VALUE_STRING => String::from_utf8_lossy(entry.key.payload.span.as_slice()),
                        TL_VALUE_INT => entry.key.payload.integer.to_string().into(),
                        _ => "?".into(),
                    };
                    collect(&format!("{name}{}{key}", if name.is_empty() { "" } else { "." }), &entry.value, weights);
                }
            }
            _ => eprintln!("left out {name:?}, which is no named tensor"),
        }
    }
}

fn write_torch(path: &Path, weights: &Weights) -> Result<()> {
    let path = CString::new(path.as_os_str().as_encoded_bytes())?;
    let entry =
        |(name, tensor): &(String, _)| tl_entry { key: tl_value::string(name), value: tl_value::tensor(*tensor) };
    let entries: Vec<_> = weights.iter().map(entry).collect();
    // SAFETY: the entries, their names and their tensors outlive the call.
    Ok(unsafe { check(tl_state_dict_save(&tl_value::dict(&entries), path.as_ptr())) }?)
}
