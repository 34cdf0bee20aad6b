//! Builds under a compiler cache and under Zig, and a program on a newer glibc.

use crate::*;
use link_tests::platform;
use link_tests::workspace::checkout;
use std::fs;
use std::os::unix::fs::FileExt;

#[test]
#[ignore = "slow: ci/full runs it"]
fn sccache_never_links_the_shim_of_another_install() {
    let sccache =
        platform::provision::from_conda("sccache", None, &["sccache".into()], true).unwrap().join("bin/sccache");
    let dir = tempfile::tempdir().unwrap();
    let settings = [("SCCACHE_DIR", dir.path().join("cache")), ("SCCACHE_SERVER_UDS", dir.path().join("socket"))];
    let server = |argument| process::stdout(Command::new(&sccache).arg(argument).envs(settings.clone())).unwrap();
    // Two installs of one release have the same anchors, so only the shim's archive tells their builds apart.
    let copy = linked_copy(dir.path());
    symlink(wheel().with_file_name("nvidia"), dir.path().join("nvidia")).unwrap();

    server("--start-server");
    let project = Project::new(&wheel()).set("RUSTC_WRAPPER", &sccache).set("CARGO_INCREMENTAL", "0");
    let built_against = |install: &Path| {
        let cargo = |subcommand| {
            let mut cargo = project.cargo(subcommand);
            cargo.envs(settings.clone()).env("LIBTORCH", install).current_dir(checkout());
            cargo
        };
        process::stdout(cargo("clean").args(["-p", "tensorlink-sys"]))?;
        process::stdout(cargo("run").args(["--example", "report"]))
    };
    let reports = [wheel(), copy].map(|install| (built_against(&install), install));
    let statistics = server("--stop-server");
    for (report, install) in reports {
        let report = report.unwrap();
        assert!(report.lines().next().unwrap().contains(text(&install)), "{report}");
    }
    assert!(statistics.contains("Cache misses (Rust)"), "{statistics}");
}

#[test]
#[ignore = "needs an install that only ci/full has"]
fn zig_is_refused_before_anything_is_compiled() {
    let dir = tempfile::tempdir().unwrap();
    let zig = platform::zig(dir.path(), "x86_64-linux-gnu.2.28").unwrap();
    Project::new(&wheel()).set("CXX", zig).assert_refused(&["uses libc++, as Zig does", "compile and link with g++"]);
}

#[test]
#[ignore = "slow: ci/full runs it"]
fn a_wrapper_that_hides_a_flag_is_found_out() {
    let dir = tempfile::tempdir().unwrap();
    let wrapper = dir.path().join("g++");
    fs::write(&wrapper, "#!/bin/sh\nexec g++ \"$@\" -D_GLIBCXX_DEBUG\n").unwrap();
    fs::set_permissions(&wrapper, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    Project::new(&wheel()).set("CXX", wrapper).assert_refused(&["libstdc++'s debug mode"]);
}

/// Makes a library's `PT_GNU_STACK` segment executable, as it is in old releases.
fn ask_for_an_executable_stack(library: &Path) {
    use object::read::elf::{ElfFile64, FileHeader, ProgramHeader};
    let bytes = fs::read(library).unwrap();
    let elf = ElfFile64::<object::LittleEndian>::parse(&*bytes).unwrap();
    let is_stack =
        |segment: &&object::elf::ProgramHeader64<_>| segment.p_type(elf.endian()) == object::elf::PT_GNU_STACK;
    let index = elf.elf_program_headers().iter().position(|segment| is_stack(&segment)).unwrap() as u64;
    let flags = elf.elf_header().e_phoff(elf.endian()) + index * 56 + 4;
    fs::File::options().write(true).open(library).unwrap().write_all_at(&[7], flags).unwrap();
}

#[test]
#[ignore = "needs an install that only ci/full has"]
fn on_glibc_2_41_an_install_that_asks_for_an_executable_stack_is_passed_over() {
    let fetch = |dir: &Path| Ok(process::stdout(Command::new(checkout().join("ci/newer-glibc")).arg(dir)).map(drop)?);
    let glibc = provision::cached("platforms/glibc-2.41", fetch).unwrap().join("usr/lib/x86_64-linux-gnu");
    let dir = tempfile::tempdir().unwrap();
    let (old, program) = (linked_copy(dir.path()), dir.path().join("loads"));
    symlink(wheel().with_file_name("nvidia"), dir.path().join("nvidia")).unwrap();
    let c10 = old.join("lib/libc10.so");
    fs::remove_file(&c10).and_then(|()| fs::copy(wheel().join("lib/libc10.so"), &c10)).unwrap();
    ask_for_an_executable_stack(&c10);
    let mut patchelf = Command::new("patchelf");
    patchelf.arg("--set-interpreter").arg(glibc.join("ld-linux-x86-64.so.2")).arg("--output").arg(&program);
    process::stdout(patchelf.arg(loading::BUILT.join("loads"))).unwrap();
    let on_new = |step: String| {
        let mut command = loading::hermetic(&program, &[&step]);
        command.env("LD_LIBRARY_PATH", &glibc);
        command
    };

    let both = format!("torch:cpu:{}:{}", text(&old), text(&wheel()));
    loading::assert_parts(&mut on_new(both.clone()), &[("0", text(&wheel()))]);
    loading::assert_parts(&mut on_new(format!("torch:cpu:{}", text(&old))), &[("0", "patchelf --clear-execstack")]);
    assert_says(tensorlink(&["verify", text(&c10), "--library-path", text(&glibc)]), 1, &["error: libc10.so asks for"]);
    // The control: that glibc does refuse the file, and this system's takes it.
    assert_says(on_new(format!("dlopen:{}", text(&c10))), 101, &["is_null"]);
    loading::assert_parts(&mut loading::loads(&[&both]), &[("0", text(&old))]);
}

#[test]
fn a_check_of_the_layers_fails_if_its_command_does() {
    let forbid = |command: &str| {
        let mut bash = Command::new("bash");
        bash.args(["-c", &format!("source ci/lib.sh; forbid found torch {command}")]).current_dir(checkout());
        bash
    };
    assert_says(forbid("echo clean"), 0, &[]);
    assert_says(forbid("echo torch"), 1, &["error: found"]);
    assert_says(forbid("false"), 1, &["could not run"]);
    assert_says(forbid("true"), 1, &["could not run"]);
}
