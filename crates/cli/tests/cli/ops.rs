use crate::Tree;
use std::io::Write;

/// Writes a STAND-IN for a file of `torch.jit.save` or `torch.save`.
fn archive(tree: &Tree, name: &str, entries: &[(&str, &str)]) {
    let mut zip = zip::ZipWriter::new(std::fs::File::create(tree.path(name)).unwrap());
    for (name, text) in entries {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap();
}

#[test]
fn models_lists_and_runs_merge() {
    let tree = Tree::new();
    archive(
        &tree,
        "a.pt",
        &[("a/code/__torch__.py", "return torch.relu(torch.add(x, x))"), ("a/data/0", "torch.sin(")],
    );
    tree.write("b.yaml", "- aten::add.Tensor\n- aten::mul.Scalar\n");
    tree.write("c.txt", "RELU, group:sparse");
    tree.script("program", "echo noise; printf 'group:autograd\\naten::t.default\\n' >>\"$TENSORLINK_RECORD_OPS\"");
    let said = tree.tensorlink(&["ops", "c.txt", "a.pt", "b.yaml", "--", "./program"]);
    let expected = "# tensorlink-list 1\ngroup:autograd\ngroup:jit\ngroup:sparse\naten::add\naten::mul.Scalar\naten::relu\naten::t.default\n";
    assert_eq!(said.has(0, &["noise"]).stdout, expected);
    tree.write("all.txt", expected);
    assert_eq!(tree.tensorlink(&["ops", "all.txt"]).stdout, expected);
    assert_eq!(
        tree.tensorlink(&["ops", "--json", "a.pt"]).json()["operators"],
        serde_json::json!(["aten::add", "aten::relu"])
    );
}

#[test]
fn what_has_no_list_is_refused_and_prints_none() {
    let tree = Tree::new();
    archive(&tree, "weights.pt", &[("weights/data.pkl", "")]);
    tree.write("cut.pt", "PK\x03\x04");
    tree.script("idle", "echo '# tensorlink-list 1' >\"$TENSORLINK_RECORD_OPS\"");
    let cases: [(&[&str], &str); 7] = [
        (&["weights.pt"], "it has no code"),
        (&["cut.pt"], "not a TorchScript file"),
        (&["absent.pt"], "cannot read absent.pt"),
        (&["."], "not a regular file"),
        (&["--", "false"], "false failed"),
        (&["--", "true"], "did not call libtorch through tensorlink-sys"),
        (&["--", "./idle"], "called no operator"),
    ];
    for (arguments, said) in cases {
        assert_eq!(tree.tensorlink(&[&["ops"], arguments].concat()).has(2, &[said]).stdout, "");
    }
}
