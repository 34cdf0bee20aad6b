//! Calls into a library that is opened with `dlopen`. Both the bindings and the loader use this module.

#[cfg(any(torch_loaded, feature = "tensorflow-api"))]
pub mod handle;
mod slots;

#[allow(unused_imports)]
pub(crate) use slots::*;
