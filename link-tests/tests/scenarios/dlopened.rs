//! The libraries that libtorch and TensorFlow open by name, long after the start. None of this needs a GPU.

use crate::*;
use cargo_tensorlink::fetch::Via;
use cargo_tensorlink::framework::Framework;
use link_tests::workspace::{cache, reset_dir};
use std::fs;
use tensorlink_locate::files::{entries, name};

/// Builds `opens` with one feature, or as the control with none, and returns a copy in `dir`.
fn opens(project: &Project, feature: &str, dir: &Path) -> PathBuf {
    project
        .try_build(&["-p", "opens", "--no-default-features", "--features", feature])
        .unwrap_or_else(|text| panic!("{text}"));
    let copy = dir.join(format!("opens-{feature}"));
    process::stdout(Command::new("cp").arg(project.slot.target_dir().join("release/opens")).arg(&copy)).unwrap();
    copy
}

fn steps(program: &Path, steps: &[&str]) -> Command {
    let mut command = alone(program);
    command.args(steps);
    command
}

/// Returns the step by which the control gets a wheel's libtorch, as a program without this crate has it.
fn plain(packages: &Path) -> String {
    format!("dlopen:{}/torch/lib/libtorch_cuda.so", text(packages))
}

/// Returns the names of the libraries that `verify` says a program opens later, other than those that need the driver.
fn dlopened(program: &Path) -> Vec<String> {
    let said = process::stdout(&mut tensorlink(&["verify", text(program), "--require=cuda", "--json"])).unwrap();
    let report: serde_json::Value = serde_json::from_str(&said).unwrap();
    let paths =
        report["files"][0]["opened_later"].as_array().unwrap().iter().map(|path| Path::new(path.as_str().unwrap()));
    let objects = paths.filter_map(|path| tensorlink_inspect::SharedObject::open(path).ok());
    let libraries = objects.filter(|object| !object.is_program() && !object.needed().contains(&"libcuda.so.1".into()));
    libraries.map(|object| name(object.path()).to_owned()).collect()
}

/// Bundles a program that was built against a copy of an install, deletes that copy, and checks that the moved bundle
/// has every library that the original opens later, and loads each. Returns the bundle's folder.
fn bundle_opens_everything(install: &Path, feature: &str, setting: &str, work: &[&str]) -> PathBuf {
    // A fixed place, so that its shim stays cached.
    let dir = cache().unwrap().join("work").join(format!("later-{feature}"));
    reset_dir(&dir).unwrap();
    process::stdout(Command::new("cp").arg("-al").arg(install).arg(dir.join("install"))).unwrap();
    let program = opens(&Project::new(&dir.join("install")).set(setting, dir.join("install")), feature, &dir);
    let names = dlopened(&program);
    assert!(names.len() > 12, "{names:?}");
    assert_says(steps(&program, work), 0, &[]);
    assert_says(tensorlink(&["bundle", text(&program), "--out", text(&dir.join("dist"))]), 0, &[]);
    fs::remove_dir_all(dir.join("install")).unwrap();
    fs::rename(dir.join("dist"), dir.join("moved")).unwrap();

    let program = dir.join("moved").join(name(&program));
    assert_says(steps(&program, work), 0, &[]);
    // NVSHMEM's plug-ins take their symbols from the library that opens them, and so cannot be tried alone.
    let each: Vec<_> = names.iter().filter(|name| name.starts_with("lib")).map(|name| format!("open:{name}")).collect();
    assert_says(steps(&program, &each.iter().map(String::as_str).collect::<Vec<_>>()), 0, &[]);
    assert!(names.iter().all(|name| dir.join("moved/lib").join(name).is_file()));
    dir.join("moved")
}

const ON_CUDA_13: [&str; 3] = ["nvrtc:libnvrtc.so.13", "cudnn:libcudnn.so.9", "open:libtorch_cuda_linalg.so"];

