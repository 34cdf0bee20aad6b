#![no_main]

#[allow(dead_code)]
#[path = "../../tests/formats/exercise.rs"]
mod exercise;

use tensorlink_formats::{Archive, Source, torchscript};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    drop(exercise::checkpoint(bytes));
    if let Ok(Some(archive)) = Archive::open(&Source::from_bytes(bytes)) {
        drop(torchscript::operators(&archive));
    }
});
