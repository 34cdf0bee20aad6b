//! A program whose libtorch is not the one that it was built against, and one that leaves a backend out on purpose.

use crate::*;
use link_tests::workspace::{cache, fixture, reset_dir};
use std::fs;

/// Returns a link to an install that a test can point elsewhere, as `pip install -U` changes what a path holds.
fn movable(name: &str, install: &Path) -> PathBuf {
    // A fixed place, so that its shim stays cached.
    let dir = cache().unwrap().join("work").join(name);
    reset_dir(&dir).unwrap();
    symlink(install, dir.join("packages")).unwrap();
    dir.join("packages")
}

fn point(link: &Path, install: &Path) {
    fs::remove_file(link).and_then(|()| symlink(install, link)).unwrap();
}

/// Returns a copy of the wheel, as links, that has only the libraries for the CPU.
fn cpu_only(to: &Path) -> PathBuf {
    let torch = linked_copy(to);
    symlink(wheel().with_file_name("nvidia"), to.join("nvidia")).unwrap();
    ["libtorch.so", "libtorch_cuda.so"].iter().for_each(|file| fs::remove_file(torch.join("lib").join(file)).unwrap());
    torch
}

#[test]
fn a_program_whose_install_became_another_release_names_both() {
    let project = Project::new(&conda()).set("TENSORLINK_RUNTIME_PATH", "system");
    let with_wheel = |mut command: Command| {
        command.env("LD_LIBRARY_PATH", wheel().join("lib"));
        command
    };
    let parts = ["built against libtorch 2.13.0, but loads 2.15.0", "build the program again"];
    // One calls nothing of libtorch, and the other much.
    for package in ["silent", "direct"] {
        assert_says(with_wheel(project.build(package)), 127, &parts);
    }

    // A plug-in lets its host go on, and its calls fail.
    let dir = project.slot.target_dir().join("release");
    project.try_build(&["-p", "cdylib"]).unwrap_or_else(|text| panic!("{text}"));
    process::stdout(Command::new("cc").arg(fixture("c/dlopen_host.c")).arg("-o").arg(dir.join("host"))).unwrap();
    let refusals = ["no report", "no sum"].map(|what| format!("{what}: this program was {}", parts[0]));
    assert_says(with_wheel(alone(&dir.join("host"))), 0, &[&refusals[0], &refusals[1]]);
}

#[test]
#[ignore = "slow: ci/full runs it"]
fn after_an_upgrade_in_place_a_large_program_says_so_and_verify_fails() {
    let (old, dir) = (provision::wheel("2.11.0").unwrap(), tempfile::tempdir().unwrap());
    let link = movable("replaced", &old);
    let project = Project::new(&link);
    let build = |linker: &str| {
        let flag = format!("-Clink-arg=-fuse-ld={linker}");
        let program = ["--release", "-p", "gpu-check", "--bin", "gpu-check"];
        process::stdout(project.cargo("rustc").args(program).args(["--", &flag])).unwrap();
        process::stdout(
            Command::new("cp").arg(project.slot.target_dir().join("release/gpu-check")).arg(dir.path().join(linker)),
        )
        .unwrap();
        dir.path().join(linker)
    };
    // mold 1.10 makes every import strong again, so that the loader refuses its program first.
    let programs = ["lld", "bfd", "gold"].map(build);
    point(&link, wheel().parent().unwrap());
    for program in programs {
        assert_says(
            alone(&program),
            127,
            &["built against libtorch 2.11.0, but loads 2.15.0", "build the program again"],
        );
        // That the program lacks symbols shows that without its check the loader would have refused it.
        let parts = ["it was built against libtorch 2.11.0, but loads 2.15.0", "build it again", "missing\n  symbol:"];
        assert_says(tensorlink(&["verify", text(&program)]), 1, &parts);
    }
}

#[test]
#[ignore = "slow: ci/full runs it"]
fn a_program_from_a_cpu_build_describes_the_cuda_wheel_that_it_loads() {
    let dir = cache().unwrap().join("work/replaced-cpu");
    reset_dir(&dir).unwrap();
    let project = Project::new(&cpu_only(&dir)).set("TENSORLINK_RUNTIME_PATH", "system");
    project.try_build(&["-p", "wants-cuda"]).unwrap_or_else(|text| panic!("{text}"));
    let (program, lib_dir) = (project.slot.target_dir().join("release/report"), wheel().join("lib"));
    let mut report = alone(&program);
    report.env("LD_LIBRARY_PATH", &lib_dir);
    assert_says(
        report,
        0,
        &["cuda     yes        no ", "CUDA was added to the install after this program was built against 2.15.0+cpu"],
    );
    let verify = tensorlink(&["verify", text(&program), "--require=cuda", "--library-path", text(&lib_dir)]);
    assert_says(
        verify,
        1,
        &["libtorch 2.15.0+cu132", "the program was built against a libtorch without it", "2.15.0+cpu"],
    );
}

#[test]
fn a_backend_that_the_user_left_out_is_reported_as_that_choice() {
    let (project, dir) = (Project::new(&wheel()).set("TENSORLINK_BACKENDS", "cpu"), tempfile::tempdir().unwrap());
    let program = PathBuf::from(project.build("direct").get_program());
    for command in [&["verify", text(&program)][..], &["bundle", text(&program), "--out", text(dir.path())]] {
        let said = process::stdout(&mut tensorlink(command)).unwrap();
        assert!(said.contains("left out by TENSORLINK_BACKENDS") && !said.contains("not linked"), "{said}");
    }
    let parts = ["CUDA is required, but it was left out by TENSORLINK_BACKENDS"];
    assert_says(tensorlink(&["verify", text(&dir.path().join("direct")), "--require=cuda"]), 1, &parts);
}
