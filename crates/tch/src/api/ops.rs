//! Calls any operator by its name, and defines new ones.

use super::Value;
use super::bridge::{c_path, done, get, invalid, to_raw, to_tch};
use super::tree::{Lent, read};
use crate::value::Owned;
use std::collections::BTreeSet;
use std::ffi::{CStr, CString};
use std::path::Path;
use std::sync::{Mutex, OnceLock, PoisonError};
use tch::Result;
use tensorlink_sys::torch::*;

/// The namespaces of PyTorch's compilers, whose operators trust the code that the compilers generate.
const INTERNAL_NAMESPACES: [&str; 5] = ["inductor", "inductor_prims", "prim", "prims", "static_runtime"];

/// An operator of libtorch or of a loaded library. Finding it once saves the search in each call.
pub struct Operator {
    handle: *mut tl_op,
    schema: *const tl_schema,
}

// SAFETY: any thread may use and free an operator.
unsafe impl Send for Operator {}
// SAFETY: threads may share an operator, and its schema never changes.
unsafe impl Sync for Operator {}

impl Operator {
    /// Finds an operator by its name and any overload, as in `aten::rms_norm` or `aten::add.Tensor`.
    ///
    /// It refuses PyTorch's private operators, since many of those do not check their arguments. Their name or namespace
    /// starts with one `_`, has `unsafe` in it, or belongs to a compiler.
    pub fn find(name: &str) -> Result<Self> {
        if is_private(name) {
            let advice = "if you know what it requires, take it with the unsafe Operator::find_private";
            return Err(invalid(format!("{name} is private, and may not check its arguments\n  help:    {advice}")));
        }
        // SAFETY: a public operator checks its arguments.
        unsafe { Self::find_private(name) }
    }

    /// Finds any operator, even a private one.
    ///
    /// # Safety
    ///
    /// Each later call must give the operator what it requires but does not check, such as indices within range.
    pub unsafe fn find_private(name: &str) -> Result<Self> {
        let name = CString::new(name)?;
        let handle = get(|out| tl_op_find(name.as_ptr(), std::ptr::null(), out))?;
        let mut operator = Self { handle, schema: std::ptr::null() };
        operator.schema = get(|out| tl_op_schema(handle, out))?;
        Ok(operator)
    }

    /// Returns the signature, such as `aten::relu(Tensor self) -> Tensor`.
    pub fn schema(&self) -> String {
        // SAFETY: the operator owns its schema.
        unsafe { CStr::from_ptr((*self.schema).text) }.to_string_lossy().into_owned()
    }

    /// Calls the operator with arguments in the order of its schema. Those that are left off take their defaults.
    ///
    /// As in Python, it returns a single result as it is, several as a tuple, and none as `Value::None`.
    pub fn call(&self, arguments: &[Value]) -> Result<Value> {
        let lent = Lent::new(arguments)?;
        // SAFETY: the arguments outlive the call, there is room for each result, and each is freed once.
        let mut results = unsafe {
            let mut raw = vec![tl_value::NONE; (*self.schema).result_count];
            done(tl_op_call(self.handle, lent.raw.as_ptr(), lent.raw.len(), raw.as_mut_ptr(), raw.len()))?;
            let owned: Vec<_> = raw.into_iter().map(Owned).collect();
            owned.iter().map(|result| read(&result.0)).collect::<Result<Vec<_>>>()?
        };
        Ok(if results.len() > 1 { Value::Tuple(results) } else { results.pop().unwrap_or(Value::None) })
    }
}

impl Drop for Operator {
    fn drop(&mut self) {
        // SAFETY: `self` owns the handle.
        unsafe { tl_op_free(self.handle) }
    }
}

fn is_private(name: &str) -> bool {
    let (namespace, own) = name.trim().split_once("::").unwrap_or(("", name));
    let is_hidden = |word: &str| word.starts_with('_') && !word.starts_with("__");
    is_hidden(namespace) || is_hidden(own) || own.contains("unsafe") || INTERNAL_NAMESPACES.contains(&namespace)
}

