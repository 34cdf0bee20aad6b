use crate::*;

/// Creates a wheel's layout, with a cuDNN that calls `dlopen`, and a program that is pinned to the wheel.
fn installed() -> Tree {
    let tree = Tree::new();
    tree.torch("site/torch", "2.15.0", true);
    let driver = tree.library("driver/libcuda.so.1", "", &[]);
    tree.library("site/nvidia/libcudnn_ops.so.9", "", &[&driver.to_string_lossy(), "-Wl,-rpath,$ORIGIN/../../driver"]);
    let opens = "void *dlopen(const char *, int); void _exit(int); \
        __attribute__((constructor)) static void open(void) { if (!dlopen(\"libcudnn_graph.so.9\", 1)) _exit(3); }";
    tree.library("site/nvidia/libcudnn_graph.so.9", "", &[]);
    tree.library("site/nvidia/libcudnn.so.9", opens, &["-Xlinker", "-rpath", "-Xlinker", &tree.text("site/nvidia")]);
    tree.write("site/torch-2.15.0.dist-info/RECORD", "torch/lib/libc10.so,,\ntorch/lib/libtorch_cpu.so,,\n");
    tree.write("site/torch-2.15.0.dist-info/licenses/LICENSE", "terms");
    tree.cuda_program("app", "site/torch", &["site/nvidia/libcudnn.so.9", "-Wl,-rpath,$ORIGIN/site/nvidia"]);
    for name in ["libtorch_cuda.so", "libtorch_cpu.so"] {
        tree.run("patchelf", &["--replace-needed", name, &tree.text(&format!("site/torch/lib/{name}")), "app"]);
    }
    tree
}

#[test]
fn it_runs_moved_with_the_install_gone() {
    let tree = installed();
    let before = fs::read(tree.path("app")).unwrap();
    tree.tensorlink(&["bundle", "app", "--out", "dist"]).is(0, "bundle");
    assert_eq!(fs::read(tree.path("app")).unwrap(), before);
    fs::rename(tree.path("dist"), tree.path("moved")).unwrap();
    fs::rename(tree.path("site"), tree.path("hidden")).unwrap();
    assert_eq!(tree::output(&tree.path("app")), None);
    assert_eq!(tree::output(&tree.path("moved/app")).unwrap(), ["2.15.0"]);
    tree.tensorlink(&["verify", "moved/app", "--require=cuda", "--run", "--library-path=hidden/torch/lib"])
        .has(0, &["libtorch 2.15.0+cu130, shared: [ROOT]/moved/lib"]);

    let exists = |path: &str| tree.path("moved").join(path).exists();
    assert!(exists("lib/libcudnn_ops.so.9") && exists("licenses/torch-2.15.0/LICENSE"));
    assert!(!exists("lib/libcuda.so.1") && !exists("lib/libc.so.6") && !exists(".tensorlink-staging"));
}

#[test]
fn a_program_that_was_built_to_run_elsewhere_gets_the_install_of_its_headers() {
    let tree = Tree::new();
    tree.torch("gpu", "2.15.0", true);
    tree.cuda_program("system", "gpu", &[]);
    fs::copy(tree.path("system"), tree.path("origin")).unwrap();
    tree.run("patchelf", &["--replace-needed", "libtorch_cuda.so", "$ORIGIN/torch/lib/libtorch_cuda.so", "origin"]);
    for name in ["system", "origin"] {
        tree.tensorlink(&["bundle", name, "--out", &format!("dist-{name}")])
            .has(0, &["packed:   [ROOT]/gpu/lib/libtorch_cpu.so"]);
        assert_eq!(tree::output(&tree.path(&format!("dist-{name}/{name}"))).unwrap(), ["2.15.0"]);
    }
    fs::remove_file(tree.path("gpu/lib/libtorch_cuda.so")).unwrap();
    tree.tensorlink(&["bundle", "system", "--out", "other"]).has(1, &["nothing was written", "libtorch_cuda.so"]);
    assert!(!tree.path("other").exists());
}

