//! Checks the tensors of one call before the compiled code, which checks nothing, gets them.

pub(super) mod strides;

use super::conditions::Conditions;
use super::expression::{Expression, Scope, Variable};
use super::signature::Signature;
use crate::{Error, ErrorKind, Result};

/// One tensor of a call.
#[derive(Debug, Clone, Copy)]
pub struct Argument<'a> {
    /// PyTorch's name for the dtype, such as `float32`.
    pub dtype: &'a str,
    /// The size of each dimension.
    pub sizes: &'a [i64],
    /// The stride of each dimension, in elements.
    pub strides: &'a [i64],
    /// The position of the first element in the storage, in elements.
    pub offset: i64,
}

/// An input that the compiled code needs with other strides.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Restride {
    /// The position of the input.
    pub input: usize,
    /// The strides of the copy to pass in its place.
    pub strides: Vec<i64>,
    /// Whether the model writes to the input, so that the copy must be copied back.
    pub is_written: bool,
}

/// All that is known about the inputs that a model takes.
#[derive(Debug, Clone, Default)]
pub struct Inputs {
    pub(super) count: Option<usize>,
    /// The names in Python of the last inputs.
    pub(super) names: Vec<String>,
    pub(super) exported: Option<Conditions>,
    pub(super) compiled: Option<Signature>,
}

impl Inputs {
    /// Returns the words that name an input in messages.
    pub fn title(&self, input: usize) -> String {
        match self.name(input) {
            Some(name) => format!("input {input} (`{name}`)"),
            None => format!("input {input}"),
        }
    }

    /// Returns whether an input is on the CPU, and not on the model's GPU. Returns `None` if that is not known.
    pub fn is_on_cpu(&self, input: usize) -> Option<bool> {
        self.signatures().find_map(|signature| signature.inputs.get(input)?.is_on_cpu)
    }

    /// Returns true if nothing is known about the inputs but, perhaps, their number.
    pub fn is_unknown(&self) -> bool {
        self.exported.is_none() && self.compiled.is_none()
    }

    /// Fails unless the model takes this many inputs.
    pub fn check_count(&self, given: usize) -> Result<()> {
        match self.count {
            Some(count) if count != given => Err(refusal(format!("the model takes {count} inputs, but got {given}"))),
            _ => Ok(()),
        }
    }

    /// Fails unless the model can take these tensors. Returns those that it needs with other strides, which only a
    /// package with its exported conditions asks for: a plain one does not say which inputs it writes to.
    pub fn check(&self, arguments: &[Argument]) -> Result<Vec<Restride>> {
        self.check_count(arguments.len())?;
        // A formula may use a size of any input, so all ranks are checked first.
        for signature in self.signatures() {
            self.check_kinds(signature, arguments)?;
        }

        let mut layouts = Vec::new();
        for (index, signature) in self.signatures().enumerate() {
            let symbols = signature.symbol_values(arguments);
            let scope = Scope { arguments, symbols: &symbols };
            let exported = self.exported.as_ref().filter(|_| index == 0);
            self.check_sizes(signature, scope, exported.is_none())?;
            for (guard, text) in exported.map_or(&[][..], |conditions| &conditions.guards) {
                if guard.evaluate(scope).is_none_or(|value| value == 0) {
                    return Err(self.broken_guard(guard, text, arguments));
                }
            }
            layouts.push((signature, symbols));
        }
        self.check_strides(&layouts, arguments)
    }

    fn signatures(&self) -> impl Iterator<Item = &Signature> {
        self.exported.iter().map(|conditions| &conditions.signature).chain(&self.compiled)
    }

    fn name(&self, input: usize) -> Option<&str> {
        let unnamed = self.count?.checked_sub(self.names.len())?;
        self.names.get(input.checked_sub(unnamed)?).map(String::as_str)
    }

    fn check_kinds(&self, signature: &Signature, arguments: &[Argument]) -> Result<()> {
        for (position, (input, given)) in signature.inputs.iter().zip(arguments).enumerate() {
            if let Some(dtype) = input.dtype.as_ref().filter(|dtype| *dtype != given.dtype) {
                return Err(self.mismatch(position, format!("the dtype {}", given.dtype), dtype.clone()));
            }
            let rank = input.dimensions.len();
            if given.sizes.len() != rank || given.strides.len() != rank {
                return Err(self.mismatch(position, format!("rank {}", given.sizes.len()), format!("rank {rank}")));
            }
        }
        Ok(())
    }