#[test]
fn with_each_package_in_a_folder_of_its_own_nvrtc_compiles_and_the_solver_loads() {
    // A fixed place, so that its shim stays cached.
    let dir = cache().unwrap().join("work/later-apart");
    reset_dir(&dir).unwrap();
    let mut folders = vec![linked_copy(&dir.join("torch")).with_file_name("")];
    // The packages of CUDA 13 share one folder. Here each of its libraries has its own.
    for package in entries(&wheel().with_file_name("nvidia")) {
        for library in entries(&package.join("lib")) {
            let own = if name(&package) == "cu13" { name(&library) } else { name(&package) };
            let lib_dir = dir.join(own).join("nvidia").join(name(&package)).join("lib");
            fs::create_dir_all(&lib_dir).and_then(|()| symlink(&library, lib_dir.join(name(&library)))).unwrap();
            folders.push(dir.join(own));
        }
    }
    folders.dedup();
    let project = Project::new(&dir.join("torch/torch")).set("PYTHONPATH", std::env::join_paths(&folders).unwrap());
    let program = opens(&project, "torch", &dir);
    assert_says(steps(&program, &ON_CUDA_13), 0, &[]);
    assert_says(tensorlink(&["verify", text(&program), "--require=cuda"]), 0, &["cuda  registered"]);

    // The control: a program with no pins starts without these two, and fails later, as `verify` says it will.
    let project = project.set("TENSORLINK_RUNTIME_PATH", "system");
    let needed = folders
        .iter()
        .filter(|folder| !["libcusolver", "libnvrtc-builtins"].iter().any(|left| name(folder).starts_with(left)));
    let lib_dirs = needed.flat_map(|folder| entries(&folder.join("nvidia"))).map(|package| package.join("lib"));
    let library_path = std::env::join_paths(lib_dirs.chain([dir.join("torch/torch/lib")])).unwrap();
    let program = opens(&project, "torch", &dir);
    for library in ["libcusolver.so.12", "libnvrtc-builtins.so.13.2"] {
        fs::rename(dir.join(library), dir.join(format!("hidden-{library}"))).unwrap();
    }
    let mut control = steps(&program, &ON_CUDA_13[..1]);
    control.env("LD_LIBRARY_PATH", &library_path);
    assert_says(control, 101, &["failed to open libnvrtc-builtins"]);
    let verify =
        tensorlink(&["verify", text(&program), "--require=cuda", "--library-path", library_path.to_str().unwrap()]);
    assert_says(verify, 1, &["error: CUDA will fail when it first opens", "libcusolver.so.12", "libnvrtc-builtins.so"]);
}

#[test]
#[ignore = "slow: ci/full runs it"]
fn a_bundle_of_the_cuda_wheel_opens_all_that_the_original_does() {
    let dir = bundle_opens_everything(wheel().parent().unwrap(), "torch", "LIBTORCH", &ON_CUDA_13);
    fs::remove_dir_all(dir).unwrap();
}

#[test]
#[ignore = "needs an install that only ci/full has"]
fn a_bundle_of_tensorflow_with_cuda_opens_all_that_the_original_does() {
    let install = provision::cached("fetched/tensorflow-and-cuda", |dir| {
        let store = dir.join("v1");
        let arguments = ["--quiet", "--no-cache-dir", "--python-version", "3.11"].map(Into::into).to_vec();
        let source = cargo_tensorlink::fetch::Source::Package(Some(Via::Pip), arguments);
        let (version, variant) = (Some(link_tests::tensorflow::provision::PINNED.into()), Some("cuda".into()));
        let request = cargo_tensorlink::fetch::Request { library: Framework::Tensorflow, version, variant, source };
        Ok(fs::rename(request.provide(&store, || {})?.0.dir, dir.join("packages"))?)
    });
    let work = ["open:libcudart.so.12", "open:libcublas.so.12", "open:libcusolver.so.11", "cudnn:libcudnn.so.9"];
    let dir = bundle_opens_everything(&install.unwrap().join("packages"), "tensorflow", "TENSORFLOW_DIR", &work);
    assert_says(steps(&dir.join("opens-tensorflow"), &["nvrtc:libnvrtc.so.12"]), 0, &[]);
    assert_says(steps(&dir.join("nvidia/cuda_nvcc/bin/ptxas"), &["--version"]), 0, &["Ptx optimizing assembler"]);
    assert!(dir.join("nvidia/cuda_nvcc/nvvm/libdevice/libdevice.10.bc").is_file());
    fs::remove_dir_all(dir).unwrap();
}

