use crate::support::*;
use std::path::PathBuf;
use tensorlink_build::tensorflow::{Recipe, locate};
use tensorlink_build::torch;

/// A stand-in TensorFlow in `dir`, whose main library has this name.
fn install(tree: &Tree, dir: &str, main: &str, version: &str, gpu: bool) -> PathBuf {
    let framework = format!("{dir}/libtensorflow_framework.so.2");
    tree.library(&framework, "void TF_NewStatus(void) {}", &[]);
    let kernels = if gpu { "__attribute__((section(\".nv_fatbin\"))) char kernels[] = \"x\";" } else { "" };
    let source =
        format!("void TF_NewSession(void) {{}} const char *TF_Version(void) {{ return \"{version}\"; }} {kernels}");
    tree.library(&format!("{dir}/{main}"), &source, &[&framework]);
    tree.path(dir)
}

fn classic(tree: &Tree, prefix: &str, version: &str, gpu: bool) -> PathBuf {
    install(tree, &format!("{prefix}/lib"), "libtensorflow.so", version, gpu)
}

fn wheel(tree: &Tree, environment: &str, version: &str) -> PathBuf {
    let dir = format!("{environment}/lib/python3.11/site-packages/tensorflow");
    install(tree, &dir, "libtensorflow_cc.so.2", version, false)
}

#[test]
fn any_folder_near_either_layout_names_it() {
    let tree = Tree::new();
    let (in_wheel, in_prefix) = (wheel(&tree, "venv", "2.22.0"), classic(&tree, "home/tf", "2.18.0-rc1", true));
    let packages = "venv/lib/python3.11/site-packages";
    for hint in ["venv/", packages, &format!("{packages}/tensorflow"), &format!("'{packages}/tensorflow/include'")] {
        let install = locate(&tree.env(&[("TENSORFLOW_DIR", hint)])).unwrap();
        assert_eq!((&install.lib_dir, install.label(), install.libraries.len()), (&in_wheel, "2.22.0+cpu".into(), 2));
    }
    for hint in ["~/tf", "home/tf/lib", "~/tf/lib/libtensorflow.so"] {
        let install = locate(&tree.env(&[("TENSORFLOW_DIR", hint)])).unwrap();
        assert_eq!((&install.lib_dir, install.label()), (&in_prefix, "2.18.0+cuda".into()));
    }
}

#[test]
fn the_places_are_tried_in_the_documented_order() {
    let tree = Tree::new();
    let named = classic(&tree, "packaged", "2.13.0", false);
    tree.script(
        "pkg-config",
        &format!("echo '-L{}'", named.display().to_string().replace('\'', "\\'\\''").replace(' ', "\\ ")),
    );
    classic(&tree, "named", "2.12.0", false);
    wheel(&tree, "venv", "2.14.0");
    classic(&tree, "conda", "2.15.0", false);
    classic(&tree, "downloads/libtensorflow-gpu-linux-x86_64-2.16.0", "2.16.0", true);
    classic(&tree, "downloads/libtensorflow-cpu-linux-x86_64-2.20.0", "2.20.0", false);
    classic(&tree, "listed", "2.17.0", true);
    classic(&tree, "sysroot/usr/local", "2.18.0", true);
    let (pkg_config, listed) = (tree.text("pkg-config"), tree.text("listed/lib"));
    let vars = [
        ("TENSORFLOW_DIR", "named"),
        ("PKG_CONFIG", &pkg_config),
        ("VIRTUAL_ENV", "venv"),
        ("CONDA_PREFIX", "conda"),
        ("TF_RUST_DOWNLOAD_DIR", "downloads"),
        ("LD_LIBRARY_PATH", &listed),
    ];
    let minors: Vec<_> = (0..=vars.len()).map(|skip| locate(&tree.env(&vars[skip..])).unwrap().version.minor).collect();
    assert_eq!(minors, [12, 13, 14, 15, 16, 17, 18]);
}

#[test]
fn what_is_absent_or_broken_is_an_error_and_nothing_else_is_taken() {
    let tree = Tree::new();
    assert_error(
        locate(&tree.env(&[])),
        &["TensorFlow was not found", "TF_RUST_DOWNLOAD_DIR", "pip install tensorflow"],
    );
    classic(&tree, "sysroot/usr/local", "2.18.0", false);
    std::fs::remove_file(wheel(&tree, "half", "2.22.0").join("libtensorflow_framework.so.2")).unwrap();
    tree.write("old/libtensorflow_framework.so.2", "");
    tree.write("libtensorflow.tar.gz", "");
    tree.write("empty/libtensorflow.so", "");
    let cases = [
        ("nowhere", "does not exist"),
        ("half", "libtensorflow_framework.so.2 is missing"),
        ("old", "wheels before 2.12"),
        ("libtensorflow.tar.gz", "unpacked first"),
        ("empty", "cannot read"),
    ];
    for (dir, part) in cases {
        assert_error(locate(&tree.env(&[("TENSORFLOW_DIR", dir)])), &[part, "TENSORFLOW_DIR="]);
    }
    assert_error(locate(&tree.env(&[("VIRTUAL_ENV", "half")])), &["is missing", "VIRTUAL_ENV="]);
}

#[test]
fn a_setting_is_for_both_libraries_or_names_one() {
    let tree = Tree::new();
    tree.libtorch("torch", "2.5.0", true);
    classic(&tree, "cpu", "2.18.0", false);
    classic(&tree, "sysroot/usr/local", "2.18.0", true);
    tree.library("for_tf.so", "void TF_NewStatus(void); void a(void) { TF_NewStatus(); }", &[]);
    tree.library("for_torch.so", "void b(void) {}", &[]);
    let both = [
        ("LIBTORCH", "torch"),
        ("TENSORFLOW_DIR", "cpu"),
        ("CARGO_FEATURE_TORCH", "1"),
        ("CARGO_FEATURE_TENSORFLOW", "1"),
    ];
    let needs = |name: &str, value: &str| -> tensorlink_build::Result<[String; 2]> {
        let env = tree.env(&[&both[..], &[(name, value)]].concat());
        let plans = [torch::Recipe::from_env(&env)?.plan, Recipe::from_env(&env)?.plan];
        Ok(plans.map(|plan| plan.pins().last().unwrap().needed_name().replace(&tree.text(""), "")))
    };
    needs("TENSORLINK_REQUIRE", "Torch:CUDA, tensorflow:cpu").unwrap();
    for setting in ["cuda", "tensorflow:cuda"] {
        assert_error(
            needs("TENSORLINK_REQUIRE", setting),
            &["this TensorFlow is a CPU-only build", "set TENSORFLOW_DIR to"],
        );
    }
    assert_error(needs("TENSORLINK_REQUIRE", "jax:cuda"), &["\"jax:cuda\"", "tensorflow:cuda"]);
    assert_eq!(needs("TENSORLINK_EXTRA_LIBS", "for_tf.so:for_torch.so").unwrap(), ["/for_torch.so", "/for_tf.so"]);
    for setting in [
        "origin:a,b, tensorflow:system",
        "TensorFlow:system; origin:a,b",
        "torch:origin:a,b,tensorflow:system",
        "libtorch:origin:a,b tensorflow: system",
        "torch:origin:a,b,System,torch:absolute",
    ] {
        let needed = needs("TENSORLINK_RUNTIME_PATH", setting).unwrap();
        assert_eq!(needed, ["$ORIGIN/a,b/libc10.so", "libtensorflow_framework.so.2"], "{setting}");
    }
    assert_error(needs("TENSORLINK_RUNTIME_PATH", "tensorflow:nearby"), &["not a run-time path mode"]);
}
