//! Writes the Rust code of the functions. It uses the names that `tensorlink_tch::exports` imports.

use crate::declarations::Declaration;
use crate::matching::Call;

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

pub fn refusal(message: &str) -> String {
    format!("refuse({message:?})")
}

pub fn list(unavailable: &[(&str, String)]) -> String {
    format!("pub const UNAVAILABLE: &[(&str, &str)] = &{unavailable:?};")
}
