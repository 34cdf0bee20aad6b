//! How Python and PyTorch write their own kinds of data in a pickle.

use super::{MAX_DEPTH, Storage, Tensor, Value, dtypes, numpy};
use crate::pickle::{Call, Graph, Id, Node, damaged};
use crate::{Error, ErrorKind, Result};
use std::borrow::Cow;

/// The calls whose result has the same data as their first argument.
const WRAPPERS: [&str; 15] = [
    "torch._utils._rebuild_parameter",
    "torch._utils._rebuild_parameter_with_state",
    "torch._utils._rebuild_device_tensor_from_cpu_tensor",
    "torch.nn.parameter.Parameter",
    "torch.Size",
    "torch.torch_version.TorchVersion",
    "torch.jit._pickle.restore_type_tag",
    "torch.jit._pickle.build_boollist",
    "torch.jit._pickle.build_doublelist",
    "torch.jit._pickle.build_intlist",
    "torch.jit._pickle.build_tensorlist",
    "collections.Counter",
    "bytearray",
    "frozenset",
    "set",
];

/// Modules under their old and their present names. Built-ins are named without a module.
const RENAMED: [(&str, &str); 5] = [
    ("__builtin__.", ""),
    ("builtins.", ""),
    ("copy_reg.", "copyreg."),
    ("numpy.core.", "numpy._core."),
    ("pathlib._local.", "pathlib."),
];

const MAX_RANK: usize = 1024;
const MAX_PATH: usize = 1 << 16;

pub fn value(graph: &Graph, mut id: Id) -> Result<Value<'_>> {
    for _ in 0..MAX_DEPTH {
        let Node::Call(call) = graph.node(id) else { return plain(graph, id) };
        let (name, arguments) = callee_and_arguments(graph, call)?;
        let first = graph.parts(arguments).first();
        // Whatever has items, such as a defaultdict or a deque, is read as a dict or a list.
        match call.items.or(first.copied().filter(|_| WRAPPERS.contains(&name.as_str()))) {
            Some(inner) => id = inner,
            None => return result_of(graph, name, arguments, call.state),
        }
    }
    Err(Error::file("values nest more than 64 deep"))
}

fn plain(graph: &Graph, id: Id) -> Result<Value<'_>> {
    Ok(match graph.node(id) {
        Node::None => Value::None,
        Node::Bool(flag) => Value::Bool(flag),
        Node::Int(number) => Value::Int(number),
        Node::Float(number) => Value::Float(number),
        Node::BigInt(span) => match graph.bytes(span).split_first_chunk() {
            Some((low, [0])) => unsigned(u64::from_le_bytes(*low)),
            _ => Value::Object("int".into()),
        },
        Node::Text(span) => match str::from_utf8(graph.bytes(span)) {
            Ok(text) => Value::Text(text.into()),
            Err(_) => Value::Bytes(graph.bytes(span).into()),
        },
        Node::Bytes(span) => Value::Bytes(graph.bytes(span).into()),
        Node::Tuple(_) => Value::Tuple(graph.parts(id)),
        Node::List(_) => Value::List(graph.parts(id)),
        Node::Dict(_) => Value::Dict(graph.parts(id).into()),
        Node::Global { .. } => Value::Global(dotted_name(graph, id)?),
        Node::Persistent(_) => Value::Object("torch.Storage".into()),
        Node::Call(_) => Value::Object("object".into()),
    })
}

pub fn unsigned(number: u64) -> Value<'static> {
    i64::try_from(number).map_or(Value::UInt(number), Value::Int)
}

/// Returns the name of a global as today's Python and NumPy spell it.
fn dotted_name(graph: &Graph, global: Id) -> Result<String> {
    let (module, name) = graph.global(global)?;
    let whole = [module, ".", name].concat();
    let renamed = RENAMED.iter().find_map(|(old, new)| Some([*new, whole.strip_prefix(old)?].concat()));
    Ok(renamed.unwrap_or(whole))
}

