//! What `ctstring.h` defines inline: the elements of string tensors.
//!
//! Where the header's function traps or crashes because there is no memory, these return null or false instead, and
//! leave the string as it was.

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

/// Before 2.21, a view has no owner, and that field holds whatever was there.
fn views_have_owners() -> bool {
    static ANSWER: OnceLock<bool> = OnceLock::new();
    super::is_loaded() && *ANSWER.get_or_init(|| super::loaded_series() >= (2, 21))
}

/// Gives each function the same conditions.
macro_rules! with_safety {
    ($($(#[$doc:meta])* pub unsafe fn $name:ident $parameters:tt $(-> $result:ty)? $body:block)*) => {$(
        $(#[$doc])*
        ///
        /// # Safety
        ///
        /// Each string is live and, but for [`TF_TString_Init`], initialized. Bytes are as many as their size says, and
        /// lie outside the string that is written to.
        pub unsafe fn $name $parameters $(-> $result)? $body
    )*};
}

with_safety! {
    /// Makes it an empty string, and frees nothing.
    pub unsafe fn TF_TString_Init(string: *mut TF_TString) {
        string.write(TF_TString::default());
    }

    /// Frees what it owns, and leaves it empty.
    pub unsafe fn TF_TString_Dealloc(string: *mut TF_TString) {
        TF_StringDealloc(string);
        TF_TString_Init(string);
    }

    /// How it holds its bytes: one of the `TF_TSTR_` constants.
    pub unsafe fn TF_TString_GetType(string: *const TF_TString) -> TF_TString_Type {
        TF_TString_Type::from((*string).u.smll.size) & TF_TSTR_TYPE_MASK
    }

    /// The number of its bytes.
    pub unsafe fn TF_TString_GetSize(string: *const TF_TString) -> usize {
        TF_StringGetSize(string)
    }

    /// How many bytes it can hold without an allocation; 0 if it does not own them.
    pub unsafe fn TF_TString_GetCapacity(string: *const TF_TString) -> usize {
        TF_StringGetCapacity(string)
    }

    /// Its bytes. A NUL follows them if it owns them.
    pub unsafe fn TF_TString_GetDataPointer(string: *const TF_TString) -> *const c_char {
        TF_StringGetDataPointer(string)
    }

    /// Its bytes, after it has made them its own.
    pub unsafe fn TF_TString_GetMutableDataPointer(string: *mut TF_TString) -> *mut c_char {
        TF_TString_ResizeUninitialized(string, TF_TString_GetSize(string))
    }

    /// Makes it own `size` bytes, of which the new ones have no value yet, and gives them.
    pub unsafe fn TF_TString_ResizeUninitialized(string: *mut TF_TString, size: usize) -> *mut c_char {
        let fits = match TF_TString_GetType(string) {
            TF_TSTR_SMALL => size <= SMALL_CAPACITY,
            // One that shrinks a lot gives its memory back.
            TF_TSTR_LARGE => {
                let capacity = (*string).u.large.cap;
                size <= capacity && (size >= TF_TString_GetSize(string) || size >= capacity / 2)
            }
            _ => false,
        };
        if fits || relocate(string, size) { set_size(string, size) } else { null_mut() }
    }

    /// The same, with `fill` in the new bytes.
    pub unsafe fn TF_TString_Resize(string: *mut TF_TString, size: usize, fill: c_char) -> *mut c_char {
        let (old_size, data) = (TF_TString_GetSize(string), TF_TString_ResizeUninitialized(string, size));
        if !data.is_null() && size > old_size {
            data.add(old_size).write_bytes(fill as u8, size - old_size);
        }
        data
    }

    /// Makes room for `capacity` bytes.
    pub unsafe fn TF_TString_Reserve(string: *mut TF_TString, capacity: usize) -> bool {
        capacity <= SMALL_CAPACITY.max(TF_TString_GetCapacity(string))
            || relocate(string, capacity.max(TF_TString_GetSize(string)))
    }

    /// The same, and if it must grow, to at least twice the room.
    pub unsafe fn TF_TString_ReserveAmortized(string: *mut TF_TString, capacity: usize) -> bool {
        let now = TF_TString_GetCapacity(string);
        capacity <= now || TF_TString_Reserve(string, capacity.max(2 * now))
    }

    /// Makes it a copy of the bytes.
    pub unsafe fn TF_TString_Copy(string: *mut TF_TString, bytes: *const c_char, size: usize) -> bool {
        let data = TF_TString_ResizeUninitialized(string, size);
        (!data.is_null()).then(|| ptr::copy_nonoverlapping(bytes, data, size)).is_some()
    }

    /// Adds a copy of the bytes at its end.
    pub unsafe fn TF_TString_AppendN(string: *mut TF_TString, bytes: *const c_char, size: usize) -> bool {
        let start = TF_TString_GetSize(string);
        let end = start.saturating_add(size);
        let data = if TF_TString_ReserveAmortized(string, end) { TF_TString_ResizeUninitialized(string, end) } else { null_mut() };
        (!data.is_null()).then(|| ptr::copy_nonoverlapping(bytes, data.add(start), size)).is_some()
    }

    /// Adds a copy of another string at its end.
    pub unsafe fn TF_TString_Append(string: *mut TF_TString, other: *const TF_TString) -> bool {
        TF_TString_AppendN(string, TF_TString_GetDataPointer(other), TF_TString_GetSize(other))
    }

    /// Makes it a view of bytes, which must outlive it.
    pub unsafe fn TF_TString_AssignView(string: *mut TF_TString, bytes: *const c_char, size: usize) {
        TF_TString_Dealloc(string);
        (*string).u.view = TF_TString_View { size: size << 2 | TF_TSTR_VIEW as usize, ptr: bytes, owner_ref: null_mut() };
    }

    /// Makes it a view that holds a reference to the bytes' owner, if there is one. With a TensorFlow before 2.21, which
    /// would never give that up, it becomes a copy.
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

    /// Makes it a copy of a string that owns its bytes, and a view of any other's.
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

    /// Gives it what another string holds, which stays valid and may be left empty.
    pub unsafe fn TF_TString_Move(string: *mut TF_TString, other: *mut TF_TString) {
        match TF_TString_GetType(other) {
            _ if string == other => {}
            // Its bytes are found by their distance from it.
            TF_TSTR_OFFSET => TF_TString_AssignView(string, TF_TString_GetDataPointer(other), TF_TString_GetSize(other)),
            _ => {
                TF_TString_Dealloc(string);
                ptr::swap(string, other);
            }
        }
    }
}

/// Sets the size of a string that owns enough room, and gives its bytes.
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

/// Moves as many of its bytes as fit into new room for `capacity`.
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
