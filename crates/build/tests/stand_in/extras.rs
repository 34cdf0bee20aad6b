use crate::support::*;
use tensorlink_build::Result;
use tensorlink_build::torch::Recipe;

/// The file names of the libraries that are kept besides libtorch's.
fn kept(tree: &Tree, setting: &str) -> Result<Vec<String>> {
    let recipe = Recipe::from_env(&tree.env(&[("LIBTORCH", "torch"), ("TENSORLINK_EXTRA_LIBS", setting)]))?;
    let paths = recipe.plan.pins().iter().map(|pin| pin.path()).filter(|path| !path.starts_with(tree.path("torch")));
    Ok(paths.map(|path| path.file_name().unwrap().display().to_string()).collect())
}

fn tree() -> Tree {
    let tree = Tree::new();
    tree.libtorch("torch", "2.5.0", false);
    tree.library("home/a.so", &announces("a"), &[]);
    tree.library("ops/b #2.so", &announces("b"), &[]);
    tree
}

#[test]
fn paths_read_as_people_type_and_save_them() {
    let tree = tree();
    let (a, b) = (tree.text("home/a.so"), tree.text("ops/b #2.so"));
    tree.write("ops/list", "\u{feff}# tensorlink-list 1\r\n ~/a.so, # first\r\n\r\nb #2.so\r\n\"../home/a.so\"\r\n");
    for setting in [
        "~/a.so:ops/b #2.so",
        "home/a.so, ops/b #2.so;",
        "\"~/a.so\" ; \"ops/b #2.so\"",
        "@ops/list",
        &format!("{a}:{b}"),
    ] {
        assert_eq!(kept(&tree, setting).unwrap(), ["a.so", "b #2.so"], "{setting}");
    }
    assert_eq!(kept(&tree, &a).unwrap(), ["a.so"]);
}

#[test]
fn what_is_no_fitting_library_is_refused() {
    let tree = tree();
    tree.write("list", "home/a.so\n");
    tree.write("long", "home/a.so\n".repeat(257));
    tree.library("other/a.so", &announces("another a"), &[]);
    tree.library("newer.so", "void _ZN2at5newerEv(void); void call(void) { _ZN2at5newerEv(); }", &[]);
    assert_error(kept(&tree, "absent.so"), &["absent.so", "TENSORLINK_EXTRA_LIBS"]);
    tree.library("libtensorflow_framework.so.2", "", &[]);
    tree.library("for_tf.so", "", &["libtensorflow_framework.so.2"]);
    assert_error(kept(&tree, "for_tf.so"), &["turn on the feature `tensorflow`"]);
    assert_error(kept(&tree, "ops"), &["neither a shared library nor an archive"]);
    assert_error(kept(&tree, "list"), &["after an @"]);
    assert_error(kept(&tree, "@long"), &["the limit is 256"]);
    assert_error(kept(&tree, "home/a.so:other/a.so"), &["named twice", "other/a.so"]);
    assert_error(kept(&tree, "newer.so"), &["does not fit this libtorch", "_ZN2at5newerEv"]);
}

#[test]
fn a_library_gets_the_installs_own_libtorch_and_never_a_second() {
    let tree = tree();
    tree.libtorch("other", "2.4.0", false);
    for root in ["torch", "other"] {
        tree.library(&format!("{root}/lib/libtorch.so"), "", &[&format!("{root}/lib/libc10.so")]);
    }
    let rpath = ["-Xlinker", "-rpath", "-Xlinker", "$ORIGIN/other/lib"];
    tree.library("plain.so", "", &[&["other/lib/libtorch.so"], &rpath[..]].concat());
    let recipe = Recipe::from_env(&tree.env(&[("LIBTORCH", "torch"), ("TENSORLINK_EXTRA_LIBS", "plain.so")])).unwrap();
    assert!(recipe.plan.pins().iter().any(|pin| pin.path() == tree.path("torch/lib/libtorch.so")));

    tree.library("other/lib/libc10.so.2.4", "", &[]);
    tree.library("versioned.so", "", &[&["other/lib/libc10.so.2.4"], &rpath[..]].concat());
    assert_error(kept(&tree, "versioned.so"), &["a second libtorch", "libc10.so.2.4"]);
}
