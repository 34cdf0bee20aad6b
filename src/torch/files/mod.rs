//! The `tl_` functions that read or write model files. They are written in Rust, over `tensorlink-formats` and the
//! private calls of the shim. Each has the name and the arguments of its C declaration, which states its contract.

pub(super) mod boundary;
#[cfg(feature = "checkpoints")]
mod checkpoint;
#[cfg(any(feature = "jit", feature = "aoti"))]
mod dict;
mod dtypes;
#[cfg(all(feature = "jit", torch_static, target_env = "gnu"))]
mod heap;
#[cfg(feature = "jit")]
mod module;
mod owned;
#[cfg(feature = "aoti")]
mod package;
#[cfg(feature = "checkpoints")]
mod replacement;

#[cfg(feature = "checkpoints")]
pub(super) use checkpoint::*;
#[cfg(feature = "jit")]
pub(super) use module::*;
#[cfg(feature = "aoti")]
pub(super) use package::*;

use super::{TL_MODEL_AOTI, TL_MODEL_STATE_DICT, TL_MODEL_TORCHSCRIPT, tl_model_kind};
use boundary::{Result, path_argument, place};
use std::ffi::c_char;
use tensorlink_formats::{Kind, Model, Source};

pub(super) unsafe fn tl_model_identify(path: *const c_char, out: *mut tl_model_kind) -> Result<()> {
    // SAFETY: the caller vouches for both pointers.
    let (out, path) = unsafe { (place(out)?, path_argument(path, "path")?) };
    out.write(match Model::identify(&Source::open(path)?)?.kind {
        Kind::TorchScript => TL_MODEL_TORCHSCRIPT,
        Kind::Package => TL_MODEL_AOTI,
        Kind::Checkpoint => TL_MODEL_STATE_DICT,
    });
    Ok(())
}
