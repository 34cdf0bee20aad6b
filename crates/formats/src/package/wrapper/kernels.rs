//! Reads the source of a model's kernels for the CPU.

use crate::package::text::{after, cut, first_word, has};

/// What the kernels assume, and how they can fail.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Kernels {
    /// The most threads that a parallel region may have. Reductions have an array with a slot for each core of the
    /// machine that compiled them.
    pub max_threads: Option<u32>,
    /// False for max-autotune GEMM kernels, which need exactly their compiled thread count.
    pub may_use_fewer_threads: bool,
    /// Whether a kernel may have a parallel loop. True if none could be read.
    pub may_be_parallel: bool,
    /// Whether a kernel may throw, as it does for an index that is out of range. True if none could be read.
    pub may_throw: bool,
    /// Whether a kernel may report a division by zero, through a variable that all kernels in the process share.
    pub may_divide_integers: bool,
}

impl Kernels {
    /// Reads all the source of a model, with the kernels that [`split`] found in it. `has_division_flag` says whether
    /// its library has the shared variable, if that is known.
    pub(crate) fn read(source: &str, kernels: &[(&str, &str)], has_division_flag: Option<bool>) -> Self {
        let any_has = |parts: &[&str]| kernels.iter().any(|(_, code)| parts.iter().any(|part| has(code, part)));
        let is_unread = kernels.is_empty();
        let max_threads = after(source, "for (int tid = 0; tid < ").and_then(|rest| first_word(rest).parse().ok());
        let names_flag = has(source, "integer_div_error");
        Self {
            max_threads,
            may_use_fewer_threads: !is_unread && !has(source, "micro_gemm"),
            may_be_parallel: is_unread || any_has(&["omp "]),
            may_throw: is_unread || any_has(&["CHECK", "throw ", "assert"]),
            may_divide_integers: match is_unread {
                true => has_division_flag.unwrap_or(names_flag || source.is_empty()),
                false => names_flag && any_has(&["_integral(", " mod("]),
            },
        }
    }
}

/// Returns the name and the text of each kernel. One starts with `extern "C" void`, and ends with a brace in column 0.
pub fn split(source: &str) -> Vec<(&str, &str)> {
    let mut kernels = Vec::new();
    let mut rest = source;
    while let Some(declaration) = after(rest, "\nextern \"C\"") {
        rest = declaration;
        let declaration = declaration.trim_ascii_start().trim_start_matches("__declspec(dllexport)");
        let Some(named) = declaration.trim_ascii_start().strip_prefix("void ") else { continue };
        let named = named.trim_ascii_start();
        let Some((_, after_parameters)) = cut(named, ")") else { break };
        rest = after_parameters;
        if after_parameters.trim_ascii_start().starts_with('{') {
            let (_, later) = cut(after_parameters, "\n}").unwrap_or_default();
            kernels.push((first_word(named), &named[..named.len() - later.len()]));
            rest = later;
        }
    }
    kernels
}
