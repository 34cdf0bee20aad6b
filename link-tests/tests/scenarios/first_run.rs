//! `cargo link-tests` on a machine that lacks something. `ci/test` does the run itself.

use crate::*;
use std::fs;

/// The runner, with an empty cache in `dir`.
fn runner(dir: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_link-tests"));
    command.env("TENSORLINK_TEST_CACHE", dir.join("cache")).env_remove("LIBTORCH");
    command
}

#[test]
fn every_missing_tool_is_named_before_anything_is_downloaded() {
    let dir = tempfile::tempdir().unwrap();
    for tool in ["rustc", "cc", "ar", "nm", "ld.bfd"] {
        symlink(which::which(tool).unwrap(), dir.path().join(tool)).unwrap();
    }
    let mut first_run = runner(dir.path());
    first_run.env("PATH", dir.path());
    assert_says(first_run, 2, &["a C++ compiler", "sudo apt install g++ python3 python3-pip\n"]);
    assert_eq!(fs::read_dir(dir.path().join("cache")).unwrap().count(), 0);
}

#[test]
fn a_mirror_that_lacks_the_source_or_has_another_is_refused() {
    let dir = tempfile::tempdir().unwrap();
    let provide = || {
        let mut command = runner(dir.path());
        command.args(["provide", "slice"]).env("TENSORLINK_TEST_MIRROR", format!("file://{}/", text(dir.path())));
        command
    };
    assert_says(provide(), 2, &["cannot download", "set TENSORLINK_TEST_MIRROR"]);
    let pool = dir.path().join("pool/main/p/pytorch");
    fs::create_dir_all(&pool).unwrap();
    fs::write(pool.join("pytorch_2.6.0+dfsg.orig.tar.xz"), "another file").unwrap();
    assert_says(provide(), 2, &["is not the expected file", "its SHA-256"]);
}
