//! The files of `torch.save`: a pickle of values, and the bytes of the tensors' storages.
//!
//! A checkpoint hands out one value at a time, so that a caller can build its own tree with no copy in between.

mod dtypes;
mod limits;
mod numpy;
mod python;
mod writer;

pub use crate::pickle::Id;
pub use limits::{MAX_DEPTH, MAX_ELEMENTS};
pub use writer::{SavedTensor, Writer};

use crate::pickle::{Graph, Node, Parser, damaged};
use crate::{Archive, Error, ErrorKind, Member, Model, Result, Source};
use std::borrow::Cow;
use std::collections::HashMap;

/// What one node of a checkpoint stands for.
#[derive(Debug, Clone, PartialEq)]
pub enum Value<'a> {
    /// Python's `None`.
    None,
    /// A bool of Python or NumPy.
    Bool(bool),
    /// An integer of Python or NumPy.
    Int(i64),
    /// An integer above `i64::MAX` that fits into 64 bits.
    UInt(u64),
    /// A real number of Python or NumPy.
    Float(f64),
    /// The real and the imaginary part of a complex number.
    Complex([f64; 2]),
    /// A string or a path.
    Text(Cow<'a, str>),
    /// Bytes, or a string that is not UTF-8.
    Bytes(Cow<'a, [u8]>),
    /// A `torch.device`, such as `cuda:1`.
    Device(String),
    /// A dense tensor, or a NumPy array of numbers.
    Tensor(Tensor<'a>),
    /// The elements of a list, a set or a deque.
    List(&'a [Id]),
    /// The elements of a tuple.
    Tuple(&'a [Id]),
    /// The keys and values of a dict, which alternate.
    Dict(Cow<'a, [Id]>),
    /// A class, a function or a constant such as `torch.float32`, by its dotted name.
    Global(String),
    /// Any other object, by the name of its class or of the function that makes it.
    Object(String),
}

/// A view of a storage. Its sizes and strides have not been compared with the storage's size.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Tensor<'a> {
    /// The memory, which other tensors may share.
    pub storage: Storage<'a>,
    /// PyTorch's name for the dtype, such as `float32`.
    pub dtype: &'a str,
    /// The size of each dimension.
    pub sizes: Vec<i64>,
    /// The stride of each dimension, in elements.
    pub strides: Vec<i64>,
    /// The position of the first element in the storage, in elements.
    pub offset: i64,
    /// Whether the values are the complex conjugates of the stored ones.
    pub is_conjugate: bool,
    /// Whether the values are the negatives of the stored ones.
    pub is_negative: bool,
}

/// Names a run of bytes. Tensors with equal storages share their memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Storage<'a> {
    /// A storage that lies outside the pickle, by its key.
    Saved(&'a [u8]),
    /// The data of a NumPy array, which lies in the pickle.
    Inline(Id),
}

/// A file of `torch.save` whose pickle has been parsed, and is within [`MAX_DEPTH`] and [`MAX_ELEMENTS`].
#[derive(Debug)]
pub struct Checkpoint<'a> {
    graph: Graph,
    root: Id,
    storages: Storages<'a>,
}

#[derive(Debug)]
enum Storages<'a> {
    Zipped(&'a Archive<'a>, HashMap<&'a [u8], Member>),
    /// Each storage's position and size in a file of the format from before PyTorch 1.6.
    Legacy(&'a Source<'a>, HashMap<Vec<u8>, (u64, u64)>),
}

impl<'a> Checkpoint<'a> {
    /// Parses a checkpoint, and reads none of its storages.
    pub fn open(model: &'a Model<'a>) -> Result<Self> {
        let checkpoint = match &model.archive {
            Some(archive) => Self::open_zipped(archive)?,
            None => Self::open_legacy(model.source)?,
        };
        limits::check(&checkpoint.graph, checkpoint.root)?;
        Ok(checkpoint)
    }

    /// Returns the value that was saved.
    pub fn root(&self) -> Id {
        self.root
    }

    /// Returns what a node of this checkpoint stands for.
    pub fn value(&self, id: Id) -> Result<Value<'_>> {
        python::value(&self.graph, id)
    }

    /// Returns the number of bytes in a storage.
    pub fn storage_size(&self, storage: Storage) -> Result<u64> {
        match (storage, &self.storages) {
            (Storage::Inline(id), _) => Ok(python::bytes(&self.graph, id)?.len() as u64),
            (Storage::Saved(key), Storages::Zipped(_, members)) => members.get(key).ok_or_else(no_storage)?.size(),
            (Storage::Saved(key), Storages::Legacy(_, places)) => Ok(places.get(key).ok_or_else(no_storage)?.1),
        }
    }

    /// Writes a storage's bytes over `buffer`, which has the storage's size. Numbers are little-endian.
    pub fn read_storage(&self, storage: Storage, buffer: &mut [u8]) -> Result<()> {
        match (storage, &self.storages) {
            (Storage::Inline(id), _) => {
                buffer.copy_from_slice(&python::bytes(&self.graph, id)?);
                Ok(())
            }
            (Storage::Saved(key), Storages::Zipped(archive, members)) => {
                archive.read_into(*members.get(key).ok_or_else(no_storage)?, buffer)
            }
            (Storage::Saved(key), Storages::Legacy(source, places)) => {
                source.read_into(places.get(key).ok_or_else(no_storage)?.0, buffer)
            }
        }
    }

    /// All members lie in one folder, which has `data.pkl` and, in `data`, a file for each storage.
    fn open_zipped(archive: &'a Archive<'a>) -> Result<Self> {
        let pickles = archive.members().filter_map(|(name, member)| Some((name.strip_suffix(b"data.pkl")?, member)));
        let outermost = pickles.filter(|(folder, _)| folder.ends_with(b"/")).min_by_key(|(folder, _)| folder.len());
        let (folder, pickle) = outermost.ok_or_else(|| Error::file("it has no data.pkl"))?;

        let mut members = HashMap::new();
        members.try_reserve(archive.members().len())?;
        for (name, member) in archive.members() {
            let name = name.strip_prefix(folder).unwrap_or_default();
            if let Some(key) = name.strip_prefix(b"data/") {
                members.insert(key, member);
            } else if name == b"byteorder" && archive.read(member)? == b"big" {
                return Err(Error::new(ErrorKind::Unsupported, "it was saved on a big-endian machine"));
            }
        }

        let mut parser = Parser::from_bytes(archive.read(pickle)?);
        let root = parser.parse()?;
        Ok(Self { graph: parser.finish().0, root, storages: Storages::Zipped(archive, members) })
    }

    /// Five pickles hold the magic number, a version, facts about the system, the value and the storages' keys. Each
    /// storage follows as its number of elements and then its elements, little-endian on every machine.
    fn open_legacy(source: &'a Source<'a>) -> Result<Self> {
        let mut parser = Parser::from_source(source);
        for _ in 0..3 {
            parser.parse()?;
        }
        let root = parser.parse()?;
        let keys = parser.parse()?;
        let (graph, mut position) = parser.finish();

        let element_sizes = element_sizes(&graph)?;
        let mut places = HashMap::new();
        places.try_reserve(element_sizes.len())?;
        for key in graph.parts(keys) {
            let key = graph.name(*key)?;
            let element_size = element_sizes.get(key).ok_or_else(|| damaged("a storage has no tensor"))?;
            let mut count = [0; 8];
            source.read_into(position, &mut count)?;
            position += 8;

            let size = u64::from_le_bytes(count).saturating_mul(*element_size);
            if size > source.size() - position {
                return Err(source.truncated());
            }
            places.insert(key.as_bytes().to_vec(), (position, size));
            position += size;
        }
        Ok(Self { graph, root, storages: Storages::Legacy(source, places) })
    }
}

fn no_storage() -> Error {
    damaged("a tensor has no storage")
}

/// Returns the size of an element in each storage that a pickle refers to, by the storage's key.
fn element_sizes(graph: &Graph) -> Result<HashMap<&str, u64>> {
    let mut sizes = HashMap::new();
    for node in graph.nodes() {
        if let Node::Persistent(reference) = *node
            && graph.content(graph.part(reference, 0)?)? == b"storage"
        {
            let class = dtypes::storage_class(graph.global(graph.part(reference, 1)?)?)?;
            sizes.try_reserve(1)?;
            sizes.insert(graph.name(graph.part(reference, 2)?)?, class.element_size);
        }
    }
    Ok(sizes)
}
