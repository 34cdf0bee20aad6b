//! Reads the C++ that Inductor generated. No metadata says what a plain package takes, or which weights it has.
//!
//! This code is another project's internals, so each reader reports what it expected and did not find.

pub mod constants;
pub mod fast_paths;
pub mod inputs;
pub mod kernels;

use super::text::{after, cut, split_list};

/// The parts of the wrapper, which is the class that calls the kernels. A part that was not found is empty.
#[derive(Debug, Clone, Default)]
pub struct Wrapper<'a> {
    /// The arguments of the base class: the numbers of inputs, outputs and constants, and more.
    base_arguments: Vec<&'a str>,
    /// The constructor, and then the checks of the inputs.
    head: &'a str,
    /// The function that runs the model.
    body: &'a str,
}

impl<'a> Wrapper<'a> {
    pub fn split(source: &'a str) -> Self {
        let parts = after(source, ": AOTInductorModelBase(").and_then(split_list);
        let Some((base_arguments, rest)) = parts else { return Self::default() };
        let (head, body) = cut(rest, "::run_impl(").unwrap_or((rest, ""));
        Self { base_arguments, head, body }
    }

    pub fn input_count(&self) -> Option<usize> {
        self.base_arguments.first()?.parse().ok()
    }

    fn constant_count(&self) -> Option<usize> {
        self.base_arguments.get(2)?.parse().ok()
    }

    /// Returns false if the package was exported without its weights.
    pub fn has_weights(&self) -> bool {
        self.base_arguments.last() != Some(&"false")
    }
}
