//! Finds the functions of tch that a program on `tensorlink-tch` calls, and that its libtorch lacks.

use super::program::Program;
use crate::finding::Finding;
use crate::{Error, Result};
use tensorlink_locate::files::name;
use tensorlink_locate::torch::unavailable::{UNUSED, messages_in};

pub const CODE: &str = "unavailable-function";

pub fn check(program: &Program) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    // Only a file with the shim can have the notes, and the large libraries are quicker to pass over than to search.
    let is_of_a_framework = |stem: &str| ["torch", "c10", "tensorflow"].iter().any(|start| stem.starts_with(start));
    let is_foreign = program.reached_from(|object| is_of_a_framework(tensorlink_locate::files::stem_of(object)));
    for (index, object) in program.objects().enumerate().filter(|(index, _)| *index == 0 || !is_foreign[*index]) {
        let mut messages = messages_in(object)?;
        let has_unused = messages.iter().any(|message| message == UNUSED);
        messages.retain(|message| message != UNUSED);
        if messages.is_empty() {
            continue;
        }

        let file = if index == 0 { "it" } else { name(object.path()) };
        findings.push(if has_unused {
            let error =
                Error::new(format_args!("cannot tell whether {file} calls functions of tch that libtorch lacks"))
                    .with("reason", "it was linked with all of tch's functions, as a shared library is")
                    .help("build with TENSORLINK_TCH_LIST=1 to list them, or verify a program that uses the same code");
            Finding::warning("cannot-know", error)
        } else {
            let error = Error::new(format_args!("{file} calls functions of tch that its libtorch lacks"))
                .with_each("function", messages.iter().take(40))
                .help("call another function in its place, or build with a libtorch that has it");
            Finding::error(CODE, error)
        });
    }
    Ok(findings)
}
