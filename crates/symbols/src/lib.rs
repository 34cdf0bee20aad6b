//! Tells the API of libtorch and TensorFlow from the third-party code that is folded into them, and finds the references
//! that two copies of such code compete for.
//!
//! A program runs this crate before any library is initialized, so it never allocates and has no dependencies.

#![no_std]
#![forbid(unsafe_code)]

mod clash;
mod hashes;
mod library;
mod object;
mod versions;

pub use clash::{Clash, each_clash, each_misbound_import};
pub use library::{Library, Origin, outermost_name};
pub use object::{Object, Relocation, Symbol};

/// The section that marks a file whose start-up code rebinds each [`Clash`]. It holds its format's version, 1, as one byte.
pub const REBINDS_SECTION: &str = ".tensorlink_rebinds";

/// Reads a little-endian number of `N` bytes at an offset. What lies past the end reads as zero, which ends every table.
fn number<const N: usize>(bytes: &[u8], offset: usize) -> usize {
    let mut wide = [0; 8];
    if let Some(field) = bytes.get(offset..offset.wrapping_add(N)) {
        wide[..N].copy_from_slice(field);
    }
    u64::from_le_bytes(wide) as usize
}

/// Returns the bytes from an offset on, or none if it lies past the end.
fn rest(bytes: &[u8], offset: usize) -> &[u8] {
    bytes.get(offset..).unwrap_or_default()
}

/// Returns the C string at an offset of a string table.
fn text(strings: &[u8], offset: usize) -> &[u8] {
    core::ffi::CStr::from_bytes_until_nul(rest(strings, offset)).map_or(&[], core::ffi::CStr::to_bytes)
}
