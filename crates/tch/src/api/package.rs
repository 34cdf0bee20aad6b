//! Runs the packages of AOTInductor.

use super::Value;
use super::bridge::{adopt, c_path, done, get, handle, retain};
use super::tree::{Lent, owned_from};
use crate::value::Owned;
use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::ffi::CString;
use std::path::{Path, PathBuf};
use tch::{Result, Tensor};
use tensorlink_sys::torch::*;

/// A call with at most this many inputs allocates nothing for them.
const FEW_INPUTS: usize = 8;

/// One instance of a model that AOTInductor compiled. It has its own buffers, and shares its weights with the other
/// instances of the same load.
#[derive(Debug)]
pub struct Package(*mut tl_package);

// SAFETY: any thread may use and free a package.
unsafe impl Send for Package {}
// SAFETY: a package locks its own state in each of the raw functions.
unsafe impl Sync for Package {}

impl Package {
    /// Loads a `.pt2` file, or a folder in which one was unzipped. **This runs native code from the file**, so load only
    /// one that you trust as you do your dependencies.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::options().load(path)
    }

    /// Returns the default options, whose `load` loads a package.
    pub fn options() -> PackageOptions {
        PackageOptions::default()
    }

    /// Runs the model on its flattened inputs, and returns its flattened outputs. It waits while all runners are busy.
    ///
    /// Inputs that the model was not exported for, and an index that is out of range, give an error of the kind
    /// `InvalidInput`. The package can be used again after it.
    #[inline]
    pub fn run<T: Borrow<Tensor>>(&self, inputs: &[T]) -> Result<Vec<Tensor>> {
        let handles = inputs.iter().map(|input| handle(input.borrow()));
        if inputs.len() > FEW_INPUTS {
            return self.run_on(&handles.collect::<Vec<_>>());
        }
        let mut few = [std::ptr::null_mut(); FEW_INPUTS];
        few.iter_mut().zip(handles).for_each(|(slot, handle)| *slot = handle);
        self.run_on(&few[..inputs.len()])
    }

    fn run_on(&self, inputs: &[*mut tl_tensor]) -> Result<Vec<Tensor>> {
        // SAFETY: `run` borrows the inputs, and the call gives a list of tensors of our own.
        unsafe {
            let list = Owned(get(|out| tl_package_run(self.0, inputs.as_ptr(), inputs.len(), out))?);
            let handles = list.0.payload.span.as_slice();
            let mut outputs = Vec::with_capacity(handles.len());
            for handle in handles {
                outputs.push(retain(*handle)?);
            }
            Ok(outputs)
        }
    }

    /// Creates another instance, for example for a new conversation. The buffers that calls change have their initial
    /// values, and all other memory is shared.
    pub fn instance(&self) -> Result<Self> {
        // SAFETY: the package is live, and the call gives another of our own.
        unsafe { get(|out| tl_package_instance(self.0, out)) }.map(Self)
    }

    /// Gives the buffers that calls change their initial values again.
    pub fn reset(&self) -> Result<()> {
        // SAFETY: the package is live.
        unsafe { done(tl_package_reset(self.0)) }
    }

    /// Returns the names of the parameters and buffers that can be replaced.
    pub fn weight_names(&self) -> Result<Vec<String>> {
        self.strings(tl_package_weight_names)
    }

    /// Returns the names of those weights that are buffers.
    pub fn buffer_names(&self) -> Result<Vec<String>> {
        self.strings(tl_package_buffer_names)
    }

    /// Returns how the inputs and the outputs are nested, as PyTorch's two JSON strings.
    pub fn call_spec(&self) -> Result<Vec<String>> {
        self.strings(tl_package_call_spec)
    }

    fn strings(
        &self,
        list: unsafe extern "C" fn(*const tl_package, *mut tl_value) -> *mut tl_error,
    ) -> Result<Vec<String>> {
        // SAFETY: the package is live, and each of these calls gives a value of our own.
        let texts = unsafe { owned_from(|out| list(self.0, out)) }?;
        texts.items()?.iter().map(|text| text.as_str().map(str::to_owned)).collect()
    }

    /// Returns the package's metadata. `AOTI_DEVICE_KEY` names the type of its device.
    pub fn metadata(&self) -> Result<BTreeMap<String, String>> {
        // SAFETY: the package is live, and the call gives a value of our own.
        let metadata = unsafe { owned_from(|out| tl_package_metadata(self.0, out)) }?;
        metadata.entries()?.iter().map(|(key, value)| Ok((key.as_str()?.into(), value.as_str()?.into()))).collect()
    }

    /// Replaces some or all weights with copies. A call on another thread sees either the old ones or the new ones. A
    /// parameter changes in every instance. A wrong name, size or dtype is an error, and changes nothing.
    pub fn set_weights<N: AsRef<str>, T: Borrow<Tensor>>(
        &self,
        weights: impl IntoIterator<Item = (N, T)>,
    ) -> Result<()> {
        let entry = |(name, tensor): (N, T)| (name.as_ref().to_owned(), Value::from(tensor.borrow()));
        let weights = Value::dict(weights.into_iter().map(entry));
        let lent = Lent::new([&weights])?;
        // SAFETY: the package and the weights are live.
        unsafe { done(tl_package_set_weights(self.0, lent.raw.as_ptr())) }
    }

    /// Returns the memory that this instance uses for a weight or a buffer. Like a `shallow_clone`, it is not a copy.
    /// It stays valid after the package is dropped.
    pub fn tensor(&self, name: &str) -> Result<Tensor> {
        let name = CString::new(name)?;
        // SAFETY: the package and the name are live, and the call gives a tensor of our own.
        unsafe { adopt(get(|out| tl_package_tensor(self.0, name.as_ptr(), out))?) }
    }

    /// Makes the model use a tensor's memory: for a buffer in this instance, and for a parameter in every instance.
    /// From then on the tensor's storage cannot grow, since that would move it.
    pub fn share(&self, name: &str, tensor: &Tensor) -> Result<()> {
        let name = CString::new(name)?;
        // The package gets a view of its own, whose sizes and storage the caller cannot replace.
        let view = tensor.f_detach()?;
        // SAFETY: all three are live, and the memory stays where it is for as long as the package has the view.
        unsafe {
            done(tl_tensor_lock_storage(handle(&view)))?;
            done(tl_package_share(self.0, name.as_ptr(), handle(&view)))
        }
    }
}

