//! Prints the bindings for the wheel in `TENSORFLOW_DIR`. `ci/bindings` commits them.

use bindgen::callbacks::{ItemInfo, ParseCallbacks};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use tensorlink_build::{Env, tensorflow};
use tensorlink_inspect::SharedObject;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The public headers, below `tensorflow/c`.
const HEADERS: [&str; 17] = [
    "c_api",
    "c_api_experimental",
    "env",
    "kernels",
    "kernels_experimental",
    "ops",
    "tf_file_statistics",
    "tf_tstring",
    "eager/c_api",
    "eager/c_api_experimental",
    "eager/c_api_unified_experimental",
    "eager/dlpack",
    "experimental/filesystem/filesystem_interface",
    "experimental/grappler/grappler",
    "experimental/next_pluggable_device/c_api",
    "experimental/pluggable_profiler/pluggable_profiler",
    "experimental/stream_executor/stream_executor",
];

/// Exported, but in no header.
const PRIVATE: [&str; 1] = ["TF_FinishWhileHelper"];
/// bindgen cannot evaluate the macros that give sizes, so each gets a constant with this before its name.
const SIZE_PREFIX: &str = "TF_SIZE_MACRO_";
const BLOCK: &str = "unsafe extern \"C\" {\n";

#[derive(Debug)]
struct PlainNames;

impl ParseCallbacks for PlainNames {
    fn item_name(&self, item: ItemInfo) -> Option<String> {
        item.name.strip_prefix(SIZE_PREFIX).map(str::to_owned)
    }
}

fn generate(include_dir: &Path) -> Result<String> {
    let mut source = String::new();
    for header in HEADERS.map(|name| format!("tensorflow/c/{name}.h")) {
        source += &format!("#include \"{header}\"\n");
        let text = std::fs::read_to_string(include_dir.join(header))?;
        let macros = text.lines().filter_map(|line| line.strip_prefix("#define ")?.split(' ').next());
        for name in macros.filter(|name| name.ends_with("_SIZE")) {
            source += &format!("constexpr size_t {SIZE_PREFIX}{name} = {name};\n");
        }
    }
    // Some of the headers are not C.
    let bindings = bindgen::builder()
        .header_contents("all.hpp", &source)
        .clang_args(["-std=c++17", "-I", &include_dir.to_string_lossy()])
        .allowlist_item("(tensorflow::)?(TFE?|SE|SP|TP|GO)_.*")
        .blocklist_function("TF_(TString_.*|swap32|align16|max|min)")
        .blocklist_var("T(F|P)_.*_H_")
        .blocklist_type("tensorflow::.*|std::.*")
        .allowlist_type("PJRT_(Buffer|Client|NamedValue)")
        .opaque_type("PJRT_.*")
        .disable_name_namespacing()
        .parse_callbacks(Box::new(PlainNames))
        .prepend_enum_name(false)
        .derive_default(true)
        .generate_comments(false)
        .layout_tests(false)
        .use_core()
        .disable_header_comment()
        .formatter(bindgen::Formatter::Prettyplease);
    Ok(bindings.generate()?.to_string())
}

/// "TensorFlow 2.12 to 2.18, and 2.22 and later".
fn in_words(ranges: &str) -> String {
    if let Some(ranges) = ranges.strip_prefix("wheels ") {
        return format!("the wheels of {}", in_words(ranges));
    }
    let range =
        |range: &str| range.strip_suffix('-').map_or(range.replace('-', " to "), |first| format!("{first} and later"));
    format!("TensorFlow {}", ranges.split(' ').map(range).collect::<Vec<_>>().join(", and "))
}

fn main() -> Result<()> {
    let install = tensorflow::locate(&Env::process())?;
    let table = include_str!("../../../src/tensorflow/releases.txt").lines().filter(|line| !line.starts_with('#'));
    let releases: BTreeMap<_, _> = table.filter_map(|line| line.split_once(' ')).collect();
    let mut exports = BTreeSet::new();
    for path in &install.libraries {
        SharedObject::open(path)?.find_export(|export| {
            let name = String::from_utf8_lossy(export.name);
            if name.starts_with("TF_")
                || name.starts_with("TFE_")
                || (name.starts_with("_ZN10tensorflow") && name.contains("TFE_"))
            {
                exports.insert(name.into_owned());
            }
            None::<()>
        })?;
    }

    let generated = generate(install.include_dir.as_deref().ok_or("this TensorFlow has no headers")?)?;
    let mut blocks = generated.split(BLOCK);
    let (mut types, mut functions) = (blocks.next().unwrap_or_default().to_owned(), String::new());
    for block in blocks {
        let (function, rest) = block.split_once("\n}\n").ok_or("a block has no end")?;
        types += rest;
        let between = |start, end| Some(function.split_once(start)?.1.split_once(end)?.0);
        let name = between("pub fn ", '(').ok_or("a block has no function")?;
        // The others are for a plug-in to define, or are C++ overloads.
        if exports.remove(between("\\u{1}", '"').unwrap_or(name)) || releases.contains_key(name) {
            functions.extend(releases.get(name).map(|ranges| format!("    /// Only in {}.\n", in_words(ranges))));
            functions += &format!("{function}\n");
        }
    }
    if let Some(name) = exports.iter().find(|name| name.starts_with("TF") && !PRIVATE.contains(&name.as_str())) {
        return Err(format!("{name} is exported, but none of the headers declares it").into());
    }
    // The headers give these their TF_ names by aliases and macros.
    let aliases = ["pub type TF_Status = TSL_Status;\n", "pub use self::TSL_Code as TF_Code;\n"];
    let types = aliases.iter().fold(types, |types, alias| types.replace(alias, "")).replace("TSL_", "TF_");
    let functions = functions.replace(" TSL_", " TF_");
    println!("// Generated by ci/bindings from the headers of TensorFlow {}. Do not edit.", install.version);
    println!("// Those are copyright The TensorFlow Authors, under the Apache License, Version 2.0.\n");
    println!("{types}functions! {{\n{functions}}}");
    Ok(())
}
