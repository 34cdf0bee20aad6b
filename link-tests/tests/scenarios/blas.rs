//! Intel's own MKL and a real OpenBLAS, under a STAND-IN static libtorch that calls BLAS and OpenMP.

use crate::*;
use link_tests::slice::variants::mkl;
use link_tests::workspace::fixture;
use std::fs;
use tensorlink_build::torch::Recipe;
use tensorlink_build::{Directives, Env};

struct StandIn(tempfile::TempDir);

impl StandIn {
    fn new(compiler: &str, blas: &str) -> Self {
        let stand_in = Self(tempfile::tempdir().unwrap());
        stand_in.write("main.c", "int main(void) { return 0; }");
        let abi = "_ZN3c106detail14torchCheckFailEPKcS2_jRKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE";
        stand_in.write("c10.c", &format!("void {abi}(void) {{}}"));
        let version = "#define TORCH_VERSION_MAJOR 2\n#define TORCH_VERSION_MINOR 6\n#define TORCH_VERSION_PATCH 0\n";
        stand_in.write("torch/include/torch/csrc/api/include/torch/version.h", version);
        stand_in.write("torch/include/caffe2/core/macros.h", &format!("{{\"BLAS_INFO\", \"{blas}\"}}"));
        stand_in.write("torch/include/ATen/Config.h", "#define AT_PARALLEL_OPENMP 1");
        fs::create_dir(stand_in.path("torch/lib")).unwrap();

        let source = fixture("c/stand_in_blas.cpp");
        stand_in.run(compiler, &["-O2", "-fPIC", "-fopenmp", "-c", text(&source), "-o", "CPUBlas.cpp.o"]);
        stand_in.run("cc", &["-c", "c10.c"]);
        stand_in.run("ar", &["rcs", "torch/lib/libtorch_cpu.a", "CPUBlas.cpp.o"]);
        stand_in.run("ar", &["rcs", "torch/lib/libc10.a", "c10.o"]);
        stand_in
    }

    fn path(&self, below: &str) -> PathBuf {
        self.0.path().join(below)
    }

    fn write(&self, below: &str, content: &str) {
        fs::create_dir_all(self.path(below).parent().unwrap()).unwrap();
        fs::write(self.path(below), content).unwrap();
    }

    fn run(&self, program: &str, args: &[&str]) {
        process::stdout(Command::new(program).args(args).current_dir(self.0.path())).unwrap();
    }

    /// Checks what the program prints under each linker, after a build with `libraries` on `LD_LIBRARY_PATH`.
    #[track_caller]
    fn assert_prints(&self, libraries: &Path, line: &str) {
        let vars = [("LIBTORCH", &*self.path("torch")), ("OUT_DIR", self.0.path()), ("LD_LIBRARY_PATH", libraries)];
        let env = Env::from_iter(vars);
        let recipe = Recipe::from_env(&env).unwrap_or_else(|error| panic!("{error}"));
        assert_eq!(recipe.plan.warnings(), [""; 0]);
        recipe.emit(&env, &mut Directives::default()).unwrap();
        for linker in ["bfd", "gold", "lld", "mold"] {
            self.link(&[&format!("-fuse-ld={linker}"), "@torch-link.rsp"]);
            assert_eq!(process::stdout(&mut alone(&self.path("program"))).unwrap().trim(), line, "{linker}");
        }
    }

    /// mold would return while a process of its own still has the program open.
    fn link(&self, args: &[&str]) {
        let no_fork = args.contains(&"-fuse-ld=mold").then_some("-Wl,--no-fork");
        self.run("cc", &[&["main.c", "-o", "program"], args, no_fork.as_slice()].concat());
    }
}

#[test]
#[ignore = "fetches MKL: ci/full runs it"]
fn shared_mkl_gives_a_right_product_with_one_openmp_runtime() {
    let mkl = mkl("mkl").unwrap();
    for (compiler, runtime) in [("g++", "libgomp.so.1"), ("clang++", "libiomp5.so")] {
        let line = format!("right product from libmkl_intel_lp64.so.2; 2 threads of {runtime}");
        StandIn::new(compiler, "mkl").assert_prints(&mkl, &line);
    }

    // The controls: the interface without the other layers, and the interface for 64-bit integers.
    let stand_in = StandIn::new("g++", "mkl");
    let control = |layers: &[&str]| {
        let mut args = ["CPUBlas.cpp.o", "-lstdc++", "-lgomp", "-Wl,--no-as-needed,--allow-shlib-undefined"]
            .map(String::from)
            .to_vec();
        args.push(format!("-Wl,-rpath,{}", mkl.display()));
        args.extend(layers.iter().map(|layer| format!("{}/libmkl_{layer}.so.2", mkl.display())));
        stand_in.link(&args.iter().map(String::as_str).collect::<Vec<_>>());
        let output = process::capture(&mut alone(&stand_in.path("program"))).unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    assert!(control(&["intel_lp64", "gnu_thread", "core"]).contains("right product"));
    assert!(control(&["intel_lp64"]).contains("undefined symbol: mkl_"));
    assert!(!control(&["gf_ilp64", "gnu_thread", "core"]).contains("right product"));
}

#[test]
#[ignore = "fetches MKL: ci/full runs it"]
fn static_mkl_does_too() {
    let mkl = mkl("mkl-static").unwrap();
    for (compiler, runtime) in [("g++", "libgomp.so.1"), ("clang++", "libiomp5.so")] {
        let line = format!("right product from program; 2 threads of {runtime}");
        StandIn::new(compiler, "mkl").assert_prints(&mkl, &line);
    }
}

#[test]
fn openblas_gives_a_right_product_with_one_openmp_runtime() {
    let openblas = link_tests::neighbours::libraries().unwrap();
    let line = "right product from libopenblas.so.0; 2 threads of libgomp.so.1";
    StandIn::new("g++", "open").assert_prints(&openblas, line);
}
