use crate::*;
use std::ffi::{CString, c_char};

unsafe extern "C" {
    fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
}

/// Whether `releases.txt` promises a function for the loaded release.
fn is_promised(function: &str) -> bool {
    let series = |text: &str| text.split('.').map(|number| number.parse().unwrap()).collect::<Vec<u32>>();
    let holds = |range: &str| {
        let (first, last) = range.split_once('-').unwrap();
        series(first) <= loaded_series() && (last.is_empty() || loaded_series() <= series(last))
    };
    let mut lines = include_str!("../../src/tensorflow/releases.txt").lines().filter_map(|line| line.split_once(' '));
    let Some((_, rest)) = lines.find(|(name, _)| *name == function) else { return true };
    let ranges = rest.trim_start_matches("wheels ");
    ranges.split(' ').any(holds) && (ranges == rest || report().unwrap().loaded_path.ends_with("libtensorflow_cc.so.2"))
}

#[test]
fn the_library_has_every_function_that_is_promised_for_its_release() {
    let (mut link_name, mut found) = (None, 0);
    for line in include_str!("../../src/tensorflow/bindings.rs").lines() {
        link_name = line.split_once("\\u{1}").map(|(_, rest)| rest.trim_end_matches("\"]")).or(link_name);
        let Some((name, _)) = line.strip_prefix("    pub fn ").and_then(|rest| rest.split_once('(')) else { continue };
        let symbol = CString::new(link_name.take().unwrap_or(name)).unwrap();
        let is_there = !unsafe { dlsym(null_mut(), symbol.as_ptr()) }.is_null();
        #[cfg(feature = "runtime-load")]
        let is_there = {
            assert!(is_there == (has_function(name) && cfg!(feature = "tensorflow")), "{name}");
            has_function(name)
        };
        assert!(is_there || !is_promised(name), "{name} is missing");
        found += usize::from(is_there);
    }
    assert!(found > 580, "{found}");
}
