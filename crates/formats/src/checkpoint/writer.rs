//! Writes a pickle as `torch.save` does, with only the opcodes and globals that `weights_only=True` allows.

use super::dtypes;
use crate::Result;
use crate::pickle::opcode::*;

/// A tensor whose storage the caller writes to the archive as `data/<key>`.
#[derive(Debug, Clone, Copy)]
pub struct SavedTensor<'a> {
    /// The number of the storage.
    pub key: usize,
    /// The size of the storage in bytes.
    pub storage_size: usize,
    /// PyTorch's name for the dtype, such as `float32`.
    pub dtype: &'a str,
    /// The size of each dimension.
    pub sizes: &'a [i64],
    /// The stride of each dimension, in elements.
    pub strides: &'a [i64],
    /// The position of the first element in the storage, in elements.
    pub offset: i64,
}

/// A pickle of protocol 2 that is being written. A method fails only if memory runs out.
#[derive(Debug)]
pub struct Writer(Vec<u8>);

impl Default for Writer {
    fn default() -> Self {
        Self(vec![PROTO, 2])
    }
}

impl Writer {
    /// Returns the pickle, which must hold exactly one value.
    pub fn finish(mut self) -> Result<Vec<u8>> {
        self.put(&[STOP])?;
        Ok(self.0)
    }

    /// Writes `None`.
    pub fn none(&mut self) -> Result<()> {
        self.put(&[NONE])
    }

    /// Writes a bool.
    pub fn bool(&mut self, flag: bool) -> Result<()> {
        self.put(&[if flag { NEWTRUE } else { NEWFALSE }])
    }

    /// Writes a signed integer.
    pub fn int(&mut self, number: i64) -> Result<()> {
        self.put(&[LONG1, 8])?;
        self.put(&number.to_le_bytes())
    }

    /// Writes an unsigned integer.
    pub fn uint(&mut self, number: u64) -> Result<()> {
        self.put(&[LONG1, 9])?;
        self.put(&number.to_le_bytes())?;
        self.put(&[0])
    }

    /// Writes a float.
    pub fn float(&mut self, number: f64) -> Result<()> {
        self.put(&[BINFLOAT])?;
        self.put(&number.to_be_bytes())
    }

    /// Writes a complex number.
    pub fn complex(&mut self, [real, imaginary]: [f64; 2]) -> Result<()> {
        self.begin_call("__builtin__", "complex")?;
        self.float(real)?;
        self.float(imaginary)?;
        self.end_call()
    }

    /// Writes a string of at most [`MAX_ELEMENTS`](super::MAX_ELEMENTS) letters.
    pub fn text(&mut self, text: &str) -> Result<()> {
        self.put(&[BINUNICODE])?;
        self.put(&(text.len() as u32).to_le_bytes())?;
        self.put(text.as_bytes())
    }

    /// Writes bytes, which protocol 2 has only as a string with one code point for each.
    pub fn bytes(&mut self, bytes: &[u8]) -> Result<()> {
        let mut letters = String::new();
        letters.try_reserve_exact(2 * bytes.len())?;
        letters.extend(bytes.iter().copied().map(char::from));

        self.begin_call("_codecs", "encode")?;
        self.text(&letters)?;
        self.text("latin1")?;
        self.end_call()
    }

    /// Writes a `torch.device`, such as `cuda:1`.
    pub fn device(&mut self, name: &str) -> Result<()> {
        self.begin_call("torch", "device")?;
        self.text(name)?;
        self.end_call()
    }

    /// Writes a tensor on the CPU.
    pub fn tensor(&mut self, tensor: &SavedTensor) -> Result<()> {
        let class = dtypes::class_of(tensor.dtype);
        self.begin_call("torch._utils", if class.is_some() { "_rebuild_tensor_v2" } else { "_rebuild_tensor_v3" })?;

        self.begin_tuple()?;
        self.text("storage")?;
        match class {
            Some(class) => self.global("torch", class.name)?,
            None => self.global("torch.storage", "UntypedStorage")?,
        }
        self.text(&tensor.key.to_string())?;
        self.text("cpu")?;
        self.int(tensor.storage_size as i64 / class.map_or(1, |class| class.element_size as i64))?;
        self.put(&[TUPLE, BINPERSID])?;

        self.int(tensor.offset)?;
        for numbers in [tensor.sizes, tensor.strides] {
            self.begin_tuple()?;
            numbers.iter().try_for_each(|number| self.int(*number))?;
            self.end_tuple()?;
        }
        // The tensor requires no gradient, and has no hooks.
        self.bool(false)?;
        self.begin_call("collections", "OrderedDict")?;
        self.end_call()?;
        if class.is_none() {
            self.global("torch", tensor.dtype)?;
        }
        self.end_call()
    }

    /// Starts a tuple, whose elements follow.
    pub fn begin_tuple(&mut self) -> Result<()> {
        self.put(&[MARK])
    }

    /// Ends a tuple.
    pub fn end_tuple(&mut self) -> Result<()> {
        self.put(&[TUPLE])
    }

    /// Starts a list, whose elements follow.
    pub fn begin_list(&mut self) -> Result<()> {
        self.put(&[EMPTY_LIST, MARK])
    }

    /// Ends a list.
    pub fn end_list(&mut self) -> Result<()> {
        self.put(&[APPENDS])
    }

    /// Starts a dict, whose keys and values follow in turn.
    pub fn begin_dict(&mut self) -> Result<()> {
        self.put(&[EMPTY_DICT, MARK])
    }

    /// Ends a dict.
    pub fn end_dict(&mut self) -> Result<()> {
        self.put(&[SETITEMS])
    }

    fn global(&mut self, module: &str, name: &str) -> Result<()> {
        let parts: [&[u8]; 5] = [&[GLOBAL], module.as_bytes(), b"\n", name.as_bytes(), b"\n"];
        parts.into_iter().try_for_each(|part| self.put(part))
    }

    fn begin_call(&mut self, module: &str, name: &str) -> Result<()> {
        self.global(module, name)?;
        self.begin_tuple()
    }

    fn end_call(&mut self) -> Result<()> {
        self.put(&[TUPLE, REDUCE])
    }

    fn put(&mut self, bytes: &[u8]) -> Result<()> {
        self.0.try_reserve(bytes.len())?;
        self.0.extend_from_slice(bytes);
        Ok(())
    }
}