impl Drop for Package {
    fn drop(&mut self) {
        // SAFETY: `self` owns the package.
        unsafe { tl_package_free(self.0) }
    }
}

/// How a package is loaded, as in `Package::options().runners(4).load("model.pt2")`.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct PackageOptions {
    model: Option<String>,
    runners: Option<usize>,
    parallel_instances: Option<usize>,
    device_index: Option<usize>,
    unpack_folder: Option<PathBuf>,
    is_capturable: bool,
}

impl PackageOptions {
    /// Chooses a model in the package. The default is `model`.
    pub fn model(self, name: impl Into<String>) -> Self {
        Self { model: Some(name.into()), ..self }
    }

    /// Sets how many calls on one instance can run side by side. A model that changes its buffers can have only one.
    pub fn runners(self, count: usize) -> Self {
        Self { runners: Some(count), ..self }
    }

    /// Sets how many instances can run side by side. The default is 1.
    pub fn parallel_instances(self, count: usize) -> Self {
        Self { parallel_instances: Some(count), ..self }
    }

    /// Chooses the GPU on which a package for GPUs runs. The default is the current one.
    pub fn device_index(self, index: usize) -> Self {
        Self { device_index: Some(index), ..self }
    }

    /// Chooses an existing folder in which to unpack the package. The default is the one for temporary files.
    pub fn unpack_folder(self, folder: impl Into<PathBuf>) -> Self {
        Self { unpack_folder: Some(folder.into()), ..self }
    }

    /// Lets a graph capture the package's calls. It then has one runner, and does not order its calls across streams.
    pub fn capturable(self) -> Self {
        Self { is_capturable: true, ..self }
    }

    /// Loads a package as [`Package::load`] does.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Package> {
        let number = |count: Option<usize>| count.map(|count| Value::Int(count.try_into().unwrap_or(i64::MAX)));
        let folder = self.unpack_folder.as_ref().map(|folder| folder.as_os_str().as_encoded_bytes().to_vec());
        let given = [
            ("model", self.model.as_deref().map(Value::from)),
            ("runners", number(self.runners)),
            ("parallel_instances", number(self.parallel_instances)),
            ("device_index", number(self.device_index)),
            ("unpack_folder", folder.map(Value::Bytes)),
            ("capturable", Some(self.is_capturable.into())),
        ];
        let options = Value::dict(given.into_iter().filter_map(|(key, value)| Some((key, value?))));
        let (path, lent) = (c_path(path.as_ref())?, Lent::new([&options])?);
        // SAFETY: the path and the options outlive the call, which gives a package of our own.
        unsafe { get(|out| tl_package_open(path.as_ptr(), lent.raw.as_ptr(), out)) }.map(Package)
    }
}
