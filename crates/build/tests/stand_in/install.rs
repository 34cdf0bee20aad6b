use crate::support::*;
use std::fs;
use tensorlink_build::torch::{Backend, Dependency, Recipe, locate};
use tensorlink_build::{Directives, Env, Result};

fn recipe(tree: &Tree, vars: &[(&str, &str)]) -> Result<Recipe> {
    Recipe::from_env(&tree.env(&[&[("LIBTORCH", "torch")], vars].concat()))
}

fn kept(recipe: &Recipe) -> Vec<String> {
    let kept = recipe.plan.pins().iter().filter(|pin| pin.anchor().is_some());
    kept.map(|pin| pin.path().file_name().unwrap().display().to_string()).collect()
}

#[test]
fn backends_and_variant_come_from_the_files() {
    let tree = Tree::new();
    tree.libtorch("torch", "2.13.0", false);
    assert_eq!(recipe(&tree, &[]).unwrap().install.label(), "2.13.0+cpu");
    for (library, label, backend) in [
        ("torch_hip", "2.13.0+rocm7.1", Backend::Rocm),
        ("torch_xpu", "2.13.0+xpu", Backend::Xpu),
        ("torch_cuda", "2.13.0+cu130", Backend::Cuda),
    ] {
        let file = tree.library(&format!("torch/lib/lib{library}.so"), "void gpu(void) {}", &[]);
        tree.write("torch/build-version", format!("\u{feff}{label}\r\n"));
        let found = recipe(&tree, &[("TENSORLINK_REQUIRE", backend.name())]).unwrap();
        assert_eq!((found.install.label(), &found.backends[..]), (label.to_owned(), &[Backend::Cpu, backend][..]));
        assert_eq!(kept(&found), [&format!("lib{library}.so"), "libtorch_cpu.so", "libc10.so"]);
        fs::remove_file(file).unwrap();
    }
    tree.library(
        "torch/lib/libtorch_cpu.so",
        "const char *_ZN2at3mps12is_availableEv(void) { return \"2.13.0\"; }",
        &[],
    );
    assert_eq!(recipe(&tree, &[]).unwrap().backends, [Backend::Cpu, Backend::Mps]);
}

#[test]
fn a_required_backend_that_is_absent_fails_and_points_to_one_that_has_it() {
    let tree = Tree::new();
    tree.libtorch("torch", "2.13.0", false);
    let required = [("TENSORLINK_REQUIRE", "CUDA, cpu"), ("VIRTUAL_ENV", "venv")];
    assert_error(
        recipe(&tree, &required),
        &["CUDA is required, but this libtorch is a CPU-only build", "2.13.0+cpu", "from LIBTORCH"],
    );
    tree.libtorch("venv/lib/python3.12/site-packages/torch", "2.15.0", true);
    assert_error(recipe(&tree, &required), &["also:", "2.15.0+cuda", "set LIBTORCH to"]);
    assert_error(
        recipe(&tree, &[("TENSORLINK_REQUIRE", "gpu")]),
        &["unknown backend, \"gpu\"", "cpu,cuda,rocm,xpu,mps"],
    );
}

#[test]
fn a_backend_can_be_left_out_but_not_lost() {
    let tree = Tree::new();
    tree.libtorch("torch", "2.13.0", true);
    let cpu = ("TENSORLINK_BACKENDS", "cpu");
    assert_eq!(kept(&recipe(&tree, &[cpu]).unwrap()), ["libtorch_cpu.so", "libc10.so"]);
    assert_error(recipe(&tree, &[cpu, ("TENSORLINK_REQUIRE", "cuda")]), &["both required and left out"]);

    tree.library("torch/lib/libtorch.so", "", &["torch/lib/libtorch_cuda.so"]);
    fs::remove_file(tree.path("torch/lib/libtorch_cuda.so")).unwrap();
    assert_error(recipe(&tree, &[]), &["libtorch_cuda.so is missing", "lib/libtorch.so"]);
    assert_eq!(recipe(&tree, &[cpu]).unwrap().backends, [Backend::Cpu]);
}

#[test]
fn the_string_abi_is_read_and_a_contradiction_is_one_line() {
    let tree = Tree::new();
    tree.libtorch("torch", "2.4.1", false);
    tree.library("torch/lib/libc10.so", &c10_source(false), &[]);
    assert_eq!(
        recipe(&tree, &[("LIBTORCH_CXX11_ABI", "0")]).unwrap().install.cxx_settings().defines,
        ["_GLIBCXX_USE_CXX11_ABI=0"]
    );
    let message = recipe(&tree, &[("LIBTORCH_CXX11_ABI", "1")]).unwrap_err().to_string();
    assert!(message.contains("pre-C++11") && !message.contains('\n'), "{message}");
}

#[test]
fn the_release_decides_the_standard_and_whether_it_is_supported() {
    let tree = Tree::new();
    let with = |version| {
        tree.libtorch("torch", version, false);
        recipe(&tree, &[])
    };
    assert_error(with("1.12.1"), &["1.12.1 is too old", "1.13"]);
    for (version, standard, warnings) in
        [("1.13.0", 17, 0), ("2.11.0", 17, 0), ("2.16.3", 20, 0), ("2.17.0", 20, 1), ("3.0.0", 20, 1)]
    {
        let recipe = with(version).unwrap();
        assert_eq!((recipe.install.cxx_settings().standard, recipe.warnings.len()), (standard, warnings), "{version}");
    }
}

