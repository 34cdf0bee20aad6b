//! The functions of torch-sys that are not derived from a schema.
//!
//! Each public function in this folder has the name of one of them, and the macro exports it if the torch-sys in use
//! declares that name. The traits of the module `convert` turn the declared types into those that stand here.

// No release of torch-sys declares all of them.
#![allow(dead_code)]

mod autograd;
mod files;
#[cfg_attr(not(feature = "images"), path = "no_images.rs")]
mod images;
mod modules;
mod optimizers;
mod python;
mod scalars;
mod settings;
mod tensors;
mod values;

#[allow(unused_imports)]
pub use self::{
    autograd::*, files::*, images::*, modules::*, optimizers::*, python::*, scalars::*, settings::*, tensors::*,
    values::*,
};

#[inline]
pub fn get_and_reset_last_err() -> crate::error::Result<*mut std::ffi::c_char> {
    Ok(crate::boundary::take_last())
}

/// Older releases of tch refer to this to keep CUDA in the link, which `tensorlink-sys` sees to.
pub fn dummy_cuda_dependency() -> crate::error::Result {
    Ok(())
}
