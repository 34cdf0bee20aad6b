//! Writes the Rust code of the functions. It uses the names that `tensorlink_tch::exports` imports.

use crate::declarations::Declaration;
use crate::matching::Call;
use tensorlink_locate::torch::unavailable::{UNUSED, heading};

pub fn function(function: &Declaration, body: &str) -> String {
    let parameters: String = function.parameters.iter().map(|(name, kind)| format!("{name}: {kind},")).collect();
    let (name, result) = (function.name, if function.result.is_empty() { "()" } else { function.result });
    format!("#[unsafe(no_mangle)] unsafe extern \"C\" fn {name}({parameters}) -> {result} {{ unsafe {{ {body} }} }}\n")
}

/// Returns the body of a function that `tensorlink_tch::supplied` defines. The compiler then checks its signature.
pub fn by_hand(function: &Declaration) -> String {
    let arguments: String = function.parameters.iter().map(|(name, _)| format!("Take::take({name}),")).collect();
    format!("guarded(|| crate::supplied::{}({arguments}))", function.name)
}

pub fn call(function: &Declaration, call: &Call) -> String {
    let count = call.arguments.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
    let arguments: Vec<_> = call.arguments[..count].iter().map(|code| code.as_deref().unwrap_or("DEFAULT")).collect();
    let (name, method, arguments) = (call.schema.full_name.replace('.', "\" \""), call.method, arguments.join(","));
    let outputs = match function.outputs {
        0 => String::new(),
        1 => "out__".to_owned(),
        count => format!("out__, {count}"),
    };
    format!("operator!(\"{name}\").{method}(&[{arguments}], {outputs})")
}

/// Returns the body of an unavailable function. Its message is a note in a static of its own, which a linker keeps
/// only with the function.
pub fn refusal(message: &str) -> String {
    let heading = heading();
    let note = format!("{heading}{message}\0");
    let (length, start) = (note.len(), heading.len());
    format!(
        "static NOTE: [u8; {length}] = *b\"{}\"; refuse(str::from_utf8_unchecked(&NOTE[{start}..{length} - 1]))",
        note.as_bytes().escape_ascii()
    )
}

/// Returns a function that nothing calls. A file that has its note was linked with all its unused functions.
pub fn unused_function() -> String {
    format!(
        "#[unsafe(no_mangle)] unsafe extern \"C\" fn tensorlink_tch_unused() {{ unsafe {{ {} }} }}\n",
        refusal(UNUSED)
    )
}

pub fn list(unavailable: &[(&str, String)]) -> String {
    format!("pub const UNAVAILABLE: &[(&str, &str)] = &{unavailable:?};")
}
