//! Raw bindings to libcodecs. No program calls librot13, yet every program has the codec that it registers.

unsafe extern "C" {
    /// Encodes a C string in place. Returns false if no codec has that name.
    pub fn codecs_encode(name: *const std::ffi::c_char, text: *mut std::ffi::c_char) -> bool;
}

// This comes after the declarations. It may declare one of the functions again, and allows that only for itself.
include!(concat!(env!("OUT_DIR"), "/codecs-anchors.rs"));
