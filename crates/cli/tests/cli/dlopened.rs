//! `verify` and `bundle` on the files that are opened after the start.

use crate::cuda::{WORKS, fat_binary, opener};
use crate::*;

#[test]
fn verify_names_what_is_missing_or_shadowed_and_a_bundle_cures_both() {
    let tree = Tree::new();
    tree.cuda_wheel("site", |_| "site".into());
    let (program, toolkit) = (tree.plain_cuda_program("app", "site"), tree.old_toolkit());
    assert!(tree::output(&program).unwrap().contains(&"no libnvrtc.so.12".into()));
    tree.tensorlink(&["verify", "app"]).is(0, "missing-later");
    tree.tensorlink(&["verify", "app", "--require=cuda"])
        .has(1, &["error: CUDA will fail when it first opens libnvrtc-builtins.so.12.8, libnvrtc.so.12"]);
    tree.tensorlink(&["verify", "app", "--library-path=toolkit"])
        .has(1, &["another libnvJitLink.so.12 takes the place", "shadowed: [ROOT]/site/", "link_12_8"]);

    let said = tree.tensorlink(&["bundle", "app", "--out=dist"]);
    assert!(!said.has(0, &[]).stdout.contains("will fail"), "{}", said.stdout);
    fs::rename(tree.path("site"), tree.path("hidden")).unwrap();
    assert_eq!(tree::output_with(&tree.path("dist/app"), &[("LD_LIBRARY_PATH", &toolkit)]).unwrap(), WORKS);
    let json = tree.tensorlink(&["verify", "dist/app", "--json"]).json();
    assert_eq!(json["files"][0]["opened_later"].as_array().unwrap().len(), 5, "{json:#}");

    fs::rename(tree.path("hidden"), tree.path("site")).unwrap();
    // The search path of a plug-in, unlike that of a program, is not inherited by what its libraries open.
    let rpath = "-Wl,-rpath,$ORIGIN/site/torch/lib";
    tree.library(
        "plugin.so",
        "void torch_work(void); void run(void) { torch_work(); }",
        &["site/torch/lib/libtorch_cuda.so", rpath],
    );
    tree.tensorlink(&["bundle", "plugin.so", "--out=plugin"]).has(0, &[]);
    tree.write("host.c", "#include <dlfcn.h>\nint main(void) { ((void (*)(void))dlsym(dlopen(\"$ORIGIN/plugin/plugin.so\", 2), \"run\"))(); }");
    tree.run("cc", &["host.c", "-o", "host"]);
    assert_eq!(tree::output(&tree.path("host")).unwrap(), WORKS);

    fs::remove_file(tree.path("site/nvidia/cusolver/lib/libcusolver.so.11")).unwrap();
    fs::remove_file(tree.path("site/nvidia/cudnn/lib/libcudnn_graph.so.9")).unwrap();
    tree.tensorlink(&["bundle", "app", "--out=dist"]).has(0, &["first opens libcusolver.so.11, libcudnn_graph.so\n"]);
}

#[test]
fn a_bundle_of_tensorflow_has_its_cuda_libraries_and_its_compiler() {
    let tree = Tree::new();
    let names = ["cudart", "cublas", "cublasLt", "cudnn", "cufft", "cusolver", "cusparse"];
    for name in names {
        tree.library(
            &format!("site/nvidia/all/lib/lib{name}.so.12"),
            "const char *which(void) { return \"opened\"; }",
            &[],
        );
    }
    tree.script("site/nvidia/cuda_nvcc/bin/ptxas", "true");
    tree.write("site/nvidia/cuda_nvcc/nvvm/libdevice/libdevice.10.bc", "bitcode");
    // Only the framework has the search path that leads to them.
    let (framework, main) = ("site/tensorflow/libtensorflow_framework.so.2", "site/tensorflow/libtensorflow_cc.so.2");
    tree.library(
        framework,
        &opener("open_cufft", "libcufft.so.12"),
        &["-Wl,--enable-new-dtags,-rpath,$ORIGIN/../nvidia/all/lib"],
    );
    let source = "const char *open_cufft(void); const char *TF_NewSession(void) { return open_cufft(); }";
    tree.library(main, &(fat_binary(&[80], &[]) + source), &[framework, "-Wl,--enable-new-dtags,-rpath,$ORIGIN"]);
    tree.write(
        "main.c",
        "int puts(const char *); const char *TF_NewSession(void); int main(void) { puts(TF_NewSession()); }",
    );
    tree.run("cc", &["main.c", "-o", "app", main, "-Wl,-rpath,$ORIGIN/site/tensorflow"]);

    tree.tensorlink(&["verify", "app", "--require=cuda"]).has(0, &["and 9 later"]);
    tree.tensorlink(&["bundle", "app", "--out=dist"]).has(0, &["with 9 libraries"]);
    fs::remove_dir_all(tree.path("site/nvidia")).unwrap();
    assert_eq!(tree::output(&tree.path("dist/app")).unwrap(), ["opened"]);
    assert_eq!(tree::output(&tree.path("dist/nvidia/cuda_nvcc/bin/ptxas")).unwrap(), [""; 0]);
    tree.tensorlink(&["verify", "dist/app", "--require=cuda"]).has(0, &["and 9 later"]);

    assert_eq!(tree::output(&tree.path("app")).unwrap(), ["no libcufft.so.12"]);
    tree.tensorlink(&["verify", "app", "--require=cuda"]).has(1, &["libcudnn.so, libcufft.so", "tensorflow[and-cuda]"]);
    assert!(!tree.tensorlink(&["verify", "app"]).has(0, &[]).stdout.contains("warning"));
    // The CUDA 13 of a torch in the same environment is of no use to a TensorFlow for CUDA 12.
    tree.write("site/tensorflow/include/third_party/gpus/cuda/cuda_config.h", "#define TF_CUDA_VERSION \"12.5\"");
    ["cudart.so.13", "cufft.so.12"]
        .iter()
        .for_each(|name| drop(tree.library(&format!("site/nvidia/cu13/lib/lib{name}"), "", &[])));
    tree.tensorlink(&["verify", "app", "--require=cuda"]).has(1, &["opens libcudart.so, ", "libcufft.so, "]);
    tree.tensorlink(&["bundle", "app", "--out=bare"]).has(0, &["warning: CUDA will fail when it first opens"]);
}

