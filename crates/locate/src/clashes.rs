//! Runs the analysis of `tensorlink-symbols` on files.

use tensorlink_inspect::{Arch, Format, SharedObject};
use tensorlink_symbols::Object;

/// Returns the dynamic linking tables of each file. Returns none unless all are ELF files for x86-64 or AArch64.
pub fn tables<'a>(files: impl IntoIterator<Item = &'a SharedObject>) -> Vec<Object<'a>> {
    let known = ["x86_64", "aarch64"].map(Arch::from_triple);
    let read = |file: &'a SharedObject| {
        let is_known = file.format() == Format::Elf && known.contains(&Some(file.arch()));
        let path = file.path().as_os_str().as_encoded_bytes();
        is_known.then(|| Object::new(path, file.dynamic_section(), &|address| file.bytes_at(address as u64)))
    };
    files.into_iter().map(read).collect::<Option<_>>().unwrap_or_default()
}
