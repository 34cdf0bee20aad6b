//! Reads glibc's `ld.so.cache`, in the format that `ldconfig` has written since glibc 2.2.

use std::ffi::CStr;
use std::path::PathBuf;

const MAGIC: &[u8] = b"glibc-ld.so.cache1.1";
const HEADER_SIZE: usize = 48;
const ENTRY_SIZE: usize = 24;
/// The maximum number of bytes that are read. A real cache has about 100 KiB.
const MAX_SIZE: usize = 16 << 20;

/// The cache's bytes from its header on. A damaged cache lists nothing.
#[derive(Debug, Default)]
pub(super) struct Cache(Vec<u8>);

impl Cache {
    pub(super) fn new(file: &[u8]) -> Self {
        let file = &file[..file.len().min(MAX_SIZE)];
        // Before glibc 2.32 a table in an older format comes first.
        match memchr::memmem::find(file, MAGIC) {
            Some(start) => Self(file[start..].to_vec()),
            None => Self::default(),
        }
    }

    /// Returns the files listed under a name, for every architecture, best first.
    pub(super) fn lookup(&self, name: &str) -> Vec<PathBuf> {
        self.starting_with(&[name.as_bytes(), b"\0"].concat())
    }

    /// Returns the files listed under each name that starts with `key`.
    pub(super) fn starting_with(&self, key: &[u8]) -> Vec<PathBuf> {
        let count = word(&self.0, MAGIC.len()).unwrap_or(0);
        let entries = self.0.get(HEADER_SIZE..).unwrap_or_default().chunks_exact(ENTRY_SIZE).take(count);
        entries
            .filter(|entry| self.string_at(entry, 4).is_some_and(|text| text.starts_with(key)))
            // Skips hwcap entries: a copy tuned for one processor has a plain copy with the same interface.
            .filter(|entry| entry[16..] == [0; 8])
            .filter_map(|entry| CStr::from_bytes_until_nul(self.string_at(entry, 8)?).ok()?.to_str().ok())
            .map(PathBuf::from)
            .collect()
    }

    fn string_at(&self, entry: &[u8], field: usize) -> Option<&[u8]> {
        self.0.get(word(entry, field)?..)
    }
}

fn word(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u32::from_ne_bytes(*bytes.get(at..)?.first_chunk()?) as usize)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn one_entry(name: &str, path: &str) -> Vec<u8> {
        let strings = (HEADER_SIZE + ENTRY_SIZE) as u32;
        let mut file = [MAGIC, &1u32.to_ne_bytes()].concat();
        file.resize(HEADER_SIZE, 0);
        for field in [0x303, strings, strings + name.len() as u32 + 1, 0, 0, 0] {
            file.extend(field.to_ne_bytes());
        }
        file.extend(format!("{name}\0{path}\0").bytes());
        file
    }

    #[test]
    fn finds_whole_names_behind_an_old_table() {
        let cache = Cache::new(&[b"ld.so-1.7.0\0\0\0\0\0".to_vec(), one_entry("liba.so.1", "/l/liba.so.1")].concat());
        assert_eq!(cache.lookup("liba.so.1"), [PathBuf::from("/l/liba.so.1")]);
        assert!(cache.lookup("liba.so").is_empty());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn damage_never_adds_entries(at in 0..90usize, byte: u8, length in 0..100usize) {
            let mut file = one_entry("liba.so.1", "/l/liba.so.1");
            file[at] = byte;
            file.truncate(length);
            prop_assert!(Cache::new(&file).lookup("liba.so.1").len() <= 1);
        }
    }
}