#[test]
fn a_bundle_has_the_kernels_of_rocm_and_of_mkl_or_names_what_it_lacks() {
    let tree = Tree::new();
    for name in ["rocblas", "hipblaslt"] {
        tree.library(&format!("lib/lib{name}.so"), &format!("const char *{name} = \"/{name}/library\";"), &[]);
        tree.write(&format!("lib/{name}/library/gfx942/kernels.co"), "code");
    }
    tree.library("lib/libmkl_core.so.2", "const char *name = \"libmkl_def.so.2\";", &[]);
    ["def", "avx2"].iter().for_each(|kind| drop(tree.library(&format!("lib/libmkl_{kind}.so.2"), "", &[])));
    tree.write("main.c", "int main(void) {}");
    let libraries = ["lib/librocblas.so", "lib/libhipblaslt.so", "lib/libmkl_core.so.2"];
    tree.run("cc", &[&["main.c", "-o", "app", "-Wl,--no-as-needed,-rpath,$ORIGIN/lib"], &libraries[..]].concat());
    tree.tensorlink(&["bundle", "app", "--out=dist"]).has(0, &[]);
    for file in ["rocblas/library/gfx942/kernels.co", "hipblaslt/library/gfx942/kernels.co", "libmkl_avx2.so.2"] {
        assert!(tree.path("dist/lib").join(file).is_file(), "{file}");
    }
    fs::remove_dir_all(tree.path("lib/rocblas")).unwrap();
    fs::remove_file(tree.path("lib/libmkl_def.so.2")).unwrap();
    let lacks =
        ["ROCm will fail when it first opens rocblas/library", "CPU will fail when it first opens libmkl_def.so"];
    tree.tensorlink(&["bundle", "app", "--out=dist"]).has(0, &lacks);
}

#[test]
fn a_bundle_for_windows_has_the_kernels_of_mkl() {
    let tree = Tree::new();
    for name in ["mkl_rt.2", "mkl_def.2", "other"] {
        tree.pe(&format!("bin/{name}.dll"), "API void mkl() {}", &[]);
    }
    tree.pe("app.exe", "void mkl(); int main() { mkl(); }", &["bin/mkl_rt.2.lib"]);
    let json = tree.tensorlink(&["bundle", "app.exe", "--out=dist", "--library-path=bin", "--json"]).has(0, &[]).json();
    assert_eq!(json["files"], serde_json::json!(["app.exe", "mkl_def.2.dll", "mkl_rt.2.dll"]));
}

#[test]
fn the_fuser_of_libtorch_2_0_brings_cuda_into_a_program_that_did_not_link_it() {
    let tree = Tree::new();
    tree.torch("gpu", "2.0.1", true);
    tree.program("app", "gpu", &["-Wl,--disable-new-dtags,-rpath,$ORIGIN/gpu/lib"]);
    tree.library("gpu/lib/libnvfuser_codegen.so", "", &["gpu/lib/libtorch_cuda.so"]);
    let verify = || tree.tensorlink(&["verify", "app", "--require=cuda"]);
    // Only a libtorch whose code reads this variable opens the fuser.
    verify().has(1, &["CUDA is installed, but was not linked"]);
    let source = "const char *_ZN2at3cpu3sinERKNS_6TensorE(void) { return \"TORCH_NVFUSER_LIBRARY_PATH\"; }";
    tree.library("gpu/lib/libtorch_cpu.so", source, &["gpu/lib/libc10.so"]);
    verify().has(0, &["cuda  registered"]);
    fs::remove_file(tree.path("gpu/lib/libnvfuser_codegen.so")).unwrap();
    verify().has(1, &["CUDA is installed, but was not linked"]);
}
