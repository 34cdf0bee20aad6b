//! Parses the schemas of operators.

use crate::text::{items, signature};

/// One overload of an `aten` operator.
pub struct Schema<'a> {
    /// The name with the overload, such as `add.Tensor`.
    pub full_name: &'a str,
    pub name: &'a str,
    pub overload: &'a str,
    pub arguments: Vec<Argument<'a>>,
    /// The type of each result, as [`plain`] gives it.
    pub results: Vec<String>,
}

pub struct Argument<'a> {
    pub name: &'a str,
    /// The type, as [`plain`] gives it.
    pub kind: String,
    pub has_default: bool,
}

/// Parses a schema without its namespace.
pub fn parse(text: &str) -> Option<Schema<'_>> {
    let (full_name, arguments, results) = signature(text)?;
    let (name, overload) = full_name.split_once('.').unwrap_or((full_name, ""));
    let argument = |text| {
        let (head, default) = str::split_once(text, '=').unzip();
        let (kind, name) = head.unwrap_or(text).rsplit_once(' ')?;
        Some(Argument { name, kind: plain(kind), has_default: default.is_some() })
    };
    let arguments = arguments.into_iter().filter(|text| *text != "*").map(argument).collect::<Option<_>>()?;
    let results = results.strip_prefix('(').and_then(|tuple| tuple.strip_suffix(')')).unwrap_or(results);
    Some(Schema { full_name, name, overload, arguments, results: items(results).into_iter().map(plain).collect() })
}

/// Reduces a type to what a caller must match. It loses a result's name, its aliases, its length and whether it may be
/// None. `SymInt` and `DeviceIndex` become `int`.
fn plain(kind: &str) -> String {
    let base = kind.split(|letter: char| !letter.is_alphanumeric()).next().unwrap_or_default();
    let base = match base {
        "SymInt" | "DeviceIndex" => "int",
        "SymBool" => "bool",
        other => other,
    };
    format!("{base}{}", if kind.contains('[') { "[]" } else { "" })
}
