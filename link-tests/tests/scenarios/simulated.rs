//! The real CUDA wheel on the simulated CUDA runtime, which is a STAND-IN and runs no kernel.

use crate::*;
use link_tests::simulator;
use link_tests::workspace::checkout;

/// Three checks need kernels to run, and two need a package, which only a toolkit can compile.
const SKIPPED: &str = "0 failed and 5 were skipped, on the simulated runtime";

fn simulator_for(libtorch: &Path) -> PathBuf {
    simulator::library(&provision::read(libtorch).unwrap()).unwrap()
}

/// Builds the package `gpu-check`, and returns a function that gives the command for one of its programs.
fn programs(libtorch: &Path) -> impl Fn(&str) -> Command + use<> {
    let (project, simulator, libtorch) = (Project::new(libtorch), simulator_for(libtorch), libtorch.to_owned());
    project.try_build(&["-p", "gpu-check"]).unwrap_or_else(|text| panic!("{text}"));
    move |name| {
        let mut command = alone(&project.slot.target_dir().join("release").join(name));
        command.env("LD_PRELOAD", &simulator).env("LD_LIBRARY_PATH", simulator.with_file_name(""));
        command.env("LIBTORCH", &libtorch);
        command
    }
}

#[test]
fn every_check_of_a_gpu_passes_and_a_graph_replays_only_with_its_wait() {
    let program = programs(&wheel());
    assert_says(program("gpu-check"), 0, &[SKIPPED]);

    let step = "step 2 on cuda:1: cached [2.0, 2.0, 2.0, 2.0]";
    assert_says(program("replay_graph"), 0, &[step, "step 3 on cuda:1: cached [3.0, 3.0, 3.0, 3.0]"]);
    assert_says(program("without_wait"), 0, &[&step.replace("2.0", "0.0")]);
}

#[test]
#[ignore = "fetches another wheel: ci/full runs it"]
fn the_checks_pass_with_cuda_12() {
    let program = programs(&provision::wheel("2.10.0").unwrap());
    assert_says(program("gpu-check"), 0, &["skipped tl_stream_native_handle", "0 failed and 6 were skipped"]);
}

#[test]
fn host_code_cannot_touch_device_memory_and_a_missing_function_is_named() {
    let (dir, simulator) = (tempfile::tempdir().unwrap(), simulator_for(&wheel()));
    let source = "int cudaMalloc(char **, unsigned long), cudaProfilerStart(void);
        int main(int count, char **words) { char *memory; return count > 1 ? cudaMalloc(&memory, 8) + *memory : cudaProfilerStart() != 801; }";
    std::fs::write(dir.path().join("main.c"), source).unwrap();
    process::stdout(Command::new("cc").arg("main.c").arg(&simulator).current_dir(dir.path())).unwrap();
    let program = || {
        let mut command = alone(&dir.path().join("a.out"));
        command.env("LD_PRELOAD", &simulator);
        command
    };
    assert_says(program(), 0, &["the simulated CUDA runtime lacks cudaProfilerStart"]);
    let status = program().arg("touch").status().unwrap();
    assert_eq!(std::os::unix::process::ExitStatusExt::signal(&status), Some(11));
}

#[test]
#[ignore = "builds the checks again, with libtorch loaded at run time: ci/full runs it"]
fn the_kit_passes() {
    let kit = tempfile::tempdir().unwrap();
    process::stdout(
        Command::new(checkout().join("ci/gpu-kit")).arg("--quick").arg(kit.path()).env("LIBTORCH", wheel()),
    )
    .unwrap();
    let mut run = Command::new(kit.path().join("run"));
    run.env("PYTHONPATH", wheel().join(".."))
        .env("SIMULATOR", simulator_for(&wheel()))
        .env("PYTHONDONTWRITEBYTECODE", "1");
    run.env_remove("CUDA_HOME").env_remove("CUDA_PATH").env_remove("LD_LIBRARY_PATH");
    assert_says(run, 0, &["ok     loading at run time", "skipped exporting a package", SKIPPED, "0 failed, 2 skipped"]);
}

/// pip's toolkit for the pinned wheel.
fn toolkit() -> PathBuf {
    let packages = provision::cached("platforms/nvcc-13.2", |dir| {
        Ok(process::show(provision::pip(dir).arg("cuda-toolkit[nvcc,cccl]==13.2.*"))?)
    });
    packages.unwrap().join("nvidia/cu13")
}

#[test]
#[ignore = "fetches nvcc: ci/full runs it"]
fn a_crates_own_kernel_is_launched_as_an_operator_on_libtorchs_runtime() {
    let (project, example) = (Project::new(&wheel()), checkout().join("examples/cuda-operator"));
    let build = |toolkit: &Path| {
        let mut cargo = project.cargo("rustc");
        cargo.arg("--release").current_dir(&example).env("CUDA_HOME", toolkit).env_remove("NVCC");
        cargo
    };
    let older = link_tests::slice::variants::toolkit().unwrap();
    assert_says(build(&older), 101, &["this nvcc is of CUDA 12.4, and libtorch was built with CUDA 13.2"]);
    let mut with_gnu_ld = build(&toolkit());
    with_gnu_ld.args(["--", "-Clink-arg=-fuse-ld=bfd"]);
    assert_says(with_gnu_ld, 0, &[]);

    let path = project.slot.target_dir().join("release/cuda-operator");
    let mut program = alone(&path);
    program.env("LD_PRELOAD", simulator_for(&wheel())).env("SIMULATOR_TRACE", "1");
    assert_says(program, 0, &["launched _Z12scale_kernelPflf on the simulated device 1"]);
    let file = tensorlink_inspect::SharedObject::open(&path).unwrap();
    let runtimes = file.needed().iter().filter(|needed| needed.contains("libcudart"));
    assert_eq!(runtimes.map(|runtime| runtime.starts_with(text(&wheel()))).collect::<Vec<_>>(), [true]);
    let kernels = tensorlink_locate::cuda::Kernels::of(&file).unwrap();
    assert_eq!(kernels.to_string(), "sm_75, sm_80, sm_86, sm_90, sm_100, sm_120");
}

#[test]
#[ignore = "fetches nvcc and Triton: ci/full runs it"]
fn a_real_package_for_cuda_runs_on_a_stream_and_in_a_graph() {
    let (dir, simulator) = (tempfile::tempdir().unwrap(), simulator_for(&wheel()));
    // Inductor insists on Triton, though this model needs no kernel. It links the package with `-lcuda`.
    let triton = provision::cached("platforms/triton-3.9", |dir| {
        Ok(process::show(provision::pip(dir).args(["--no-deps", "triton==3.9.*"]))?)
    });
    symlink(&simulator, dir.path().join("libcuda.so")).unwrap();
    let packages = [wheel().join(".."), link_tests::python::packages().unwrap(), triton.unwrap()];
    let mut export = link_tests::python::script("../fixtures/gpu-check/export.py").unwrap();
    export.arg(dir.path()).arg("copies").env("PYTHONPATH", std::env::join_paths(packages).unwrap());
    export.env("CUDA_HOME", toolkit()).env("LIBRARY_PATH", dir.path()).env("TRITON_CACHE_DIR", dir.path());
    process::stdout(export.env("LD_PRELOAD", &simulator).env("LD_LIBRARY_PATH", simulator.with_file_name(""))).unwrap();

    let mut checks = programs(&wheel())("gpu-check");
    checks.arg(dir.path());
    assert_says(checks, 0, &["0 failed and 3 were skipped"]);
}
