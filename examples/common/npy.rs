//! Reads and writes `.npy` files. Assumes a little-endian machine.

use crate::Result;
use npyz::{DType, NpyHeader, Order};
use std::path::Path;

pub struct Array {
    /// NumPy's name for the element type, such as `<f4`.
    pub dtype: String,
    pub sizes: Vec<i64>,
    /// The elements, in row-major order.
    pub data: Vec<u8>,
}

/// Reads an array, and returns it with the value that `dtypes` maps its dtype to.
pub fn read<T: Copy>(path: &Path, dtypes: &[(&str, T)]) -> Result<(Array, T)> {
    let array = std::fs::read(path).map_err(Into::into).and_then(|bytes| parse(&bytes, dtypes));
    array.map_err(|error| format!("cannot read {path:?}: {error}").into())
}

fn parse<T: Copy>(mut bytes: &[u8], dtypes: &[(&str, T)]) -> Result<(Array, T)> {
    let header = NpyHeader::from_reader(&mut bytes)?;
    let dtype = if let DType::Plain(name) = header.dtype() { name.to_string() } else { header.dtype().descr() };
    let (_, code) =
        dtypes.iter().find(|(known, _)| *known == dtype).ok_or(format!("no tensor has the dtype {dtype}"))?;
    let (element, shape): (usize, _) = (dtype[2..].parse()?, header.shape());
    if shape.iter().try_fold(element as u64, |length, size| length.checked_mul(*size)) != Some(bytes.len() as u64) {
        return Err(format!("its {} bytes of data do not fit the shape {shape:?}", bytes.len()).into());
    }
    let place = |mut index: usize| {
        shape.iter().zip(header.strides()).rev().fold(0, |offset, (size, stride)| {
            let step = index % *size as usize;
            index /= *size as usize;
            offset + step * *stride as usize * element
        })
    };
    let data = match header.order() {
        Order::C => bytes.to_vec(),
        Order::Fortran => {
            (0..bytes.len() / element).flat_map(|index| &bytes[place(index)..][..element]).copied().collect()
        }
    };
    let sizes = shape.iter().map(|size| i64::try_from(*size)).collect::<std::result::Result<_, _>>()?;
    Ok((Array { dtype, sizes, data }, *code))
}

/// Writes an array by hand, because npyz can write only element types that are known at compile time.
pub fn write(path: &Path, array: &Array) -> Result<()> {
    let shape: String = array.sizes.iter().map(|size| format!("{size},")).collect();
    let header = format!("{{'descr': '{}', 'fortran_order': False, 'shape': ({shape})}}", array.dtype);
    let header = format!("{header:<width$}\n", width = (header.len() + 11).next_multiple_of(64) - 11);
    let file =
        [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), &array.data].concat();
    std::fs::write(path, file).map_err(|error| format!("cannot write {path:?}: {error}").into())
}
