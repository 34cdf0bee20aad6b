//! Reads any bytes as far as a caller would, for the property tests and the fuzzer. An error is fine, and a panic is not.

use tensorlink_formats::checkpoint::{Checkpoint, Id, MAX_DEPTH, Value};
use tensorlink_formats::package::{Argument, Cubin, Files, Library, Package, layout};
use tensorlink_formats::{Model, Result, Source};

/// Returns a checkpoint as text, with a tensor as the bytes of its storage.
pub fn checkpoint(bytes: &[u8]) -> Result<String> {
    let source = Source::from_bytes(bytes);
    let model = Model::identify(&source)?;
    if let Some(archive) = &model.archive {
        drop(layout::members(archive, "model"));
    }
    let checkpoint = Checkpoint::open(&model)?;
    let mut text = String::new();
    show(&checkpoint, checkpoint.root(), 0, &mut text)?;
    Ok(text)
}

fn show(checkpoint: &Checkpoint, id: Id, depth: usize, text: &mut String) -> Result<()> {
    assert!(depth < MAX_DEPTH);
    // A small file may still describe millions of values, which would only slow the search down.
    if text.len() > 1 << 16 {
        return Ok(());
    }
    let (items, [open, close]) = match checkpoint.value(id)? {
        Value::List(items) => (items.to_vec(), ['[', ']']),
        Value::Tuple(items) => (items.to_vec(), ['(', ')']),
        Value::Dict(items) => (items.to_vec(), ['{', '}']),
        Value::Tensor(tensor) => {
            let mut bytes = vec![0; checkpoint.storage_size(tensor.storage)? as usize];
            checkpoint.read_storage(tensor.storage, &mut bytes)?;
            *text += &format!("{} {:?} {:?} ", tensor.dtype, tensor.sizes, &bytes[..bytes.len().min(8)]);
            return Ok(());
        }
        plain => {
            *text += &format!("{plain:?} ");
            return Ok(());
        }
    };
    text.push(open);
    items.into_iter().try_for_each(|item| show(checkpoint, item, depth + 1, text))?;
    text.push(close);
    Ok(())
}

/// Describes a package whose metadata and source are separated by a NUL, and checks some calls of it.
pub fn package(bytes: &[u8]) -> Result<()> {
    let text = String::from_utf8_lossy(bytes);
    let (metadata, wrapper) = text.split_once('\0').unwrap_or(("", &text));
    let package = Package::describe(&Files { metadata: metadata.into(), wrapper: wrapper.into(), ..Files::default() })?;
    for (count, rank, size) in
        (1..4).flat_map(|count| (1..5).flat_map(move |rank| [1, 16, i64::MAX].map(|size| (count, rank, size))))
    {
        let numbers = vec![size; rank];
        let argument = Argument { dtype: "float32", sizes: &numbers, strides: &numbers, offset: 0 };
        for restride in package.inputs.check(&vec![argument; count]).unwrap_or_default() {
            assert!(restride.input < count && restride.strides.len() == rank);
        }
    }
    Ok(())
}

/// Reads bytes as a shared library and as a cubin.
pub fn library(bytes: &[u8]) -> Result<()> {
    let _ = Cubin::read(bytes);
    let Some(library) = Library::read(&mut std::io::Cursor::new(bytes), bytes.len() as u64)? else { return Ok(()) };
    let mut patches = library.unique_symbols.iter().chain(&library.executable_stack);
    assert!(patches.all(|(position, _)| *position < bytes.len() as u64));
    Ok(())
}
