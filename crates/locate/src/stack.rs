//! Libraries that ask for an executable stack, which `dlopen` refuses from glibc 2.41 on.

use crate::{Error, files};
use tensorlink_inspect::SharedObject;

/// Returns whether this C library refuses to make the stack executable for a library that is opened after the start.
pub fn is_refused_by(c_library: &SharedObject) -> bool {
    let minor = |version: &String| version.strip_prefix("GLIBC_2.")?.parse::<u32>().ok();
    c_library.versions().iter().filter_map(minor).any(|minor| minor >= 41)
}

/// Returns the error for such a library.
pub fn refusal(library: &SharedObject) -> Error {
    let name = files::name(library.path());
    Error::new(format_args!("{name} asks for an executable stack, so glibc 2.41 and later do not open it"))
        .with("file", library.path().display())
        .help("use a later release, or run `patchelf --clear-execstack` on that file, with patchelf 0.18 or later")
}
