//! The libraries that supply an archive are followed to the end, and are never guessed.

use crate::support::*;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use tensorlink_build::torch::Recipe;
use tensorlink_build::{Link, LinkPlan, Result};

const MAIN: &str = "fn main() {}";
const CC: &[&str] = &["cc"];

/// Returns an archive whose registrar calls these functions.
fn caller(tree: &Tree, functions: &[&str]) -> PathBuf {
    let calls: String = functions.iter().map(|name| format!("void {name}(void); {name}();")).collect();
    let source = format!("__attribute__((constructor)) static void start(void) {{ {calls} }}");
    tree.archive("libtop.a", "qcs", CC, &[("user.o", &source)])
}

fn calls(function: &str, other: &str) -> String {
    format!("void {other}(void); void {function}(void) {{ {other}(); }}")
}

fn prints(function: &str) -> String {
    format!("#include <stdio.h>\nvoid {function}(void) {{ puts(\"{function}\"); }}")
}

fn names(plan: &LinkPlan) -> Vec<String> {
    let mut names: Vec<_> =
        plan.suppliers().iter().map(|path| path.file_name().unwrap().display().to_string()).collect();
    names.sort();
    names
}

#[track_caller]
fn assert_runs(tree: &Tree, link: &Link, printed: &str) {
    let env = tree.env(&[]);
    let plan = link.plan(&env).unwrap();
    for linker in LINKERS {
        let program = tree.link(&plan, &env, MAIN, &[&format!("-Clink-arg=-fuse-ld={linker}")]);
        assert_eq!(output(&program).unwrap(), [printed], "{linker}");
    }
}

#[test]
fn a_weak_definition_leads_to_what_it_calls() {
    let tree = Tree::new();
    let weak = |function, other| format!("__attribute__((weak)) void {function}(void); {}", calls(function, other));
    let members = [("one.o", &*weak("instance", "inner")), ("two.o", &weak("inner", "assemble"))];
    let templates = tree.archive("libtemplates.a", "qcs", CC, &members);
    let assembler = tree.archive("libassembler.a", "qcs", CC, &[("assemble.o", &prints("assemble"))]);
    let link = Link::new("demo").keep_archive(caller(&tree, &["instance"])).dependency(assembler).dependency(templates);
    assert_runs(&tree, &link, "assemble");
}

#[test]
fn a_later_archive_may_lead_back_into_an_earlier_one_and_on_from_there() {
    let tree = Tree::new();
    let members = [("first.o", &*calls("first", "second")), ("third.o", &calls("third", "last"))];
    let earlier = tree.archive("libearlier.a", "qcs", CC, &members);
    let later = tree.archive("liblater.a", "qcs", CC, &[("second.o", &calls("second", "third"))]);
    let last = tree.library("liblast.so", &prints("last"), &[]);
    let link = Link::new("demo").keep_archive(caller(&tree, &["first"]));
    assert_runs(&tree, &link.dependency(earlier).dependency(later).dependency(last), "last");
}

#[test]
fn a_shared_library_that_does_not_name_its_needs_gets_them() {
    let tree = Tree::new();
    let interface = tree.library("libinterface.so", &calls("gemm", "threaded"), &[]);
    let link = Link::new("demo").keep_archive(caller(&tree, &["gemm"])).dependency(interface);
    let link = link.search_dir(tree.path("own"));
    assert_error(link.plan(&tree.env(&[])), &["no library defines threaded", "libinterface.so"]);

    // The program would not export this archive's function.
    tree.archive("own/libcore.a", "qcs", CC, &[("core.o", &prints("core"))]);
    tree.library("own/libthread.so", &calls("threaded", "core"), &[]);
    assert_error(link.plan(&tree.env(&[])), &["no library defines core", "libthread.so"]);
    tree.library("own/libcore.so.2", &prints("core"), &[]);
    assert_runs(&tree, &link, "core");

    tree.library("own/libsequential.so", &calls("threaded", "core"), &[]);
    assert_error(link.plan(&tree.env(&[])), &["several libraries define threaded", "libthread", "libsequential"]);
}

