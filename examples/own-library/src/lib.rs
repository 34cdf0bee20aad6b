//! Raw bindings to libcodecs. No program calls librot13, and every one has its codec.

include!(concat!(env!("OUT_DIR"), "/codecs-anchors.rs"));

unsafe extern "C" {
    /// Encodes a C string in place. False if no codec has that name.
    pub fn codecs_encode(name: *const std::ffi::c_char, text: *mut std::ffi::c_char) -> bool;
}
