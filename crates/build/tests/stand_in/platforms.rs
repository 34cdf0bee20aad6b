//! Links for Windows and macOS, and cross builds.

use crate::foreign::{MACOS, WINDOWS};
use crate::support::*;
use std::fs;
use tensorlink_build::torch::{Backend, Recipe};
use tensorlink_build::{Directives, Link, Result, RuntimePath, tensorflow};
use tensorlink_inspect::SharedObject;

const CPU: &str = "API const char *version() { return \"2.15.0\"; }";

fn recipe(tree: &Tree, vars: &[(&str, &str)]) -> Result<Recipe> {
    Recipe::from_env(&tree.env(&[&[("LIBTORCH", "torch")], vars].concat()))
}

/// As conda lays it out, with the DLLs apart from their import libraries.
fn conda_on_windows(tree: &Tree, runtime: &str) {
    tree.pe(&format!("sdk/{runtime}.dll"), "API void runtime() {}", &[]);
    tree.pe("torch/Library/bin/OpenMP.dll", "API void omp() {}", &[]);
    tree.pe(
        "torch/Library/bin/c10.dll",
        "void runtime(); API void c10() { runtime(); }",
        &[&format!("sdk/{runtime}.lib")],
    );
    let source = format!("void c10(); void omp(); API void both() {{ c10(); omp(); }} {CPU}");
    tree.pe("torch/Library/bin/torch_cpu.dll", &source, &["torch/Library/bin/c10.lib", "torch/Library/bin/OpenMP.lib"]);
    fs::rename(tree.path("torch/Library/bin/OpenMP.dll"), tree.path("torch/Library/bin/openmp.DLL")).unwrap();
    for name in ["c10", "torch_cpu"] {
        fs::rename(
            tree.path(&format!("torch/Library/bin/{name}.lib")),
            tree.write(&format!("torch/Library/lib/{name}.lib"), ""),
        )
        .unwrap();
    }
    tree.headers("torch/Library/include", "2.15.0");
}

#[test]
fn the_dlls_that_a_program_needs_are_put_where_cargo_run_finds_them() {
    let tree = Tree::new();
    conda_on_windows(&tree, "MSVCP140");
    let (recipe, mut directives) = (recipe(&tree, &[WINDOWS]).unwrap(), Directives::default());
    assert_eq!(recipe.backends, [Backend::Cpu]);
    // The second time finds the first one's links to the install.
    (0..2).for_each(|_| recipe.emit(&tree.env(&[WINDOWS]), &mut directives).unwrap());
    let staged = tensorlink_locate::files::entries(&tree.path("out/torch-link"));
    let staged: Vec<_> = staged.iter().map(|path| tensorlink_locate::files::name(path)).collect();
    assert_eq!(staged, ["c10.dll", "c10.lib", "openmp.DLL", "torch_cpu.dll", "torch_cpu.lib"]);
    assert!(directives.to_string().contains(&format!("rustc-link-search=native={}\n", tree.text("out/torch-link"))));

    // A C program, through the response file.
    ["kernel32", "ntdll", "userenv", "ws2_32", "dbghelp"]
        .iter()
        .for_each(|name| _ = tree.write(&format!("{name}.lib"), "!<arch>\n"));
    let program =
        SharedObject::open_any(tree.pe("c.exe", "int main() {}", &["/opt:ref", "@out/torch-link.rsp"])).unwrap();
    assert_eq!(program.needed().iter().filter(|name| ["c10.dll", "torch_cpu.dll"].contains(&name.as_str())).count(), 2);
    let control = tree.pe("c.exe", "int main() {}", &["out/torch-link/torch_cpu.lib", "out/torch-link/c10.lib"]);
    assert_eq!(SharedObject::open_any(control).unwrap().needed(), [""; 0]);
}

