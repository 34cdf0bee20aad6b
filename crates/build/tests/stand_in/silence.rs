//! What would give a wrong result is an error, since cargo hides warnings.

use crate::support::*;
use tensorlink_build::torch::{Recipe, locate};
use tensorlink_build::{Directives, Link, cc, check_spelling};

#[test]
fn a_misspelt_setting_is_refused_with_the_nearest_name() {
    let tree = Tree::new();
    tree.libtorch("torch", "2.15.0", false);
    let recipe = |name, value| Recipe::from_env(&tree.env(&[("LIBTORCH", "torch"), (name, value)]));
    for (wrong, right) in [
        ("TENSORLINK_REQUIRES", "TENSORLINK_REQUIRE"),
        ("TENSORLINK_REQUIRE_CUDA", "TENSORLINK_REQUIRE"),
        ("tensorlink_require", "TENSORLINK_REQUIRE"),
        ("TENSOR_LINK_REQUIRE", "TENSORLINK_REQUIRE"),
        ("TENSORLNIK_REQUIRE", "TENSORLINK_REQUIRE"),
        ("TENSORLINK_SYS_REQUIRE", "TENSORLINK_REQUIRE"),
        ("TENSORLINK_BACKEND", "TENSORLINK_BACKENDS"),
        ("TENSORLINK_RUNTIME", "TENSORLINK_RUNTIME_PATH"),
        ("TENSORLINK_STATIC_OP", "TENSORLINK_STATIC_OPS"),
        ("AARCH64_APPLE_DARWIN_TENSORLINK_REQUIRED", "AARCH64_APPLE_DARWIN_TENSORLINK_REQUIRE"),
    ] {
        let message = recipe(wrong, "cpu").unwrap_err().to_string();
        assert!(message.starts_with(wrong) && message.ends_with(&format!("write {right}")), "{message}");
    }
    for own in [
        "TENSORLINK_REPOSITORY",
        "TENSORLINK_DIR",
        "TENSORLINK_CRATE",
        "TENSORLINK_TEST_CACHE",
        "TENSORLINK_TCH_LIBTORCH",
        "TENSORRT_TRACE",
    ] {
        recipe(own, "x").unwrap();
    }
    for (word, right) in [("tch", "write torch"), ("torch_sys", "write torch"), ("TF", "write tensorflow")] {
        assert_error(recipe("TENSORLINK_RUNTIME_PATH", format!("{word}:system").leak()), &[word, right]);
    }
    recipe("TENSORLINK_RUNTIME_PATH", "torchvision:system, touch:system, libtorch:absolute").unwrap();

    let env = tree.env(&[]);
    check_spelling(&env).unwrap();
    assert!(
        ["REQUIRES", "BACKEND", "RUNTIME"].iter().all(|slip| env.watched().0.contains(&format!("TENSORLINK_{slip}")))
    );
}

#[test]
fn a_damaged_install_is_not_passed_over_for_another() {
    let tree = Tree::new();
    tree.libtorch("own", "2.15.0", true);
    tree.libtorch("sysroot/usr", "2.13.0", false);
    tree.write("own/lib/libc10.so", "cut short");
    let env = tree.env(&[("LD_LIBRARY_PATH", &tree.text("own/lib"))]);
    assert_error(locate(&env), &["own/lib/libc10.so", "LD_LIBRARY_PATH", "set LIBTORCH to another install"]);
}

#[test]
fn one_of_several_libraries_of_the_system_is_never_guessed() {
    let tree = Tree::new();
    let source = "void only_sgemm(void); __attribute__((constructor)) static void start(void) { only_sgemm(); }";
    let link = Link::new("demo").keep_archive(tree.archive("libdemo.a", "qc", &["cc"], &[("a.o", source)]));
    let env = tree.env(&[("LD_LIBRARY_PATH", &tree.text("blas"))]);
    tree.library("blas/liblp64.so", "void only_sgemm(void) {}", &[]);
    assert_eq!(link.plan(&env).unwrap().pins().len(), 1);
    tree.library("blas/libilp64.so", "void only_sgemm(void) {}", &[]);
    assert_error(link.plan(&env), &["several libraries define only_sgemm", "liblp64.so", "libilp64.so"]);
}

#[test]
fn a_changed_shim_changes_the_arguments_of_rustc() {
    let tree = Tree::new();
    tree.libtorch("torch", "2.11.0", false);
    let env = tree.env(&[("LIBTORCH", "torch")]);
    let directives = |source: &str| {
        let mut directives = Directives::default();
        tree.write("cxx/own.cpp", source);
        locate(&env).unwrap().shim("own", &tree.path("cxx")).unit("own.cpp").compile(&env, &mut directives).unwrap();
        directives.to_string()
    };
    let first = directives("int answer = 1;");
    assert_ne!(first, directives("int answer = 2;"));
    assert_eq!(first, directives("int answer = 1;"));
}

#[test]
fn a_flag_that_changes_layouts_stops_a_crates_own_cxx() {
    let tree = Tree::new();
    tree.libtorch("torch", "2.11.0", false);
    let settings = locate(&tree.env(&[("LIBTORCH", "torch")])).unwrap().cxx_settings();
    let compile = |flag: &str| {
        let (mut build, host) = (cc::Build::new(), format!("{}-unknown-linux-gnu", std::env::consts::ARCH));
        build.target(&host).host(&host).opt_level(0).out_dir(tree.path("out")).cargo_metadata(false).flag(flag);
        let mut compiler = settings.configure(&mut build).get_compiler().to_command();
        compiler.arg("-fsyntax-only").arg(tree.write("own.cpp", "")).output().unwrap()
    };
    assert!(compile("-DOWN").status.success());
    let said = String::from_utf8(compile("-D_GLIBCXX_DEBUG").stderr).unwrap();
    assert!(said.contains("take -D_GLIBCXX_DEBUG out of CXXFLAGS"), "{said}");
}
