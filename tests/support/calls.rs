//! Owned operators, modules and results.

use super::*;
use std::ptr::null;

pub fn vector(values: &[f32]) -> Tensor {
    Tensor::floats(values, &[values.len() as i64])
}

impl Tensor {
    pub fn retain(handle: *mut tl_tensor) -> Self {
        Self(get(|out| unsafe { tl_tensor_retain(handle, out) }).unwrap())
    }

    pub fn into_raw(self) -> *mut tl_tensor {
        std::mem::ManuallyDrop::new(self).0
    }

    pub fn value(&self) -> tl_value {
        tl_value::tensor(self.0)
    }

    pub fn dtype(&self) -> tl_dtype {
        get(|out| unsafe { tl_tensor_dtype(self.0, out) }).unwrap()
    }

    pub fn sizes(&self) -> Vec<i64> {
        let mut sizes = null();
        let dim = get(|dim| unsafe { tl_tensor_sizes(self.0, &mut sizes, dim) }).unwrap();
        unsafe { std::slice::from_raw_parts(sizes, dim) }.to_vec()
    }

    pub fn cast(&self, dtype: tl_dtype) -> Result<Self, Error> {
        get(|out| unsafe { tl_tensor_to_dtype(self.0, dtype, out) }).map(Self)
    }

    pub fn values(&self) -> Vec<f32> {
        let bytes = self.cast(TL_DTYPE_FLOAT32).unwrap().read(4 * self.sizes().iter().product::<i64>() as usize);
        bytes.unwrap().as_chunks().0.iter().map(|chunk| f32::from_ne_bytes(*chunk)).collect()
    }
}

/// A result. It displays much as in Python, with a tensor as `<1 2>`.
pub struct Owned(pub tl_value);

impl Owned {
    pub fn of(call: impl FnOnce(*mut tl_value) -> *mut tl_error) -> Result<Self, Error> {
        get(call).map(Self)
    }

    pub fn tensor(&self) -> Tensor {
        assert_eq!(self.0.tag, TL_VALUE_TENSOR);
        Tensor::retain(unsafe { self.0.payload.tensor })
    }

    pub fn strings(&self) -> Vec<String> {
        assert_eq!(self.0.tag, TL_VALUE_LIST);
        let items = unsafe { self.0.payload.span.as_slice::<tl_value>() };
        items.iter().map(|item| text(unsafe { item.payload.span.data.cast() })).collect()
    }

    /// The tensor under a key of a dict.
    pub fn entry(&self, key: &str) -> Tensor {
        assert_eq!(self.0.tag, TL_VALUE_DICT);
        let entries = unsafe { self.0.payload.span.as_slice::<tl_entry>() };
        let found = entries.iter().find(|entry| show(&entry.key) == format!("'{key}'")).expect(key);
        assert_eq!(found.value.tag, TL_VALUE_TENSOR);
        Tensor::retain(unsafe { found.value.payload.tensor })
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        unsafe { tl_value_free(&mut self.0) }
    }
}

impl std::fmt::Display for Owned {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&show(&self.0))
    }
}

pub fn show(value: &tl_value) -> String {
    fn each<T>(value: &tl_value, show: impl Fn(&T) -> String) -> String {
        unsafe { value.payload.span.as_slice() }.iter().map(show).collect::<Vec<_>>().join(", ")
    }
    let tensor = |handle: &*mut tl_tensor| match handle.is_null() {
        true => "None".to_owned(),
        false => {
            format!("<{}>", Tensor::retain(*handle).values().iter().map(f32::to_string).collect::<Vec<_>>().join(" "))
        }
    };
    let payload = value.payload;
    unsafe {
        match value.tag {
            TL_VALUE_NONE => "None".into(),
            TL_VALUE_DEFAULT => "default".into(),
            TL_VALUE_BOOL => payload.boolean.to_string(),
            TL_VALUE_INT => payload.integer.to_string(),
            TL_VALUE_UINT => payload.unsigned_integer.to_string(),
            TL_VALUE_DOUBLE => format!("{:?}", payload.real),
            TL_VALUE_COMPLEX => format!("{}+{}j", payload.complex_parts[0], payload.complex_parts[1]),
            TL_VALUE_STRING => format!("'{}'", str::from_utf8(payload.span.as_slice()).unwrap()),
            TL_VALUE_BYTES => format!("b'{}'", payload.span.as_slice::<u8>().escape_ascii()),
            TL_VALUE_OBJECT => format!("a {}", get_text(|out| tl_object_class(payload.object, out)).unwrap()),
            TL_VALUE_TENSOR => tensor(&payload.tensor),
            TL_VALUE_DEVICE => get_text(|out| tl_device_to_string(payload.device, out)).unwrap(),
            TL_VALUE_BOOL_LIST => format!("[{}]", each(value, bool::to_string)),
            TL_VALUE_INT_LIST => format!("[{}]", each(value, i64::to_string)),
            TL_VALUE_DOUBLE_LIST => format!("[{}]", each(value, |real: &f64| format!("{real:?}"))),
            TL_VALUE_TENSOR_LIST => format!("[{}]", each(value, tensor)),
            TL_VALUE_LIST => format!("[{}]", each(value, show)),
            TL_VALUE_TUPLE => format!("({})", each(value, show)),
            TL_VALUE_DICT => {
                format!(
                    "{{{}}}",
                    each(value, |entry: &tl_entry| format!("{}: {}", show(&entry.key), show(&entry.value)))
                )
            }
            tag => format!("tag {tag}"),
        }
    }
}

