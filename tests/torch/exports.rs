//! The ABI only grows. `exports.txt` has every declaration that was ever released.

use std::collections::BTreeSet;

/// Each function, constant and type alias of the bindings, on one line with no spaces to spare.
fn declarations() -> BTreeSet<String> {
    let files = std::fs::read_dir("src/torch/bindings").unwrap();
    let source: String = files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    let code: Vec<_> = source.lines().filter(|line| !line.contains(['/', '#'])).collect();
    let code = code.join(" ").split_whitespace().collect::<Vec<_>>().join(" ").replace("( ", "(").replace(", )", ")");
    let items =
        code.split("pub ").filter(|item| ["fn ", "const ", "type "].iter().any(|start| item.starts_with(start)));
    items.map(|item| item.split(';').next().unwrap().replace("::core::ffi::", "")).collect()
}

#[test]
fn the_bindings_are_just_what_the_list_holds() {
    let listed: BTreeSet<_> = include_str!("exports.txt").lines().map(str::to_owned).collect();
    let declared = declarations();
    let lines = |a: &BTreeSet<String>, b| a.difference(b).cloned().collect::<Vec<_>>().join("\n");
    assert!(listed.is_subset(&declared), "released, but removed or changed:\n{}", lines(&listed, &declared));
    assert!(declared.is_subset(&listed), "add to tests/torch/exports.txt:\n{}\n", lines(&declared, &listed));
}
