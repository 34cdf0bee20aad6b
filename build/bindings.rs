//! Generates the bindings from the C headers. `ci/bindings` copies the result to `src/torch/bindings`.

use bindgen::callbacks::{DeriveTrait, ImplementsTrait, ParseCallbacks};
use std::path::Path;
use tensorlink_build::{Env, Error, Result};

const EXTERN: &str = "unsafe extern \"C\" {\n";
/// This macro of `src/torch/mod.rs` turns the declarations into linked or loaded functions.
const FUNCTIONS: &str = "functions! {\n";

/// Each file of bindings, with the headers whose declarations it has.
const PARTS: [(&str, &str); 11] = [
    ("core", "backend|base|cuda|device|tensor"),
    ("tensors", "callback|describe|dlpack|dtype|generator|memory|mode|stream|warning"),
    ("values", "file|value"),
    ("model", "model"),
    ("checkpoints", "checkpoint"),
    ("ops", "op"),
    ("autograd", "autograd"),
    ("jit", "jit"),
    ("module_files", "module_file"),
    ("aoti", "aoti"),
    ("accelerators", "accelerator|attention|graph|profiler|transfer"),
];

/// The headers of `csrc/private`, each of which has a file of bindings in the folder `private`.
const PRIVATE_PARTS: [&str; 5] = ["checkpoint", "files", "module", "runner", "stable"];

/// Writes the files of `src/torch/bindings` to `torch-bindings` in `OUT_DIR`.
pub fn generate(env: &Env, csrc: &Path) -> Result<()> {
    let dir = env.out_dir()?.join("torch-bindings");
    for (part, headers) in PARTS {
        let files = format!(r".*/tensorlink/torch/({headers})\.h");
        write(&dir, part, &bindings(&csrc.join("include/tensorlink/torch.h"), &files)?)?;
    }
    for part in PRIVATE_PARTS {
        let header = csrc.join("private").join(part).with_extension("h");
        write(&dir.join("private"), part, &bindings(&header, &format!(r".*[/\\]private[/\\]{part}\.h"))?)?;
    }
    Ok(())
}

fn write(dir: &Path, part: &str, bindings: &str) -> Result<()> {
    let source =
        format!("// Generated from csrc by ci/bindings. Do not edit.\n\n{}", bindings.replace(EXTERN, FUNCTIONS));
    std::fs::create_dir_all(dir).map_err(Error::io("create", dir))?;
    let path = dir.join(part).with_extension("rs");
    std::fs::write(&path, source).map_err(Error::io("write", &path))
}

/// Returns the bindings for those files that `root` includes and that match a pattern.
fn bindings(root: &Path, files: &str) -> Result<String> {
    let builder = || {
        bindgen::builder()
            .header(root.to_string_lossy())
            .clang_args(["-std=c11", "-ffreestanding", "-fparse-all-comments"])
            .allowlist_file(files)
            .allowlist_recursively(false)
            .parse_callbacks(Box::new(PlainData))
            .default_macro_constant_type(bindgen::MacroTypeVariation::Signed)
            .derive_default(true)
            .derive_eq(true)
            .no_partialeq("tl_(memory|dlpack|dlpack_versioned|function|private_.*)")
            .layout_tests(false)
            .merge_extern_blocks(true)
            .use_core()
            .disable_header_comment()
            .formatter(bindgen::Formatter::Prettyplease)
    };
    generate_quietly(builder).map_err(|reason| {
        Error::new("the feature `bindgen` cannot make the bindings")
            .with("reason", reason)
            .help("install libclang (on Debian: apt install libclang-dev), or turn the feature off")
    })
}

/// Tells bindgen that the types of the other files have every trait that it would derive.
#[derive(Debug)]
struct PlainData;

impl ParseCallbacks for PlainData {
    fn blocklisted_type_implements_trait(&self, _: &str, _: DeriveTrait) -> Option<ImplementsTrait> {
        Some(ImplementsTrait::Yes)
    }
}

/// Runs bindgen, and turns its panic for a missing libclang into an error.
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
