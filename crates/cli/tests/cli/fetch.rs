use crate::*;
use std::io::Write;
use std::process::Stdio;

const STORE: &str = "home/.cache/tensorlink/installs/v1";

/// Creates a STAND-IN for pip, which copies a stand-in wheel to its target and then runs `then`.
fn with_pip(then: &str) -> Tree {
    let tree = Tree::new();
    tree.torch("wheel/torch", "2.15.0", true);
    let target = "[ \"$2\" = pip ] || exit 0; echo \"$*\" >>calls; while [ \"$1\" != --target ]; do shift; done";
    tree.script("bin/python3", &format!("{target}; cp -r wheel \"$2\"; {then}"));
    tree
}

fn stored(tree: &Tree) -> Vec<String> {
    fs::read_dir(tree.path(STORE)).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn builds_find_what_it_installs_until_it_is_removed() {
    let tree = with_pip("true");
    let fetch = || tree.tensorlink(&["fetch", "torch", "--version", "2.15", "--variant", "CUDA", "--", "--quiet"]);
    fetch().is(0, "fetch");
    fetch().has(0, &["already have torch-2.15.0+cu130-pip"]);
    let calls = fs::read_to_string(tree.path("calls")).unwrap();
    assert!(calls.lines().count() == 1 && calls.ends_with("torch==2.15.* --quiet\n"), "{calls}");
    let locate = || tensorlink_build::torch::locate(&tree.env(&[]));
    assert_eq!(locate().unwrap().source, "cargo tensorlink fetch");

    assert_eq!(tree.tensorlink(&["fetch", "--list", "--json"]).json()["installs"][0]["variant"], "cu130");
    tree.tensorlink(&["fetch", "--remove", "../v1"]).has(2, &["has no install", "it has:   torch-2.15.0+cu130-pip"]);
    tree.tensorlink(&["fetch", "--remove", "torch-2.15.0+cu130-pip"]).has(0, &["removed"]);
    assert!(stored(&tree).is_empty() && locate().is_err());
    tree.tensorlink(&["fetch", "torch", "--version", "2; true"]).has(2, &["give a release such as"]);
}

#[test]
fn a_failure_or_another_build_than_was_asked_for_leaves_nothing() {
    for (then, variant, cause) in [
        ("echo 'No space left on device' >&2; exit 1", "cuda", "python3 failed"),
        ("rm \"$2\"/torch/lib/libc10.so", "cuda", "libc10.so is missing"),
        ("true", "cpu", "that is libtorch 2.15.0+cu130, not what was asked for"),
        ("kill -INT $PPID", "cuda", "interrupted"),
    ] {
        let tree = with_pip(then);
        tree.tensorlink(&["fetch", "torch", "--via=pip", "--variant", variant]).has(2, &[cause]);
        assert_eq!(stored(&tree), [""; 0]);
    }
}

#[test]
fn what_a_killed_run_left_is_never_found_and_is_cleared() {
    let tree = with_pip("[ -e killed ] || { touch killed; kill -KILL $PPID; }");
    assert_eq!(tree.command(&["fetch", "torch"]).output().unwrap().status.code(), None);
    assert!(stored(&tree) == [".tensorlink-staging"] && tensorlink_build::torch::locate(&tree.env(&[])).is_err());
    tree.tensorlink(&["fetch", "torch"]).has(0, &[]);
    assert_eq!(stored(&tree), ["torch-2.15.0+cu130-pip"]);
}

#[test]
fn runs_at_the_same_time_install_once() {
    let tree = with_pip("sleep 0.3");
    let start = |_| tree.command(&["fetch", "torch"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let children: Vec<_> = (0..3).map(start).collect();
    children.into_iter().for_each(|mut child| assert!(child.wait().unwrap().success()));
    assert_eq!(fs::read_to_string(tree.path("calls")).unwrap().lines().count(), 1);
}

#[test]
fn an_install_is_found_in_any_folder_of_an_archive() {
    for (root, other) in [("libtorch-2.13", "README.txt"), ("Downloads/libtorch", "__MACOSX/lib/libtorch_cpu.so")] {
        let tree = Tree::new();
        tree.torch(&format!("zip/{root}"), "2.13.0", false);
        tree.write(&format!("zip/{other}"), "");
        tree.run("tar", &["-cf", "torch.tar", "-C", "zip", "."]);
        tree.tensorlink(&["fetch", "torch", "--from", "torch.tar"]).has(0, &["installed torch-2.13.0+cpu-archive"]);
        assert!(tree.path(STORE).join("torch-2.13.0+cpu-archive/lib/libc10.so").is_file());
    }
}

#[test]
fn a_cuda_zip_without_nvidias_libraries_is_not_called_damaged() {
    let tree = Tree::new();
    tree.torch("libtorch", "2.15.0", true);
    for library in ["libcudart.so.13", "libcudnn.so.9"] {
        tree.run("patchelf", &["--add-needed", library, "libtorch/lib/libtorch_cuda.so"]);
    }
    tree.run("python3", &["-m", "zipfile", "-c", "torch.zip", "libtorch"]);
    tree.tensorlink(&["fetch", "torch", "--from", "torch.zip"]).is(2, "fetch-without-nvidia");
}

#[test]
fn the_real_pip_keeps_the_libraries_that_a_stand_in_wheel_has_outside_its_packages() {
    let tree = Tree::new();
    let runtime = "intel/intel_sycl_rt-1.0.data/data/lib/libsycl.so.8";
    tree.library(runtime, "", &[]);
    tree.torch("torch/torch", "2.15.0", false);
    tree.library("torch/torch/lib/libtorch_xpu.so", "void xpu(void) {}", &[runtime]);
    tree.write("torch/torch/build-version", "2.15.0+xpu");
    for (dir, name, version, more) in
        [("intel", "intel_sycl_rt", "1.0", ""), ("torch", "torch", "2.15.0+xpu", "Requires-Dist: intel-sycl-rt\n")]
    {
        let info = format!("{dir}/{name}-{version}.dist-info");
        tree.write(
            &format!("{info}/METADATA"),
            format!("Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{more}"),
        );
        tree.write(&format!("{info}/WHEEL"), "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n");
        tree.write(
            &format!("{info}/RECORD"),
            if dir == "intel" { format!("{},,\n", &runtime[6..]) } else { String::new() },
        );
        tree.run("sh", &["-c", &format!("cd {dir} && python3 -m zipfile -c ../{name}-{version}-py3-none-any.whl *")]);
    }
    let mut fetch = tree.command(&["fetch", "torch", "--variant=xpu", "--", "--no-index", "--find-links=."]);
    // A Python that a version manager provides needs the real home.
    fetch.env("HOME", std::env::home_dir().unwrap()).env("XDG_CACHE_HOME", tree.path("home/.cache"));
    tree.said(&mut fetch).has(0, &["installed torch-2.15.0+xpu-pip"]);
    let recipe = tensorlink_build::torch::Recipe::from_env(&tree.env(&[])).unwrap();
    assert!(recipe.plan.pins().iter().any(|pin| pin.path().ends_with("torch-2.15.0+xpu-pip/lib/libsycl.so.8")));
}

#[test]
fn zips_and_tarballs_are_unpacked_whole_or_not_at_all() {
    let tree = Tree::new();
    tree.torch("libtorch", "2.13.0", false);
    tree.run("python3", &["-m", "zipfile", "-c", "torch.zip", "libtorch"]);
    let source = "void TF_NewSession(void) {}";
    tree.library("tf/lib/libtensorflow.so.2.18.0", source, &[]);
    symlink("libtensorflow.so.2.18.0", tree.path("tf/lib/libtensorflow.so")).unwrap();
    tree.run("tar", &["-czf", "tf.tar.gz", "-C", "tf", "."]);

    for (library, file) in [("torch", "torch.zip"), ("tensorflow", "tf.tar.gz")] {
        let whole = fs::read(tree.path(file)).unwrap();
        tree.write("cut", &whole[..whole.len() - 5]);
        tree.tensorlink(&["fetch", library, "--from", "cut"]).has(2, &["cannot unpack cut"]);
        // A limit on the size of files is as near to a full disk as a test without mounts gets.
        let fetch = tree.command(&["fetch", library, "--from", file]);
        let mut full = std::process::Command::new("/bin/sh");
        full.args(["-c", "trap '' XFSZ; ulimit -f 8; exec \"$@\"", "sh"])
            .arg(fetch.get_program())
            .args(fetch.get_args());
        tree.said(full.current_dir(tree.path("")).env("TENSORLINK_FETCH_DIR", tree.path(STORE).parent().unwrap()))
            .has(2, &["File too large"]);
    }
    tree.tensorlink(&["fetch", "tensorflow", "--from", "torch.zip"]).is(2, "fetch-other-library");
    assert_eq!(stored(&tree), [""; 0]);
    tree.tensorlink(&["fetch", "torch", "--from", "torch.zip"]).has(0, &["installed torch-2.13.0+cpu-archive"]);
    tree.tensorlink(&["fetch", "tensorflow", "--from", "tf.tar.gz"])
        .has(0, &["installed tensorflow-2.18.0+cpu-archive"]);

    tree.tensorlink(&["fetch", "torch", "--from", "torch.zip"]).has(0, &["already have"]);
    tree.run("tar", &["-cf", "torch.tar", "libtorch"]);
    tree.tensorlink(&["fetch", "torch", "--from", "torch.tar"])
        .has(2, &["from another archive", "--remove torch-2.13.0+cpu-archive"]);
    fs::remove_file(tree.path(STORE).join("torch-2.13.0+cpu-archive/lib/libc10.so")).unwrap();
    tree.tensorlink(&["fetch", "torch"]).has(2, &["is damaged", "libc10.so is missing"]);

    let mut header = tar::Header::new_gnu();
    header.set_entry_type(tar::EntryType::GNULongName);
    header.set_size(3 << 30);
    header.set_cksum();
    tree.write("long.tar", header.as_bytes());
    fs::File::options().write(true).open(tree.path("long.tar")).unwrap().set_len(4 << 30).unwrap();
    tree.tensorlink(&["fetch", "torch", "--from", "long.tar"]).has(2, &["a header is longer than 1 MiB"]);
}

#[test]
fn an_archive_cannot_write_outside_its_folder() {
    use tar::EntryType::{Link, Regular, Symlink};
    let tree = Tree::new();
    tree.write("outside/kept", "mine");
    let (outside, up) = (tree.text("outside"), "../".repeat(8) + "outside");
    let archives = [
        vec![(Regular, format!("{up}/new"), String::new())],
        vec![(Regular, format!("{outside}/new"), String::new())],
        vec![(Symlink, "a".into(), up.clone()), (Regular, "a/new".into(), String::new())],
        vec![(Symlink, "a".into(), outside.clone()), (Symlink, "a/new".into(), ".".into())],
        vec![(Symlink, "a".into(), up.clone())],
        vec![(Link, "a".into(), format!("{up}/kept")), (Regular, "a".into(), String::new())],
    ];
    for entries in archives {
        let (mut tar, mut zip) = (tar::Builder::new(Vec::new()), zip::ZipWriter::new(std::io::Cursor::new(Vec::new())));
        let options = zip::write::SimpleFileOptions::default();
        for (kind, name, target) in &entries {
            // Write the header by hand, because the `tar` builder rejects such names.
            let mut header = tar::Header::new_gnu();
            header.as_old_mut().name.as_mut_slice().write_all(name.as_bytes()).unwrap();
            header.as_old_mut().linkname.as_mut_slice().write_all(target.as_bytes()).unwrap();
            header.set_entry_type(*kind);
            header.set_size(0);
            header.set_mode(0o644);
            header.set_cksum();
            tar.append(&header, std::io::empty()).unwrap();
            let _ =
                if *kind == Regular { zip.start_file(name, options) } else { zip.add_symlink(name, target, options) };
        }
        for bytes in [tar.into_inner().unwrap(), zip.finish().unwrap().into_inner()] {
            tree.write("archive", bytes);
            tree.tensorlink(&["fetch", "torch", "--from", "archive"]).has(2, &["cannot unpack"]);
            assert_eq!(fs::read_dir(tree.path("outside")).unwrap().count(), 1, "{entries:?}");
            assert_eq!((fs::read(tree.path("outside/kept")).unwrap(), stored(&tree).len()), (b"mine".to_vec(), 0));
        }
    }
}
