//! tch's own test suite, from the registry and unchanged but for the two lines of `tensorlink-tch`.

use crate::*;
use link_tests::tools::download_crate;
use link_tests::workspace::{cache, checkout};
use std::fs::{self, OpenOptions};
use std::io::Write;

/// The releases before 0.27, which is the one that the pinned wheel was made for.
pub const OLDER: [&str; 12] = [
    "0.13.0", "0.14.0", "0.15.0", "0.16.1", "0.17.0", "0.18.1", "0.19.0", "0.20.0", "0.22.0", "0.23.0", "0.24.0",
    "0.26.0",
];

/// Returns a copy of the crate that has our two lines.
fn with_our_lines(release: &str) -> PathBuf {
    let name = format!("tch/suites/{release}-{}", provision::fingerprint(&checkout()));
    let copy = provision::cached(&name, |dir| {
        process::stdout(Command::new("cp").arg("-rT").arg(download_crate("tch", release)?).arg(dir))?;
        let append =
            |file, text: &str| OpenOptions::new().append(true).open(dir.join(file))?.write_all(text.as_bytes());
        append(
            "Cargo.toml",
            &format!("\n[dependencies.tensorlink-tch]\npath = {:?}\n", checkout().join("crates/tch")),
        )?;
        append("src/lib.rs", "\nuse tensorlink_tch as _;\n")?;
        // Without its own lock file, each release shares the dependencies that are already compiled.
        Ok(fs::write(dir.join("Cargo.lock"), "")?)
    });
    copy.unwrap()
}

fn assert_passes(release: &str, libtorch: &Path) {
    let mut cargo =
        Project::new(libtorch).set("CARGO_PROFILE_DEV_DEBUG", "0").set("CARGO_INCREMENTAL", "0").cargo("test");
    let dir = with_our_lines(release);
    cargo.args(["--tests", "--no-fail-fast"]).current_dir(&dir);
    // Older releases link their own tests, though not their dependents, with an option that Rust's default linker lacks.
    if fs::read_to_string(dir.join("build.rs")).is_ok_and(|script| script.contains("--copy-dt-needed-entries")) {
        cargo.env("RUSTFLAGS", "-Clink-arg=-fuse-ld=bfd");
    }
    let output = process::capture(cargo.env("CARGO_TARGET_DIR", cache().unwrap().join("tch"))).unwrap();
    let (said, log) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    let passed = said.lines().filter(|line| line.starts_with("test ") && line.ends_with(" ... ok")).count();
    assert!(output.status.success() && passed > 120, "tch {release}:\n{log}\n{said}");
    println!("tch {release} on libtorch {}: all {passed} tests pass", provision::read(libtorch).unwrap().version);

    // The programs would fill the cache.
    for program in
        log.lines().filter_map(|line| line.trim().strip_prefix("Running ")?.split_once('(')?.1.strip_suffix(')'))
    {
        fs::remove_file(program).unwrap();
    }
}

#[test]
fn the_newest_passes_on_an_older_libtorch() {
    assert_passes("0.27.0", &conda());
}

#[test]
#[ignore = "slow: ci/full runs it"]
fn each_older_one_passes_on_a_newer_libtorch() {
    let fails = |release: &&str| std::panic::catch_unwind(|| assert_passes(release, &wheel())).is_err();
    assert_eq!(OLDER.into_iter().filter(fails).collect::<Vec<_>>(), [""; 0]);
}
