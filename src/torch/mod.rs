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
#[cfg(any(feature = "checkpoints", feature = "aoti"))]
mod files;
#[cfg(feature = "ops")]
mod kernel;
mod report;
#[cfg(torch_loaded)]
mod unloaded;
#[cfg(any(feature = "ops", feature = "checkpoints", feature = "aoti"))]
mod value;

/// Turns a list of declarations into linked functions, or into functions that jump through a table.
macro_rules! declare {
    ($condition:meta; $($(#[doc = $doc:literal])* pub fn $name:ident $arguments:tt $(-> $result:ty)?;)*) => {
        #[cfg(not(torch_loaded))]
        #[cfg_attr(torch_linked, link(name = "tensorlink_torch", kind = "static"))]
        // A foreign function does not inherit its module's features in the docs, so each is marked.
        unsafe extern "C" { $($(#[doc = $doc])* #[cfg_attr(docsrs, doc($condition))] pub fn $name $arguments $(-> $result)?;)* }
        #[cfg(torch_loaded)]
        crate::dynamic::slots! { crate::torch::unloaded::fallback; $($(#[doc = $doc])* pub fn $name $arguments $(-> $result)?;)* }
    };
}

/// Turns a list of declarations into functions that call those of the same names in `files`.
#[allow(unused_macros)]
macro_rules! implement {
    ($condition:meta; $($(#[doc = $doc:literal])* pub fn $name:ident($($argument:ident: $kind:ty),* $(,)?) $(-> $result:ty)?;)*) => {
        $(
            $(#[doc = $doc])*
            #[allow(clippy::missing_safety_doc)]
            pub unsafe extern "C" fn $name($($argument: $kind),*) $(-> $result)? {
                // SAFETY: the caller vouches for the arguments.
                files::boundary::Returned::from_raw(files::boundary::call(&mut || unsafe { files::$name($($argument),*) }))
            }
        )*

        /// The symbols for callers in C. Rust does not call these, since the dynamic loader could bind such a call to
        /// the copy in another plug-in.
        #[cfg(torch_linked)]
        mod symbols {
            use super::*;
            $(
                #[unsafe(no_mangle)]
                unsafe extern "C" fn $name($($argument: $kind),*) $(-> $result)? {
                    // SAFETY: the caller vouches for the arguments.
                    unsafe { super::$name($($argument),*) }
                }
            )*
        }

        #[cfg(torch_loaded)]
        pub(crate) static SLOTS: &[(&str, &std::sync::atomic::AtomicPtr<()>)] = &[];
    };
}

/// Includes each generated file, whose functions the macro after `by` makes. `$d` is a dollar sign, which the inner
/// macro needs.
macro_rules! parts {
    ($d:tt $(#[$condition:meta] $visibility:vis $part:ident = $file:literal by $maker:ident,)*) => {
        $(
            #[$condition]
            #[allow(non_camel_case_types, missing_docs, clippy::undocumented_unsafe_blocks, unused_imports, dead_code)]
            mod $part {
                use super::*;
                macro_rules! functions { ($d($d all:tt)*) => { $maker! { $condition; $d($d all)* } } }
                #[cfg(not(feature = "bindgen"))]
                include!(concat!("bindings/", $file));
                #[cfg(feature = "bindgen")]
                include!(concat!(env!("OUT_DIR"), "/torch-bindings/", $file));
            }
            #[$condition]
            #[cfg_attr(docsrs, doc($condition))]
            $visibility use $part::*;
        )*
        #[cfg(torch_loaded)]
        pub(crate) static SLOTS: &[&[(&str, &std::sync::atomic::AtomicPtr<()>)]] = &[$(#[$condition] $part::SLOTS),*];
    };
}

parts! { $
    #[cfg(feature = "torch-api")] pub base = "core.rs" by declare,
    #[cfg(feature = "tensors")] pub tensors = "tensors.rs" by declare,
    #[cfg(any(feature = "ops", feature = "checkpoints", feature = "aoti"))] pub values = "values.rs" by declare,
    #[cfg(any(feature = "checkpoints", feature = "aoti"))] pub model = "model.rs" by implement,
    #[cfg(feature = "checkpoints")] pub checkpoints = "checkpoints.rs" by implement,
    #[cfg(feature = "ops")] pub ops = "ops.rs" by declare,
    #[cfg(feature = "autograd")] pub autograd = "autograd.rs" by declare,
    #[cfg(feature = "jit")] pub jit = "jit.rs" by declare,
    #[cfg(feature = "jit")] pub module_files = "module_files.rs" by implement,
    #[cfg(feature = "aoti")] pub aoti = "aoti.rs" by implement,
    #[cfg(feature = "accelerators")] pub accelerators = "accelerators.rs" by declare,
    #[cfg(any(feature = "checkpoints", feature = "aoti"))] private_files = "private/files.rs" by declare,
    #[cfg(feature = "checkpoints")] private_checkpoint = "private/checkpoint.rs" by declare,
    #[cfg(feature = "jit")] private_module = "private/module.rs" by declare,
    #[cfg(feature = "aoti")] private_runner = "private/runner.rs" by declare,
    #[cfg(feature = "stable-api")] pub(crate) private_stable = "private/stable.rs" by declare,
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
