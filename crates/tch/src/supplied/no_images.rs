//! Takes the place of `images.rs` when the feature `images` is off.

use crate::error::Result;
use crate::tensor::Tensor;
use std::ffi::{CStr, c_int};

fn refusal<T>() -> Result<T> {
    Err("this program was built without images: turn on the feature `images` of tensorlink-tch".into())
}

pub fn at_load_image(_: &CStr) -> Result<Tensor> {
    refusal()
}

pub fn at_load_image_from_memory(_: *const u8, _: usize) -> Result<Tensor> {
    refusal()
}

pub fn at_save_image(_: &Tensor, _: &CStr) -> Result<bool> {
    refusal()
}

pub fn at_resize_image(_: &Tensor, _: c_int, _: c_int) -> Result<Tensor> {
    refusal()
}
