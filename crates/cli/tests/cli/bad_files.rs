//! Tests the commands on malformed files.

use crate::*;
use cargo_tensorlink::verify::{self, Options};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

#[test]
fn each_is_a_short_error() {
    let tree = Tree::new();
    let whole = fs::read(tree.library("liba.so", "int a;", &[])).unwrap();
    tree.write("empty", "");
    tree.write("script", "#!/bin/sh\n");
    tree.write("cut", &whole[..whole.len() / 2]);
    fs::File::create(tree.path("huge")).unwrap().set_len(1 << 40).unwrap();
    symlink("loop", tree.path("loop")).unwrap();
    tree.run("mkfifo", &["pipe"]);
    tree.run("cc", &["-c", "source.c", "-o", "object.o"]);
    let files = ["empty", "script", "cut", "huge", "loop", "pipe", "object.o", ".", "absent\x1b[2J"];
    tree.tensorlink(&[&["verify"], &files[..]].concat()).is(2, "bad-files");
    tree.tensorlink(&["verify", "liba.so", "--root=absent"]).has(2, &["absent is not a folder"]);
}

#[test]
fn cycles_of_needs_and_of_links_end() {
    let tree = Tree::new();
    tree.library("libb.so", "", &[]);
    tree.library("libloop.so", "", &[]);
    tree.library("liba.so", "", &["libb.so", "libloop.so", "-Wl,-rpath,$ORIGIN"]);
    tree.library("libb.so", "", &["liba.so", "-Wl,-rpath,$ORIGIN"]);
    fs::remove_file(tree.path("libloop.so")).unwrap();
    symlink("libloop.so", tree.path("libloop.so")).unwrap();
    tree.tensorlink(&["verify", "-v", "liba.so"]).has(1, &["libb.so in [ROOT]", "libloop.so is missing"]);
    tree.tensorlink(&["verify", "-v", "liba.so", "--root=."]).has(1, &["libb.so in [ROOT]", "libloop.so"]);
}

#[test]
fn a_search_path_past_the_limit_is_refused() {
    let tree = Tree::new();
    tree.write("flags", format!("-rpath {}", "/x".repeat(200_000)));
    tree.library("liba.so", "", &["-Wl,@flags"]);
    tree.tensorlink(&["verify", "liba.so"]).has(2, &["more than 256 KiB"]);
}

/// Set `FUZZ_CASES` to run more cases.
#[test]
fn damage_gives_a_report_or_an_error() {
    let tree = Tree::new();
    tree.write("static.cpp", crate::verify::STATIC);
    let flags = [
        "-std=c++17",
        "-s",
        "-DREGISTER",
        "-shared",
        "-fPIC",
        "-nostdlib",
        "-Wl,-z,noseparate-code,-z,norelro,-rpath,$ORIGIN/$LIB",
    ];
    tree.write("versions", "V1 { global: *; };");
    tree.library("libdep.so", "void puts(void) {}", &["-nostdlib", "-Wl,--version-script=versions"]);
    tree.run(
        "g++",
        &[&flags[..], &["static.cpp", "libdep.so", "-Wl,--version-script=versions", "-o", "original"]].concat(),
    );
    damage(&tree, "original");
}

#[test]
fn damage_to_files_for_windows_and_macos_does_too() {
    let tree = Tree::new();
    crate::platforms::programs(&tree);
    ["cuda/torch_cpu.dll", "lib/libtorch_cpu.dylib"].iter().for_each(|file| damage(&tree, file));
}

fn damage(tree: &Tree, file: &str) {
    let original = fs::read(tree.path(file)).unwrap();
    // Most of a small Mach-O file is padding.
    let places: Vec<_> =
        (0..original.len()).filter(|at| original[at.saturating_sub(8)..=*at].iter().any(|byte| *byte != 0)).collect();
    let options = Options { library_path: Some(tree.path("").into()), ..Options::default() };
    let cases = std::env::var("FUZZ_CASES").map_or(2000, |cases| cases.parse().unwrap());
    let config = Config { cases, rng_seed: RngSeed::Fixed(11), failure_persistence: None, ..Config::default() };
    let change = (any::<prop::sample::Index>(), prop_oneof![any::<u8>(), Just(0), Just(0xff)], 1..=8usize);
    let reports = std::cell::Cell::new(0);
    let outcome = TestRunner::new(config).run(&prop::collection::vec(change, 1..8), |changes| {
        let mut bytes = original.clone();
        for (at, byte, length) in changes {
            bytes.iter_mut().skip(*at.get(&places)).take(length).for_each(|old| *old = byte);
        }
        let text = match verify::file(&tree.write("damaged", bytes), &options) {
            Ok(report) => {
                reports.set(reports.get() + 1);
                report.json().to_string() + &report.text(true, true)
            }
            Err(error) => error.to_string(),
        };
        prop_assert!(text.contains("damaged") && text.len() < 1 << 20);
        Ok(())
    });
    outcome.unwrap();
    assert!(reports.get() > cases / 4 && reports.get() < cases, "{reports:?}");
}