/// Returns the name of what is called, which is `object` if that is no global.
pub fn callee(graph: &Graph, call: Call) -> Result<String> {
    // The old format names a module's class by a persistent reference: "module", the class, its file and its source.
    let function = match graph.node(call.callee) {
        Node::Persistent(reference) => graph.part(reference, 1)?,
        _ => call.callee,
    };
    match graph.node(function) {
        Node::Global { .. } => dotted_name(graph, function),
        _ => Ok("object".into()),
    }
}

fn callee_and_arguments(graph: &Graph, call: Call) -> Result<(String, Id)> {
    let name = callee(graph, call)?;
    // A tensor with attributes, or of a subclass, has as arguments a function, its class, and the function's arguments.
    if matches!(name.as_str(), "torch._tensor._rebuild_from_type" | "torch._tensor._rebuild_from_type_v2") {
        let function = graph.part(call.arguments, 0)?;
        return Ok((dotted_name(graph, function)?, graph.part(call.arguments, 2)?));
    }
    Ok((name, call.arguments))
}

fn result_of(graph: &Graph, name: String, arguments: Id, state: Option<Id>) -> Result<Value<'_>> {
    let argument = |index| graph.part(arguments, index);
    let is_empty = graph.parts(arguments).is_empty();
    let known = match name.as_str() {
        "torch._utils._rebuild_tensor" | "torch._utils._rebuild_tensor_v2" => Some(tensor(graph, arguments, false)?),
        "torch._utils._rebuild_tensor_v3" => Some(tensor(graph, arguments, true)?),
        "torch.device" => Some(device(graph, arguments)?),
        "collections.OrderedDict" | "collections.defaultdict" => Some(dict_of_pairs(graph, arguments)?),
        "collections.deque" => Some(Value::List(&[])),
        "complex" => Some(Value::Complex([graph.float(argument(0)?)?, graph.float(argument(1)?)?])),
        "_codecs.encode" => Some(Value::Bytes(latin1(graph.content(argument(0)?)?)?.into())),
        "bytes" | "bytearray" if is_empty => Some(Value::Bytes(Cow::Borrowed(&[]))),
        "numpy._core.multiarray.scalar" => numpy::scalar(graph, arguments)?,
        "numpy._core.multiarray._reconstruct" => numpy::array_from_state(graph, state)?,
        "numpy._core.numeric._frombuffer" => numpy::array_from_buffer(graph, arguments)?,
        _ if name.starts_with("pathlib.") => Some(path(graph, arguments, name.contains("Windows"))?),
        _ => None,
    };
    if let Some(value) = known {
        return Ok(value);
    }

    Ok(Value::Object(match name.as_str() {
        // These functions make an empty object of the class that is their first argument.
        "copyreg._reconstructor" | "numpy._core.multiarray._reconstruct" => dotted_name(graph, argument(0)?)?,
        "numpy._core.numeric._frombuffer" => "numpy.ndarray".into(),
        _ => name,
    }))
}

/// Returns the content of `bytes` or of a string of Python 2. Protocol 2 writes bytes as a call that encodes a string.
pub fn bytes(graph: &Graph, id: Id) -> Result<Cow<'_, [u8]>> {
    let Node::Call(call) = graph.node(id) else { return Ok(graph.content(id)?.into()) };
    match graph.parts(call.arguments).first() {
        Some(text) => Ok(latin1(graph.content(*text)?)?.into()),
        None => Ok(Cow::Borrowed(&[])),
    }
}

fn latin1(utf8: &[u8]) -> Result<Vec<u8>> {
    let wrong = || damaged("bytes are wrongly encoded");
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(utf8.len())?;
    for letter in str::from_utf8(utf8).map_err(|_| wrong())?.chars() {
        bytes.push(u8::try_from(letter).map_err(|_| wrong())?);
    }
    Ok(bytes)
}

/// Returns a tuple of sizes, strides or axes.
pub fn dimensions(graph: &Graph, tuple: Id) -> Result<Vec<i64>> {
    if graph.parts(tuple).len() > MAX_RANK {
        return Err(Error::new(ErrorKind::Unsupported, format!("a tensor has more than {MAX_RANK} dimensions")));
    }
    graph.parts(tuple).iter().map(|number| graph.int(*number)).collect()
}

