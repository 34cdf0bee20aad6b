//! Executes a pickle's opcodes. Every allocation can fail, and none is much larger than the input that asks for it.

use super::opcode::*;
use super::{Call, Graph, Id, Node, Span, damaged};
use crate::error::try_push;
use crate::{Error, Result, Source};

/// The least number of bytes that are read from a source at once.
const READ_AHEAD: usize = 1 << 16;

pub struct Parser<'a> {
    graph: Graph,
    /// Where the bytes that follow those of the graph come from.
    source: Option<&'a Source<'a>>,
    position: usize,
    stack: Vec<Id>,
    marks: Vec<usize>,
    memo: Vec<Option<Id>>,
}

impl<'a> Parser<'a> {
    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        let graph = Graph { bytes, ..Graph::default() };
        Self { graph, source: None, position: 0, stack: Vec::new(), marks: Vec::new(), memo: Vec::new() }
    }

    /// Parses the pickles at the start of a source, and reads little beyond them.
    pub fn from_source(source: &'a Source<'a>) -> Self {
        Self { source: Some(source), ..Self::from_bytes(Vec::new()) }
    }

    /// Parses the next pickle, and returns its root.
    pub fn parse(&mut self) -> Result<Id> {
        self.memo.clear();
        loop {
            match self.unsigned(1)? as u8 {
                STOP => return self.pop(),
                opcode => self.execute(opcode)?,
            }
        }
    }

    /// Returns the graph, and the number of bytes that were parsed.
    pub fn finish(self) -> (Graph, u64) {
        (self.graph, self.position as u64)
    }

    fn execute(&mut self, opcode: u8) -> Result<()> {
        let node = match opcode {
            PROTO => return self.take(1).map(drop),
            FRAME => return self.take(8).map(drop),
            MARK => return try_push(&mut self.marks, self.stack.len()),
            POP => return self.pop().map(drop),
            POP_MARK => {
                let mark = self.pop_mark()?;
                self.stack.truncate(mark);
                return Ok(());
            }
            APPEND => return self.extend(self.start_of_last(1)?, Node::List),
            SETITEM => return self.extend(self.start_of_last(2)?, Node::Dict),
            APPENDS | ADDITEMS | SETITEMS => {
                let mark = self.pop_mark()?;
                return self.extend(mark, if opcode == SETITEMS { Node::Dict } else { Node::List });
            }
            BINPUT | LONG_BINPUT => {
                let key = self.unsigned(if opcode == BINPUT { 1 } else { 4 })?;
                return self.memoize(key as usize);
            }
            MEMOIZE => return self.memoize(self.memo.len()),
            BINGET | LONG_BINGET => {
                let key = self.unsigned(if opcode == BINGET { 1 } else { 4 })?;
                let known = self.memo.get(key as usize).copied().flatten();
                return try_push(&mut self.stack, known.ok_or_else(|| damaged("it recalls what it never stored"))?);
            }
            BUILD => {
                let state = self.pop()?;
                let target = self.top()?;
                if let Node::Call(call) = &mut self.graph.nodes[target.index()] {
                    call.state = Some(state);
                }
                return Ok(());
            }
            _ => self.new_node(opcode)?,
        };
        let id = self.add(node)?;
        try_push(&mut self.stack, id)
    }

    /// Executes an opcode that makes a value.
    fn new_node(&mut self, opcode: u8) -> Result<Node> {
        Ok(match opcode {
            NONE => Node::None,
            NEWTRUE => Node::Bool(true),
            NEWFALSE => Node::Bool(false),
            BININT1 => Node::Int(self.unsigned(1)? as i64),
            BININT2 => Node::Int(self.unsigned(2)? as i64),
            BININT => self.signed(4)?,
            LONG1 | LONG4 => {
                let length = self.unsigned(if opcode == LONG1 { 1 } else { 4 })?;
                self.signed(length)?
            }
            // Python 2 writes an integer of more than 32 bits as text.
            INT => {
                let line = self.line()?;
                let number = str::from_utf8(self.graph.bytes(line)).ok().and_then(|digits| digits.parse().ok());
                Node::Int(number.ok_or_else(|| damaged("an integer is no number"))?)
            }
            BINFLOAT => Node::Float(f64::from_bits(self.unsigned(8)?.swap_bytes())),
            SHORT_BINUNICODE | SHORT_BINSTRING => Node::Text(self.counted(1)?),
            BINUNICODE | BINSTRING => Node::Text(self.counted(4)?),
            BINUNICODE8 => Node::Text(self.counted(8)?),
            SHORT_BINBYTES => Node::Bytes(self.counted(1)?),
            BINBYTES => Node::Bytes(self.counted(4)?),
            BINBYTES8 | BYTEARRAY8 => Node::Bytes(self.counted(8)?),
            EMPTY_TUPLE => self.tuple(self.stack.len())?,
            TUPLE1 => self.tuple(self.start_of_last(1)?)?,
            TUPLE2 => self.tuple(self.start_of_last(2)?)?,
            TUPLE3 => self.tuple(self.start_of_last(3)?)?,
            TUPLE => {
                let mark = self.pop_mark()?;
                self.tuple(mark)?
            }
            EMPTY_LIST | EMPTY_SET => Node::List(self.new_container()?),
            EMPTY_DICT => Node::Dict(self.new_container()?),
            FROZENSET => {
                let mark = self.pop_mark()?;
                let container = self.new_container()?;
                self.move_into(container, mark)?;
                Node::List(container)
            }
            GLOBAL => {
                let module = self.line()?;
                let name = self.line()?;
                Node::Global { module: self.add(Node::Text(module))?, name: self.add(Node::Text(name))? }
            }
            STACK_GLOBAL => {
                let name = self.pop()?;
                Node::Global { module: self.pop()?, name }
            }
            REDUCE | NEWOBJ | NEWOBJ_EX => {
                // Keyword arguments are dropped.
                if opcode == NEWOBJ_EX {
                    self.pop()?;
                }
                let arguments = self.pop()?;
                Node::Call(Call { callee: self.pop()?, arguments, state: None, items: None })
            }
            BINPERSID => Node::Persistent(self.pop()?),
            _ => {
                return Err(Error::file(format!(
                    "its pickle has the opcode {opcode}, which torch.save does not write"
                )));
            }
        })
    }

    fn take(&mut self, length: u64) -> Result<Span> {
        let start = self.position;
        let end = start.saturating_add(usize::try_from(length).unwrap_or(usize::MAX));
        if end > self.graph.bytes.len() {
            self.read_up_to(end)?;
        }
        self.position = end;
        Ok(Span { start, end })
    }

    #[cold]
    fn read_up_to(&mut self, end: usize) -> Result<()> {
        let source = self.source.filter(|source| end as u64 <= source.size());
        let source = source.ok_or_else(|| damaged("it ends too soon"))?;
        let end = (end as u64).saturating_add(READ_AHEAD as u64).min(source.size()) as usize;

        let bytes = &mut self.graph.bytes;
        let known = bytes.len();
        bytes.try_reserve(end - known)?;
        bytes.resize(end, 0);
        source.read_into(known as u64, &mut bytes[known..])
    }

    /// Reads a little-endian number of at most eight bytes.
    fn unsigned(&mut self, length: u64) -> Result<u64> {
        let span = self.take(length)?;
        Ok(self.graph.bytes(span).iter().rfold(0, |number, byte| number << 8 | u64::from(*byte)))
    }

    fn signed(&mut self, length: u64) -> Result<Node> {
        if length > 8 {
            return self.take(length).map(Node::BigInt);
        }
        let unused_bits = 64 - 8 * length as u32;
        let shifted = self.unsigned(length)?.unbounded_shl(unused_bits) as i64;
        Ok(Node::Int(shifted.unbounded_shr(unused_bits)))
    }

    /// Reads a length of `width` bytes, and then that many bytes.
    fn counted(&mut self, width: u64) -> Result<Span> {
        let length = self.unsigned(width)?;
        self.take(length)
    }

    fn line(&mut self) -> Result<Span> {
        let start = self.position;
        while self.unsigned(1)? != u64::from(b'\n') {}
        Ok(Span { start, end: self.position - 1 })
    }

    fn add(&mut self, node: Node) -> Result<Id> {
        let index = u32::try_from(self.graph.nodes.len()).map_err(|_| damaged("it has too many values"))?;
        try_push(&mut self.graph.nodes, node)?;
        Ok(Id(index))
    }

    /// Returns where the last `count` values of the stack start.
    fn start_of_last(&self, count: usize) -> Result<usize> {
        self.stack.len().checked_sub(count).ok_or_else(|| damaged("it takes from an empty stack"))
    }

    fn top(&self) -> Result<Id> {
        Ok(self.stack[self.start_of_last(1)?])
    }

    fn pop(&mut self) -> Result<Id> {
        let top = self.top()?;
        self.stack.pop();
        Ok(top)
    }

    fn pop_mark(&mut self) -> Result<usize> {
        self.marks.pop().filter(|mark| *mark <= self.stack.len()).ok_or_else(|| damaged("it has no mark"))
    }

    fn memoize(&mut self, key: usize) -> Result<()> {
        // Python counts its keys up, so a key is never far beyond the number of bytes before it.
        if key > self.position + usize::from(u8::MAX) {
            return Err(damaged("it stores under an impossible key"));
        }
        if key >= self.memo.len() {
            self.memo.try_reserve(key + 1 - self.memo.len())?;
            self.memo.resize(key + 1, None);
        }
        self.memo[key] = Some(self.top()?);
        Ok(())
    }

    /// Makes a tuple of the stack's values from `start` on.
    fn tuple(&mut self, start: usize) -> Result<Node> {
        let tuples = &mut self.graph.tuples;
        let first = tuples.len();
        tuples.try_reserve(self.stack.len() - start)?;
        tuples.extend(self.stack.drain(start..));
        Ok(Node::Tuple(Span { start: first, end: tuples.len() }))
    }

    fn new_container(&mut self) -> Result<usize> {
        try_push(&mut self.graph.containers, Vec::new())?;
        Ok(self.graph.containers.len() - 1)
    }

    fn move_into(&mut self, container: usize, start: usize) -> Result<()> {
        let items = &mut self.graph.containers[container];
        items.try_reserve(self.stack.len() - start)?;
        items.extend(self.stack.drain(start..));
        Ok(())
    }

    /// Adds the stack's values from `start` on to the value below them, which is of the kind that `kind` makes.
    fn extend(&mut self, start: usize, kind: fn(usize) -> Node) -> Result<()> {
        let no_container = || damaged("it adds to what is no container");
        let mut target = self.stack[start.checked_sub(1).ok_or_else(no_container)?];
        if let Node::Call(call) = self.graph.node(target) {
            let items = match call.items {
                Some(items) => items,
                None => {
                    let container = self.new_container()?;
                    self.add(kind(container))?
                }
            };
            self.graph.nodes[target.index()] = Node::Call(Call { items: Some(items), ..call });
            target = items;
        }

        let has_pairs = (self.stack.len() - start).is_multiple_of(2);
        match (self.graph.node(target), kind(0)) {
            (Node::List(container), Node::List(_)) => self.move_into(container, start),
            (Node::Dict(container), Node::Dict(_)) if has_pairs => self.move_into(container, start),
            _ => Err(no_container()),
        }
    }
}
