//! Programs for Windows, macOS and Arm, on the real wheels.

use crate::*;
use link_tests::axes::{Control, Library, Section};
use link_tests::cell::Cell;
use link_tests::platform::provision::{arm_root, install, wheel as foreign_wheel};
use link_tests::platform::wine::{self, Wine};
use link_tests::platform::{self, bare};
use link_tests::tensorflow::provision::PINNED as TENSORFLOW;
use link_tests::workspace::{cache, checkout, fixture};
use std::fs;
use tensorlink_locate::files::{entries, name};

fn cell(library: Library) -> Cell {
    Cell::new(library, Section::Task)
}

fn scratch() -> tempfile::TempDir {
    tempfile::Builder::new().prefix("it's a trée, ").tempdir_in(cache().unwrap()).unwrap()
}

fn bundle(program: &Path, libtorch: &Path, out: &Path) -> Command {
    let mut command = tensorlink(&["bundle", text(program), "--out", text(out)]);
    command.env("LIBTORCH", libtorch);
    command
}

#[test]
fn on_windows_verify_names_a_missing_dll_and_bundle_copies_it() {
    let (slot, dir, torch) = (Slot::acquire().unwrap(), scratch(), install(Library::WindowsStandIn).unwrap());
    let program = bare::build(&cell(Library::WindowsStandIn), &torch, &slot).unwrap();
    assert_says(tensorlink(&["verify", text(&program)]), 1, &["torch_cuda.dll", "are missing", "0xc0000135"]);

    assert_says(bundle(&program, &torch.lib_dir, dir.path()), 0, &["Visual C++ Redistributable"]);
    let files: Vec<_> = entries(dir.path()).iter().map(|path| name(path).to_owned()).collect();
    for wanted in ["libiomp5md.dll", "uv.dll", "cudart64_13.dll", "cudnn_ops64_9.dll", "licenses"] {
        assert!(files.contains(&wanted.to_owned()), "{files:?}");
    }
    assert!(!files.contains(&"torch_python.dll".to_owned()));
    let shipped = dir.path().join("bare.exe");
    let verify = || tensorlink(&["verify", text(&shipped), "--require=cpu,cuda", "--verbose"]);
    assert_says(verify(), 0, &["libtorch 2.15.0+cu130", "beside the program"]);
    fs::remove_file(dir.path().join("libiomp5md.dll")).unwrap();
    assert_says(verify(), 1, &["libiomp5md.dll is missing", "torch_cpu.dll"]);
}

#[test]
#[ignore = "needs an install that only ci/full has"]
fn on_macos_a_package_without_its_openmp_fails_the_build() {
    let (slot, dir, real) = (Slot::acquire().unwrap(), scratch(), install(Library::MacOs).unwrap());
    // dyld goes by where a file really is, so these are no symbolic links.
    fs::create_dir(dir.path().join("lib")).unwrap();
    for file in ["libtorch_cpu.dylib", "libc10.dylib"] {
        fs::hard_link(real.lib_dir.join(file), dir.path().join("lib").join(file)).unwrap();
    }
    symlink(&real.include_dir, dir.path().join("include")).unwrap();
    let mut build = bare::cargo(&cell(Library::MacOs), &real, &slot, "build").unwrap();
    build.env("LIBTORCH", dir.path());
    assert_says(build, 101, &["libomp.dylib is missing", "libtorch_cpu.dylib"]);
}

#[test]
#[ignore = "needs an install that only ci/full has"]
fn on_macos_a_program_for_origin_is_bundled_and_another_is_refused() {
    let (slot, dir, torch) = (Slot::acquire().unwrap(), scratch(), install(Library::MacOs).unwrap());
    let program = bare::build(&cell(Library::MacOs), &torch, &slot).unwrap();
    assert_says(bundle(&program, &torch.lib_dir, dir.path()), 2, &["TENSORLINK_RUNTIME_PATH=origin:lib"]);

    let mut build = bare::cargo(&cell(Library::MacOs), &torch, &slot, "build").unwrap();
    process::stdout(build.env("TENSORLINK_RUNTIME_PATH", "origin:lib")).unwrap();
    let program = slot.target_dir().join("aarch64-apple-darwin/release/bare");
    assert_says(bundle(&program, &torch.lib_dir, dir.path()), 0, &["with 3 libraries"]);
    assert_says(
        tensorlink(&["verify", text(&dir.path().join("bare")), "--require=cpu,mps", "--verbose"]),
        0,
        &["libomp.dylib in"],
    );
}

fn assert_doctor_reads(library: Library, abi: &str) {
    let doctor = |arguments: &[&str]| {
        let mut command = tensorlink(&[&["doctor", "torch"], arguments].concat());
        command.env("LIBTORCH", install(library).unwrap().root());
        command
    };
    // This machine has no compiler for the target.
    assert_says(doctor(&["--target", library.target().unwrap()]), 1, &["taken", abi, "another machine"]);
    assert_says(doctor(&[]), 1, &["but the target is Linux"]);
}

#[test]
fn doctor_reads_an_install_for_windows() {
    assert_doctor_reads(Library::Windows, "MSVC's");
}