/// The arguments are the storage, the offset, the sizes, the strides, `requires_grad`, the hooks, the dtype if there
/// is one, and optional flags.
fn tensor(graph: &Graph, arguments: Id, has_dtype: bool) -> Result<Value<'_>> {
    let argument = |index| graph.part(arguments, index);
    // The reference has "storage", and then the storage's class, key, device and length.
    let reference = graph.persistent(argument(0)?)?;
    let dtype = match has_dtype {
        true => graph.global(argument(6)?)?.1,
        false => dtypes::storage_class(graph.global(graph.part(reference, 1)?)?)?.dtype,
    };
    // In very old files a view of the storage may follow, with its key, its start and its length.
    let start = match graph.parts(reference).get(5).map(|view| graph.parts(*view)) {
        Some([_, start, ..]) => graph.int(*start)?,
        _ => 0,
    };

    let sizes = dimensions(graph, argument(2)?)?;
    let strides = dimensions(graph, argument(3)?)?;
    let offset = graph.int(argument(1)?)?;
    if sizes.len() != strides.len() || start < 0 || offset < 0 {
        return Err(damaged("the parts of a tensor do not fit together"));
    }

    let flags = graph.parts(arguments).get(6 + usize::from(has_dtype)).map_or(&[][..], |flags| graph.parts(*flags));
    let has_flag = |name: &[u8]| {
        // PyTorch has two flags, so a longer dict is not searched.
        let mut pairs = flags.chunks_exact(2).take(8);
        pairs.find(|pair| graph.content(pair[0]) == Ok(name)).map_or(Ok(false), |pair| graph.bool(pair[1]))
    };
    Ok(Value::Tensor(Tensor {
        storage: Storage::Saved(graph.name(graph.part(reference, 2)?)?.as_bytes()),
        dtype,
        sizes,
        strides,
        offset: offset.saturating_add(start),
        is_conjugate: has_flag(b"conj")?,
        is_negative: has_flag(b"neg")?,
    }))
}

fn device(graph: &Graph, arguments: Id) -> Result<Value<'_>> {
    let kind = graph.name(graph.part(arguments, 0)?)?;
    Ok(Value::Device(match graph.parts(arguments).get(1) {
        Some(index) => format!("{kind}:{}", graph.int(*index)?),
        None => kind.into(),
    }))
}

/// Python 2 passes the items of an `OrderedDict` as a list of pairs.
fn dict_of_pairs(graph: &Graph, arguments: Id) -> Result<Value<'_>> {
    let list = graph.parts(arguments).first().filter(|first| matches!(graph.node(**first), Node::List(_)));
    let pairs = list.map_or(&[][..], |list| graph.parts(*list));
    let mut items = Vec::new();
    items.try_reserve_exact(2 * pairs.len())?;
    for pair in pairs {
        items.extend([graph.part(*pair, 0)?, graph.part(*pair, 1)?]);
    }
    Ok(Value::Dict(items.into()))
}

/// Joins the parts of a `pathlib` path. Only the first can end with a separator, as a root does.
fn path(graph: &Graph, parts: Id, is_for_windows: bool) -> Result<Value<'_>> {
    let separator = if is_for_windows { b'\\' } else { b'/' };
    let mut path = Vec::new();
    for (index, part) in graph.parts(parts).iter().enumerate() {
        let part = graph.content(*part)?;
        if index + path.len() + part.len() > MAX_PATH {
            return Err(damaged("a path is too long"));
        }
        if path.last().is_some_and(|last| *last != separator) {
            path.push(separator);
        }
        path.extend_from_slice(part);
    }
    if path.is_empty() {
        path.push(b'.');
    }
    Ok(String::from_utf8(path)
        .map_or_else(|error| Value::Bytes(error.into_bytes().into()), |text| Value::Text(text.into())))
}
