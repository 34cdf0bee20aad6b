//! Raw bindings to libcodecs. No program calls librot13, yet every program has the codec that it registers.

include!(concat!(env!("OUT_DIR"), "/codecs-anchors.rs"));

unsafe extern "C" {
    /// Encodes a C string in place. Returns false if no codec has that name.
    pub fn codecs_encode(name: *const std::ffi::c_char, text: *mut std::ffi::c_char) -> bool;
}
