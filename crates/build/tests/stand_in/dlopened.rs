//! The libraries that are opened after the start are found, in every layout of their packages.

use crate::cuda::WORKS;
use crate::support::*;
use std::fs;
use std::path::PathBuf;
use tensorlink_build::torch::Recipe;
use tensorlink_build::{Env, Result};

fn recipe(tree: &Tree, vars: &[(&str, &str)]) -> (Result<Recipe>, Env) {
    let env = tree.env(&[&[("LIBTORCH", "site/torch")], vars].concat());
    (Recipe::from_env(&env), env)
}

fn program(tree: &Tree, vars: &[(&str, &str)], linker: &str) -> PathBuf {
    let (recipe, env) = recipe(tree, vars);
    let recipe = recipe.unwrap();
    assert_eq!(recipe.warnings, [""; 0]);
    tree.write("out/demo-anchors.rs", "include!(\"torch-anchors.rs\");");
    // This stands in for the shim, which opens these at the start.
    let record = recipe.record().to_string();
    let opens: Vec<_> = record
        .lines()
        .filter_map(|line| Some(tree.text("site/torch/lib") + "/" + line.strip_prefix("opens ")? + "\0"))
        .collect();
    let main = format!(
        "unsafe extern \"C\" {{ safe fn torch_work(); safe fn dlopen(path: *const u8, flags: i32); }} \
         fn main() {{ for path in {opens:?} {{ dlopen(path.as_ptr(), 2) }} torch_work() }}"
    );
    tree.link(&recipe.plan, &env, &main, &[&format!("-Clink-arg=-fuse-ld={linker}")])
}

#[test]
fn nvrtc_and_its_builtins_are_found_and_an_older_toolkit_shadows_nothing() {
    let tree = Tree::new();
    tree.cuda_wheel("site", |_| "site".into());
    let toolkit = [("LD_LIBRARY_PATH", &*tree.old_toolkit())];
    for linker in LINKERS {
        assert_eq!(output_with(&program(&tree, &[], linker), &toolkit).unwrap(), WORKS, "{linker}");
    }
    let control = tree.plain_cuda_program("control", "site");
    assert_eq!(output(&control).unwrap(), ["linked", "no libnvrtc-builtins.so.12.8", "no libnvrtc.so.12", "solved"]);
    assert_eq!(output_with(&control, &toolkit), None);
}

#[test]
fn packages_in_folders_of_their_own_are_found_on_pythons_path_or_the_library_path() {
    let tree = Tree::new();
    tree.cuda_wheel("site", |package| format!("each/{package}"));
    let list = |below: &dyn Fn(&str) -> String| {
        ["cuda_nvrtc", "cudnn", "cusolver", "cusparse", "nvjitlink"].map(|package| tree.text(&below(package))).join(":")
    };
    let (packages, libraries) =
        (list(&|one| format!("each/{one}")), list(&|one| format!("each/{one}/nvidia/{one}/lib")));
    for setting in [("PYTHONPATH", &*packages), ("LD_LIBRARY_PATH", &*libraries)] {
        assert_eq!(output(&program(&tree, &[setting], "lld")).unwrap(), WORKS, "{setting:?}");
    }
    assert_error(recipe(&tree, &[]).0, &["libcudnn.so.9 is missing"]);

    // A `.pth` file puts folders on the path of Python, which only Python can tell.
    tree.run("python3", &["-m", "venv", "--without-pip", "venv"]);
    let python = fs::read_dir(tree.path("venv/lib")).unwrap().next().unwrap().unwrap().path();
    fs::write(python.join("site-packages/each.pth"), packages.replace(':', "\n")).unwrap();
    let vars = [("PATH", &*tree.text("venv/bin")), ("LC_ALL", "C.UTF-8")];
    assert_eq!(output(&program(&tree, &vars, "lld")).unwrap(), WORKS);
}

