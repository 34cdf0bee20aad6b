//! How NumPy writes numbers and arrays in a pickle. Each function returns `None` for data that no tensor can hold.

use super::{Storage, Tensor, Value, python};
use crate::Result;
use crate::pickle::{Graph, Id, Node, damaged};

/// NumPy's code for each dtype, and PyTorch's name.
const DTYPES: [(&str, &str); 14] = [
    ("b1", "bool"),
    ("i1", "int8"),
    ("i2", "int16"),
    ("i4", "int32"),
    ("i8", "int64"),
    ("u1", "uint8"),
    ("u2", "uint16"),
    ("u4", "uint32"),
    ("u8", "uint64"),
    ("f2", "float16"),
    ("f4", "float32"),
    ("f8", "float64"),
    ("c8", "complex64"),
    ("c16", "complex128"),
];

/// Returns PyTorch's name for a little-endian `numpy.dtype`.
fn dtype(graph: &Graph, id: Id) -> Result<Option<&'static str>> {
    let Node::Call(call) = graph.node(id) else { return Ok(None) };
    let Some(state) = call.state else { return Ok(None) };
    if python::callee(graph, call)? != "numpy.dtype" || graph.content(graph.part(state, 1)?)? == b">" {
        return Ok(None);
    }
    let code = graph.content(graph.part(call.arguments, 0)?)?;
    Ok(DTYPES.iter().find(|(known, _)| known.as_bytes() == code).map(|(_, name)| *name))
}

/// The arguments are the dtype and the bytes.
pub fn scalar(graph: &Graph, arguments: Id) -> Result<Option<Value<'static>>> {
    fn exactly<const N: usize>(bytes: &[u8]) -> Result<[u8; N]> {
        bytes.try_into().map_err(|_| damaged("a number has a wrong length"))
    }
    let single = |bytes| exactly(bytes).map(|bytes| f64::from(f32::from_le_bytes(bytes)));
    let double = |bytes| exactly(bytes).map(f64::from_le_bytes);

    let Some(dtype) = dtype(graph, graph.part(arguments, 0)?)? else { return Ok(None) };
    let bytes = python::bytes(graph, graph.part(arguments, 1)?)?;
    let (real, imaginary) = bytes.split_at(bytes.len() / 2);
    Ok(Some(match dtype {
        "bool" => Value::Bool(exactly(&bytes)? != [0]),
        "int8" => Value::Int(i8::from_le_bytes(exactly(&bytes)?).into()),
        "int16" => Value::Int(i16::from_le_bytes(exactly(&bytes)?).into()),
        "int32" => Value::Int(i32::from_le_bytes(exactly(&bytes)?).into()),
        "int64" => Value::Int(i64::from_le_bytes(exactly(&bytes)?)),
        "uint8" => Value::Int(u8::from_le_bytes(exactly(&bytes)?).into()),
        "uint16" => Value::Int(u16::from_le_bytes(exactly(&bytes)?).into()),
        "uint32" => Value::Int(u32::from_le_bytes(exactly(&bytes)?).into()),
        "uint64" => python::unsigned(u64::from_le_bytes(exactly(&bytes)?)),
        "float16" => Value::Float(half(u16::from_le_bytes(exactly(&bytes)?))),
        "float32" => Value::Float(single(&bytes)?),
        "float64" => Value::Float(double(&bytes)?),
        "complex64" => Value::Complex([single(real)?, single(imaginary)?]),
        _ => Value::Complex([double(real)?, double(imaginary)?]),
    }))
}

/// Converts a number of 16 bits: a sign, five of exponent and ten of fraction.
fn half(bits: u16) -> f64 {
    let exponent = bits >> 10 & 0x1f;
    let fraction = f64::from(bits & 0x3ff);
    let magnitude = match exponent {
        0 => fraction / f64::from(1 << 24),
        0x1f if fraction == 0. => f64::INFINITY,
        0x1f => f64::NAN,
        _ => (fraction + 1024.) * f64::from(1 << exponent) / f64::from(1 << 25),
    };
    if bits >> 15 == 0 { magnitude } else { -magnitude }
}

/// An array's state is a version, the shape, the dtype, whether the order is Fortran's, and the data.
pub fn array_from_state(graph: &Graph, state: Option<Id>) -> Result<Option<Value<'_>>> {
    let Some(&[_, shape, kind, is_fortran, data]) = state.map(|state| graph.parts(state)) else { return Ok(None) };
    let Some(dtype) = dtype(graph, kind)? else { return Ok(None) };
    let sizes = python::dimensions(graph, shape)?;
    Ok(Some(Value::Tensor(dense(data, dtype, sizes, graph.bool(is_fortran)?))))
}

/// Protocol 5 passes the data, the dtype, the shape and the order. The order `K` stands for a row-major array whose
/// axes are then permuted, and a fifth argument has the permutation.
pub fn array_from_buffer(graph: &Graph, arguments: Id) -> Result<Option<Value<'_>>> {
    let argument = |index| graph.part(arguments, index);
    let Some(dtype) = dtype(graph, argument(1)?)? else { return Ok(None) };
    let order = graph.content(argument(3)?)?;
    let mut tensor = dense(argument(0)?, dtype, python::dimensions(graph, argument(2)?)?, order == b"F");
    if order != b"K" {
        return Ok(Some(Value::Tensor(tensor)));
    }

    let axes = python::dimensions(graph, argument(4)?)?;
    let rank = tensor.sizes.len();
    if axes.len() != rank || !(0..rank as i64).all(|axis| axes.contains(&axis)) {
        return Err(damaged("the axes of an array are no permutation"));
    }
    let permuted = |numbers: &[i64]| axes.iter().map(|axis| numbers[*axis as usize]).collect();
    tensor.sizes = permuted(&tensor.sizes);
    tensor.strides = permuted(&tensor.strides);
    Ok(Some(Value::Tensor(tensor)))
}

fn dense(data: Id, dtype: &str, sizes: Vec<i64>, is_fortran: bool) -> Tensor<'_> {
    let mut strides = vec![1; sizes.len()];
    let mut stride = 1i64;
    for step in 0..sizes.len() {
        let axis = if is_fortran { step } else { sizes.len() - 1 - step };
        strides[axis] = stride;
        stride = stride.saturating_mul(sizes[axis].max(1));
    }
    Tensor { storage: Storage::Inline(data), dtype, sizes, strides, offset: 0, is_conjugate: false, is_negative: false }
}
