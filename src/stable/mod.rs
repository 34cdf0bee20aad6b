//! libtorch's stable C ABI, under PyTorch's own names. One build runs on every release from 2.10 on.
//!
//! ```
//! use tensorlink_sys::stable::*;
//!
//! // SAFETY: the stack has the operator's two arguments. The call takes them, and gives a tensor that is freed once.
//! let product = unsafe {
//!     let (mut left, mut right, mut product) = (std::ptr::null_mut(), std::ptr::null_mut(), 0.);
//!     check(aoti_torch_scalar_to_tensor_float64(6., &mut left))?;
//!     check(aoti_torch_scalar_to_tensor_float64(7., &mut right))?;
//!     let mut stack = [left.into_ivalue()?, right.into_ivalue()?];
//!     check(torch_call_dispatcher(c"aten::mul".as_ptr(), c"Tensor".as_ptr(), stack.as_mut_ptr(), TORCH_FEATURE_VERSION))?;
//!     let result = AtenTensorHandle::from_ivalue(stack[0])?;
//!     check(aoti_torch_item_float64(result, &mut product))?;
//!     check(aoti_torch_delete_tensor_object(result))?;
//!     product
//! };
//! assert_eq!(product, 42.);
//! # Ok::<(), Error>(())
//! ```
//!
//! PyTorch's headers in `torch/csrc/stable/c` and `torch/csrc/inductor/aoti_torch` describe each function. The docs
//! here say which release brought it. A function that is newer than `TENSORLINK_OLDEST_TORCH`, which is 2.10 unless
//! you set it, is not declared.
//!
//! - libtorch checks few pointers for null, and does not check a stack against the operator's schema.
//! - [`torch_call_dispatcher`] takes the types of an operator's results in reverse order. Call through it only an
//!   operator whose results all have one type.
//! - A function that the loaded libtorch lacks, such as one for CUDA in a build for the CPU, does nothing. It returns
//!   -1 if its result is an `i32`, and otherwise zero or an empty string. [`check`] then names it.
//! - [`aoti_torch_check`] throws a C++ exception, which is how a kernel reports an error. Call it nowhere else.

/// Turns a list of declarations into functions that jump through a slot each. The first call fills the slot.
///
/// The program therefore imports nothing that an older libtorch lacks, and starts far enough to name that release.
macro_rules! functions {
    ($($(#[$attribute:meta])* pub fn $name:ident($($argument:ident: $kind:ty),* $(,)?) $(-> $result:ty)?;)*) => {$(
        $(#[$attribute])*
        #[inline]
        #[allow(clippy::missing_safety_doc, clippy::too_many_arguments, non_snake_case)]
        pub unsafe extern "C-unwind" fn $name($($argument: $kind),*) $(-> $result)? {
            static SLOT: Slot = Slot::new(first_call as *mut ());
            unsafe extern "C-unwind" fn first_call($($argument: $kind),*) $(-> $result)? {
                // SAFETY: the caller vouches for the arguments.
                if SLOT.fill(stringify!($name)) { unsafe { $name($($argument),*) } } else { Absent::RESULT }
            }
            type Function = unsafe extern "C-unwind" fn($($kind),*) $(-> $result)?;
            // SAFETY: a slot always holds a function of its type. The caller vouches for the arguments.
            unsafe { ::core::mem::transmute::<*mut (), Function>(SLOT.get())($($argument),*) }
        }
    )*};
}

mod error;
mod heap;
mod ivalue;
pub(crate) mod library;
mod scalars;
#[cfg(feature = "torch-api")]
mod shim;
mod slot;
#[cfg(all(any(torch_linked, torch_absent), not(feature = "torch-api")))]
mod start;
mod system;

use slot::{Absent, Slot};

// rustc names the condition of a function that is left out only if that is declared in this very module.
include!("bindings.rs");

pub use error::{Error, check};
pub use ivalue::{Device, StableValue};
pub use scalars::*;
#[cfg(feature = "torch-api")]
pub use shim::{handle_from_tensor, tensor_from_handle};

/// The oldest release that the program runs on, in the form of [`aoti_torch_abi_version`].
///
/// Pass it as `extension_build_version`, and write each stack as that release's schema has it. If a later release
/// changes the operator's arguments, it then adapts the stack.
pub const TORCH_FEATURE_VERSION: u64 = (library::OLDEST.0 as u64) << 56 | (library::OLDEST.1 as u64) << 48;
