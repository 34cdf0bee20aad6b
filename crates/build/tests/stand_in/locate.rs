use crate::support::*;
use std::fs;
use std::os::unix::fs::symlink;
use tensorlink_build::torch::{Recipe, locate};

const WHEEL: &str = "venv/lib/python3.12/site-packages/torch";

/// Puts this machine's own program on the tree's `PATH`.
fn install_program(tree: &Tree, name: &str) {
    tree.script(&format!("bin/{name}"), &format!("exec /usr/bin/{name} \"$@\""));
}

#[test]
fn any_folder_near_an_install_names_it() {
    let tree = Tree::new();
    let (zip, wheel) = (tree.libtorch("unzipped/libtorch", "2.13.0", false), tree.libtorch(WHEEL, "2.15.0", false));
    tree.libtorch("venv/lib/python3.9/site-packages/torch", "2.4.1", false);
    let near_zip = ["", "/", "/lib", "/include", "/lib/libtorch_cpu.so", "/.."]
        .map(|rest| (format!("unzipped/libtorch{rest}"), &zip));
    let near_wheel = ["venv", "venv/lib/python3.12", "venv/lib/python3.12/site-packages", WHEEL]
        .map(|path| (path.to_owned(), &wheel));
    for (typed, root) in near_zip.into_iter().chain(near_wheel) {
        for setting in ["LIBTORCH", "LIBTORCH_LIB"] {
            assert_eq!(locate(&tree.env(&[(setting, &typed)])).unwrap().root(), root, "{setting}={typed}");
        }
    }
}

#[test]
fn places_are_tried_in_the_documented_order() {
    let tree = Tree::new();
    for root in ["named", "pc", WHEEL, "conda", "packages/torch", "loader", "sysroot/usr/local", "sysroot/usr"] {
        tree.libtorch(root, "2.13.0", false);
    }
    tree.write("packages/torch/__init__.py", "raise SystemExit('torch must not be imported')");
    // A folder of this name beside the project must not be taken for the package.
    tree.write("torch/__init__.py", "");
    let escaped = tree.text("pc/lib").replace(' ', "\\ ").replace('\'', "\\'");
    tree.write(
        "pc/libtorch.pc",
        format!("Name: libtorch\nDescription: stand-in\nVersion: 2.13.0\nLibs: -L{escaped} -ltorch\n"),
    );
    install_program(&tree, "python3");
    install_program(&tree, "pkg-config");

    let settings = [
        ("LIBTORCH", "named", "named"),
        ("PKG_CONFIG_PATH", "pc", "pc"),
        ("VIRTUAL_ENV", "venv", WHEEL),
        ("CONDA_PREFIX", "conda", "conda"),
        ("PYTHONPATH", "packages", "packages/torch"),
        ("LD_LIBRARY_PATH", "loader/lib", "loader"),
        ("UNUSED", "", "sysroot/usr/local"),
    ]
    .map(|(name, value, root)| (name, tree.text(value), tree.path(root)));
    for first in 0..settings.len() {
        let vars: Vec<_> = settings[first..].iter().map(|(name, value, _)| (*name, value.as_str())).collect();
        assert_eq!(locate(&tree.env(&vars)).unwrap().root(), settings[first].2);
    }

    let both =
        tree.env(&[("LIBTORCH_USE_PYTORCH", "1"), ("LIBTORCH", "named"), ("PYTHONPATH", &tree.text("packages"))]);
    let recipe = Recipe::from_env(&both).unwrap();
    assert_eq!(recipe.install.root(), tree.path("packages/torch"));
    assert_eq!(recipe.warnings, ["LIBTORCH is ignored, because LIBTORCH_USE_PYTORCH is set"]);
    assert_eq!(
        locate(&tree.env(&[("LIBTORCH_USE_PYTORCH", "0"), ("LIBTORCH", "named")])).unwrap().root(),
        tree.path("named")
    );
}

