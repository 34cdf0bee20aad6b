//! A tree of tensors and plain data.

mod marshal;

pub(super) use marshal::{Lent, owned_from, read};

use super::bridge::{get, invalid};
use crate::convert::consume;
use crate::value::Owned;
use std::fmt;
use tch::{Device, Kind, Result, TchError, Tensor};
use tensorlink_sys::torch::*;

/// An argument or a result of an operator, the content of a checkpoint, or an attribute of a module.
///
/// Most Rust values convert with `into()`, and methods such as `as_int` read them back. Values nest at most 64 deep.
#[derive(Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// Python's `None`. An undefined tensor arrives as this too.
    None,
    /// An omitted argument of an operator, which takes its default.
    Default,
    /// A `bool`.
    Bool(bool),
    /// An `int`. A dtype, a layout and a memory format arrive as their numbers.
    Int(i64),
    /// An `int` that is too large for [`Value::Int`].
    UInt(u64),
    /// A `float`.
    Double(f64),
    /// A complex number, as its real and its imaginary part.
    Complex(f64, f64),
    /// A `str`.
    String(String),
    /// Python's `bytes`, which only files hold.
    Bytes(Vec<u8>),
    /// A tensor.
    Tensor(Tensor),
    /// A device.
    Device(Device),
    /// A dtype, as an argument of an operator.
    Kind(Kind),
    /// A list.
    List(Vec<Value>),
    /// A tuple.
    Tuple(Vec<Value>),
    /// A dict, in its own order.
    Dict(Vec<(Value, Value)>),
    /// Anything else.
    Object(Object),
}

impl Value {
    /// Creates a dict whose keys are strings.
    pub fn dict<K: Into<String>, V: Into<Value>>(entries: impl IntoIterator<Item = (K, V)>) -> Self {
        Self::Dict(entries.into_iter().map(|(key, value)| (Self::String(key.into()), value.into())).collect())
    }

    /// Returns the entry of a dict that has a string as its key. Fails, and lists the keys, if there is none.
    pub fn get(&self, key: &str) -> Result<&Self> {
        let entries = self.entries()?;
        let found = entries.iter().find(|(own, _)| own.as_str().is_ok_and(|own| own == key));
        found.map(|(_, value)| value).ok_or_else(|| {
            let keys: Vec<_> = entries.iter().filter_map(|(key, _)| key.as_str().ok()).take(12).collect();
            invalid(format!("the dict has no key {key:?}; its first keys are {keys:?}"))
        })
    }

    /// Returns the entries of a dict. Fails for any other value.
    pub fn entries(&self) -> Result<&[(Self, Self)]> {
        if let Self::Dict(entries) = self { Ok(entries) } else { Err(self.is_not("a dict")) }
    }

    /// Returns the items of a list or a tuple. Fails for any other value.
    pub fn items(&self) -> Result<&[Self]> {
        if let Self::List(items) | Self::Tuple(items) = self { Ok(items) } else { Err(self.is_not("a list")) }
    }

    /// Returns the tensor. Fails for any other value.
    pub fn as_tensor(&self) -> Result<&Tensor> {
        if let Self::Tensor(tensor) = self { Ok(tensor) } else { Err(self.is_not("a tensor")) }
    }

    /// Returns the string. Fails for any other value.
    pub fn as_str(&self) -> Result<&str> {
        if let Self::String(text) = self { Ok(text) } else { Err(self.is_not("a string")) }
    }

    /// Returns the `bool`. Fails for any other value.
    pub fn as_bool(&self) -> Result<bool> {
        if let Self::Bool(boolean) = self { Ok(*boolean) } else { Err(self.is_not("a bool")) }
    }

    /// Returns the `int`. Fails for any other value.
    pub fn as_int(&self) -> Result<i64> {
        if let Self::Int(number) = self { Ok(*number) } else { Err(self.is_not("an int")) }
    }

    /// Returns a `float`, or an `int` as one. Fails for any other value.
    pub fn as_double(&self) -> Result<f64> {
        match self {
            Self::Double(number) => Ok(*number),
            Self::Int(number) => Ok(*number as f64),
            _ => Err(self.is_not("a float")),
        }
    }

    fn is_not(&self, wanted: &str) -> TchError {
        let found = match self {
            Self::None => "None",
            Self::Default => "an omitted argument",
            Self::Bool(_) => "a bool",
            Self::Int(_) => "an int",
            Self::UInt(_) => "an int beyond i64",
            Self::Double(_) => "a float",
            Self::Complex(..) => "a complex number",
            Self::String(_) => "a string",
            Self::Bytes(_) => "bytes",
            Self::Tensor(_) => "a tensor",
            Self::Device(_) => "a device",
            Self::Kind(_) => "a dtype",
            Self::List(_) => "a list",
            Self::Tuple(_) => "a tuple",
            Self::Dict(_) => "a dict",
            Self::Object(object) => &format!("an object of the class {}", object.class_name()),
        };
        invalid(format!("the value is {found}, not {wanted}"))
    }
}

macro_rules! conversions {
    ($($kind:ty => $variant:ident,)*) => {$(
        impl From<$kind> for Value {
            fn from(value: $kind) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

conversions! {
    bool => Bool,
    i32 => Int,
    i64 => Int,
    f64 => Double,
    &str => String,
    String => String,
    Tensor => Tensor,
    Device => Device,
    Kind => Kind,
}

/// The value shares the tensor's memory.
impl From<&Tensor> for Value {
    fn from(tensor: &Tensor) -> Self {
        Self::Tensor(tensor.shallow_clone())
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::None, Into::into)
    }
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    fn from(items: Vec<T>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

impl<T: Into<Value>, const N: usize> From<[T; N]> for Value {
    fn from(items: [T; N]) -> Self {
        Vec::from(items).into()
    }
}

impl TryFrom<Value> for Tensor {
    type Error = TchError;

    fn try_from(value: Value) -> Result<Self> {
        if let Value::Tensor(tensor) = value { Ok(tensor) } else { Err(value.is_not("a tensor")) }
    }
}

/// An opaque value, such as the packed weights of a quantized layer, which can be passed to another operator. In a
/// checkpoint it is only a placeholder for a Python object.
pub struct Object(Owned);

// SAFETY: libtorch counts an object's references atomically, as it does those of a tensor.
unsafe impl Send for Object {}

impl Object {
    /// Returns the name of the object's class, such as `argparse.Namespace`.
    pub fn class_name(&self) -> String {
        // SAFETY: the value is an object, and the string is read once and then freed.
        unsafe {
            let name = get(|out| tl_object_class(self.0.0.payload.object, out));
            name.map(|name| consume(name, |text| String::from_utf8_lossy(text).into_owned())).unwrap_or_default()
        }
    }
}

impl fmt::Debug for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.class_name())
    }
}

/// An object equals only itself.
impl PartialEq for Object {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}