#[test]
#[ignore = "needs an install that only ci/full has"]
fn doctor_reads_an_install_for_macos() {
    assert_doctor_reads(Library::MacOs, "libc++'s");
}

#[test]
#[ignore = "slow: ci/full runs it"]
fn a_cross_build_runs_with_the_libraries_where_the_target_has_them() {
    let (slot, dir, torch) = (Slot::acquire().unwrap(), scratch(), install(Library::Arm).unwrap());
    let target = Library::Arm.target().unwrap();
    let mut build = platform::cargo(Library::Arm, &slot, "build").unwrap();
    build
        .args(["--release", "-p", "direct", "--target", target])
        .env("AARCH64_UNKNOWN_LINUX_GNU_LIBTORCH", torch.root());
    process::stdout(build.env("TENSORLINK_RUNTIME_PATH", "absolute:/opt/board/torch/lib/")).unwrap();
    let (program, root) = (slot.target_dir().join(target).join("release/direct"), dir.path().join("root"));
    fs::create_dir_all(root.join("opt")).unwrap();
    symlink(arm_root().unwrap().join("lib"), root.join("lib")).unwrap();
    let run = |root: &Path, program: &Path| platform::qemu(root, program).unwrap();
    assert_says(run(&root, &program), 127, &["/opt/board/torch/lib/libtorch_cpu.so"]);
    symlink(torch.root().parent().unwrap(), root.join("opt/board")).unwrap();
    assert_facts(&mut run(&root, &program), &[("sum", "11 22 33"), ("path", "/opt/board/torch/lib/libtorch_cpu.so")]);

    assert_says(bundle(&program, torch.root(), &dir.path().join("dist")), 0, &["libz.so.1, for aarch64"]);
    let shipped = dir.path().join("dist/lib/libtorch_cpu.so");
    assert_facts(
        &mut run(&arm_root().unwrap(), &dir.path().join("dist/direct")),
        &[("sum", "11 22 33"), ("path", text(&shipped))],
    );
}

#[test]
#[ignore = "takes minutes; ci/full runs it"]
fn both_apis_pass_their_tests_on_arm() {
    let slot = Slot::acquire().unwrap();
    let check = |variable: &str, install: &Path, arguments: &[&str]| {
        let mut test = platform::cargo(Library::Arm, &slot, "test").unwrap();
        test.current_dir(checkout()).args(["--target", Library::Arm.target().unwrap()]).args(arguments);
        test.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER", "qemu-aarch64 -cpu neoverse-n1");
        test.env("QEMU_LD_PREFIX", arm_root().unwrap()).env(variable, install);
        assert_says(test, 0, &["test result: ok"]);
    };
    let features = "--features=ops,autograd,jit,aoti,accelerators";
    check("LIBTORCH", install(Library::Arm).unwrap().root(), &[features, "--test=torch", "--test=api"]);
    let tensorflow = foreign_wheel("tensorflow", TENSORFLOW, "manylinux_2_27_aarch64", false).unwrap();
    check("TENSORFLOW_DIR", &tensorflow, &["--no-default-features", "--features=tensorflow", "--test=tensorflow"]);
}

/// Wine's loader, on the real DLLs.
#[test]
#[ignore = "needs Wine; ci/full runs it"]
fn under_wine_an_optimised_program_has_the_guards_that_its_control_loses() {
    let (slot, dir, torch) = (Slot::acquire().unwrap(), scratch(), install(Library::WindowsStandIn).unwrap());
    let wine = Wine::new(dir.path()).unwrap();
    for (control, code) in [(None, 64 + 3), (Some(Control::C10), 64)] {
        let mut run =
            wine.command(bare::build(&Cell { control, ..cell(Library::WindowsStandIn) }, &torch, &slot).unwrap());
        run.env("WINEPATH", wine::path(&torch.lib_dir));
        assert_says(run, code, &[]);
    }
}

