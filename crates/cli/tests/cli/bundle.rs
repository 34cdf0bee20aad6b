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
