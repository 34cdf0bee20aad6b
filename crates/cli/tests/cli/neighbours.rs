//! A program's other libraries have code that libtorch has too.

use crate::*;

/// A stand-in libtorch that calls its own `dgemm_`, and another library that has one.
fn installed(hash_style: &str) -> Tree {
    let (tree, style) = (Tree::new(), format!("-Wl,--hash-style={hash_style}"));
    tree.torch("torch", "2.15.0", false);
    let source =
        format!("const char *dgemm_(void) {{ return \"2.15.0\"; }} const char *{CPU}(void) {{ return dgemm_(); }}");
    tree.library("torch/lib/libtorch_cpu.so", &source, &["torch/lib/libc10.so", &style]);
    tree.library("torch/lib/libblas.so", "const char *dgemm_(void) { return \"other\"; }", &[&style]);
    tree
}

fn verify(tree: &Tree, file: &str) -> Said {
    tree.tensorlink(&["verify", file, "--library-path", &tree.text("torch/lib")])
}

fn printed(tree: &Tree, program: &str) -> Vec<String> {
    tree::output_with(&tree.path(program), &[("LD_LIBRARY_PATH", &tree.path("torch/lib"))]).unwrap()
}

#[test]
fn a_capture_is_reported_exactly_when_the_loader_makes_it() {
    for hash_style in ["gnu", "sysv"] {
        let tree = installed(hash_style);
        tree.program("before", "torch", &["-Wl,--no-as-needed", "-lblas"]);
        assert_eq!(printed(&tree, "before"), ["other"]);
        let parts =
            ["symbol:   dgemm_", "by [ROOT]/torch/lib/libtorch_cpu.so", "reaches:  [ROOT]/torch/lib/libblas.so"];
        verify(&tree, "before").has(1, &parts);

        tree.program("after", "torch", &["-Wl,--no-as-needed", "-ltorch_cpu", "-lblas"]);
        assert_eq!(printed(&tree, "after"), ["2.15.0"]);
        verify(&tree, "after").has(0, &[]);

        // In that order, it is the program's own import that goes astray.
        tree.write("call.c", "const char *dgemm_(void); const char *call(void) { return dgemm_(); }");
        tree.program("calls", "torch", &["call.c", "-Wl,--no-as-needed", "-ltorch_cpu", "-lblas"]);
        verify(&tree, "calls").has(1, &["by [ROOT]/calls", "reaches:  [ROOT]/torch/lib/libtorch_cpu.so"]);
        tree.program("borrows", "torch", &["call.c"]);
        verify(&tree, "borrows").has(0, &[]);
    }
}

#[test]
fn a_program_that_exports_the_same_code_captures_it() {
    let tree = installed("gnu");
    tree.write("own.c", "const char *dgemm_(void) { return \"own\"; }");
    tree.program("app", "torch", &["own.c"]);
    assert_eq!(printed(&tree, "app"), ["own"]);
    verify(&tree, "app").has(1, &["reaches:  [ROOT]/app"]);
}

#[test]
fn a_variable_that_the_loader_copies_into_the_program_is_no_capture() {
    let tree = installed("gnu");
    let source = format!("const char *flag = \"2.15.0\"; const char *{CPU}(void) {{ return flag; }}");
    tree.library("torch/lib/libtorch_cpu.so", &source, &["torch/lib/libc10.so"]);
    tree.write("reads.c", "extern const char *flag; const char *reads(void) { return flag; }");
    tree.program("app", "torch", &["reads.c", "-no-pie", "-fno-pic"]);
    assert!(tensorlink_inspect::SharedObject::open(tree.path("app")).unwrap().defines(b"flag").unwrap());
    verify(&tree, "app").has(0, &[]);
}

#[test]
fn a_plug_in_whose_library_asks_for_an_executable_stack_is_reported() {
    let tree = installed("gnu");
    tree.library("torch/lib/libold.so", "void old(void) {}", &["-Wl,-z,execstack"]);
    tree.library("libplugin.so", "", &["torch/lib/libold.so"]);
    assert!(verify(&tree, "libplugin.so").stdout.contains("libold.so asks for an executable stack"));
    tree.program("app", "torch", &["-Wl,--no-as-needed", "-lold"]);
    assert!(!verify(&tree, "app").has(0, &[]).stdout.contains("stack"));
}

#[test]
fn doctor_names_a_misspelt_setting() {
    let tree = installed("gnu");
    let mut doctor = tree.command(&["doctor"]);
    let said = tree.said(doctor.env("LIBTORCH", "torch").env("TENSORLINK_REQUIRES", "rocm"));
    said.has(1, &["TENSORLINK_REQUIRES is not a setting", "write TENSORLINK_REQUIRE"]);
}
