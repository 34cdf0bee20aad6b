//! Operator libraries in `TENSORLINK_EXTRA_LIBS`.

use crate::*;
use link_tests::provision::{cached, fingerprint};
use link_tests::{python, workspace};
use std::fs;

pub const EXTRA_LIBS: &str = "TENSORLINK_EXTRA_LIBS";

/// The fixture's operator as an archive for an install.
pub fn archive(libtorch: &Path) -> PathBuf {
    let source = workspace::fixture("c/operator.cpp");
    let key = fingerprint(&(fs::read(&source).unwrap(), libtorch));
    let dir = cached(&format!("work/operator-{key}"), |dir| {
        let object = dir.join("operator.o");
        process::stdout(provision::cxx(&provision::read(libtorch)?).arg("-c").arg(source).arg("-o").arg(&object))?;
        Ok(process::stdout(Command::new("ar").arg("rcs").arg(dir.join("libfixture.a")).arg(object)).map(drop)?)
    });
    dir.unwrap().join("libfixture.a")
}

#[track_caller]
pub fn assert_lines(command: &mut Command, lines: &[(&str, &str)]) {
    let output = process::stdout(command).unwrap();
    for (key, part) in lines {
        let is_it = |line: &str| line.starts_with(&format!("fact {key}=")) && line.contains(part);
        assert!(output.lines().any(is_it), "no {part:?} for {key} in:\n{output}");
    }
}

#[test]
fn torchvision_and_an_archive_are_kept_where_a_plain_link_loses_both() {
    let (torchvision, archive, dir) = (python::torchvision().unwrap(), archive(&wheel()), tempfile::tempdir().unwrap());
    let project = Project::new(&wheel());
    let mut control = project.cargo("rustc");
    control.args(["--release", "-p", "calls-op", "--"]);
    process::stdout(control.args([&torchvision, &archive].map(|path| format!("-Clink-arg={}", path.display()))))
        .unwrap();
    assert_lines(
        &mut alone(&project.slot.target_dir().join("release/calls-op")),
        &[("add", "[2.0, 4.0]"), ("nms", "library of torchvision is missing"), ("triple", EXTRA_LIBS)],
    );

    let list = dir.path().join("operators.txt");
    symlink(&archive, dir.path().join("my operators.a")).unwrap();
    fs::write(&list, format!("\u{feff}# Kept\r\n\"{}\"\r\n\r\nmy operators.a  # ours\r\n", torchvision.display()))
        .unwrap();
    let project = project.set(EXTRA_LIBS, format!("@{}", list.display()));
    assert_facts(&mut project.build("calls-op"), &[("nms", "[1.0]"), ("triple", "[3.0, 6.0]")]);
}

#[test]
fn a_library_that_would_stop_the_program_is_refused_by_the_build() {
    let (torchvision, dir) = (python::torchvision().unwrap(), tempfile::tempdir().unwrap());
    let copy = dir.path().join("copy.so");
    fs::copy(&torchvision, &copy).unwrap();
    let both = std::env::join_paths([&torchvision, &copy]).unwrap();
    Project::new(&wheel()).set(EXTRA_LIBS, both).assert_refused(&["named twice", text(&copy), text(&torchvision)]);
    Project::new(&conda()).set(EXTRA_LIBS, &torchvision).assert_refused(&["is missing", text(&torchvision)]);
    Project::new(&link_tests::slice::install().unwrap())
        .set(EXTRA_LIBS, &torchvision)
        .assert_refused(&["a second libtorch"]);
}
