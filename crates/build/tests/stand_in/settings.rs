use crate::support::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::os::unix::ffi::OsStringExt;
use tensorlink_build::torch::Recipe;
use tensorlink_build::{Directives, Env, RuntimePath};

fn one(value: &str) -> Env {
    Env::from_iter([("X", value), ("TENSORLINK_RUNTIME_PATH", value)])
}

#[test]
fn flags_read_as_people_type_them() {
    for off in ["0", "false", "OFF", "No", " 'no' "] {
        assert_eq!(one(off).flag("X").unwrap(), Some(false));
    }
    for on in ["1", "TRUE", "\"on\"", "Yes\r"] {
        assert_eq!(one(on).flag("X").unwrap(), Some(true));
    }
    for unset in ["", "  ", "\"\""] {
        assert_eq!(one(unset).flag("X").unwrap(), None);
    }
    assert_error(one("maybe").flag("X"), &["X=maybe", "help"]);
}

#[test]
fn lists_read_as_people_type_and_save_them() {
    for list in [
        "cuda,cpu",
        "CUDA, cpu",
        "\"cuda\", \"cpu\"",
        "'cuda cpu'",
        "cuda;cpu;",
        "[\"cuda\", \"cpu\"]",
        "cuda,cpu,CUDA",
    ] {
        assert_eq!(one(list).list("X").unwrap(), ["cuda", "cpu"], "{list}");
    }
    let tree = Tree::new();
    let read = |content: &[u8]| {
        tree.write("list", content);
        tree.env(&[("X", "@list")]).list("X")
    };
    let utf16: Vec<u8> = "\u{feff}cuda\r\ncpu".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for content in ["\u{feff}cuda\r\ncpu\r\n".as_bytes(), b"# tensorlink-list 1\n\ncuda # the GPU\rcpu", &utf16] {
        assert_eq!(read(content).unwrap(), ["cuda", "cpu"]);
    }
    assert_error(read(b"# tensorlink-list 2\ncuda"), &["format 2"]);
    assert_error(read(&vec![b'a'; 2 << 20]), &["1 MiB", "X=@list"]);
    assert_error(one("@/dev/zero").list("X"), &["not a regular file"]);
}

#[test]
fn paths_read_as_people_type_them() {
    let tree = Tree::new();
    for typed in
        ["home/torch", "./home//torch/", "~/torch", "\"~/torch\"", "other/../home/torch", &tree.text("home/torch")]
    {
        assert_eq!(tree.env(&[("X", typed)]).path("X").unwrap(), Some(tree.path("home/torch")), "{typed}");
    }
    assert_error(one("torch").path("X"), &["relative"]);
    assert_error(Env::from_iter([("X", std::ffi::OsString::from_vec(vec![0xff]))]).path("X"), &["UTF-8"]);
}

#[test]
fn the_targets_own_setting_comes_first_and_both_are_watched() {
    let env = Env::from_iter([
        ("TARGET", "aarch64-unknown-linux-gnu"),
        ("AARCH64_UNKNOWN_LINUX_GNU_X", "own"),
        ("X", "any"),
        ("Y", "any"),
    ]);
    assert_eq!([env.text("X").unwrap().unwrap(), env.text("Y").unwrap().unwrap()], ["own", "any"]);
    let mut directives = Directives::default();
    directives.rerun_triggers(&env).unwrap();
    let watched: Vec<_> =
        directives.to_string().lines().map(|line| line.replace("cargo::rerun-if-env-changed=", "")).collect();
    assert_eq!(watched, ["AARCH64_UNKNOWN_LINUX_GNU_X", "AARCH64_UNKNOWN_LINUX_GNU_Y", "Y"]);
}

#[test]
fn run_time_path_modes() {
    let mode = |value| RuntimePath::from_env(&one(value));
    assert_eq!(mode("").unwrap(), RuntimePath::Absolute);
    assert_eq!(mode("System").unwrap(), RuntimePath::System);
    for typed in ["origin:../My Libs", "ORIGIN: \"../My Libs/\"", "origin:$ORIGIN/./../My Libs"] {
        assert_eq!(mode(typed).unwrap(), RuntimePath::Origin("../My Libs".into()));
    }
    assert_error(mode("origin:/opt/lib"), &["not relative"]);
    assert_error(mode("origin:$LIB"), &["$LIB"]);
    assert_error(mode("rpath"), &["absolute, system, or origin:"]);
}

