//! Detects accidental changes to a file. This is no defence against forgery.

use std::fs::File;
use std::io::{BufRead, BufReader, ErrorKind};
use std::path::Path;

/// Returns a file's size and CRC-32. A symbolic link counts as a file that contains its target's path.
pub fn fingerprint(path: &Path) -> std::io::Result<(u64, u32)> {
    let (mut hasher, metadata) = (crc32fast::Hasher::new(), path.symlink_metadata()?);
    if metadata.is_symlink() {
        hasher.update(path.read_link()?.as_os_str().as_encoded_bytes());
    } else if metadata.is_file() {
        let mut reader = BufReader::with_capacity(1 << 20, File::open(path)?);
        while let chunk @ [_, ..] = reader.fill_buf()? {
            let length = chunk.len();
            hasher.update(chunk);
            reader.consume(length);
        }
    } else {
        return Err(ErrorKind::InvalidInput.into());
    }
    Ok((metadata.len(), hasher.finalize()))
}