#[test]
fn an_unusable_explicit_choice_is_an_error_though_another_install_is_there() {
    let tree = Tree::new();
    tree.libtorch("sysroot/usr", "2.13.0", false);
    tree.write("windows/lib/torch_cpu.dll", "");
    tree.write("libtorch.zip", "");
    tree.write("runtime/lib/libtorch_cpu.so.1.13", "");
    let named = |value| locate(&tree.env(&[("LIBTORCH", value)]));
    assert_error(named("absent"), &["does not exist", &format!("relative to {}", tree.text(""))]);
    assert_error(named("windows"), &["for Windows"]);
    assert_error(named("libtorch.zip"), &["unpacked"]);
    assert_error(named("runtime"), &["development package"]);
    assert_error(locate(&tree.env(&[("LIBTORCH_USE_PYTORCH", "yes")])), &["no python3 on PATH", "pip install torch"]);
    assert_error(locate(&tree.env(&[("LIBTORCH_INCLUDE", "windows")])), &["LIBTORCH_INCLUDE", "has none"]);
}

#[test]
fn not_found_lists_each_place_and_the_fix() {
    let tree = Tree::new();
    install_program(&tree, "python3");
    let places = [
        "LIBTORCH",
        "pkg-config",
        "VIRTUAL_ENV",
        "CONDA_PREFIX",
        "has no package torch",
        "LD_LIBRARY_PATH",
        "sysroot/usr/local",
    ];
    assert_error(locate(&tree.env(&[])), &[&places[..], &["not found", "python3 -m pip install torch"]].concat());
}

#[test]
fn a_detected_install_that_is_unusable_is_passed_over_aloud() {
    let tree = Tree::new();
    tree.libtorch("broken", "2.13.0", false);
    fs::remove_dir_all(tree.path("broken/include")).unwrap();
    let env = tree.env(&[("LD_LIBRARY_PATH", &tree.text("broken/lib"))]);
    assert_error(locate(&env), &["not found", "LD_LIBRARY_PATH", "has no headers"]);
    tree.libtorch("sysroot/usr", "2.13.0", false);
    let recipe = Recipe::from_env(&env).unwrap();
    assert_eq!(recipe.install.root(), tree.path("sysroot/usr"));
    assert!(recipe.warnings[0].contains("passed over the libtorch from LD_LIBRARY_PATH"));

    // The active environment is as good as named, unless its torch is only of the wrong kind.
    assert_error(locate(&tree.env(&[("CONDA_PREFIX", "broken")])), &["has no headers", "CONDA_PREFIX=broken"]);
    assert_error(
        locate(&tree.env(&[("CONDA_PREFIX", "broken"), ("LIBTORCH_STATIC", "1")])),
        &["not found", "with archives"],
    );
}

#[test]
fn links_in_the_path_are_not_resolved() {
    let tree = Tree::new();
    symlink(tree.libtorch("libtorch-2.13", "2.13.0", false), tree.path("current")).unwrap();
    let recipe = Recipe::from_env(&tree.env(&[("LIBTORCH", "current")])).unwrap();
    assert_eq!(recipe.plan.pins()[0].needed_name(), tree.text("current/lib/libtorch_cpu.so"));
}

#[test]
fn fetched_installs_come_last_with_gpu_builds_first_and_unfinished_ones_never() {
    let tree = Tree::new();
    let store = "home/.cache/tensorlink/installs/v1";
    for (name, version, cuda) in [
        ("torch-2.15.0+cpu-conda", "2.15.0", false),
        ("torch-2.9.0+cu128-archive", "2.9.0", true),
        ("torch-2.13.0+cu130-pip", "2.13.0", true),
        (".staging", "2.16.0", true),
    ] {
        tree.libtorch(&format!("{store}/{name}"), version, cuda);
    }
    let found = |vars| locate(&tree.env(vars)).map(|install| (install.version.to_string(), install.source));
    assert_eq!(found(&[]).unwrap(), ("2.13.0".into(), "cargo tensorlink fetch".into()));
    assert_error(found(&[("TENSORLINK_FETCH_DIR", "elsewhere")]), &["cargo tensorlink fetch: has installed none"]);
    tree.libtorch("sysroot/usr", "2.1.0", false);
    assert_eq!(found(&[]).unwrap().0, "2.1.0");
}