#[test]
fn with_a_build_folder_of_its_own_the_dlls_and_mkls_kernels_go_beside_the_program() {
    let tree = Tree::new();
    conda_on_windows(&tree, "MSVCP140");
    for name in ["mkl_rt.2", "mkl_core.2", "mkl_avx2.2", "other"] {
        tree.pe(&format!("torch/Library/bin/{name}.dll"), "API void mkl() {}", &[]);
    }
    let source = format!("void mkl(); API void blas() {{ mkl(); }} {CPU}");
    tree.pe("torch/Library/bin/torch_cpu.dll", &source, &["torch/Library/bin/mkl_rt.2.lib"]);
    // These are the folders that cargo gives a build script with `build.build-dir` and `--target`.
    let out_dir = tree.write(&format!("apart/{}/release/build/crate-1/out/file", WINDOWS.1), "").with_file_name("");
    let library_path = [tree.text("target/release"), tree.text("apart/release/deps")].join(":");
    let vars = [WINDOWS, ("OUT_DIR", &out_dir.to_string_lossy()), ("LD_LIBRARY_PATH", &library_path)];
    let beside = tree.write(&format!("target/{}/release/c10.dll", WINDOWS.1), "of another install").with_file_name("");
    recipe(&tree, &vars).unwrap().emit(&tree.env(&vars), &mut Directives::default()).unwrap();
    let staged = tensorlink_locate::files::entries(&beside);
    let staged: Vec<_> = staged.iter().map(|path| tensorlink_locate::files::name(path)).collect();
    assert_eq!(staged, ["c10.dll", "mkl_avx2.2.dll", "mkl_core.2.dll", "mkl_rt.2.dll", "torch_cpu.dll"]);
    assert!(SharedObject::open_any(beside.join("c10.dll")).is_ok());
}

#[test]
fn what_cannot_work_on_windows_is_refused() {
    let tree = Tree::new();
    conda_on_windows(&tree, "MSVCP140");
    let cases = [
        (("TENSORLINK_RUNTIME_PATH", "origin:lib"), "origin:lib is not supported on Windows"),
        (("LIBTORCH_STATIC", "1"), "a static libtorch is not supported on Windows"),
        (("TENSORLINK_EXTRA_LIBS", "ops.dll"), "TENSORLINK_EXTRA_LIBS is not supported on Windows"),
        (("CARGO_CFG_TARGET_FEATURE", "crt-static"), "another C++ runtime"),
        (("TARGET", "aarch64-pc-windows-msvc"), "is for x86_64, but the target is aarch64"),
        (MACOS, "is for Windows, but the target is macOS"),
    ];
    cases.into_iter().for_each(|(setting, said)| assert_error(recipe(&tree, &[WINDOWS, setting]), &[said]));
    assert_error(
        Link::new("demo").keep_archive(tree.path("a.lib")).plan(&tree.env(&[WINDOWS])),
        &["not supported on Windows"],
    );

    fs::rename(tree.path("torch/Library/bin/openmp.DLL"), tree.write("elsewhere/OpenMP.dll", "")).unwrap();
    assert_error(recipe(&tree, &[WINDOWS]), &["OpenMP.dll is missing", "torch_cpu.dll", "on PATH"]);
    recipe(&tree, &[WINDOWS, ("PATH", &tree.text("elsewhere"))]).unwrap();
    fs::remove_file(tree.path("torch/Library/lib/c10.lib")).unwrap();
    assert_error(recipe(&tree, &[WINDOWS, ("PATH", &tree.text("elsewhere"))]), &["c10.dll has no import library"]);
    conda_on_windows(&tree, "MSVCP140D");
    assert_error(recipe(&tree, &[WINDOWS]), &["Debug build", "Release"]);
}

