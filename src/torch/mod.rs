//! libtorch, as a C ABI (`tl_*`), with a few safe functions that say which backends are there.
//!
//! ```
//! use tensorlink_sys::torch::{self, TL_DEVICE_CPU};
//!
//! println!("{}", torch::report()?);
//! torch::require_usable(TL_DEVICE_CPU)?;
//! # Ok::<(), torch::Error>(())
//! ```
//!
//! # Calling the C ABI
//!
//! - A call that can fail returns an owned [`tl_error`], or null on success; [`check`] makes
//!   a `Result` of it. Results go to out-parameters, which a failed call leaves untouched.
//! - Inputs are borrowed. Outputs are owned, and each type has one `_free` function, which accepts null.
//! - A null argument is an error. Any other pointer must be live, and as long as its length says.
//! - No C++ exception comes out.

mod error;
mod report;
#[cfg(any(feature = "ops", feature = "jit", feature = "aoti"))]
mod value;

#[allow(non_camel_case_types, missing_docs, clippy::undocumented_unsafe_blocks)]
mod bindings {
    macro_rules! part {
        ($file:literal) => {
            #[cfg(not(feature = "bindgen"))]
            include!(concat!("bindings/", $file));
            #[cfg(feature = "bindgen")]
            include!(concat!(env!("OUT_DIR"), "/torch-bindings/", $file));
        };
    }

    part!("core.rs");
    #[cfg(feature = "tensors")]
    part!("tensors.rs");
    #[cfg(any(feature = "ops", feature = "jit", feature = "aoti"))]
    part!("values.rs");
    #[cfg(feature = "ops")]
    part!("ops.rs");
    #[cfg(feature = "autograd")]
    part!("autograd.rs");
    #[cfg(feature = "jit")]
    part!("jit.rs");
    #[cfg(feature = "aoti")]
    part!("aoti.rs");
    #[cfg(feature = "accelerators")]
    part!("accelerators.rs");
}

#[cfg(torch_linked)]
include!(concat!(env!("OUT_DIR"), "/torch-anchors.rs"));

pub use bindings::*;
pub use error::{Error, check};
pub use report::{BackendReport, Report, report, require_registered, require_usable};