#[test]
fn it_replaces_only_what_it_wrote() {
    let tree = installed();
    let bundle = |out| tree.tensorlink(&["bundle", "app", "--out", out]);
    tree.write("dist/lib/model.pt", "mine");
    bundle("dist").has(0, &[]);
    fs::remove_file(tree.path("site/nvidia/libcudnn_ops.so.9")).unwrap();
    bundle("dist").has(0, &["removed lib/libcudnn_ops.so.9"]);
    fs::copy(tree.path("app"), tree.path("other")).unwrap();
    tree.tensorlink(&["bundle", "other", "--out", "dist"]).has(2, &["dist holds the bundle of app"]);
    assert!(tree.path("dist/lib/model.pt").exists() && !tree.path("dist/lib/libcudnn_ops.so.9").exists());

    tree.write("dist/lib/libc10.so", "changed");
    bundle("dist").is(2, "bundle-in-the-way");
    assert_eq!(fs::read(tree.path("dist/lib/libc10.so")).unwrap(), b"changed");
    bundle(".").has(2, &["./app is in the way"]);
    fs::create_dir(tree.path("linked")).unwrap();
    symlink("../driver", tree.path("linked/lib")).unwrap();
    bundle("linked").has(2, &["linked/lib is in the way"]);
    tree.write(
        "dist/tensorlink-bundle.json",
        r#"{"format": 1, "program": "app", "files": [{"path": "../app", "size": 1, "crc32": 1}]}"#,
    );
    bundle("dist").has(2, &["is damaged"]);
    tree.said(tree.command(&["bundle", "app", "--out", "new"]).env("PATH", "/absent"))
        .has(2, &["there is no patchelf"]);
    assert!(!tree.path("new").exists());
}

#[test]
fn it_takes_the_right_copies_and_keeps_to_them_whatever_the_library_path() {
    let tree = Tree::new();
    for (dir, word) in [("own", "own"), ("own/glibc-hwcaps/x86-64-v2", "tuned"), ("other", "other")] {
        tree.library(&format!("{dir}/libutil.so.1"), &tree::announces(word), &[]);
    }
    tree.library("own/libuser.so", "", &["own/libutil.so.1", "-Wl,--enable-new-dtags,-rpath,$ORIGIN"]);
    ["own/LICENSE.txt", "own/license.key", "own/license_check.c"]
        .into_iter()
        .for_each(|name| drop(tree.write(name, "")));
    tree.write("main.c", "int main(void) { return 0; }");
    let link =
        ["main.c", "-o", "app", "-Wl,--no-as-needed,-rpath,$ORIGIN/own,-z,pack-relative-relocs", "own/libuser.so"];
    tree.run("cc", &link);
    let json = tree.tensorlink(&["bundle", "app", "--out=dist", "--json"]).has(0, &[]).json();
    assert_eq!(
        json["files"],
        serde_json::json!(["app", "lib/libuser.so", "lib/libutil.so.1", "licenses/own/LICENSE.txt"])
    );
    assert_eq!(json["glibc"], "2.36");
    assert_eq!(
        tree.said(std::process::Command::new(tree.path("dist/app")).env("LD_LIBRARY_PATH", tree.path("other"))).stdout,
        "own\n"
    );

    tree.tensorlink(&["bundle", "app", "--out=dist", "--with=main.c"]).has(2, &["give --with a shared library"]);
    fs::copy("/lib64/ld-linux-x86-64.so.2", tree.path("ld-linux-x86-64.so.2")).unwrap();
    tree.run("patchelf", &["--set-interpreter", &tree.text("ld-linux-x86-64.so.2"), "app"]);
    tree.tensorlink(&["bundle", "app", "--out=dist"]).has(2, &["a loader of its own"]);
}

#[test]
fn programs_and_plug_ins_share_their_libraries_and_a_bundle_of_an_earlier_release_is_updated() {
    let tree = installed();
    tree.tensorlink(&["bundle", "app", "--out", "dist"]).has(0, &[]);
    let mut manifest: serde_json::Value =
        serde_json::from_slice(&fs::read(tree.path("dist/tensorlink-bundle.json")).unwrap()).unwrap();
    manifest.as_object_mut().unwrap().retain(|key, _| ["format", "program", "files"].contains(&key.as_str()));
    tree.write("dist/tensorlink-bundle.json", manifest.to_string());

    tree.program("tool", "site/torch", &["-Wl,-rpath,$ORIGIN/site/torch/lib"]);
    tree.library("plug-in.so", "", &["site/torch/lib/libtorch_cpu.so", "-Wl,-rpath,$ORIGIN/site/torch/lib"]);
    tree.tensorlink(&["bundle", "app", "--with=tool", "--out=dist"]).has(2, &["tool is a program", "beside the first"]);
    tree.tensorlink(&["bundle", "app", "./app", "--out=dist"]).has(2, &["two of the bundle's files are named app"]);
    tree.torch("other", "2.14.0", false);
    tree.program("older", "other", &["-Wl,-rpath,$ORIGIN/other/lib"]);
    tree.tensorlink(&["bundle", "app", "older", "--out=dist"]).has(2, &["two different libraries are named"]);

    let json = tree.tensorlink(&["bundle", "tool", "app", "plug-in.so", "--out=dist", "--json"]).has(0, &[]).json();
    assert_eq!(json["programs"], serde_json::json!(["dist/tool", "dist/app", "dist/plug-in.so"]));
    tree.tensorlink(&["bundle", "app", "--out=dist"]).has(2, &["holds the bundle of tool"]);
    fs::remove_dir_all(tree.path("site")).unwrap();
    ["dist/app", "dist/tool"].iter().for_each(|name| assert_eq!(tree::output(&tree.path(name)).unwrap(), ["2.15.0"]));
    tree.tensorlink(&["verify", "dist/plug-in.so"]).has(0, &["[ROOT]/dist/lib/libtorch_cpu.so"]);
}