/// Cargo, the build script, the program and the CLI all run as programs for Windows.
#[test]
#[ignore = "needs Wine; ci/full runs it"]
fn under_wine_cargo_runs_and_tests_a_program_and_the_cli_ships_it() {
    let (slot, dir, torch) = (Slot::acquire().unwrap(), scratch(), install(Library::WindowsStandIn).unwrap());
    let (wine, app, target) = (Wine::new(dir.path()).unwrap(), dir.path().join("app"), "x86_64-pc-windows-msvc");
    let mut build = platform::cargo(Library::Windows, &slot, "build").unwrap();
    build
        .current_dir(checkout())
        .args(["--locked", "-p", "cargo-tensorlink", "--target", target])
        .env("LIB", &wine.sdk);
    process::stdout(build.env("CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_LINKER", "rust-lld")).unwrap();
    let cli = slot.target_dir().join(target).join("debug/cargo-tensorlink.exe");

    let write = |file: &str, text: &str| {
        fs::create_dir_all(app.join(file).parent().unwrap()).and_then(|()| fs::write(app.join(file), text)).unwrap()
    };
    let dependency = format!("bare-sys.path = {:?}", fixture("bare-sys"));
    write("Cargo.toml", &format!("package = {{ name = 'app', edition = '2024' }}\n[dependencies]\n{dependency}"));
    write("src/main.rs", "#[cfg_attr(test, test)] fn main() { assert!(!bare_sys::guards().contains(&0)) }");
    fs::copy(checkout().join("link-tests/Cargo.lock"), app.join("Cargo.lock")).unwrap();
    let sources = process::stdout(process::cargo().arg("vendor").current_dir(&app)).unwrap();
    write(".cargo/config.toml", &format!("target.{target}.linker = 'rust-lld'\nprofile.dev.debug = 0\n{sources}"));

    let check = |program: &str, arguments: &[&str], code, parts: &[&str]| {
        let mut command = wine.command(program);
        command.args(arguments).current_dir(&app).env("LIBTORCH", wine::path(torch.root())).env("BARE_ANCHORS", "rust");
        assert_says(command, code, parts);
    };
    let program = r"target\debug\app.exe";
    check("cargo", &["run", "--offline"], 0, &["Running"]);
    check("cargo", &["test", "--offline"], 0, &["1 passed"]);
    // The last byte of 0xc0000135.
    check(program, &[], 0x35, &[]);
    check(text(&cli), &["doctor", "torch"], 1, &["taken", &wine::path(&torch.lib_dir), "cl.exe"]);
    check(text(&cli), &["verify", program], 1, &["torch_cuda.dll", "0xc0000135"]);
    check(text(&cli), &["bundle", program, "--out", "dist"], 0, &["with 8 libraries"]);
    assert!(entries(&app.join("dist")).iter().all(|file| !name(file).starts_with('.')));
    check(text(&cli), &["verify", r"dist\app.exe", "--require=cpu,cuda", "--verbose"], 0, &["beside the program"]);
    check(r"dist\app.exe", &[], 0, &[]);
    check(text(&cli), &["matrix"], 2, &["not supported on Windows"]);
}

/// Zig brings the headers of macOS's C library, and a linker.
#[test]
#[ignore = "takes minutes; ci/full runs it"]
fn the_whole_crate_links_for_macos_with_both_libraries() {
    let (slot, dir, torch) = (Slot::acquire().unwrap(), scratch(), install(Library::MacOs).unwrap());
    let tensorflow = foreign_wheel("tensorflow", TENSORFLOW, "macosx_12_0_arm64", false);
    let mut build = platform::cargo(Library::MacOs, &slot, "build").unwrap();
    build.current_dir(checkout()).args([
        "--target=aarch64-apple-darwin",
        "--example=run_model",
        "--example=run_saved_model",
    ]);
    build.arg("--features=ops,autograd,jit,aoti,accelerators,tensorflow,runtime-load").env("LIBTORCH", torch.root());
    let zig = platform::zig(dir.path(), "aarch64-macos").unwrap();
    build.env("TENSORFLOW_DIR", tensorflow.unwrap()).env("CXX_aarch64_apple_darwin", &zig).env("SDKROOT", dir.path());
    build
        .env("CC_aarch64_apple_darwin", &zig)
        .env("CARGO_TARGET_AARCH64_APPLE_DARWIN_LINKER", &zig)
        .env("AR_aarch64_apple_darwin", bare::llvm_tool("llvm-ar").unwrap());
    process::stdout(build.env("TENSORLINK_RUNTIME_PATH", "absolute")).unwrap();
    for example in ["run_model", "run_saved_model"] {
        let program = slot.target_dir().join("aarch64-apple-darwin/debug/examples").join(example);
        assert_says(
            tensorlink(&["verify", text(&program), "--require=cpu,torch:mps"]),
            0,
            &["libtorch 2.15.0", "TensorFlow 2.22.0"],
        );
    }
}

/// With MinGW's headers, since MSVC's cannot be had here.
#[test]
#[ignore = "takes minutes; ci/full runs it"]
fn the_shim_compiles_for_windows() {
    let (dir, torch) = (scratch(), install(Library::Windows).unwrap());
    let zig = platform::zig(dir.path(), "x86_64-windows-gnu").unwrap();
    let parts = entries(&checkout().join("csrc/torch")).into_iter().filter(|path| name(path).ends_with(".cpp"));
    let mut compile = Command::new(zig);
    // libtorch's headers hide a thread-local variable only from MSVC and from phones.
    compile
        .args(["-std=c++20", "-DNOMINMAX", "-DC10_IPHONE", "-Wall", "-Werror", "-c", "-g0", "-o"])
        .arg(dir.path().join("shim.o"));
    torch.cxx_settings().include_dirs.iter().for_each(|dir| _ = compile.arg("-isystem").arg(dir));
    parts.filter(|path| name(path) != "system.cpp").for_each(|part| _ = compile.arg("-include").arg(part));
    process::stdout(compile.arg(checkout().join("csrc/torch/system.cpp"))).unwrap();
    assert!(fs::read(dir.path().join("shim.o")).unwrap().windows(14).any(|name| name == b"LoadLibraryExW"));
}
