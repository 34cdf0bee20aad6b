//! A STAND-IN for a CUDA wheel, whose libraries find and open each other as the real ones do.

use super::Tree;
use std::path::PathBuf;

/// C source for a function that opens a library by name, and prints what that library's `which` returns.
pub fn opener(function: &str, library: &str) -> String {
    format!(
        "#include <dlfcn.h>\n#include <stdio.h>\nconst char *{function}(void) {{ void *library = dlopen(\"{library}\", RTLD_NOW); \
         return library ? ((const char *(*)(void))dlsym(library, \"which\"))() : \"no {library}\"; }}\n"
    )
}

/// C source for a library's kernels: machine code for `sm`, and PTX for `compute`.
pub fn fat_binary(sm: &[u32], compute: &[u32]) -> String {
    let kinds = sm.iter().map(|number| (2, number)).chain(compute.iter().map(|number| (1, number)));
    let entries: Vec<_> = kinds.map(|(kind, number)| format!("{kind}, 32, 0, 0, 0, 0, 0, {number}")).collect();
    let words = format!("0xba55ed50, 0x100001, {}, 0, {}", entries.len() * 32, entries.join(", "));
    format!("__attribute__((section(\".nv_fatbin\"), used)) static const unsigned kernels[] = {{{words}}};\n")
}

impl Tree {
    /// Makes the wheel in `packages`, and each of NVIDIA's packages in the folder that `folder_of` gives for it.
    /// `torch_work` in its `libtorch_cuda.so` prints one line each for a convolution, a sparse product, a linear solve and a kernel
    /// that is compiled at run time.
    pub fn cuda_wheel(&self, packages: &str, folder_of: impl Fn(&str) -> String) -> PathBuf {
        let nvidia = |package: &str, file: &str| format!("{}/nvidia/{package}/lib/{file}", folder_of(package));
        let runpath = |dirs: &str| format!("-Wl,--enable-new-dtags,-rpath,{dirs}");
        let says = |text: &str| format!("const char *which(void) {{ return \"{text}\"; }}");

        // NVRTC has no search path that leads to its builtins, and cuDNN has none that leads to NVRTC.
        self.library(&nvidia("cuda_nvrtc", "libnvrtc-builtins.so.12.8"), &says("compiled"), &[]);
        self.library(&nvidia("cuda_nvrtc", "libnvrtc.so.12"), &opener("which", "libnvrtc-builtins.so.12.8"), &[]);
        self.library(
            &nvidia("cudnn", "libcudnn_graph.so.9"),
            &opener("which", "libnvrtc.so.12"),
            &[&runpath("$ORIGIN")],
        );
        let cudnn = nvidia("cudnn", "libcudnn.so.9");
        self.library(&cudnn, &opener("convolve", "libcudnn_graph.so.9"), &[&runpath("$ORIGIN")]);
        let (jit_link, sparse) = (nvidia("nvjitlink", "libnvJitLink.so.12"), nvidia("cusparse", "libcusparse.so.12"));
        self.library(&jit_link, "const char *link_12_8(void) { return \"linked\"; }", &[]);
        let source = "const char *link_12_8(void); const char *multiply(void) { return link_12_8(); }";
        self.library(&sparse, source, &[&jit_link, "-Wl,-z,now", &runpath("$ORIGIN/../../nvjitlink/lib")]);
        let solver = nvidia("cusolver", "libcusolver.so.11");
        self.library(&solver, "const char *solve(void) { return \"solved\"; }", &[]);

        let root = self.libtorch(&format!("{packages}/torch"), "2.15.0", false);
        let lib = |name: &str| format!("{packages}/torch/lib/lib{name}.so");
        let dirs = ["cudnn", "cusparse", "cusolver", "cuda_nvrtc"]
            .map(|package| format!("$ORIGIN/../../nvidia/{package}/lib:"))
            .concat();
        let rpath = format!("-Wl,--disable-new-dtags,-rpath,{dirs}$ORIGIN");
        self.run("patchelf", &["--force-rpath", "--set-rpath", &format!("{dirs}$ORIGIN"), &lib("c10")]);
        let source = opener("open_linalg", "libtorch_cuda_linalg.so")
            + &opener("open_nvrtc", "libnvrtc.so.12")
            + "const char *_ZN2at3cpu3sinERKNS_6TensorE(void) { return \"2.15.0\"; }";
        self.library(&lib("torch_cpu"), &source, &[&lib("c10"), &rpath]);
        let source = "const char *solve(void); const char *which(void) { return solve(); }";
        self.library(&lib("torch_cuda_linalg"), source, &[&solver, &rpath]);
        let source = "#include <stdio.h>\nconst char *convolve(void), *multiply(void), *open_linalg(void), *open_nvrtc(void); \
            void _ZN2at4cuda26getCurrentDevicePropertiesEv(void) {} void _ZN2at4cuda3sinERKNS_6TensorE(void) {} \
            const char *const name = \"libtorch_cuda_linalg.so\"; \
            void torch_work(void) { puts(convolve()); puts(multiply()); puts(open_linalg()); puts(open_nvrtc()); }\n";
        let source = [source, &fat_binary(&[75, 80, 90], &[120])].concat();
        self.library(&lib("c10_cuda"), "void _ZN3c104cuda12device_countEv(void) {}", &[]);
        self.library(&lib("torch_cuda"), &source, &[&lib("torch_cpu"), &lib("c10_cuda"), &cudnn, &sparse, &rpath]);
        self.write(&format!("{packages}/torch/version.py"), "__version__ = '2.15.0+cu128'\n");
        root
    }

    /// Makes the `libnvJitLink.so.12` of an older CUDA toolkit, and returns its folder.
    pub fn old_toolkit(&self) -> PathBuf {
        self.library("toolkit/libnvJitLink.so.12", "void link_12_1(void) {}", &[]).with_file_name("")
    }

    /// Links a C program that calls `torch_work` with the wheel in `packages`, without this project.
    pub fn plain_cuda_program(&self, name: &str, packages: &str) -> PathBuf {
        self.write("main.c", "void torch_work(void); int main(void) { torch_work(); }");
        let (library, rpath) =
            (format!("{packages}/torch/lib/libtorch_cuda.so"), format!("-Wl,-rpath,$ORIGIN/{packages}/torch/lib"));
        self.run("cc", &["main.c", "-o", name, &library, &rpath, "-Wl,--allow-shlib-undefined"]);
        self.path(name)
    }
}

/// What `torch_work` prints when all is well, sorted.
pub const WORKS: [&str; 4] = ["compiled", "compiled", "linked", "solved"];
