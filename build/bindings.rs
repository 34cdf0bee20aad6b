//! The bindings, from the C headers. `ci/bindings` commits what this makes.

use std::path::Path;
use tensorlink_build::{Env, Error, Result};

const LINK: &str = "#[cfg_attr(torch_linked, link(name = \"tensorlink_torch\", kind = \"static\"))]\n";

/// Writes `torch-bindings.rs` to `OUT_DIR`.
pub fn generate(env: &Env, csrc: &Path) -> Result<()> {
    let header = csrc.join("include/tensorlink/torch.h");
    let builder = || {
        bindgen::builder()
            .header(header.to_string_lossy())
            .clang_args(["-std=c11", "-ffreestanding", "-fparse-all-comments"])
            .allowlist_item("(tl|TL)_.*")
            .default_macro_constant_type(bindgen::MacroTypeVariation::Signed)
            .derive_default(true)
            .derive_eq(true)
            .layout_tests(false)
            .merge_extern_blocks(true)
            .use_core()
            .disable_header_comment()
            .formatter(bindgen::Formatter::Prettyplease)
    };
    let bindings = generate_quietly(builder).map_err(|reason| {
        Error::new("the feature `bindgen` cannot make the bindings")
            .with("reason", reason)
            .help("install libclang (on Debian: apt install libclang-dev), or turn the feature off")
    })?;
    let source = bindings.replace("unsafe extern \"C\" {\n", &format!("{LINK}unsafe extern \"C\" {{\n"));
    let path = env.out_dir()?.join("torch-bindings.rs");
    std::fs::write(&path, format!("// Generated from csrc/include by ci/bindings. Do not edit.\n\n{source}"))
        .map_err(|error| Error::new(format_args!("cannot write {}", path.display())).with("reason", error))
}

/// bindgen panics when libclang is missing.
fn generate_quietly(
    builder: impl FnOnce() -> bindgen::Builder + std::panic::UnwindSafe,
) -> std::result::Result<String, String> {
    let hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(|_| {}));
    let outcome = std::panic::catch_unwind(|| builder().generate().map(|bindings| bindings.to_string()));
    std::panic::set_hook(hook);
    match outcome {
        Ok(bindings) => bindings.map_err(|error| error.to_string()),
        Err(panic) => Err(panic.downcast_ref::<String>().cloned().unwrap_or_else(|| "bindgen failed".to_owned())),
    }
}
