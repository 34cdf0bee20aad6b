//! The note in a bundle's `lib` that says which parts were left out on purpose.
//!
//! In format 1 it has the line `tensorlink-left-out 1`, and then the name of one part on each line. `verify` reads it,
//! and so does the report of a running program.

use crate::verify::Program;
use tensorlink_locate::files::stem_of;

pub const FILE: &str = "tensorlink-left-out";
const HEADING: &str = "tensorlink-left-out 1";

pub fn text(parts: &[String]) -> String {
    format!("{HEADING}\n{}\n", parts.join("\n"))
}

/// Returns the parts that were left out of the bundle from which a program loads libtorch or TensorFlow.
pub fn of(program: &Program) -> Vec<String> {
    let main = program.objects().find(|object| matches!(stem_of(object), "torch_cpu" | "tensorflow_framework"));
    let file = main.and_then(|main| program.root.real(&main.path().with_file_name(FILE)));
    let text = file.and_then(|file| tensorlink_locate::text::read(&file).ok()).unwrap_or_default();
    let mut lines = text.lines();
    if lines.next() == Some(HEADING) { lines.map(str::to_owned).collect() } else { Vec::new() }
}