#[test]
#[ignore = "needs an install that only ci/full has"]
fn on_2_11_nvrtc_finds_its_builtins_in_every_mode() {
    let (dir, packages) = (tempfile::tempdir().unwrap(), provision::wheel("2.11.0").unwrap());
    symlink(packages.join("torch"), dir.path().join("torch")).unwrap();
    for mode in ["absolute", "origin:torch/lib"] {
        let program = opens(&Project::new(&packages).set("TENSORLINK_RUNTIME_PATH", mode), "torch", dir.path());
        assert_says(steps(&program, &ON_CUDA_13), 0, &[]);
        assert_says(tensorlink(&["verify", text(&program), "--require=cuda"]), 0, &[]);
    }
    let control = opens(&Project::new(&packages), "", dir.path());
    assert_says(steps(&control, &[&plain(&packages), ON_CUDA_13[0]]), 101, &["failed to open libnvrtc-builtins"]);
    let loaded = crate::loading::loads_for(&packages, dir.path());
    assert_facts(
        &mut steps(&loaded, &[&format!("torch:cuda:{}", text(&packages)), "dlopen:libnvrtc-builtins.so.13.0"]),
        &[("copies", "1")],
    );
}

#[test]
#[ignore = "needs an install that only ci/full has"]
fn on_2_10_an_older_toolkit_on_the_library_path_shadows_nothing() {
    let (dir, packages) = (tempfile::tempdir().unwrap(), provision::wheel("2.10.0").unwrap());
    let older = provision::wheel("2.5.1").unwrap().join("nvidia/nvjitlink/lib");
    let with_older = |program: &Path, step: &str| {
        let mut command = steps(program, &[step]);
        command.env("LD_LIBRARY_PATH", &older);
        command
    };
    let project = Project::new(&packages);
    assert_says(with_older(&opens(&project, "torch", dir.path()), "open:libtorch_cuda_linalg.so"), 0, &[]);
    assert_says(with_older(&opens(&project, "", dir.path()), &plain(&packages)), 101, &["__nvJitLink", "_12_8"]);
}

#[test]
#[ignore = "needs an install that only ci/full has"]
fn on_2_5_nvrtc_is_loaded_before_cudnn_asks_for_it() {
    let (dir, packages) = (tempfile::tempdir().unwrap(), provision::wheel("2.5.1").unwrap());
    let project = Project::new(&packages);
    let program = opens(&project, "torch", dir.path());
    assert_says(steps(&program, &["loaded:libnvrtc.so.12", "cudnn:libcudnn.so.9", "nvrtc:libnvrtc.so.12"]), 0, &[]);
    assert_says(
        steps(&opens(&project, "", dir.path()), &[&plain(&packages), "loaded:libnvrtc.so.12"]),
        101,
        &["is not loaded"],
    );
}

#[test]
#[ignore = "slow: ci/full runs it"]
fn a_missing_part_of_cudnn_fails_a_build_that_requires_cuda_and_is_named_by_any_other() {
    // A fixed place, so that its shim stays cached.
    let dir = cache().unwrap().join("work/later-lacking");
    reset_dir(&dir).unwrap();
    let torch = linked_copy(&dir);
    process::stdout(Command::new("cp").arg("-rs").arg(wheel().with_file_name("nvidia")).arg(&dir)).unwrap();
    fs::remove_file(dir.join("nvidia/cudnn/lib/libcudnn_ops.so.9")).unwrap();
    Project::new(&torch).set("TENSORLINK_REQUIRE", "cuda").assert_refused(&["libcudnn_ops.so", "TENSORLINK_REQUIRE"]);

    // Without a GPU no convolution gets as far as cuDNN, so a kernel in Rust STANDS IN for one that fails as it would.
    let main = r#"use tensorlink_sys::torch::*;
        fn main() {
            println!("{}", report().unwrap());
            define_operator(c"a::b() -> ()", c"CompositeExplicitAutograd", |_| Err("unable to find an engine".into())).unwrap();
            let mut op = std::ptr::null_mut();
            unsafe { check(tl_op_find(c"a::b".as_ptr(), std::ptr::null(), &mut op)) }.unwrap();
            println!("{}", unsafe { check(tl_op_call(op, [].as_ptr(), 0, [].as_mut_ptr(), 0)) }.unwrap_err());
        }"#;
    let manifest =
        format!("tensorlink-sys = {{ path = {:?}, features = [\"ops\"] }}", link_tests::workspace::checkout());
    let mut package = Package::new(&manifest, &[("src/main.rs".into(), main.into())]);
    package.project = package.project.set("LIBTORCH", torch);
    let named = "CUDA will fail when it first opens libcudnn_ops.so";
    assert_says(alone(&package.build().join("user")), 0, &[&format!("\n{named}"), &format!("note:    {named}")]);
}