#[test]
fn a_build_warns_of_what_is_missing_and_still_starts() {
    let tree = Tree::new();
    tree.cuda_wheel("site", |_| "site".into());
    fs::remove_file(tree.path("site/nvidia/cusolver/lib/libcusolver.so.11")).unwrap();
    let warnings = recipe(&tree, &[]).0.unwrap().warnings.concat();
    assert!(warnings.contains("CUDA will fail when it first opens libcusolver.so.11"), "{warnings}");
    assert_eq!(recipe(&tree, &[("TENSORLINK_BACKENDS", "cpu")]).0.unwrap().warnings, [""; 0]);
    assert!(
        recipe(&tree, &[])
            .0
            .unwrap()
            .record()
            .to_string()
            .contains("\nlacks CUDA will fail when it first opens libcusolver")
    );
    assert_error(recipe(&tree, &[("TENSORLINK_REQUIRE", "cuda")]).0, &["libcusolver.so.11", "TENSORLINK_REQUIRE=cuda"]);
    recipe(&tree, &[("TENSORLINK_REQUIRE", "cpu")]).0.unwrap();
}

#[test]
fn only_what_the_start_needs_is_pinned_so_that_an_upgrade_of_nvrtc_stops_no_program() {
    let tree = Tree::new();
    tree.cuda_wheel("site", |_| "site".into());
    let recipe = recipe(&tree, &[]).0.unwrap();
    let outside =
        recipe.plan.pins().iter().map(|pin| pin.path()).filter(|path| !path.starts_with(tree.path("site/torch")));
    assert_eq!(outside.collect::<Vec<_>>(), [tree.path("site/nvidia/nvjitlink/lib/libnvJitLink.so.12")]);
}

#[test]
fn a_needed_library_with_no_soname_outside_the_search_path_ends_in_a_warning() {
    let tree = Tree::new();
    tree.cuda_wheel("site", |_| "site".into());
    tree.write("source.c", "");
    tree.run("cc", &["-shared", "source.c", "-o", "site/nvidia/nvjitlink/lib/libmagma.so"]);
    tree.run("patchelf", &["--add-needed", "libmagma.so", "site/torch/lib/libtorch_cuda_linalg.so"]);
    assert!(recipe(&tree, &[]).0.unwrap().warnings.concat().contains("first opens libmagma.so"));
}

#[test]
fn the_other_modes_pin_no_more_than_before_and_record_what_to_open() {
    let tree = Tree::new();
    tree.cuda_wheel("site", |_| "site".into());
    let recipe = recipe(&tree, &[("TENSORLINK_RUNTIME_PATH", "origin:torch/lib")]).0.unwrap();
    assert!(recipe.plan.pins().iter().all(|pin| pin.path().starts_with(tree.path("site/torch"))));
    let record = recipe.record().to_string();
    let lines = [
        "tensorlink-record 1\nversion 2.15.0\nvariant cu128\ninstalled cpu,cuda\nlinked cpu,cuda\n",
        "opens ../../nvidia/cuda_nvrtc/lib/libnvrtc-builtins.so.12.8\n",
        "kernels sm_75, sm_80, sm_90, compute_120\n",
        "unfit 63 71 install PyTorch's cu126 wheel",
        "unfit 87 87 use a release of PyTorch that has kernels for that GPU",
        "unfit 102 109 install PyTorch's cu130 wheel",
    ];
    assert!(lines.iter().all(|line| record.contains(line)) && !record.contains("unfit 12"), "{record}");
}

#[test]
fn a_zip_without_nvidias_libraries_names_the_packages_and_finds_them_beside_itself() {
    let tree = Tree::new();
    tree.cuda_wheel("site", |_| "packages".into());
    tree.run("patchelf", &["--add-needed", "libcublas.so.13", "site/torch/lib/libtorch_cuda.so"]);
    tree.library("packages/nvidia/cu13/lib/libcublas.so.13", "", &[]);
    fs::rename(tree.path("site/torch"), tree.path("site/libtorch")).unwrap();
    fs::rename(tree.path("site/libtorch/version.py"), tree.path("site/libtorch/build-version")).unwrap();
    let zip = || Recipe::from_env(&tree.env(&[("LIBTORCH", "site/libtorch")]));
    let packages = "packages: nvidia-cublas nvidia-cudnn-cu13 nvidia-cusolver nvidia-cusparse";
    assert_error(zip(), &[packages, &format!("--target set to {}", tree.text("site"))]);
    fs::rename(tree.path("packages/nvidia"), tree.path("site/nvidia")).unwrap();
    assert_eq!(zip().unwrap().warnings, [""; 0]);
}
