//! The user's own flags, C++ runtime and Python do not break a build, or are named as the cause.

use crate::support::*;
use std::fs;
use tensorlink_build::Link;
use tensorlink_build::torch::locate;

#[test]
fn a_static_cxx_runtime_that_another_crate_asks_for_gives_way_to_the_pinned_one() {
    let tree = Tree::new();
    let runtime = tree.library("conda/libstdc++.so.6", "const char *runtime(void) { return \"pinned\"; }", &[]);
    let (link, env) = (Link::new("demo").keep_shared(runtime), tree.env(&[]));
    let main = "unsafe extern \"C\" { safe fn runtime() -> *const std::ffi::c_char; } \
        fn main() { println!(\"{:?}\", unsafe { std::ffi::CStr::from_ptr(runtime()) }) }";
    for linker in LINKERS {
        let args = ["-lstatic=stdc++", &format!("-Clink-arg=-fuse-ld={linker}")];
        assert_eq!(
            output(&tree.link(&link.plan(&env).unwrap(), &env, main, &args)).unwrap(),
            ["\"pinned\""],
            "{linker}"
        );
    }
}

#[test]
fn an_editable_torch_is_found_where_its_libraries_are() {
    let tree = Tree::new();
    tree.run("python3", &["-m", "venv", "--without-pip", "venv"]);
    let python = fs::read_dir(tree.path("venv/lib")).unwrap().next().unwrap().unwrap().file_name();
    let packages = format!("venv/lib/{}/site-packages", python.display());
    let built = tree.libtorch(&format!("{packages}/torch"), "2.15.0", false);
    tree.write("source/torch/__init__.py", "");
    tree.write("source/torch/lib/libshm/core.cpp", "");
    // This stands in for the import hook of scikit-build-core.
    let hook = "import importlib.util, os, sys\nclass Hook:\n    def find_spec(self, name, path, target=None):\n        \
        if name == 'torch': return importlib.util.spec_from_file_location(name, os.path.join(sys.prefix, '../source/torch/__init__.py'))\n\
        sys.meta_path.insert(0, Hook())\n";
    tree.write(&format!("{packages}/hook.py"), hook);
    tree.write(&format!("{packages}/hook.pth"), "import hook\n");
    let env = tree.env(&[("LIBTORCH_USE_PYTORCH", "1"), ("PATH", &tree.text("venv/bin"))]);
    assert_eq!(locate(&env).unwrap().root(), built);
}

#[test]
fn the_projects_environment_is_named_if_it_is_not_active() {
    let tree = Tree::new();
    assert_error(locate(&tree.env(&[])), &["pip install torch"]);
    tree.libtorch(".venv/lib/python3.12/site-packages/torch", "2.15.0", false);
    let error =
        locate(&tree.env(&[("PWD", &tree.write("member/Cargo.toml", "").with_file_name("").to_string_lossy())]));
    assert_error(error, &[&format!("in {}, which is not active", tree.text(".venv")), "set LIBTORCH to it"]);
    assert!(locate(&tree.env(&[("LIBTORCH", ".venv")])).is_ok());
}
