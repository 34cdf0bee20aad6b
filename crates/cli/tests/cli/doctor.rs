use crate::*;

/// Creates a tree whose Python has no packages, whatever the host's Python has.
fn tree() -> Tree {
    let tree = Tree::new();
    tree.script("bin/python3", "true");
    tree
}

#[test]
fn each_install_is_listed_with_why_it_lost() {
    let tree = tree();
    tree.torch("chosen", "2.13.0", false);
    tree.torch("sysroot/usr/local", "2.15.0", true);
    tree.torch("sysroot/opt/libtorch", "2.15.0", false);
    fs::remove_dir_all(tree.path("sysroot/opt/libtorch/include")).unwrap();
    tree.torch(".venv/lib/python3.12/site-packages/torch", "2.9.0", false);
    tree.write(".cargo/config.toml", "[env]\nLIBTORCH = { value = \"chosen\", relative = true }\n");
    tree.tensorlink(&["doctor"]).is(0, "doctor");

    // The shell's value wins, unless the project forces its own.
    let taken = || {
        let json = tree.said(tree.command(&["doctor", "--json"]).env("LIBTORCH", "sysroot/usr/local")).json();
        let installs = json["libraries"][0]["installs"].as_array().unwrap().clone();
        installs
            .into_iter()
            .filter(|install| install["taken"] == true)
            .map(|install| install["variant"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(taken(), ["cu130"]);
    tree.write(".cargo/config.toml", "[env]\nLIBTORCH = { value = \"chosen\", relative = true, force = true }\n");
    assert_eq!(taken(), ["cpu"]);
}

#[test]
fn a_static_install_is_described() {
    let tree = tree();
    let install = |flags: &[&str]| {
        let source = "extern \"C\" int power(); static int enrolled = power();
                      namespace at::cpu { int sin() { return 1; } int cos() { return 2; } int tan() { return 3; } }";
        let compiler = [&["g++", "-xc++", "-std=c++17"], flags].concat();
        tree.archive("torch/lib/libtorch_cpu.a", "qcs", &compiler, &[("RegisterCPU.cpp.o", source)]);
    };
    install(&[]);
    tree.archive("torch/lib/libc10.a", "qcs", &["cc"], &[("c10.o", &crate::tree::c10_source(true))]);
    tree.headers("torch/include", "2.6.0");
    tree.write("torch/include/caffe2/core/macros.h", r#"{"BUILD_TYPE", "Release"}"#);
    let doctor = |args: &[&str]| tree.said(tree.command(args).env("LIBTORCH", "torch"));
    let built_with = ["built with: Release, GCC ", "no BLAS, no OpenMP, no vector kernels"];
    let problems = ["no library defines power", "does not work: the functions of RegisterCPU.cpp.o share one section"];
    doctor(&["doctor", "torch"]).has(1, &built_with).has(1, &problems);

    install(&["-ffunction-sections"]);
    tree.library("torch/lib/libsleef.so", "int power(void) { return 0; }", &[]);
    doctor(&["doctor", "torch"]).has(0, &["needs: [ROOT]/torch/lib/libsleef.so", "a list of operators works"]);
    let json = doctor(&["doctor", "torch", "--json"]).json();
    let archives = &json["libraries"][0]["installs"][0]["archives"];
    assert!(archives["build_type"] == "Release" && archives["lists_work"] == true, "{archives}");
    assert_eq!(archives["needs"].as_array().unwrap().len(), 1);
}

#[test]
fn it_gives_the_very_error_of_the_build() {
    let tree = tree();
    tree.torch("cpu", "2.13.0", false);
    let cases: [&[(&str, &str)]; 4] = [
        &[],
        &[("LIBTORCH", "absent")],
        &[("LIBTORCH", "cpu"), ("TENSORLINK_REQUIRE", "cuda")],
        &[("LIBTORCH", "cpu"), ("LIBTORCH_STATIC", "1")],
    ];
    for vars in cases {
        let build = tensorlink_build::torch::Recipe::from_env(&tree.env(vars)).unwrap_err();
        let said = tree.said(tree.command(&["doctor", "torch"]).envs(vars.iter().copied()));
        said.has(1, &[&format!("error: {}", build.cause().replace(&tree.text(""), "[ROOT]"))]);
    }
    tree.said(tree.command(&["doctor", "--target=aarch64-unknown-linux-gnu"]).env("LIBTORCH", "cpu"))
        .has(1, &["is for x86_64, but the target is aarch64"]);
    tree.said(tree.command(&["doctor"]).env("LIBTORCH", "cpu").env("RUSTFLAGS", "-Ctarget-feature=+crt-static"))
        .has(1, &["+crt-static"]);
    tree.said(tree.command(&["doctor"]).env("LIBTORCH", "cpu").env("CXX", "absent++"))
        .has(1, &["no C++ compiler could be started"]);
    tree.said(tree.command(&["doctor"]).env("LIBTORCH", "cpu").env("RUSTFLAGS", "-C link-arg=-fuse-ld=absent"))
        .has(1, &["the linker does not work"]);
    tree.write(".cargo/config.toml", "[env\n");
    tree.tensorlink(&["doctor"]).has(2, &["cannot read cargo's configuration", "config.toml"]);
}

#[test]
fn a_stand_in_driver_fits_or_is_too_old() {
    let tree = tree();
    tree.torch("gpu", "2.15.0", true);
    let with_driver = |version: u32| {
        tree.library(
            "driver/libcuda.so.1",
            &format!("int cuDriverGetVersion(int *out) {{ *out = {version}; return !*out; }}"),
            &[],
        );
        tree.said(tree.command(&["doctor"]).env("LIBTORCH", "gpu").env("LD_LIBRARY_PATH", tree.path("driver")))
    };
    with_driver(13020).has(0, &["NVIDIA, for CUDA up to 13.2; it fits 2.15.0+cu130"]);
    with_driver(12040)
        .has(1, &["error: the NVIDIA driver is too old for CUDA 13.0", "install a build of the library for CUDA 12"]);
    with_driver(0).has(0, &["warning: CUDA will be registered, but not usable"]);
}

/// Runs `doctor` with a stand-in driver for CUDA 12.8 that has these GPUs.
fn with_gpus(tree: &Tree, capabilities: &[u32], setting: (&str, &str)) -> Said {
    let source = format!(
        "#include <string.h>\nint all[] = {{{}}}; int cuInit(int flags) {{ return 0; }} \
         int cuDriverGetVersion(int *out) {{ *out = 12080; return 0; }} \
         int cuDeviceGetCount(int *out) {{ *out = sizeof all / sizeof *all; return 0; }} \
         int cuDeviceGet(int *out, int index) {{ *out = index; return 0; }} \
         int cuDeviceGetName(char *out, int size, int gpu) {{ strcpy(out, \"Stand-in\"); return 0; }} \
         int cuDeviceGetAttribute(int *out, int which, int gpu) {{ *out = which == 75 ? all[gpu] / 10 : all[gpu] % 10; return 0; }}",
        capabilities.iter().map(u32::to_string).collect::<Vec<_>>().join(", ")
    );
    tree.library("driver/libcuda.so.1", &source, &[]);
    tree.said(tree.command(&["doctor"]).env(setting.0, setting.1).env("LD_LIBRARY_PATH", tree.path("driver")))
}

#[test]
fn a_gpu_that_the_install_has_no_kernels_for_fails_with_a_wheel_that_fits() {
    let tree = tree();
    tree.cuda_wheel("site", |_| "site".into());
    let doctor = |capabilities: &[u32]| with_gpus(&tree, capabilities, ("LIBTORCH", "site"));
    let parts = ["no kernels for Stand-in (sm_70)", "sm_75, sm_80, sm_90, compute_120", "PyTorch's cu126 wheel"];
    doctor(&[70]).has(1, &parts);
    doctor(&[70, 90]).has(0, &["warning: this libtorch has no kernels for Stand-in (sm_70)"]);
    doctor(&[100]).has(1, &["PyTorch's cu130 wheel"]);
    // The first has the machine code of an earlier GPU of its generation, and the driver compiles PTX for the second.
    [86, 130].into_iter().for_each(|capability| _ = doctor(&[capability]).has(0, &["it fits 2.15.0+cu128"]));
}

#[test]
fn the_driver_is_checked_for_a_tensorflow_that_states_its_cuda_only_in_a_header() {
    let tree = tree();
    let source = "void TF_NewSession(void) {} const char *TF_Version(void) { return \"2.22.0\"; }";
    tree.library("tensorflow/libtensorflow_cc.so.2", &(cuda::fat_binary(&[80], &[]) + source), &["-O2"]);
    let doctor = |release: &str, capability| {
        tree.write(
            "tensorflow/include/third_party/gpus/cuda/cuda_config.h",
            format!("#define TF_CUDA_VERSION \"{release}\"\n"),
        );
        with_gpus(&tree, &[capability], ("TENSORFLOW_DIR", "tensorflow"))
    };
    doctor("12.5.1", 80).has(0, &["it fits 2.22.0+cuda"]);
    doctor("13", 80).has(1, &["too old for CUDA 13.0"]);
    doctor("12.5.1", 70).has(1, &["this TensorFlow has no kernels for Stand-in (sm_70)"]);
}

#[test]
fn a_stand_in_torch_sys_that_cannot_use_the_install_is_named_with_the_crate_that_brings_it() {
    let tree = tree();
    ["2.4.1", "2.15.0"].into_iter().for_each(|version| tree.torch(version, version, false));
    let package = |dir: &str, name: &str, version: &str, rest: &str| {
        tree.write(&format!("{dir}/src/lib.rs"), "");
        tree.write(
            &format!("{dir}/Cargo.toml"),
            format!("[package]\nname = {name:?}\nversion = {version:?}\nedition = \"2021\"\n{rest}\n"),
        );
    };
    package(".", "app", "1.0.0", "[dependencies]\nrust-bert.path = \"bert\"\n[workspace]");
    package(
        "bert",
        "rust-bert",
        "0.23.0",
        "[dependencies]\ntorch-sys = { path = \"../sys\", features = [\"download-libtorch\"] }",
    );
    package("sys", "torch-sys", "0.17.0", "[features]\ndownload-libtorch = []");
    tree.write("sys/build.rs", "const TORCH_VERSION: &str = \"2.4.0\";\nfn main() {}");
    tree.run("cargo", &["generate-lockfile", "--offline"]);

    let doctor = |vars: &[(&str, &str)]| tree.said(tree.command(&["doctor", "torch"]).envs(vars.iter().copied()));
    let (fitting, newer) = (tree.text("2.4.1"), tree.text("2.15.0"));
    let brought = "by rust-bert 0.23.0, which needs torch-sys 0.17.0";
    let parts = [
        "error: torch-sys 0.17.0 compiles only against libtorch 2.4.0, but the install is 2.15.0",
        brought,
        "`use tensorlink_tch as _;`",
        "--version 2.4.0",
    ];
    doctor(&[("LIBTORCH", &newer)]).has(1, &parts);
    doctor(&[("LIBTORCH", &newer), ("LIBTORCH_BYPASS_VERSION_CHECK", "1")])
        .has(0, &["warning: torch-sys 0.17.0 compiles"]);
    assert!(!doctor(&[("LIBTORCH", &fitting)]).has(0, &[]).stdout.contains("torch-sys"));
    doctor(&[("VIRTUAL_ENV", &fitting)])
        .has(1, &["will download a libtorch 2.4.0 of its own", brought, "set LIBTORCH to [ROOT]/2.4.1"]);
}

#[test]
fn a_flag_that_changes_the_abi_is_overridden_or_named() {
    let tree = tree();
    tree.torch("cpu", "2.15.0", false);
    let doctor = |flags| tree.said(tree.command(&["doctor", "torch"]).env("LIBTORCH", "cpu").env("CXXFLAGS", flags));
    for flag in ["-std=c++17", "-D_GLIBCXX_USE_CXX11_ABI=0", "-D_GLIBCXX_DEBUG", "-fno-rtti"] {
        doctor(flag).has(0, &[&format!("warning: the flag {flag} in CXXFLAGS"), "which has the C++20"]);
    }
    doctor("-D _GLIBCXX_USE_CXX11_ABI=0").has(0, &["warning: the flag -D_GLIBCXX_USE_CXX11_ABI=0"]);
    doctor("-Wp,-DA,-D_GLIBCXX_USE_CXX11_ABI=0").has(1, &["error: the C++ flag -D_GLIBCXX_USE_CXX11_ABI=0 changes"]);
    doctor("-O2 -stdlib=libc++").has(1, &["error: the C++ flag -stdlib=libc++ changes the ABI"]);
    assert!(!doctor("-std=gnu++23 -D_GLIBCXX_USE_CXX11_ABI=1 -march=native").has(0, &[]).stdout.contains("warning"));
}

#[test]
fn its_pkg_config_file_leads_a_build_to_the_install_and_replaces_no_other() {
    let tree = tree();
    tree.torch("gpu #1", "2.15.0", true);
    let write = || tree.said(tree.command(&["doctor", "--write-pc", "pc"]).env("LIBTORCH", "gpu #1"));
    write().has(0, &["wrote pc/libtorch.pc"]);
    write().has(0, &[]);
    tree.said(tree.command(&["doctor"]).env("PKG_CONFIG_PATH", tree.path("pc")))
        .has(0, &["taken    [ROOT]/gpu #1/lib", "from pkg-config"]);
    tree.write("pc/libtorch.pc", "Name: mine\n");
    write().has(2, &["this command did not write it"]);
    assert_eq!(fs::read(tree.path("pc/libtorch.pc")).unwrap(), b"Name: mine\n");
}

#[test]
fn each_target_that_uses_a_stand_in_tch_without_the_adapter_is_named() {
    let tree = tree();
    let package = |dir: &str, name: &str, source: &str, rest: &str| {
        tree.write(&format!("{dir}/src/lib.rs"), source);
        let head = format!("[package]\nname = {name:?}\nversion = \"0.17.0\"\nedition = \"2021\"");
        tree.write(&format!("{dir}/Cargo.toml"), format!("{head}\n{rest}\n"));
    };
    package("sys", "torch-sys", "", "[features]\ndefault = [\"doc-only\"]\ndoc-only = []");
    package("tch", "tch", "use torch_sys::*;", "[dependencies]\ntorch-sys.path = \"../sys\"");
    package("adapter", "tensorlink-tch", "use torch_sys::*;", "[dependencies]\ntorch-sys.path = \"../sys\"");
    package("sibling", "sibling", "#[test] fn adds() { tch::add() }", "[dependencies]\ntch.path = \"../tch\"");
    let dependencies = "[dependencies]\ntch.path = \"tch\"\ntensorlink-tch.path = \"adapter\"";
    let rest =
        format!("{dependencies}\n[workspace]\nmembers = [\"sibling\"]\nexclude = [\"sys\", \"tch\", \"adapter\"]");
    package(".", "my-app", "mod inner;\n/// ```\n/// my_app::run(tch::add());\n/// ```\npub fn run() {}", &rest);
    tree.write("src/inner.rs", "//! ```\n//! tch::add();\n//! ```\nuse tensorlink_tch as _;");
    tree.write("tests/alone.rs", "mod common;\n// use tensorlink_tch as _;");
    tree.write("tests/common/mod.rs", "use tch::add;");
    tree.write("tests/through_the_library.rs", "use {my_app::run, tch::add};");
    tree.write("examples/with_the_line.rs", "use tch::add; use tensorlink_tch as _;");
    tree.run("cargo", &["generate-lockfile", "--offline"]);

    tree.torch("torch", "2.15.0", false);
    let said = tree.said(tree.command(&["doctor", "torch"]).env("LIBTORCH", tree.path("torch")));
    let parts = [
        "tests/alone.rs (test)",
        "src/inner.rs (a doctest)",
        "sibling/src/lib.rs (unit tests)",
        "add tensorlink-tch to the dependencies of sibling",
        "add the line `use tensorlink_tch as _;` to each",
    ];
    assert_eq!(said.has(0, &parts).stdout.matches("  target: ").count(), 3, "{}", said.stdout);
}