pub struct Op(pub *mut tl_op);

unsafe impl Sync for Op {}

impl Op {
    pub fn find(name: &str) -> Result<Self, Error> {
        let name = CString::new(name).unwrap();
        get(|out| unsafe { tl_op_find(name.as_ptr(), null(), out) }).map(Self)
    }

    pub fn schema(&self) -> &tl_schema {
        unsafe { &*get(|out| tl_op_schema(self.0, out)).unwrap() }
    }

    pub fn call(&self, arguments: &[tl_value]) -> Result<Vec<Owned>, Error> {
        let mut results = vec![tl_value::NONE; self.schema().result_count];
        unsafe { check(tl_op_call(self.0, arguments.as_ptr(), arguments.len(), results.as_mut_ptr(), results.len())) }?;
        Ok(results.into_iter().map(Owned).collect())
    }
}

impl Drop for Op {
    fn drop(&mut self) {
        unsafe { tl_op_free(self.0) }
    }
}

pub fn arguments_of(schema: &tl_schema) -> &[tl_parameter] {
    unsafe { tl_span { data: schema.arguments.cast(), length: schema.argument_count }.as_slice() }
}

pub fn try_call(name: &str, arguments: &[tl_value]) -> Result<Vec<Owned>, Error> {
    Op::find(name)?.call(arguments)
}

/// The one tensor that an operator gives.
#[track_caller]
pub fn call(name: &str, arguments: &[tl_value]) -> Tensor {
    try_call(name, arguments).unwrap()[0].tensor()
}

/// All that an operator gives, as text.
#[track_caller]
pub fn shown(name: &str, arguments: &[tl_value]) -> String {
    try_call(name, arguments).unwrap().iter().map(Owned::to_string).collect::<Vec<_>>().join("; ")
}

pub struct Module(pub *mut tl_module);

unsafe impl Sync for Module {}

impl Module {
    /// A module with the parameter `weight`, [2, 3], the buffer `bias`, [1, 1], and these methods.
    pub fn define(source: &CStr) -> Result<Self, Error> {
        let module = Self(get(|out| unsafe { tl_module_new(c"Model".as_ptr(), out) })?);
        unsafe {
            check(tl_module_add_tensor(module.0, c"weight".as_ptr(), vector(&[2., 3.]).0, false))?;
            check(tl_module_add_tensor(module.0, c"bias".as_ptr(), vector(&[1., 1.]).0, true))?;
            check(tl_module_define(module.0, source.as_ptr())).map(|()| module)
        }
    }

    pub fn load(path: &Path) -> Result<Self, Error> {
        get(|out| unsafe { tl_module_load(c_path(path).as_ptr(), CPU, out) }).map(Self)
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        get(|out| unsafe { tl_module_from_bytes(bytes.as_ptr().cast(), bytes.len(), CPU, out) }).map(Self)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        get_bytes(|out| unsafe { tl_module_to_bytes(self.0, out) }).unwrap()
    }

    pub fn call(&self, method: &CStr, arguments: &[tl_value]) -> Result<Owned, Error> {
        Owned::of(|out| unsafe { tl_module_call(self.0, method.as_ptr(), arguments.as_ptr(), arguments.len(), out) })
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        unsafe { tl_module_free(self.0) }
    }
}

pub const AFFINE: &CStr = c"def forward(self, x):\n    return x * self.weight + self.bias\n";

/// A seeded, quick configuration for property tests.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