#[test]
fn any_link_can_have_a_run_time_path_of_its_own() {
    let tree = Tree::new();
    let link = tensorlink_build::Link::new("codecs").keep_shared(tree.library("libcodecs.so", "void f(void) {}", &[]));
    let needed = |setting| {
        let plan = link.plan(&tree.env(&[("TENSORLINK_RUNTIME_PATH", setting)]));
        plan.map(|plan| plan.pins()[0].needed_name().replace(&tree.text(""), ""))
    };
    for (setting, name) in [
        ("codecs:system", "libcodecs.so"),
        ("origin:lib, LibCodecs: system", "libcodecs.so"),
        ("torch:system", "/libcodecs.so"),
        ("other:origin; codecs:origin", "$ORIGIN/libcodecs.so"),
        ("origin:my libs:v2, other:system", "$ORIGIN/my libs:v2/libcodecs.so"),
    ] {
        assert_eq!(needed(setting).unwrap(), name, "{setting}");
    }
    for setting in ["codecs:nearby", "origin:lib, codecs:nearby", "other:origin:/lib"] {
        assert_error(needed(setting), &["TENSORLINK_RUNTIME_PATH="]);
    }

    let root = tree.libtorch("libtorch", "2.15.0", false).display().to_string();
    let torch = |setting| Recipe::from_env(&tree.env(&[("LIBTORCH", &root), ("TENSORLINK_RUNTIME_PATH", setting)]));
    assert_error(torch("origin:lib, tensorflow:sytem"), &["not a run-time path mode"]);
    assert!(
        torch("codecs:system, thor:system, tensorstore:system").unwrap().plan.pins()[0]
            .needed_name()
            .starts_with(&root)
    );
    for typo in ["troch:system", "PyTorch:system", "absolute, torc:system"] {
        assert_error(torch(typo), &["names an unknown library", "write torch"]);
    }
}

#[test]
fn a_byte_that_is_appended_to_a_utf16_list_is_dropped_but_a_bad_one_in_utf8_is_not() {
    let tree = Tree::new();
    let words = |bytes: &[u8]| one(&format!("@{}", tree.write("list", bytes).display())).list("X").unwrap();
    assert_eq!(words(b"\xff\xfea\0\n"), ["a"]);
    assert_eq!(words(b"\xfe\xff\0a\n"), ["a"]);
    assert_eq!(words(b"ab\xe9"), ["ab\u{fffd}"]);
}

#[test]
fn the_lock_file_is_watched_where_adding_torch_sys_would_matter() {
    let tree = Tree::new();
    let root = tree.libtorch("libtorch", "2.15.0", false).display().to_string();
    tree.write("Cargo.lock", "[[package]]\nname = \"tensorlink-sys\"\n");
    let is_watched = |vars: &[(&str, &str)]| {
        let env = tree.env(vars);
        assert_eq!(Recipe::from_env(&env).unwrap().warnings, [""; 0]);
        env.watched().1.contains(&tree.path("Cargo.lock"))
    };
    assert!(is_watched(&[("VIRTUAL_ENV", &root)]) && is_watched(&[("LIBTORCH", "libtorch")]));
    // torch-sys would take this install too.
    assert!(!is_watched(&[("LIBTORCH", &root)]));
}

