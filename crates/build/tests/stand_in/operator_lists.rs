//! Lists of operators on a STAND-IN libtorch, compiled in the ways that the real test archives are not.

use crate::support::*;
use tensorlink_build::torch::{OperatorList, Recipe};

const OPS: &str = "TENSORLINK_STATIC_OPS";

/// Makes a static install whose `relu` calls `clamp` through the dispatcher, by way of a helper.
fn install(tree: &Tree, compiler: &[&str]) {
    // The symbol of the kernel of `cos` is not the expected one, `tan` has no kernel, and only the headers have `exp`.
    let names = ["relu", "clamp", "sin", "cos", "tan"];
    let declared = names.map(|name| {
        format!("namespace _ops {{ struct {name} {{ static int call(const Tensor &, const Tensor &); }}; }}")
    });
    let source = |body: String| format!("namespace at {{ struct Tensor; {} {body} }}", declared.concat());
    let calls = names.map(|name| format!("int _ops::{name}::call(const Tensor &, const Tensor &) {{ return 1; }}"));
    let kernels = "int helper(const Tensor &); int enrol(); static int enrolled = enrol(); namespace cpu {
        int relu(const Tensor &x, const Tensor &) { return helper(x); }
        int clamp(const Tensor &, const Tensor &) { return 2; }
        int sin(const Tensor &, const Tensor &) { return 3; }
        const char *cos(const Tensor &) { return \"cos\"; } }";
    let helper = "int enrol() { return 0; } int helper(const Tensor &x) { return _ops::clamp::call(x, x) + 1; }";
    let sources = [source(calls.concat()), source(kernels.into()), source(helper.into())];
    let members =
        [("Operators_0.cpp.o", &*sources[0]), ("RegisterCPU_0.cpp.o", &sources[1]), ("Helper.cpp.o", &sources[2])];
    tree.archive("torch/lib/libtorch_cpu.a", "qcs", &[compiler, &["-xc++"]].concat(), &members);
    tree.archive("torch/lib/libc10.a", "qcs", &["cc"], &[("c10.o", &c10_source(true))]);
    tree.headers("torch/include", "2.6.0");
    for name in names.into_iter().chain(["exp"]) {
        let header =
            format!("struct TORCH_API {name} {{\n  schema_str = \"{name}(Tensor self, Tensor other) -> Tensor\";\n}};");
        tree.write(&format!("torch/include/ATen/ops/{name}_ops.h"), header);
    }
}

#[test]
fn calls_are_followed_in_optimised_code_too() {
    for compiler in ["g++", "clang++"] {
        let tree = Tree::new();
        install(&tree, &[compiler, "-O3", "-ffunction-sections", "-fdata-sections"]);
        let recipe = Recipe::from_env(&tree.env(&[("LIBTORCH", "torch"), (OPS, "relu")])).unwrap();
        assert_eq!(recipe.static_operators.unwrap(), ["aten::clamp", "aten::relu"], "{compiler}");
        assert_eq!(recipe.static_groups, ["inference"]);
    }
}

#[test]
fn an_operator_whose_kernel_cannot_be_found_fails_the_build() {
    let tree = Tree::new();
    install(&tree, &["g++", "-O2", "-ffunction-sections", "-fdata-sections"]);
    let plan = |list| Recipe::from_env(&tree.env(&[("LIBTORCH", "torch"), (OPS, list)]));
    assert_error(plan("relu,cos"), &["the kernel of aten::cos", "RegisterCPU_0.cpp.o registers it", "or unset"]);
    assert_error(plan("exp"), &["the kernel of aten::exp", "no member defines it"]);
    assert_eq!(plan("tan").unwrap().static_operators.unwrap(), ["aten::tan"]);
}

#[test]
fn archives_without_a_section_per_function_are_refused() {
    for (compiler, reason) in
        [(&["g++", "-O2"][..], "share one section"), (&["clang++", "-flto", "-ffunction-sections"], "bitcode")]
    {
        let tree = Tree::new();
        install(&tree, compiler);
        let outcome = Recipe::from_env(&tree.env(&[("LIBTORCH", "torch"), (OPS, "relu")]));
        assert_error(outcome, &[reason, "-ffunction-sections -fdata-sections", "the feature `source`"]);
    }
}

#[test]
fn a_shared_link_reads_the_list_and_has_every_operator() {
    let tree = Tree::new();
    tree.libtorch("torch", "2.15.0", false);
    let plan = |list| Recipe::from_env(&tree.env(&[("LIBTORCH", "torch"), (OPS, list)]));
    assert_eq!(plan("relu").unwrap().static_operators, None);
    assert_error(plan("lists/ops.txt"), &["write @ before the path"]);
    assert_error(plan("@absent.txt"), &["absent.txt", OPS]);
}

#[test]
fn each_of_pytorchs_yaml_forms_is_read() {
    let tree = Tree::new();
    let read = |name: &str, text: &str| OperatorList::read(&tree.write(name, text));
    let selective = "include_all_operators: false\ndebug_info: &a\n- model\ncustom_classes: [Other]\nkernel_metadata:\n  add_kernel: [Float]\n\
        operators:\n  aten::add.Tensor:\n    debug_info: *a\n    is_used_for_training: false\n  'aten::mm': {is_root_operator: true}\n";
    let traced = "root_operators:\n- aten::mm\ntraced_operators:\n- aten::add.Tensor\n- aten::mm\ncalled_kernel_tags:\n  x: [y]\n";
    for text in
        ["\u{feff}- aten::add.Tensor\r\n- aten::mm # one\r\n", "---\n[aten::mm, aten::add.Tensor]", selective, traced]
    {
        let list = read("ops.YML", text).unwrap();
        assert_eq!(
            (list.operators, list.groups.len()),
            (vec!["aten::add.Tensor".to_owned(), "aten::mm".into()], 0),
            "{text}"
        );
    }
    assert_eq!(read("ops.yaml", &selective.replace("training: false", "training: true")).unwrap().groups, ["autograd"]);
    assert_error(read("ops.yaml", "include_all_operators: true"), &["include_all_operators", "unset"]);
    assert_error(read("ops.yaml", "operators: [a"), &["not a list of operators", "line"]);
    assert_error(read("ops.yaml", "other: [aten::mm]"), &["is empty"]);
    assert_error(read("ops.txt", selective), &["the extension .yaml"]);
    assert_error(read("ops.txt", "aten::mm\");exit(1);//"), &["is not an operator's name"]);
    assert_eq!(read("ops.txt", "torch.ops.aten.mm.default aten.t").unwrap().operators, ["aten::mm.default", "aten::t"]);
}
