//! The ABI only grows. `exports.txt` has every declaration that was ever released.

use std::collections::BTreeSet;

/// Each function, constant, type alias, struct and union of the bindings, on one line with no spaces to spare.
fn declarations() -> BTreeSet<String> {
    let source = text_of("src/torch/bindings");
    // bindgen writes a comment of several lines as a block.
    let source: String = source.split("/**").map(|part| part.split_once("*/").map_or(part, |(_, rest)| rest)).collect();
    let code: Vec<_> = source.lines().filter(|line| !line.contains(['/', '#'])).collect();
    let code = code.join(" ").split_whitespace().collect::<Vec<_>>().join(" ").replace("( ", "(").replace(", )", ")");
    let code = code.replace("::core::ffi::", "");
    let item = |(start, _): (usize, &str)| {
        let rest = &code[start + "pub ".len()..];
        match rest.split(' ').next()? {
            "fn" | "const" | "type" => rest.split(';').next(),
            "struct" | "union" => rest.split_inclusive('}').next(),
            _ => None,
        }
    };
    code.match_indices("pub ").filter_map(item).map(str::to_owned).collect()
}

fn text_of(folder: &str) -> String {
    let files = std::fs::read_dir(folder).unwrap();
    let paths = files.map(|file| file.unwrap().path()).filter(|path| path.is_file());
    paths.map(|path| std::fs::read_to_string(path).unwrap()).collect()
}

/// bindgen leaves out a macro that it cannot evaluate, and the list would then not hold its value.
#[test]
fn every_constant_of_the_headers_is_in_the_list() {
    let headers = text_of("csrc/include/tensorlink/torch");
    let code = headers.lines().filter_map(|line| line.split("//").next());
    let words = code.flat_map(|line| line.split(|letter: char| !letter.is_alphanumeric() && letter != '_'));
    let in_headers: BTreeSet<_> =
        words.filter(|word| word.starts_with("TL_") && !["TL_API", "TL_NOEXCEPT"].contains(word)).collect();
    let listed = include_str!("exports.txt").lines().filter_map(|line| line.strip_prefix("const ")?.split(':').next());
    assert_eq!(in_headers, listed.collect());
}

#[test]
fn the_bindings_are_just_what_the_list_holds() {
    let listed: BTreeSet<_> = include_str!("exports.txt").lines().map(str::to_owned).collect();
    let declared = declarations();
    let lines = |a: &BTreeSet<String>, b| a.difference(b).cloned().collect::<Vec<_>>().join("\n");
    assert!(listed.is_subset(&declared), "released, but removed or changed:\n{}", lines(&listed, &declared));
    assert!(declared.is_subset(&listed), "add to tests/torch/exports.txt:\n{}\n", lines(&declared, &listed));
}
