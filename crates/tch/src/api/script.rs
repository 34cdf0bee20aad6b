//! The extra files and the attributes of TorchScript modules.

use super::bridge::{c_path, done};
use super::tree::{Lent, owned_from};
use super::{Value, private_handle};
use std::collections::BTreeMap;
use std::ffi::CString;
use std::path::Path;
use tch::{CModule, Result, TrainableCModule};
use tensorlink_sys::torch::*;

/// Returns the files that were saved with a module as `_extra_files`, by name. No code from the file runs.
pub fn extra_files(path: impl AsRef<Path>) -> Result<BTreeMap<String, Vec<u8>>> {
    let path = c_path(path.as_ref())?;
    // SAFETY: the path outlives the call, which gives a value of our own.
    let files = unsafe { owned_from(|out| tl_module_extra_files(path.as_ptr(), out)) }?;
    let Value::Dict(entries) = files else { return Ok(BTreeMap::new()) };
    let file =
        |entry| if let (Value::String(name), Value::Bytes(content)) = entry { Some((name, content)) } else { None };
    Ok(entries.into_iter().filter_map(file).collect())
}

mod sealed {
    /// Only tch's own modules can have this trait, since the handle must be right.
    pub trait Module {
        fn handle(&self) -> tch::Result<*mut tensorlink_sys::torch::tl_module>;
    }
}

impl sealed::Module for CModule {
    fn handle(&self) -> Result<*mut tl_module> {
        Ok(private_handle::ask(|| drop(self.save("")))?.cast())
    }
}

impl sealed::Module for TrainableCModule {
    fn handle(&self) -> Result<*mut tl_module> {
        Ok(private_handle::ask(|| drop(self.save("")))?.cast())
    }
}

impl ModuleExt for CModule {}
impl ModuleExt for TrainableCModule {}

/// Adds attributes and extra files to tch's modules. A submodule's attribute has a dotted name, such as `encoder.size`.
pub trait ModuleExt: sealed::Module {
    /// Returns the names of all attributes, parameters and buffers. Constants are not listed.
    fn attribute_names(&self) -> Result<Vec<String>> {
        let module = self.handle()?;
        // SAFETY: the module is live, and the call gives a value of our own.
        let names = unsafe { owned_from(|out| tl_module_attribute_names(module, out)) }?;
        names.items()?.iter().map(|name| name.as_str().map(str::to_owned)).collect()
    }

    /// Returns an attribute or a constant. A tensor shares its memory with the module.
    fn attribute(&self, name: &str) -> Result<Value> {
        let (module, name) = (self.handle()?, CString::new(name)?);
        // SAFETY: the module and the name are live, and the call gives a value of our own.
        unsafe { owned_from(|out| tl_module_attribute(module, name.as_ptr(), out)) }
    }

    /// Replaces an attribute with a value of its type.
    fn set_attribute(&mut self, name: &str, value: impl Into<Value>) -> Result<()> {
        let (name, value) = (CString::new(name)?, value.into());
        let lent = Lent::new([&value])?;
        // SAFETY: all three are live, and no other thread has the module.
        unsafe { done(tl_module_set_attribute(self.handle()?, name.as_ptr(), lent.raw.as_ptr())) }
    }

    /// Saves the module with extra files, each a name and its content.
    fn save_with_extra_files<N: Into<String>, C: Into<Vec<u8>>>(
        &self,
        path: impl AsRef<Path>,
        files: impl IntoIterator<Item = (N, C)>,
    ) -> Result<()> {
        let path = c_path(path.as_ref())?;
        let files = Value::dict(files.into_iter().map(|(name, content)| (name, Value::Bytes(content.into()))));
        let lent = Lent::new([&files])?;
        // SAFETY: all three are live.
        unsafe { done(tl_module_save_with(self.handle()?, path.as_ptr(), lent.raw.as_ptr())) }
    }
}