/// Finds an operator as [`Operator::find`] does, and calls it once.
pub fn call(name: &str, arguments: &[Value]) -> Result<Value> {
    Operator::find(name)?.call(arguments)
}

/// Loads a shared library of operators, such as torchvision's, for the rest of the process. **This runs its code**, so
/// load only a file that you trust as you do your dependencies.
pub fn load_library(path: impl AsRef<Path>) -> Result<()> {
    let path = c_path(path.as_ref())?;
    // SAFETY: the path outlives the call.
    unsafe { done(tl_library_load(path.as_ptr())) }
}

/// Defines an operator for the rest of the process, from a schema such as `mine::scale(Tensor x, float by) -> Tensor`.
/// TorchScript modules and packages can then call it.
///
/// The kernel gets a value for each argument, and returns what [`Operator::call`] would. It serves every device. The
/// operators that it calls record their gradients as usual. If it fails or panics, the operator's caller gets an error.
pub fn define(schema: &str, kernel: impl Fn(&[Value]) -> Result<Value> + Send + Sync + 'static) -> Result<()> {
    define_for(schema, "CompositeImplicitAutograd", kernel)
}

/// Works like [`define`], with a kernel for one dispatch key, such as `CPU` or `CUDA`. Call it again for another key.
///
/// It cannot add a kernel to an operator of libtorch or of a library, whose callers rely on results of the right size.
pub fn define_for(
    schema: &str,
    key: &str,
    kernel: impl Fn(&[Value]) -> Result<Value> + Send + Sync + 'static,
) -> Result<()> {
    static DEFINED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let mut defined = DEFINED.lock().unwrap_or_else(PoisonError::into_inner);
    let name = schema.split('(').next().unwrap_or_default().trim();
    // libtorch's parser skips spaces and comments, which would hide the true name from the check below.
    if !name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_:.".contains(letter)) {
        return Err(invalid(format!("the schema {schema:?} must start with a name such as mine::scale")));
    }
    // SAFETY: the operator is never called.
    let is_foreign = !defined.contains(name) && unsafe { Operator::find_private(name) }.is_ok();
    if is_foreign || name.starts_with("aten::") {
        return Err(invalid(format!("{name} belongs to libtorch or to a library: choose a namespace of your own")));
    }

    let kernel = Kernel { name: name.to_owned(), operator: OnceLock::new(), body: Box::new(kernel) };
    // SAFETY: the new error is our own.
    let run = move |call: &mut KernelCall<'_>| kernel.run(call).or_else(|error| Ok(unsafe { check(to_raw(error)) }?));
    define_operator(&CString::new(schema)?, &CString::new(key)?, run).map_err(to_tch)?;
    defined.insert(name.to_owned());
    Ok(())
}

type Body = dyn Fn(&[Value]) -> Result<Value> + Send + Sync;

struct Kernel {
    name: String,
    /// The operator is looked up in the first call, for the number of its results.
    operator: OnceLock<Operator>,
    body: Box<Body>,
}

impl Kernel {
    fn run(&self, call: &mut KernelCall<'_>) -> Result<()> {
        // SAFETY: the shim lends the arguments for this call.
        let arguments = call.arguments().iter().map(|raw| unsafe { read(raw) }).collect::<Result<Vec<_>>>()?;
        let result = (self.body)(&arguments)?;
        let lent = match (self.result_count()?, &result) {
            (0, Value::None) => Lent::new([])?,
            (2.., Value::Tuple(results)) => Lent::new(results)?,
            _ => Lent::new([&result])?,
        };
        // SAFETY: the results outlive the call.
        unsafe { call.set_results(&lent.raw) }.map_err(to_tch)
    }

    fn result_count(&self) -> Result<usize> {
        // SAFETY: the operator is never called through this handle, and it owns its schema.
        unsafe {
            let operator = match self.operator.get() {
                Some(known) => known,
                None => {
                    let found = Operator::find_private(&self.name)?;
                    self.operator.get_or_init(|| found)
                }
            };
            Ok((*operator.schema).result_count)
        }
    }
}