#[test]
fn an_unnamed_library_is_taken_only_for_a_symbol_that_no_other_has() {
    let tree = Tree::new();
    let link = Link::new("demo").keep_archive(caller(&tree, &["one", "two", "three"])).search_dir(tree.path("own"));
    let plan = || link.plan(&tree.env(&[]));
    tree.library("own/libwide.so", "void one(void) {} void two(void) {} void three(void) {}", &[]);
    tree.library("own/libblas.so", "void one(void) {} void two(void) {}", &[]);
    assert_eq!(names(&plan().unwrap()), ["libwide.so"]);
    tree.library("own/liblapack.so", "void three(void) {}", &[]);
    assert_error(plan(), &["several libraries define one", "libwide.so", "libblas.so"]);
}

const MKL: [(&str, &str, &str); 9] = [
    ("mkl_gf_ilp64", "sgemm_", "threaded"),
    ("mkl_gf_lp64", "sgemm_", "threaded"),
    ("mkl_intel_ilp64", "sgemm_", "threaded"),
    ("mkl_intel_lp64", "sgemm_", "threaded"),
    ("mkl_gnu_thread", "threaded", "core"),
    ("mkl_intel_thread", "threaded", "core"),
    ("mkl_sequential", "threaded", "core"),
    ("mkl_tbb_thread", "threaded", "core"),
    ("mkl_core", "core", "sync"),
];

/// Makes a static libtorch that calls BLAS, and in the folder `mkl` every layer of MKL, named as pip names them.
fn install(compiler: &str, blas: &str) -> Tree {
    let tree = Tree::new();
    let source = "void sgemm_(void); __attribute__((constructor)) static void start(void) { sgemm_(); }";
    let members = ["CPUBlas.cpp.o", "Add.cpp.DEFAULT.cpp.o", "Add.cpp.AVX512.cpp.o", "Add.cpp.AVX2.cpp.o"];
    tree.archive("torch/lib/libtorch_cpu.a", "qcs", &[compiler], &members.map(|name| (name, source)));
    tree.archive("torch/lib/libc10.a", "qcs", CC, &[("c10.o", &c10_source(true))]);
    tree.headers("torch/include", "2.6.0");
    let strings = format!("  {{\"BUILD_TYPE\", \"Release\"}}, \\\n  {{\"BLAS_INFO\", \"{blas}\"}}, \\\n");
    tree.write("torch/include/caffe2/core/macros.h", strings);
    for (library, function, other) in MKL {
        tree.library(&format!("mkl/lib{library}.so.2"), &calls(function, other), &[]);
    }
    tree
}

fn plan(tree: &Tree, library_path: &str) -> Result<LinkPlan> {
    Ok(Recipe::from_env(&tree.env(&[("LIBTORCH", "torch"), ("LD_LIBRARY_PATH", &tree.text(library_path))]))?.plan)
}

#[test]
fn the_layers_of_mkl_are_those_that_pytorch_takes() {
    let layers = |threading| ["core", "intel_lp64", threading].map(|layer| format!("libmkl_{layer}.so.2"));
    for (compiler, threading) in [("gcc", "gnu_thread"), ("clang", "intel_thread")] {
        let tree = install(compiler, "mkl");
        let assert_takes = |threading| {
            let plan = plan(&tree, "mkl").unwrap();
            assert_eq!((names(&plan).len(), plan.warnings()), (3, &[][..]));
            assert!(layers(threading).iter().all(|layer| names(&plan).contains(layer)), "{:?}", names(&plan));
        };
        assert_takes(threading);
        tree.write("torch/include/ATen/Config.h", "#define AT_MKL_SEQUENTIAL() 1\r\n");
        assert_takes("sequential");
    }
}