#[test]
fn a_plan_and_an_error_can_go_to_another_thread() {
    let tree = Tree::new();
    let root = tree.libtorch("libtorch", "2.15.0", false).display().to_string();
    let found = Recipe::from_env(&tree.env(&[("LIBTORCH", &root)]));
    let absent = tensorlink_build::tensorflow::Recipe::from_env(&tree.env(&[]));
    // A thread can borrow only what is Sync, and take only what is Send.
    std::thread::scope(|scope| drop(scope.spawn(|| assert!(found.is_ok() && absent.is_err()))));
    let seen = std::thread::spawn(|| (found.unwrap().plan.pins().len(), absent.unwrap_err().kind()));
    assert_eq!(seen.join().unwrap(), (2, tensorlink_build::ErrorKind::NotFound));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_text_starts_a_directive_or_a_line_of_an_error(text in "(?s).{0,12}[\n\r\u{1b}].{0,12}") {
        let mut directives = Directives::default();
        directives.push("warning", &text);
        prop_assert_eq!(directives.to_string().matches(char::is_control).count(), 1);
        prop_assert!(!tensorlink_build::Error::new(&text).to_string().contains(char::is_control));
    }
}

#[test]
fn where_torch_sys_would_take_another_install_the_build_says_so_and_its_link_fails() {
    let tree = Tree::new();
    let [ours, theirs] = [("ours", "2.15.0"), ("theirs/torch", "2.13.0")]
        .map(|(root, version)| tree.libtorch(root, version, false).display().to_string());
    tree.script("bin/python3", "printf '\\0%s/theirs/torch\\0' \"$PWD\"");
    let lock =
        |rest: &str| tree.write("Cargo.lock", format!("[[package]]\nname = \"tensorlink-sys\"\n[[package]]\n{rest}"));
    let warnings = |vars: &[(&str, &str)]| Recipe::from_env(&tree.env(vars)).unwrap().warnings.concat();
    let by_target =
        [("TARGET", "x86_64-unknown-linux-gnu"), ("X86_64_UNKNOWN_LINUX_GNU_LIBTORCH", &ours), ("LIBTORCH", &theirs)];
    lock("name = \"other\"\n");
    assert_eq!(warnings(&by_target), "");

    let older = "name = \"torch-sys\"\nversion = \"0.17.0\"\n";
    lock(older);
    let said = warnings(&[("LIBTORCH", &ours)]);
    assert!(said.contains("made for libtorch 2.4, but the install is 2.15.0: add the crate tensorlink-tch"), "{said}");
    lock(&format!("{older}[[package]]\nname = \"tensorlink-tch\"\n"));
    assert_eq!(warnings(&by_target), "");
    // Without the features that the adapter turns on, this is the build of another member of the workspace.
    let mut member = vec![("LIBTORCH", &*ours), ("CARGO_PKG_NAME", "tensorlink-sys")];
    assert_eq!(warnings(&member), said);
    member.extend(["CARGO_FEATURE_OPS", "CARGO_FEATURE_AUTOGRAD", "CARGO_FEATURE_JIT"].map(|name| (name, "1")));
    assert_eq!(warnings(&member), "");

    lock("name = \"torch-sys\"\ndependencies = [\n \"ureq\",\n]\n");
    assert_eq!(warnings(&[("LIBTORCH", &ours)]) + &warnings(&[("LIBTORCH_USE_PYTORCH", "1"), ("LIBTORCH", "")]), "");
    let cases: [(&[(&str, &str)], &str); 5] = [
        (&[("LIBTORCH", &ours), ("LIBTORCH_STATIC", "OFF")], "takes archives"),
        (&by_target, "theirs/torch/include, from LIBTORCH"),
        (&[("LIBTORCH", "ours")], "the headers in ours/include"),
        (&[("LIBTORCH", &ours), ("LIBTORCH_USE_PYTORCH", "0")], "for any value of LIBTORCH_USE_PYTORCH"),
        (&[("VIRTUAL_ENV", &ours)], "one that it downloads"),
    ];
    for (vars, part) in cases {
        assert!(warnings(vars).contains(part), "{vars:?}: {}", warnings(vars));
    }

    let env = tree.env(&by_target);
    Recipe::from_env(&env).unwrap().emit(&env, &mut Default::default()).unwrap();
    tree.write("main.c", "int main(void) { return 0; }");
    for linker in LINKERS {
        let mut cc = std::process::Command::new("cc");
        let output = cc
            .args(["main.c", "-Lout/torch-link", "-ltorch", &format!("-fuse-ld={linker}")])
            .current_dir(tree.path(""))
            .output()
            .unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && said.contains("but torch-sys takes the headers in"), "{linker}: {said}");
    }
}
