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
