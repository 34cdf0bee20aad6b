//! A value of any type, together with what keeps its content alive.

use crate::convert::boxed;
use crate::error::{Result, get};
use std::any::Any;
use std::sync::Arc;
use tensorlink_sys::torch::*;

/// A result of a `tl_` function, which is freed when this is dropped.
pub struct Owned(pub tl_value);

impl Owned {
    pub unsafe fn from_call(call: impl FnOnce(*mut tl_value) -> *mut tl_error) -> Result<Self> {
        get(call).map(Self)
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: `self` owns the value.
        unsafe { tl_value_free(&mut self.0) }
    }
}

/// What torch-sys's `CIValue` points to. A part of a container shares the owner of the whole, so nothing is copied.
#[derive(Clone)]
pub struct Value {
    pub raw: tl_value,
    _owner: Option<Arc<dyn Any>>,
}

boxed!(torch_sys::CIValue: Value);

impl Value {
    /// Wraps a value that points to nothing.
    pub fn plain(raw: tl_value) -> Self {
        Self { raw, _owner: None }
    }

    /// Wraps a value that points into `owner`.
    pub fn kept_by<T: Any>(owner: T, raw: impl FnOnce(&T) -> tl_value) -> Self {
        let owner = Arc::new(owner);
        Self { raw: raw(&owner), _owner: Some(owner) }
    }

    pub unsafe fn from_call(call: impl FnOnce(*mut tl_value) -> *mut tl_error) -> Result<Self> {
        Ok(Self::kept_by(Owned::from_call(call)?, |owned| owned.0))
    }

    /// Returns elements of this container. tch keeps an object for as long as its user does, so that gets its own owner.
    pub unsafe fn parts(&self, elements: &[tl_value]) -> Result<Vec<Self>> {
        let part = |&raw: &tl_value| match raw.tag {
            TL_VALUE_OBJECT => Self::from_call(|out| tl_object_retain(raw.payload.object, out)),
            _ => Ok(Self { raw, ..self.clone() }),
        };
        elements.iter().map(part).collect()
    }
}

/// Returns a value's payload. Fails unless the value has the tag. `what` says what that tag stands for.
pub fn payload(value: &tl_value, tag: tl_value_tag, what: &str) -> Result<tl_payload> {
    if value.tag == tag { Ok(value.payload) } else { Err(format!("the value is not {what}").into()) }
}
