//! A call that a graph captures.

use super::{Buffers, Instance};
use crate::torch::files::boundary::{Failure, Result, check, get};
use crate::torch::files::owned::Tensor;
use crate::torch::files::package::model::Model;
use crate::torch::*;
use std::ffi::c_void;
use std::sync::Arc;

/// The code and the memory that a replay uses.
type Owners = (Arc<Model>, Vec<Tensor>);

unsafe extern "C" fn release(context: *mut c_void) {
    // SAFETY: the context is the box of `join_capture`, and the shim calls this once.
    drop(unsafe { Box::from_raw(context.cast::<Owners>()) });
}

impl Instance {
    /// If the thread is capturing a graph, makes that keep the model and this instance's buffers alive.
    pub(super) fn join_capture(&self, buffers: &Buffers) -> Result<()> {
        // SAFETY: the call only fills its out-parameter.
        if !unsafe { get(|out| tl_private_is_capturing(out)) }? {
            return Ok(());
        }
        if !self.model.is_capturable {
            let cause = "a graph cannot capture the calls of this package";
            return Err(Failure::with_help(TL_ERROR_VALUE, cause, "load it with the option capturable"));
        }

        let weights = self.model.weights();
        let tensors = weights.iter().map(|weight| &weight.tensor).chain(&buffers.own).flatten();
        let owners: Owners = (self.model.clone(), tensors.map(Tensor::retained).collect::<Result<_>>()?);
        // SAFETY: the shim takes the context, and frees it with `release`.
        unsafe { check(tl_private_graph_keep(Some(release), Box::into_raw(Box::new(owners)).cast())) }
    }
}