    fn check_sizes(&self, signature: &Signature, scope: Scope, is_compiled: bool) -> Result<()> {
        for (position, (input, given)) in signature.inputs.iter().zip(scope.arguments).enumerate() {
            for (index, (dimension, &size)) in input.dimensions.iter().zip(given.sizes).enumerate() {
                let found = || format!("size {size} in dimension {index}");
                if !dimension.range.contains(size) {
                    let error = self.mismatch(position, found(), dimension.range.to_string());
                    let is_narrowed =
                        is_compiled && size > 0 && (self.exported.is_some() || !dimension.range.is_exact());
                    return Err(if is_narrowed { self.with_compiled_range(error) } else { error });
                }
                match dimension.size.as_ref().map(|formula| formula.evaluate(scope)) {
                    Some(Some(wanted)) if wanted != size => {
                        return Err(self.mismatch(position, found(), format!("{wanted}, to match the other sizes")));
                    }
                    Some(None) => return Err(self.mismatch(position, found(), "no size, given the others".into())),
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// `layouts` has each signature with the values of its symbols. The last that knows a stride decides it.
    fn check_strides(
        &self,
        layouts: &[(&Signature, Vec<Option<i64>>)],
        arguments: &[Argument],
    ) -> Result<Vec<Restride>> {
        let mut restrides = Vec::new();
        for (input, given) in arguments.iter().enumerate() {
            let known = |dimension: usize| {
                layouts.iter().rev().find_map(|(signature, symbols)| {
                    let stride = signature.inputs.get(input)?.dimensions.get(dimension)?.stride.as_ref()?;
                    stride.evaluate(Scope { arguments, symbols })
                })
            };
            if layouts.is_empty() || given.sizes.contains(&0) {
                continue;
            }
            let Some((strides, dimension)) = strides::mismatch(given, &known) else { continue };

            let is_written = self.exported.as_ref().and_then(|conditions| conditions.written.get(input).copied());
            match is_written.filter(|_| strides::is_without_overlap(given.sizes, &strides)) {
                Some(is_written) => restrides.push(Restride { input, strides, is_written }),
                None => {
                    let found = format!("stride {} in dimension {dimension}", given.strides[dimension]);
                    let error = self.mismatch(input, found, strides[dimension].to_string());
                    return Err(error.help("give it the layout of the example input, usually with aten::contiguous"));
                }
            }
        }
        Ok(restrides)
    }

    fn mismatch(&self, input: usize, found: String, wanted: String) -> Error {
        refusal(format!("{} has {found}, but the model takes {wanted}", self.title(input)))
    }

    fn with_compiled_range(&self, error: Error) -> Error {
        if self.exported.is_some() {
            let note = "the exported program allows this size, but Inductor compiled the code only for that range";
            return error.note(note).help("export the model again, with an example input of about this size");
        }
        error
            .note("that is the compiled range, which may be narrower than the one that was exported")
            .help(super::EXPORT)
    }

    fn broken_guard(&self, guard: &Expression, text: &str, arguments: &[Argument]) -> Error {
        let mut inputs = Vec::new();
        for variable in guard.variables() {
            if let Variable::Size { input, .. } | Variable::Stride { input, .. } | Variable::Offset { input } = variable
                && input < arguments.len()
                && !inputs.contains(&input)
            {
                inputs.push(input);
            }
        }

        let mut condition = text.to_owned();
        let mut evidence = String::new();
        for input in inputs {
            if let Some(name) = self.name(input) {
                condition = condition.replace(&format!("inputs[{input}]"), name);
            }
            evidence += &format!("\n  found:   {} has the sizes {:?}", self.title(input), arguments[input].sizes);
        }
        refusal(format!("the inputs break a condition of the exported model: {condition}{evidence}"))
    }
}

fn refusal(cause: String) -> Error {
    Error::new(ErrorKind::Value, cause)
}