#[test]
fn headers_and_libraries_of_different_installs_are_refused() {
    let tree = Tree::new();
    tree.libtorch("torch", "2.13.0", false);
    tree.libtorch("other", "2.13.1", false);
    assert_error(recipe(&tree, &[("LIBTORCH_INCLUDE", "other")]), &["other/include (2.13.1)", "torch/lib (2.13.0)"]);
    assert_error(recipe(&tree, &[("LIBTORCH_LIB", "other")]), &["torch/include (2.13.0)", "other/lib (2.13.1)"]);

    // With no headers of its own, only the library itself can tell.
    fs::remove_dir_all(tree.path("torch/include")).unwrap();
    assert_eq!(
        recipe(&tree, &[("LIBTORCH_INCLUDE", "other/include")]).unwrap().install.include_dir,
        tree.path("other/include")
    );
    tree.headers("torch/include", "2.14.0");
    assert_error(recipe(&tree, &[]), &["different installs", "2.14.0", "no trace"]);

    // The library need not hold its version as a string, so the package's word counts, unless the headers record more.
    tree.write("torch/build-version", "2.14.0+cpu");
    assert_eq!(recipe(&tree, &[]).unwrap().install.label(), "2.14.0+cpu");
    tree.write("torch/include/caffe2/core/macros.h", "  {\"CXX_FLAGS\", \"-O2 -DNOT_IN_THE_LIBRARY\"}, \\\n");
    assert_error(recipe(&tree, &[]), &["different installs", "no trace"]);
}

#[test]
fn another_architecture_or_platform_is_refused() {
    let tree = Tree::new();
    tree.libtorch("torch", "2.13.0", false);
    assert_error(
        recipe(&tree, &[("TARGET", "s390x-unknown-linux-gnu")]),
        &[&format!("is for {}", std::env::consts::ARCH), "the target is s390x"],
    );
    assert_error(recipe(&tree, &[("TARGET", "x86_64-pc-windows-msvc")]), &["is for Linux, but the target is Windows"]);
    assert_error(recipe(&tree, &[("TARGET", "x86_64-pc-windows-gnu")]), &["not supported", "msvc"]);
    assert_error(
        recipe(&tree, &[("CARGO_CFG_TARGET_FEATURE", "crt-static,sse2")]),
        &["+crt-static", "libtorch_cpu.so"],
    );
}

#[test]
fn static_or_shared_follows_the_setting_and_the_files() {
    let tree = Tree::new();
    tree.libtorch("torch", "2.6.0", false);
    let is_static = |setting| {
        locate(&tree.env(&[("LIBTORCH", "torch"), ("LIBTORCH_STATIC", setting)])).map(|install| install.is_static)
    };
    assert_error(is_static("1"), &["asks for a static link", "only shared libraries", "libtorch_cpu.a"]);
    tree.archive("torch/lib/libc10.a", "qc", &["cc"], &[("a.o", &c10_source(true))]);
    tree.archive("torch/lib/libtorch_cpu.a", "qc", &["cc"], &[("b.o", &announces("cpu"))]);
    assert_eq!(["", "OFF", "1"].map(|setting| is_static(setting).unwrap()), [false, false, true]);
    fs::remove_file(tree.path("torch/lib/libtorch_cpu.so")).unwrap();
    assert!(is_static("").unwrap());
    assert_error(is_static("0"), &["asks for a shared link", "only static archives"]);

    tree.library("torch/lib/libtorch_cuda.so", "", &[]);
    assert_error(recipe(&tree, &[]), &["libtorch_cuda.a is missing", "libtorch_cuda.so"]);
    fs::remove_file(tree.path("torch/lib/libtorch_cuda.so")).unwrap();
    tree.write("torch/share/cmake/Torch/TorchConfig.cmake", "append_wholearchive_lib_if_found(torch_cuda)");
    assert_error(recipe(&tree, &[]), &["libtorch_cuda.a is missing", "TorchConfig.cmake"]);
    assert_eq!(recipe(&tree, &[("TENSORLINK_BACKENDS", "cpu")]).unwrap().plan.registrars().len(), 1);
}

#[test]
fn dependents_read_back_what_was_published() {
    let tree = Tree::new();
    tree.libtorch("torch", "2.13.0", true);
    let (recipe, mut directives) = (recipe(&tree, &[]).unwrap(), Directives::default());
    recipe.emit(&tree.env(&[]), &mut directives).unwrap();
    let directives = directives.to_string() + "cargo::metadata=FORMAT=1";
    let published = directives.lines().filter_map(|line| line.strip_prefix("cargo::metadata=")?.split_once('='));
    let env: Env = published.map(|(key, value)| (format!("DEP_TENSORLINK_{key}"), value)).collect();
    let read = Dependency::from_env(&env).unwrap().unwrap();
    assert_eq!(
        (read.cxx, read.backends, read.lib_dir),
        (recipe.install.cxx_settings(), recipe.backends, recipe.install.lib_dir)
    );

    assert!(Dependency::from_env(&Env::from_iter([("DEP_TENSORLINK_FORMAT", "1")])).unwrap().is_none());
    assert_error(Dependency::from_env(&Env::default()), &["direct dependents"]);
}
