#![no_main]

#[allow(dead_code)]
#[path = "../../tests/formats/exercise.rs"]
mod exercise;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(exercise::package(bytes)));