#[test]
fn mkl_is_also_known_from_the_cmake_package_and_found_by_cmakes_cache() {
    let tree = install("gcc", "");
    tree.write("torch/share/cmake/Torch/TorchConfig.cmake", "");
    let targets = "set_target_properties(torch_cpu PROPERTIES INTERFACE_LINK_LIBRARIES \"c10;caffe2::mkl\")";
    tree.write("torch/share/cmake/Caffe2/Caffe2Targets.cmake", targets);
    assert_eq!(names(&plan(&tree, "mkl").unwrap())[2], "libmkl_intel_lp64.so.2");
    let install = tensorlink_build::torch::locate(&tree.env(&[("LIBTORCH", "torch")])).unwrap();
    assert_eq!(install.built_with().blas.as_deref(), Some("mkl"));
    assert_error(plan(&tree, "none"), &["built with MKL, and libmkl_intel_lp64 was not found", "LD_LIBRARY_PATH"]);

    let find = "cmake_minimum_required(VERSION 3.18)\nproject(torch NONE)\n\
                find_library(MKL_LIBRARIES_mkl_intel_lp64_LIBRARY NAMES libmkl_intel_lp64.so.2 PATHS mkl)\n";
    tree.write("CMakeLists.txt", find);
    tree.run("cmake", &["-G", "Ninja", "-B", "torch/build"]);
    assert_eq!(names(&plan(&tree, "none").unwrap()).len(), 3);
}

#[test]
fn of_several_versions_of_a_blas_none_is_guessed() {
    let tree = install("gcc", "open");
    let first = tree.library("blas/libopenblas.so.0.3", "void sgemm_(void) {}", &[]);
    symlink(&first, tree.path("blas/libopenblas.so.0")).unwrap();
    assert_eq!(names(&plan(&tree, "blas").unwrap()).len(), 1);

    let second = tree.library("blas/libopenblas.so.1", "void sgemm_(void) {}", &[]);
    assert_error(plan(&tree, "blas"), &["several versions of libopenblas", "libopenblas.so.0", "libopenblas.so.1"]);
    symlink(second, tree.path("torch/lib/libopenblas.so")).unwrap();
    assert_eq!(names(&plan(&tree, "blas").unwrap()).len(), 1);
}

#[test]
fn another_blas_is_taken_only_from_the_installs_own_folder() {
    for (blas, cause) in [("apl", "the BLAS `apl`, and libarmpl_lp64_mp was not found"), ("", "does not say which")] {
        let tree = install("gcc", blas);
        let other = tree.library("other/libother.so", "void sgemm_(void) {}", &[]);
        assert_error(plan(&tree, "other"), &[cause, "32-bit integers"]);
        fs::copy(other, tree.path("torch/lib/libother.so")).unwrap();
        assert_eq!(names(&plan(&tree, "other").unwrap()), ["libother.so"]);
    }
}

#[test]
fn an_install_says_how_it_was_built() {
    for (compiler, title) in [("gcc", "GCC"), ("clang", "clang")] {
        let tree = install(compiler, "open");
        tree.write("torch/include/ATen/Config.h", "#define AT_PARALLEL_OPENMP 1\n");
        let install = tensorlink_build::torch::locate(&tree.env(&[("LIBTORCH", "torch")])).unwrap();
        let version = std::process::Command::new(compiler).args(["-dumpfullversion", "-dumpversion"]).output().unwrap();
        let version = String::from_utf8(version.stdout).unwrap();
        assert_eq!(
            install.built_with().to_string(),
            format!("Release, {title} {}, OpenBLAS, OpenMP, kernels for AVX2 and AVX512", version.trim())
        );
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn cxx_for_optimised_archives_gets_their_kind_of_compiler() {
    for (built_by, needed) in [("gcc", "g++"), ("clang", "clang++")] {
        let tree = install(built_by, "open");
        let install = tensorlink_build::torch::locate(&tree.env(&[("LIBTORCH", "torch")])).unwrap();
        for given in ["g++", "clang++"] {
            let mut build = cc::Build::new();
            let triple = "x86_64-unknown-linux-gnu";
            build.compiler(given).target(triple).host(triple).opt_level(0).out_dir(tree.path("")).cargo_metadata(false);
            let tool = install.cxx_settings().configure(&mut build).get_compiler();
            assert_eq!(tool.path().to_str(), Some(needed), "{built_by}, {given}");
        }
    }
}
