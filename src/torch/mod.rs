//! A C API over libtorch (`tl_*`), and a few safe functions that say which backends are there.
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
//! - A null argument is a [`TL_ERROR_VALUE`]. Any other pointer must be live, and as long as its length says.
//! - A call for a device that is not installed, registered or usable fails with the kind of error that says which.
//! - No C++ exception crosses this API.

mod error;
#[cfg(feature = "ops")]
mod kernel;
mod report;
#[cfg(torch_loaded)]
mod unloaded;
#[cfg(any(feature = "ops", feature = "jit", feature = "aoti"))]
mod value;

/// Turns a list of declarations into linked functions, or into functions that jump through a table.
macro_rules! declare {
    ($condition:meta; $($(#[doc = $doc:literal])* pub fn $name:ident $arguments:tt $(-> $result:ty)?;)*) => {
        #[cfg(not(torch_loaded))]
        #[cfg_attr(torch_linked, link(name = "tensorlink_torch", kind = "static"))]
        // A foreign function does not inherit its module's features in the docs, so each is marked.
        unsafe extern "C" { $($(#[doc = $doc])* #[cfg_attr(docsrs, doc($condition))] pub fn $name $arguments $(-> $result)?;)* }
        #[cfg(torch_loaded)]
        crate::dynamic::slots! { crate::torch::unloaded::answer; $($(#[doc = $doc])* pub fn $name $arguments $(-> $result)?;)* }
    };
}

/// Includes each generated file. `$d` is a dollar sign, which the inner macro needs.
macro_rules! parts {
    ($d:tt $(#[$condition:meta] $part:ident = $file:literal,)*) => {
        $(
            #[$condition]
            #[allow(non_camel_case_types, missing_docs, clippy::undocumented_unsafe_blocks, unused_imports)]
            mod $part {
                use super::*;
                macro_rules! functions { ($d($d all:tt)*) => { declare! { $condition; $d($d all)* } } }
                #[cfg(not(feature = "bindgen"))]
                include!(concat!("bindings/", $file));
                #[cfg(feature = "bindgen")]
                include!(concat!(env!("OUT_DIR"), "/torch-bindings/", $file));
            }
            #[$condition]
            #[cfg_attr(docsrs, doc($condition))]
            pub use $part::*;
        )*
        #[cfg(torch_loaded)]
        pub(crate) static SLOTS: &[&[(&str, &std::sync::atomic::AtomicPtr<()>)]] = &[$(#[$condition] $part::SLOTS),*];
    };
}

parts! { $
    #[cfg(feature = "torch-api")] base = "core.rs",
    #[cfg(feature = "tensors")] tensors = "tensors.rs",
    #[cfg(any(feature = "ops", feature = "jit", feature = "aoti"))] values = "values.rs",
    #[cfg(feature = "ops")] ops = "ops.rs",
    #[cfg(feature = "autograd")] autograd = "autograd.rs",
    #[cfg(feature = "jit")] jit = "jit.rs",
    #[cfg(feature = "aoti")] aoti = "aoti.rs",
    #[cfg(feature = "accelerators")] accelerators = "accelerators.rs",
}

#[cfg(any(torch_linked, torch_absent))]
include!(concat!(env!("OUT_DIR"), "/torch-anchors.rs"));

/// Brings in the shim's code that runs at the start, which nothing calls.
#[cfg(torch_linked)]
const _: () = {
    unsafe extern "C" {
        fn tensorlink_record() -> *const std::ffi::c_char;
    }
    #[used]
    static START: unsafe extern "C" fn() -> *const std::ffi::c_char = tensorlink_record;
};

pub use error::{Error, check};
#[cfg(feature = "ops")]
pub use kernel::{KernelCall, define_operator};
pub use report::{BackendReport, Report, report, require_registered, require_usable};
