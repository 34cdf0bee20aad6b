//! Python's pickle format, as a graph of plain nodes. Nothing is called or imported: a call only becomes a node.
//!
//! libtorch's own unpickler cannot read an `OrderedDict` in most releases, and trusts the sizes in the file.

pub mod opcode;
mod parser;

pub use parser::Parser;

use crate::{Error, Result};

/// A value in a pickle. Several containers may hold the same one, and a container may hold itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Id(u32);

impl Id {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// A range of one of a graph's arrays.
#[derive(Debug, Clone, Copy)]
pub struct Span {
    start: usize,
    end: usize,
}

#[derive(Debug, Clone, Copy)]
pub enum Node {
    None,
    Bool(bool),
    Int(i64),
    /// A little-endian integer of more than eight bytes.
    BigInt(Span),
    Float(f64),
    /// A string. One of Python 2 may hold any bytes, and one of Python 3 may hold half of a surrogate pair.
    Text(Span),
    Bytes(Span),
    Tuple(Span),
    /// A list or a set, by its index among the containers that can grow.
    List(usize),
    /// A dict, by its index among the containers that can grow. Keys and values alternate.
    Dict(usize),
    Global {
        module: Id,
        name: Id,
    },
    Call(Call),
    /// A reference to something outside the pickle, such as a tensor's storage.
    Persistent(Id),
}

#[derive(Debug, Clone, Copy)]
pub struct Call {
    pub callee: Id,
    pub arguments: Id,
    /// The attributes that were set on the result.
    pub state: Option<Id>,
    /// The list or dict of the items that were added to the result.
    pub items: Option<Id>,
}

/// All the nodes of one or more pickles.
#[derive(Debug, Default)]
pub struct Graph {
    bytes: Vec<u8>,
    nodes: Vec<Node>,
    tuples: Vec<Id>,
    containers: Vec<Vec<Id>>,
}

pub fn damaged(reason: &str) -> Error {
    Error::file(format!("its pickle is damaged: {reason}"))
}

fn unexpected() -> Error {
    damaged("a value has an unexpected type")
}

impl Graph {
    pub fn node(&self, id: Id) -> Node {
        self.nodes[id.index()]
    }

    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    pub fn bytes(&self, span: Span) -> &[u8] {
        &self.bytes[span.start..span.end]
    }

    /// Returns the elements of a tuple or a list, or the keys and values of a dict. Any other node has none.
    pub fn parts(&self, id: Id) -> &[Id] {
        match self.node(id) {
            Node::Tuple(span) => &self.tuples[span.start..span.end],
            Node::List(index) | Node::Dict(index) => &self.containers[index],
            _ => &[],
        }
    }

    pub fn part(&self, id: Id, index: usize) -> Result<Id> {
        self.parts(id).get(index).copied().ok_or_else(|| damaged("a value lacks a part"))
    }

    /// Returns the content of a string or of bytes.
    pub fn content(&self, id: Id) -> Result<&[u8]> {
        match self.node(id) {
            Node::Text(span) | Node::Bytes(span) => Ok(self.bytes(span)),
            _ => Err(unexpected()),
        }
    }

    /// Returns a string that names something. A limit keeps a file from repeating a huge name in many calls.
    pub fn name(&self, id: Id) -> Result<&str> {
        const MAX_NAME: usize = 4096;
        let content = self.content(id)?;
        if content.len() > MAX_NAME {
            return Err(damaged("a name is too long"));
        }
        str::from_utf8(content).map_err(|_| damaged("a name is not UTF-8"))
    }

    /// Returns the module and the name of a global.
    pub fn global(&self, id: Id) -> Result<(&str, &str)> {
        match self.node(id) {
            Node::Global { module, name } => Ok((self.name(module)?, self.name(name)?)),
            _ => Err(unexpected()),
        }
    }

    pub fn int(&self, id: Id) -> Result<i64> {
        match self.node(id) {
            Node::Int(number) => Ok(number),
            _ => Err(unexpected()),
        }
    }

    pub fn float(&self, id: Id) -> Result<f64> {
        match self.node(id) {
            Node::Float(number) => Ok(number),
            _ => Err(unexpected()),
        }
    }

    pub fn bool(&self, id: Id) -> Result<bool> {
        match self.node(id) {
            Node::Bool(flag) => Ok(flag),
            _ => Err(unexpected()),
        }
    }

    /// Returns the content of a persistent reference.
    pub fn persistent(&self, id: Id) -> Result<Id> {
        match self.node(id) {
            Node::Persistent(content) => Ok(content),
            _ => Err(unexpected()),
        }
    }
}