#[test]
fn tensorflow_for_windows_is_the_zip_and_not_the_wheel() {
    let tree = Tree::new();
    let session = "extern \"C\" API void TF_NewSession() {}";
    tree.pe(
        "zip/lib/tensorflow.dll",
        &format!("{session} extern \"C\" API auto TF_Version() {{ return \"2.18.1\"; }}"),
        &[],
    );
    let recipe = |dir| tensorflow::Recipe::from_env(&tree.env(&[WINDOWS, ("TENSORFLOW_DIR", dir)]));
    let found = recipe("zip").unwrap();
    assert_eq!((&*found.install.label(), found.plan.pins()[0].anchor()), ("2.18.1+cpu", Some("TF_NewSession")));
    let mut directives = Directives::default();
    found.emit(&tree.env(&[WINDOWS]), &mut directives).unwrap();
    assert!(directives.to_string().contains("TF_NewSession,TF_Version"), "{directives}");

    tree.pe("zip/lib/tensorflow.dll", session, &[]);
    assert_error(recipe("zip"), &["cannot tell the release", "zip/build-version"]);
    tree.write("zip/build-version", "2.17.0\r\n");
    assert_eq!(recipe("zip").unwrap().install.label(), "2.17.0+cpu");
    tree.write("wheel/tensorflow/python/_pywrap_tensorflow_common.dll", "");
    assert_error(recipe("wheel"), &["only Python can use"]);
}

#[test]
fn a_returned_string_is_read_from_code_for_arm() {
    let tree = Tree::new();
    let source =
        "extern \"C\" { auto version() { return \"2.22.0\"; } auto either(int a) { return a ? \"1\" : \"2\"; } }";
    let mut files = vec![tree.mach_o("libone.dylib", "libone.dylib", source, &[])];
    // Near its string, the linker may shorten the code.
    for (name, option) in [("near.so", "-Wl,--relax"), ("far.so", "-Wl,--no-relax")] {
        let flags =
            ["--target=aarch64-linux-gnu", "-fuse-ld=lld", "-nostdlib", "-shared", "-fPIC", "-O1", "source.cpp"];
        tree.run("clang", &[&flags[..], &["-mbranch-protection=bti", option, "-o", name]].concat());
        files.push(files[0].with_file_name(name));
    }
    for file in files {
        let library = SharedObject::open_any(&file).unwrap();
        assert_eq!(library.returned_string(b"version").unwrap(), Some(&b"2.22.0"[..]), "{file:?}");
        assert_eq!(library.returned_string(b"either").unwrap(), None);
    }
}

/// As the official zip has it: each part needs the others by `@rpath`, and has no run path.
#[test]
fn a_dylib_that_dyld_would_miss_is_pinned_too_or_fails_the_build() {
    let tree = Tree::new();
    tree.mach_o("torch/lib/libomp.dylib", "@rpath/libomp.dylib", "void omp() {}", &[]);
    let c10 = "void c10() {} __attribute__((weak)) void torch_soft() {} __thread int torch_own;";
    tree.mach_o(
        "torch/lib/libc10.dylib",
        "@rpath/libc10.dylib",
        c10,
        &["-compatibility_version", "2.1", "-current_version", "2.3"],
    );
    tree.mach_o(
        "torch/lib/libtorch_cpu.dylib",
        "@rpath/libtorch_cpu.dylib",
        CPU,
        &["torch/lib/libc10.dylib", "torch/lib/libomp.dylib"],
    );
    tree.headers("torch/include", "2.15.0");
    let env = tree.env(&[MACOS]);
    recipe(&tree, &[MACOS]).unwrap().emit(&env, &mut Directives::default()).unwrap();
    assert!(
        fs::read_to_string(tree.path("out/torch-link/libc10.tbd")).unwrap().contains("compatibility-version: 2.1.0")
    );

    // Another crate's -ltorch and -lc10 get the pins.
    let main = "void torch_soft(); void omp(); const char *version(); extern __thread int torch_own; int main() { torch_soft(); omp(); version(); return torch_own; }";
    let program = tree.mach_o("program", "", main, &["-Lout/torch-link", "-Ltorch/lib", "-ltorch", "-lc10", "-lomp"]);
    let pins = ["torch_cpu", "c10", "omp"].map(|name| tree.text(&format!("torch/lib/lib{name}.dylib")));
    assert_eq!(SharedObject::open_any(program).unwrap().needed()[1..], pins);

    fs::remove_file(tree.path("torch/lib/libomp.dylib")).unwrap();
    assert_error(
        recipe(&tree, &[MACOS]),
        &["@rpath/libomp.dylib is missing", "libtorch_cpu.dylib", "DYLD_LIBRARY_PATH"],
    );
}

