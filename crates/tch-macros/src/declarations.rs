//! Reads the functions that torch-sys declares.

use crate::text::signature;
use std::collections::{HashMap, HashSet};

/// One function of an `extern` block.
pub struct Declaration<'a> {
    pub name: &'a str,
    /// The name and the Rust type of each parameter.
    pub parameters: Vec<(&'a str, &'a str)>,
    /// The Rust type of the result, or an empty text.
    pub result: &'a str,
    /// The number of tensors that tch leaves room for in the parameter `out__`.
    pub outputs: usize,
}

pub fn parse<'a>(rust: &'a str, cxx: &str) -> Vec<Declaration<'a>> {
    let outputs = outputs(cxx);
    let declaration = |text: &'a str| {
        // A function with a body is one that torch-sys defines itself.
        let (name, parameters, result) = signature(text.split(';').next().filter(|head| !head.contains('{'))?)?;
        let parameters = parameters.iter().map(|parameter| parameter.split_once(": ")).collect::<Option<_>>()?;
        Some(Declaration { name, parameters, result, outputs: outputs.get(name).copied().unwrap_or(0) })
    };
    rust.split("pub fn ").skip(1).filter_map(declaration).collect()
}

/// Counts, for each operator function, the lines that store a result.
fn outputs(cxx: &str) -> HashMap<&str, usize> {
    let (mut counts, mut function) = (HashMap::new(), "");
    for line in cxx.lines() {
        let slot = line.trim_start().strip_prefix("out__[").and_then(|rest| rest.split_once(']'));
        if let Some((name, _)) = line.strip_prefix("void ").and_then(|rest| rest.split_once('(')) {
            function = name;
        } else if slot.is_some_and(|(index, _)| index.parse::<usize>().is_ok()) {
            *counts.entry(function).or_default() += 1;
        }
    }
    counts
}

/// Returns the names of the public functions that Rust source defines.
pub fn defined_in(rust: &str) -> HashSet<&str> {
    rust.lines().filter_map(|line| Some(line.strip_prefix("pub ")?.split_once("fn ")?.1.split_once('(')?.0)).collect()
}
