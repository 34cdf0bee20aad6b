//! Derives the functions of `tensorlink-tch` while that crate compiles.
//!
//! This is a macro and not a build script, because only rustc is told which torch-sys the program uses.

mod code;
mod declarations;
mod matching;
mod schemas;
mod source;
mod text;

use proc_macro::TokenStream;
use source::TorchSys;
use std::env;
use std::path::Path;

/// Defines every function that torch-sys declares, and the list `UNAVAILABLE`. Only `tensorlink-tch` can call this.
#[doc(hidden)]
#[proc_macro]
pub fn supply(_: TokenStream) -> TokenStream {
    let code = derive().unwrap_or_else(|error| format!("compile_error!({error:?}); {}", code::list(&[])));
    code.parse().unwrap_or_else(|error| panic!("tensorlink-tch-macros wrote bad code: {error}"))
}

/// Returns the code. The build script of `tensorlink-tch` sets the variables that this reads.
fn derive() -> Result<String, String> {
    let var = |name| env::var(name).map_err(|error| format!("{name}: {error}"));
    let arguments: Vec<_> = env::args_os().map(|argument| argument.to_string_lossy().into_owned()).collect();
    // There are no headers on docs.rs or without a libtorch, and an editor runs the macro outside rustc. None of them links.
    let (Ok(headers), Some(library)) = (var("TENSORLINK_TCH_HEADERS"), source::library(&arguments)?) else {
        return Ok(code::list(&[]));
    };
    let torch_sys = TorchSys::compiled_to(&library)?;
    let versions = format!("tch {} on libtorch {}", torch_sys.version, var("TENSORLINK_TCH_LIBTORCH")?);
    let supplied = text::read_all(&Path::new(&var("CARGO_MANIFEST_DIR")?).join("src/supplied"), ".rs")?;
    let catalog = tensorlink_locate::torch::operators(headers.as_ref()).map_err(|error| error.to_string())?;

    let supplied = declarations::defined_in(&supplied);
    let schemas: Vec<_> = catalog.iter().filter_map(|operator| schemas::parse(&operator.schema)).collect();
    let declarations = declarations::parse(&torch_sys.rust, &torch_sys.cxx);
    let operators = matching::Operators::new(&schemas, &declarations);
    let (mut functions, mut unavailable) = (code::unused_function(), Vec::new());
    for declaration in &declarations {
        let body = match supplied.contains(declaration.name) {
            true => Ok(code::by_hand(declaration)),
            false => operators.find(declaration).map(|call| code::call(declaration, &call)),
        };
        let body = body.unwrap_or_else(|reason| {
            let name = declaration.name.strip_prefix("atg_").unwrap_or(declaration.name);
            let body = code::refusal(&format!("`{name}` is unavailable with {versions}: {reason}"));
            unavailable.push((name, reason));
            body
        });
        functions += &code::function(declaration, &body);
    }
    if var("TENSORLINK_TCH_PRINTS_LIST")? == "true" {
        eprintln!("{} of {} functions are unavailable with {versions}", unavailable.len(), declarations.len());
        unavailable.iter().for_each(|(name, reason)| eprintln!("  {name}: {reason}"));
    }
    Ok(functions + &code::list(&unavailable))
}
