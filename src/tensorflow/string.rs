//! Rust versions of the functions that `ctstring.h` defines inline, for the elements of string tensors.
//!
//! Where the header's function traps or crashes when memory runs out, these return null or false instead, and leave the
//! string unchanged.

#![allow(non_snake_case, unsafe_op_in_unsafe_fn)]

use super::bindings::*;
use std::ffi::{c_char, c_void};
use std::ptr::{self, null_mut};
use std::sync::OnceLock;

const _: () = assert!(cfg!(target_endian = "little"), "the type of a string is read from the low bits of its size");
const SMALL_CAPACITY: usize = TF_TString_SmallCapacity as usize;

unsafe extern "C" {
    /// TensorFlow frees a string's memory with `free`.
    fn malloc(size: usize) -> *mut c_void;
}

/// Returns whether a view's `owner_ref` field is meaningful. Before TensorFlow 2.21 it holds arbitrary bytes.
fn views_have_owners() -> bool {
    static ANSWER: OnceLock<bool> = OnceLock::new();
    super::is_loaded() && *ANSWER.get_or_init(|| super::loaded_series() >= (2, 21))
}

/// Adds the same Safety section to the documentation of each function.
macro_rules! with_safety {
    ($($(#[$doc:meta])* pub unsafe fn $name:ident $parameters:tt $(-> $result:ty)? $body:block)*) => {$(
        $(#[$doc])*
        ///
        /// # Safety
        ///
        /// Every string must be valid and, except for [`TF_TString_Init`], initialized. A `bytes` argument must point
        /// to `size` bytes, and the bytes that are read must lie outside the string that is written to.
        pub unsafe fn $name $parameters $(-> $result)? $body
    )*};
}

with_safety! {
    /// Initializes the string as empty, without freeing anything.
    pub unsafe fn TF_TString_Init(string: *mut TF_TString) {
        string.write(TF_TString::default());
    }

    /// Frees the memory that the string owns, and leaves it empty.
    pub unsafe fn TF_TString_Dealloc(string: *mut TF_TString) {
        TF_StringDealloc(string);
        TF_TString_Init(string);
    }

    /// Returns how the string stores its bytes: one of the `TF_TSTR_` constants.
    pub unsafe fn TF_TString_GetType(string: *const TF_TString) -> TF_TString_Type {
        TF_TString_Type::from((*string).u.smll.size) & TF_TSTR_TYPE_MASK
    }

    /// Returns the string's length in bytes.
    pub unsafe fn TF_TString_GetSize(string: *const TF_TString) -> usize {
        TF_StringGetSize(string)
    }

    /// Returns how many bytes the string can hold without allocating, or 0 if it does not own its bytes.
    pub unsafe fn TF_TString_GetCapacity(string: *const TF_TString) -> usize {
        TF_StringGetCapacity(string)
    }

    /// Returns a pointer to the string's bytes. They are NUL-terminated if the string owns them.
    pub unsafe fn TF_TString_GetDataPointer(string: *const TF_TString) -> *const c_char {
        TF_StringGetDataPointer(string)
    }

    /// Returns a mutable pointer to the string's bytes, after copying them if the string does not own them.
    pub unsafe fn TF_TString_GetMutableDataPointer(string: *mut TF_TString) -> *mut c_char {
        TF_TString_ResizeUninitialized(string, TF_TString_GetSize(string))
    }

    /// Resizes the string to `size` owned bytes, and returns a pointer to them. New bytes are uninitialized.
    pub unsafe fn TF_TString_ResizeUninitialized(string: *mut TF_TString, size: usize) -> *mut c_char {
        let fits = match TF_TString_GetType(string) {
            TF_TSTR_SMALL => size <= SMALL_CAPACITY,
            // A string that shrinks below half its capacity is reallocated, to release memory.
            TF_TSTR_LARGE => {
                let capacity = (*string).u.large.cap;
                size <= capacity && (size >= TF_TString_GetSize(string) || size >= capacity / 2)
            }
            _ => false,
        };
        if fits || relocate(string, size) { set_size(string, size) } else { null_mut() }
    }

    /// Resizes the string to `size` owned bytes, and returns a pointer to them. New bytes are set to `fill`.
    pub unsafe fn TF_TString_Resize(string: *mut TF_TString, size: usize, fill: c_char) -> *mut c_char {
        let (old_size, data) = (TF_TString_GetSize(string), TF_TString_ResizeUninitialized(string, size));
        if !data.is_null() && size > old_size {
            data.add(old_size).write_bytes(fill as u8, size - old_size);
        }
        data
    }

    /// Reserves room for `capacity` bytes.
    pub unsafe fn TF_TString_Reserve(string: *mut TF_TString, capacity: usize) -> bool {
        capacity <= SMALL_CAPACITY.max(TF_TString_GetCapacity(string))
            || relocate(string, capacity.max(TF_TString_GetSize(string)))
    }

    /// Reserves room for `capacity` bytes. If the string must grow, its capacity at least doubles.
    pub unsafe fn TF_TString_ReserveAmortized(string: *mut TF_TString, capacity: usize) -> bool {
        let now = TF_TString_GetCapacity(string);
        capacity <= now || TF_TString_Reserve(string, capacity.max(2 * now))
    }

    /// Sets the string to a copy of `bytes`.
    pub unsafe fn TF_TString_Copy(string: *mut TF_TString, bytes: *const c_char, size: usize) -> bool {
        let data = TF_TString_ResizeUninitialized(string, size);
        (!data.is_null()).then(|| ptr::copy_nonoverlapping(bytes, data, size)).is_some()
    }

    /// Appends a copy of `bytes` to the string.
    pub unsafe fn TF_TString_AppendN(string: *mut TF_TString, bytes: *const c_char, size: usize) -> bool {
        let start = TF_TString_GetSize(string);
        let end = start.saturating_add(size);
        let data = if TF_TString_ReserveAmortized(string, end) { TF_TString_ResizeUninitialized(string, end) } else { null_mut() };
        (!data.is_null()).then(|| ptr::copy_nonoverlapping(bytes, data.add(start), size)).is_some()
    }

    /// Appends a copy of `other` to the string.
    pub unsafe fn TF_TString_Append(string: *mut TF_TString, other: *const TF_TString) -> bool {
        TF_TString_AppendN(string, TF_TString_GetDataPointer(other), TF_TString_GetSize(other))
    }

    /// Makes the string a view of `bytes`, which must outlive it.
    pub unsafe fn TF_TString_AssignView(string: *mut TF_TString, bytes: *const c_char, size: usize) {
        TF_TString_Dealloc(string);
        (*string).u.view = TF_TString_View { size: size << 2 | TF_TSTR_VIEW as usize, ptr: bytes, owner_ref: null_mut() };
    }

    /// Makes the string a view of `bytes` that holds a reference to `owner`, if there is one. TensorFlow before 2.21
    /// would never release that reference, so with those versions the string becomes a copy instead.
    pub unsafe fn TF_TString_AssignViewWithOwner(
        string: *mut TF_TString,
        bytes: *const c_char,
        size: usize,
        owner: *mut TStringOwnerCApi,
    ) -> bool {
        if let Some(retain) = owner.as_ref().and_then(|owner| owner.ref_) {
            if !views_have_owners() {
                return TF_TString_Copy(string, bytes, size);
            }
            retain(owner);
        }
        TF_TString_AssignView(string, bytes, size);
        (*string).u.view.owner_ref = owner;
        true
    }

    /// Sets the string to a copy of `other` if `other` owns its bytes, and otherwise to a view of the same bytes.
    pub unsafe fn TF_TString_Assign(string: *mut TF_TString, other: *const TF_TString) -> bool {
        let (bytes, size) = (TF_TString_GetDataPointer(other), TF_TString_GetSize(other));
        match TF_TString_GetType(other) {
            _ if ptr::eq(string, other) => true,
            TF_TSTR_SMALL | TF_TSTR_LARGE => TF_TString_Copy(string, bytes, size),
            TF_TSTR_VIEW if views_have_owners() => {
                TF_TString_AssignViewWithOwner(string, bytes, size, (*other).u.view.owner_ref)
            }
            _ => TF_TString_AssignViewWithOwner(string, bytes, size, null_mut()),
        }
    }

    /// Moves the content of `other` into the string. `other` stays valid, and may be left empty.
    pub unsafe fn TF_TString_Move(string: *mut TF_TString, other: *mut TF_TString) {
        match TF_TString_GetType(other) {
            _ if string == other => {}
            // An offset string locates its bytes relative to its own address, so it cannot be moved.
            TF_TSTR_OFFSET => TF_TString_AssignView(string, TF_TString_GetDataPointer(other), TF_TString_GetSize(other)),
            _ => {
                TF_TString_Dealloc(string);
                ptr::swap(string, other);
            }
        }
    }
}

/// Sets the size of a string that already owns enough room, and returns a pointer to its bytes.
unsafe fn set_size(string: *mut TF_TString, size: usize) -> *mut c_char {
    let data = if TF_TString_GetType(string) == TF_TSTR_SMALL {
        (*string).u.smll.size = (size << 2) as u8;
        (&raw mut (*string).u.smll.str_).cast()
    } else {
        (*string).u.large.size = size << 2 | TF_TSTR_LARGE as usize;
        (*string).u.large.ptr
    };
    data.add(size).write(0);
    data
}

/// Moves the string into new storage for `capacity` bytes, keeping as many as fit. Returns false if memory runs out.
unsafe fn relocate(string: *mut TF_TString, capacity: usize) -> bool {
    let mut moved = TF_TString::default();
    if capacity > SMALL_CAPACITY {
        // Two bits of the size hold the type.
        let cap = capacity | 15;
        let ptr = if cap <= usize::MAX >> 2 { malloc(cap + 1).cast() } else { null_mut::<c_char>() };
        if ptr.is_null() {
            return false;
        }
        moved.u.large = TF_TString_Large { size: TF_TSTR_LARGE as usize, cap, ptr };
    }
    let size = TF_TString_GetSize(string).min(capacity);
    ptr::copy_nonoverlapping(TF_TString_GetDataPointer(string), set_size(&mut moved, size), size);
    TF_StringDealloc(string);
    string.write(moved);
    true
}
