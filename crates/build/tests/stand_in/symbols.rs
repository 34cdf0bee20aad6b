//! A link offers a library's API, and keeps its folded-in code from the program.

use crate::support::*;
use tensorlink_build::torch::Recipe;
use tensorlink_build::{Directives, Link};
use tensorlink_inspect::SharedObject;
use tensorlink_locate::files::{entries, name};

const NAMES: [&str; 5] = [
    "_ZN2at3cpu3sinERKNS_6TensorE",
    "aoti_torch_empty",
    "cblas_dgemm",
    "_ZN6google8protobuf4InitEv",
    "_ZNSt6vectorIiE4sizeEv",
];

/// Returns those of `NAMES` that the pin of `libtorch_cpu.so` offers.
fn offered(tree: &Tree, vars: &[(&str, &str)]) -> Vec<&'static str> {
    let env = tree.env(&[&[("LIBTORCH", "torch")], vars].concat());
    Recipe::from_env(&env).unwrap().emit(&env, &mut Directives::default()).unwrap();
    let pin = entries(&tree.path("out/torch-link")).into_iter().find(|path| name(path).ends_with("_torch_cpu.so"));
    let pin = SharedObject::open(pin.unwrap()).unwrap();
    NAMES.into_iter().filter(|name| pin.defines(name.as_bytes()).unwrap()).collect()
}

#[test]
fn a_pin_offers_folded_in_code_only_to_those_who_ask() {
    let tree = Tree::new();
    tree.libtorch("torch", "2.15.0", false);
    let functions = NAMES.map(|name| format!("const char *{name}(void) {{ return \"2.15.0\"; }}")).concat();
    tree.library("torch/lib/libtorch_cpu.so", &functions, &["torch/lib/libc10.so"]);
    assert_eq!(offered(&tree, &[]), NAMES[..2]);
    assert_eq!(offered(&tree, &[("TENSORLINK_BORROW", "CBLAS_*")]), NAMES[..3]);
    assert_eq!(offered(&tree, &[("TENSORLINK_BORROW", "cblas_, google::protobuf")]), NAMES[..4]);
    assert_eq!(offered(&tree, &[("TENSORLINK_BORROW", "all")]), NAMES);

    tree.archive("libops.a", "qc", &["cc"], &[("ops.o", "void cblas_dgemm(void); void op(void) { cblas_dgemm(); }")]);
    assert_eq!(offered(&tree, &[("TENSORLINK_EXTRA_LIBS", "libops.a")]), NAMES[..3]);
}

#[test]
fn a_preinit_function_runs_before_the_libraries_and_does_not_stop_a_shared_library() {
    let tree = Tree::new();
    let source = "int state; __attribute__((constructor)) static void start(void) { state = 1; } \
        int library_state(void) { return state; }";
    let env = tree.env(&[]);
    let mut plan = Link::new("demo").keep_shared(tree.library("libdemo.so", source, &[])).plan(&env).unwrap();
    let main = "unsafe extern \"C\" { safe fn library_state() -> i32; } static mut SEEN: i32 = -1; \
        #[unsafe(no_mangle)] extern \"C\" fn early() { unsafe { SEEN = library_state() } } \
        pub fn main() { println!(\"{} {}\", unsafe { SEEN }, library_state()) }";
    assert_eq!(output(&tree.link(&plan, &env, main, &[])).unwrap(), ["-1 1"]);
    assert!(plan.preinit("early"));
    for linker in LINKERS {
        let flag = format!("-Clink-arg=-fuse-ld={linker}");
        let program = tree.link(&plan, &env, main, &[&flag]);
        assert_eq!(output(&program).unwrap(), ["0 1"], "{linker}");
        assert!(!SharedObject::open(program).unwrap().needs_executable_stack(), "{linker}");
        let library = SharedObject::open(tree.link(&plan, &env, main, &[&flag, "--crate-type=cdylib"])).unwrap();
        assert!(!library.has_section(".preinit_array").unwrap(), "{linker}");
    }
}

#[test]
fn a_static_libtorch_and_the_program_each_keep_their_own_copy() {
    let tree = Tree::new();
    let version = |text: &str| format!("#include <stdio.h>\nvoid mz_version(void) {{ puts(\"{text}\"); }}");
    let calls = |name: &str| format!("void mz_version(void); void {name}(void) {{ mz_version(); }}");
    let registrar = calls("start").replace("void start", "__attribute__((constructor)) static void start");
    // With this much other code, the link takes the members that are no registrars from a copy of the whole archive.
    let large = calls("torch_call") + "const char torch_table[1 << 16] = {1};";
    let members = [("zip.o", &version("folded in")[..]), ("registrar.o", &registrar), ("large.o", &large)];
    tree.archive("torch/lib/libtorch_cpu.a", "qc", &["cc"], &members);
    tree.archive("torch/lib/libc10.a", "qc", &["cc"], &[("c10.o", &c10_source(true))]);
    tree.headers("torch/include", "2.15.0");
    tree.archive("libown.a", "qc", &["cc"], &[("own.o", &version("own"))]);
    let printed = |borrowed, linker: &str| {
        let env = tree.env(&[("LIBTORCH", "torch"), ("TENSORLINK_BORROW", borrowed)]);
        tree.write("out/demo-anchors.rs", "");
        let main = "unsafe extern \"C\" { safe fn mz_version(); safe fn torch_call(); } fn main() { mz_version(); torch_call() }";
        let args = [&format!("-Clink-arg=-fuse-ld={linker}"), "-Clink-arg=libown.a", "-Clink-arg=-lc"];
        output(&tree.link(&Recipe::from_env(&env).unwrap().plan, &env, main, &args)).unwrap()
    };
    for linker in LINKERS {
        assert_eq!(printed("", linker), ["folded in", "folded in", "own"], "{linker}");
        assert_eq!(printed("mz_", linker), ["folded in"; 3], "{linker}");
    }
}