/// A stand-in wheel with a large NCCL and cuFFT, of which libtorch needs the first.
fn with_parts() -> Tree {
    let tree = Tree::new();
    tree.torch("torch", "2.15.0", true);
    let nccl = "char bulk[3000000] = {1}; int ncclGetUniqueId(void) { return 0; } void ncclGetErrorString(void) {}";
    tree.library("torch/lib/libnccl.so.2", nccl, &["-Wl,--enable-new-dtags,-rpath,$ORIGIN"]);
    tree.library("torch/lib/libcufft.so.12", "char bulk[2000000] = {1}; void cufftCreate(void) {}", &[]);
    for library in ["libnccl.so.2", "libcufft.so.12"] {
        tree.run("patchelf", &["--add-needed", library, "torch/lib/libtorch_cuda.so"]);
    }
    tree.cuda_program("app", "torch", &["-Wl,-rpath,$ORIGIN/torch/lib"]);
    tree
}

#[test]
fn the_sizes_name_the_option_that_leaves_each_part_out() {
    let tree = with_parts();
    let bundle = |options: &[&str]| tree.tensorlink(&[&["bundle", "app", "--out=dist"], options].concat());
    let table = "3 MB  distributed           left out by --without distributed\n      2 MB  fft";
    bundle(&["--strip"]).has(0, &[table]);
    let read = |path| fs::read(tree.path(path)).unwrap();
    assert!(read("dist/lib/libnccl.so.2") == read("torch/lib/libnccl.so.2"));
    assert!(read("dist/lib/libc10.so").len() < read("torch/lib/libc10.so").len());

    bundle(&["--without", "Distributed, sparse"]).has(0, &["left out on purpose: distributed.\n", "2 MB in all"]);
    assert_eq!(tree::output(&tree.path("dist/app")).unwrap(), ["2.15.0"]);
    tree.tensorlink(&["verify", "dist/app", "--require=cuda"])
        .has(0, &["without these parts, on purpose: distributed"]);
    tree.tensorlink(&["bundle", "dist/app", "--out=again"]).has(0, &["left out on purpose: distributed."]);
    assert_eq!(bundle(&["--json"]).has(0, &[]).json()["removed"], serde_json::json!(["lib/tensorlink-left-out"]));

    bundle(&["--without=cublas"]).has(2, &["\"cublas\" is not a part"]);
    tree.said(tree.command(&["bundle", "app", "--out=dist", "--without=all"]).env("CC", "false"))
        .has(2, &["name one in CC"]);
    tree.write("bin/cut", "#!/bin/sh\nprintf x | dd of=\"$1\" bs=1 seek=4100 conv=notrunc\n");
    tree.run("chmod", &["+x", "bin/cut"]);
    tree.said(tree.command(&["bundle", "app", "--out=dist", "--strip"]).env("STRIP", "cut"))
        .has(2, &["damaged its copy"]);
}

#[test]
fn a_part_is_kept_for_its_operators_for_a_direct_caller_and_in_doubt() {
    let tree = with_parts();
    let without = |program: &str, list: &str| {
        tree.write("ops.txt", list);
        let said =
            tree.tensorlink(&["bundle", program, "--json", "--keep-for=ops.txt", "--out", &format!("{program}.d")]);
        said.has(0, &[]).json()["without"].to_string()
    };
    assert_eq!(without("app", "group:jit\naten::add_.Tensor\nconv2d"), r#"["distributed","fft"]"#);
    assert_eq!(without("app", "aten::stft"), r#"["distributed"]"#);
    for doubtful in ["aten::brand_new", "torchvision::nms", "aten::mm group:sparse"] {
        assert_eq!(without("app", doubtful), "[]");
    }

    tree.write("own.c", "void cufftCreate(void); void own(void) { cufftCreate(); }");
    tree.cuda_program("caller", "torch", &["own.c", "torch/lib/libcufft.so.12", "-Wl,-rpath,$ORIGIN/torch/lib"]);
    assert_eq!(without("caller", "aten::add"), r#"["distributed"]"#);
    tree.tensorlink(&["bundle", "caller", "--out=x", "--without=fft"])
        .has(2, &["since caller calls it", "cufftCreate"]);
}