#[test]
fn a_cross_build_takes_the_sysroot_and_warns_of_paths_of_this_machine() {
    let tree = Tree::new();
    let library = |below: &str, args: &[&str]| {
        tree.write("source.c", "void function(void) {}");
        let flags = ["--target=aarch64-linux-gnu", "-fuse-ld=lld", "-nostdlib", "-shared", "source.c", "-o", below];
        let (path, soname) = (tree.write(below, ""), format!("-Wl,-soname,{}", below.rsplit('/').next().unwrap()));
        tree.run("clang", &[&flags[..], &[&soname], args].concat());
        path
    };
    library("image/usr/lib/libc.so.6", &["-Dfunction=other"]);
    let link = Link::new("demo").keep_shared(library("libdemo.so", &["image/usr/lib/libc.so.6"]));
    let plan =
        |vars: &[(&str, &str)]| link.plan(&tree.env(&[&[("TARGET", "aarch64-unknown-linux-gnu")], vars].concat()));
    tree.write("empty/file", "");
    assert_error(plan(&[("TENSORLINK_SYSROOT", "empty")]), &["libc.so.6 is missing", "TENSORLINK_SYSROOT"]);
    assert!(
        plan(&[("TENSORLINK_SYSROOT", "image")]).unwrap().warnings()[0]
            .contains("absolute:<their folder on the target>")
    );
    let placed =
        plan(&[("TENSORLINK_SYSROOT", "image"), ("TENSORLINK_RUNTIME_PATH", "Absolute: '/opt/my app//lib/'")]).unwrap();
    assert_eq!((placed.pins()[0].needed_name(), placed.warnings()), ("/opt/my app/lib/libdemo.so", &[][..]));

    // Only a sysroot can show that the target lacks a library which every Linux has.
    for name in ["libz.so.1", "librare.so.1"] {
        library(&format!("elsewhere/{name}"), &["-Dfunction=other"]);
        let link = Link::new("demo").keep_shared(library("libuser.so", &[&format!("elsewhere/{name}")]));
        let plan =
            |root| link.plan(&tree.env(&[("TARGET", "aarch64-unknown-linux-gnu"), ("TENSORLINK_SYSROOT", root)]));
        assert_error(plan("image"), &[&format!("{name} is missing")]);
        assert_eq!(plan("").is_ok(), name == "libz.so.1");
    }
    assert_error(
        RuntimePath::from_env(&tree.env(&[("TENSORLINK_RUNTIME_PATH", "absolute:lib")])),
        &["does not start with /"],
    );
}

#[test]
fn a_static_cross_build_takes_what_its_archives_need_from_the_sysroot() {
    let tree = Tree::new();
    let compiler = ["clang", "--target=aarch64-linux-gnu"];
    let source = "void rare(void); __attribute__((constructor)) static void start(void) { rare(); }";
    let link = Link::new("demo").keep_archive(tree.archive("libdemo.a", "rcs", &compiler, &[("demo.o", source)]));
    let rare = tree.archive("image/opt/chosen/librare.a", "rcs", &compiler, &[("rare.o", "void rare(void) {}")]);
    // Debian's alternatives are such links, whose targets exist only in the sysroot.
    std::fs::create_dir_all(tree.path("image/usr/lib")).unwrap();
    std::os::unix::fs::symlink("/opt/chosen/librare.a", tree.path("image/usr/lib/librare.a")).unwrap();
    let plan = |root| link.plan(&tree.env(&[("TARGET", "aarch64-unknown-linux-gnu"), ("TENSORLINK_SYSROOT", root)]));
    tree.write("empty/file", "");
    assert_error(plan("empty"), &["no library defines rare"]);
    assert_eq!(plan("image").unwrap().archives().last(), Some(&rare));
}
