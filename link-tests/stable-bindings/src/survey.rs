//! Reads what one release declares and exports of the stable ABI.

use crate::Result;
use std::path::Path;
use tensorlink_build::torch::Install;
use tensorlink_inspect::SharedObject;

/// The folders of the ABI's headers, below `torch/csrc`.
const FOLDERS: [&str; 3] = ["stable/c", "inductor/aoti_torch/c", "inductor/aoti_torch/generated"];
/// What the line of each exported name starts with. The output of bindgen follows those lines.
pub const EXPORT: &str = "// exports ";

pub fn of(install: &Install) -> Result<String> {
    let mut survey = String::new();
    for library in ["libtorch_cpu.so", "libtorch_cuda.so"] {
        SharedObject::open(install.lib_dir.join(library))?.find_export(|export| {
            let name = String::from_utf8_lossy(export.name);
            if name.starts_with("aoti_") || name.starts_with("torch_") {
                survey += &format!("{EXPORT}{name}\n");
            }
            None::<()>
        })?;
    }
    Ok(survey + &declarations(&install.include_dir)?)
}

fn declarations(include_dir: &Path) -> Result<String> {
    let mut source = String::new();
    for folder in FOLDERS {
        let entries = std::fs::read_dir(include_dir.join("torch/csrc").join(folder))?;
        let mut headers = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        headers.sort();
        source.extend(headers.iter().map(|header| format!("#include \"{}\"\n", header.display())));
    }
    // The headers are C++, though their functions have C linkage.
    let bindings = bindgen::builder()
        .header_contents("all.hpp", &source)
        .clang_args(["-std=c++17", "-DUSE_CUDA", "-DUSE_MPS", "-DUSE_XPU", "-I", &include_dir.to_string_lossy()])
        .allowlist_function("(aoti|torch)_.*")
        .allowlist_var("AOTI_TORCH_(SUCCESS|FAILURE)")
        .blocklist_type("(c10|std|torch)::.*")
        .default_macro_constant_type(bindgen::MacroTypeVariation::Signed)
        .generate_comments(false)
        .layout_tests(false)
        .use_core()
        .disable_header_comment()
        .formatter(bindgen::Formatter::Prettyplease);
    Ok(bindings.generate()?.to_string())
}
