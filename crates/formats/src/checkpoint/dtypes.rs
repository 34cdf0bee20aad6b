//! The classes by which a pickle names the dtype of a storage. Newer dtypes have none, and use untyped storages.

use crate::{Error, ErrorKind, Result};

#[derive(Clone, Copy)]
pub struct StorageClass {
    pub name: &'static str,
    pub dtype: &'static str,
    pub element_size: u64,
}

const fn class(name: &'static str, dtype: &'static str, element_size: u64) -> StorageClass {
    StorageClass { name, dtype, element_size }
}

const UNTYPED: StorageClass = class("UntypedStorage", "uint8", 1);
const CLASSES: [StorageClass; 17] = [
    class("FloatStorage", "float32", 4),
    class("DoubleStorage", "float64", 8),
    class("HalfStorage", "float16", 2),
    class("BFloat16Storage", "bfloat16", 2),
    class("LongStorage", "int64", 8),
    class("IntStorage", "int32", 4),
    class("ShortStorage", "int16", 2),
    class("CharStorage", "int8", 1),
    class("ByteStorage", "uint8", 1),
    class("BoolStorage", "bool", 1),
    class("ComplexFloatStorage", "complex64", 8),
    class("ComplexDoubleStorage", "complex128", 16),
    class("QInt8Storage", "qint8", 1),
    class("QUInt8Storage", "quint8", 1),
    class("QInt32Storage", "qint32", 4),
    class("QUInt4x2Storage", "quint4x2", 1),
    class("QUInt2x4Storage", "quint2x4", 1),
];
/// TorchScript's `torch.save` names a class after every dtype, even where Python has none.
const TORCHSCRIPT_CLASSES: [StorageClass; 9] = [
    class("ComplexHalfStorage", "complex32", 4),
    class("UInt16Storage", "uint16", 2),
    class("UInt32Storage", "uint32", 4),
    class("UInt64Storage", "uint64", 8),
    class("Float8_e5m2Storage", "float8_e5m2", 1),
    class("Float8_e4m3fnStorage", "float8_e4m3fn", 1),
    class("Float8_e5m2fnuzStorage", "float8_e5m2fnuz", 1),
    class("Float8_e4m3fnuzStorage", "float8_e4m3fnuz", 1),
    class("Float8_e8m0fnuStorage", "float8_e8m0fnu", 1),
];

/// Returns the class that a global names.
pub fn storage_class((module, name): (&str, &str)) -> Result<StorageClass> {
    if (module, name) == ("torch.storage", UNTYPED.name) {
        return Ok(UNTYPED);
    }
    let known = CLASSES.iter().chain(&TORCHSCRIPT_CLASSES).find(|class| module == "torch" && class.name == name);
    let unknown =
        || Error::new(ErrorKind::Unsupported, format!("it holds a {module}.{name}, which is no known storage"));
    known.copied().ok_or_else(unknown)
}

/// Returns the class that Python has for a dtype.
pub fn class_of(dtype: &str) -> Option<StorageClass> {
    CLASSES.iter().find(|class| class.dtype == dtype).copied()
}
