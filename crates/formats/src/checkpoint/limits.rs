//! Measures a value before it is built. A small pickle can describe a huge one, by putting one list into many others.

use super::{Value, python};
use crate::error::try_filled;
use crate::pickle::{Graph, Id};
use crate::{Error, Result};

/// Containers nest less deeply than this.
pub const MAX_DEPTH: usize = 64;
/// The most elements in all containers together, with each byte of a string and each dimension of a tensor as one.
pub const MAX_ELEMENTS: usize = 1 << 26;

#[derive(Clone, Copy)]
struct Extent {
    elements: u32,
    height: u8,
}

/// Fails if the value is beyond a limit. It visits each node once, however often the node is used.
pub fn check(graph: &Graph, root: Id) -> Result<()> {
    let mut known = try_filled(None, graph.nodes().len() as u64)?;
    measure(graph, root, 0, &mut known).map(drop)
}

fn measure(graph: &Graph, id: Id, depth: usize, known: &mut [Option<Extent>]) -> Result<Extent> {
    let height = known[id.index()].map_or(0, |extent| usize::from(extent.height));
    if depth + height >= MAX_DEPTH {
        return Err(Error::file("values nest more than 64 deep"));
    }
    if let Some(extent) = known[id.index()] {
        return Ok(extent);
    }

    let value = python::value(graph, id)?;
    let (mut elements, children) = match &value {
        Value::List(items) | Value::Tuple(items) => (items.len(), *items),
        Value::Dict(items) => (items.len(), &items[..]),
        Value::Text(text) => (text.len(), &[][..]),
        Value::Bytes(bytes) => (bytes.len(), &[][..]),
        Value::Global(name) | Value::Object(name) => (name.len(), &[][..]),
        Value::Tensor(tensor) => (tensor.sizes.len(), &[][..]),
        _ => (0, &[][..]),
    };
    let mut height = 0;
    for child in children {
        if elements > MAX_ELEMENTS {
            break;
        }
        let inner = measure(graph, *child, depth + 1, known)?;
        elements += inner.elements as usize;
        height = height.max(inner.height + 1);
    }
    if elements > MAX_ELEMENTS {
        return Err(Error::file("a value has more than 2^26 elements"));
    }

    let extent = Extent { elements: elements as u32, height };
    known[id.index()] = Some(extent);
    Ok(extent)
}
