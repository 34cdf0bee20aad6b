//! Members for newer processors, in a STAND-IN libtorch whose inline functions say which member they were compiled in.

use crate::support::*;
use tensorlink_build::Directives;
use tensorlink_build::torch::Recipe;

/// Each kind of code that a linker keeps once, and a variable that must exist once.
const INLINE: &str = "#include <cstdio>
    inline const char *function() { return SET; }
    inline int &count() { static int count; return count; }
    struct Base { virtual const char *method() { return SET; } virtual ~Base() {} };
    struct Made { const char *set; Made() : set(SET) {} };
    template <int> struct Table { static const char *(*const entries[1])(); };
    template <int N> const char *(*const Table<N>::entries[1])() = {function};
    static void show(const char *who) {
        Base base, *volatile object = &base;
        volatile int first = 0;
        std::printf(\"%s: %s %s %s %s %d\\n\", who, function(), object->method(), Made().set, Table<0>::entries[first](), ++count());
    }
    template <int> int only_for_avx2();";

/// The registrar needs the member for AVX2 before it needs the plain one, so a linker meets that member first.
fn install(tree: &Tree, compiler: &str) {
    let source = |set: &str, body: &str| format!("#define SET \"{set}\"\n{INLINE}\n{body}");
    let plain = source("plain", "void plain() { show(\"plain\"); }");
    let newer = "void plain(); void kernel() { show(\"kernel\"); plain(); }
        template <int> int only_for_avx2() { return 0; } template int only_for_avx2<0>();";
    let registrar = "void kernel(); template <int> int only_for_avx2(); int started = (kernel(), only_for_avx2<0>());";
    let members =
        [("Register.cpp.o", registrar), ("Kernel.cpp.AVX2.cpp.o", &source("avx2", newer)), ("Plain.cpp.o", &plain)];
    tree.archive("torch/lib/libtorch_cpu.a", "qcs", &[compiler, "-xc++"], &members);
    tree.archive("torch/lib/libc10.a", "qcs", &["cc"], &[("c10.o", &c10_source(true))]);
    tree.headers("torch/include", "2.6.0");
    tree.write("main.c", "int main(void) { return 0; }");
}

#[test]
fn code_for_every_processor_never_calls_an_inline_function_of_a_newer_one() {
    for compiler in ["g++", "clang++"] {
        let tree = Tree::new();
        install(&tree, compiler);
        let env = tree.env(&[("LIBTORCH", "torch")]);
        Recipe::from_env(&env).unwrap().emit(&env, &mut Directives::default()).unwrap();
        let printed = |args: &[&str]| {
            tree.run("cc", &[&["main.c", "-o", "program"], args].concat());
            output(&tree.path("program")).unwrap()
        };
        for linker in LINKERS.map(|linker| format!("-fuse-ld={linker}")) {
            let ours = printed(&[&linker, "@out/torch-link.rsp"]);
            assert_eq!(
                ours,
                ["kernel: avx2 avx2 avx2 avx2 1", "plain: plain plain plain plain 2"],
                "{compiler} {linker}"
            );
            let control = printed(&[&linker, "-Wl,-u,started", "torch/lib/libtorch_cpu.a", "-lstdc++"]);
            assert_eq!(control[1], "plain: avx2 avx2 avx2 avx2 2", "{compiler} {linker}");
        }
    }
}
