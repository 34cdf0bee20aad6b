//! What a model takes, whether that was read from its exported conditions or from its compiled code.

use super::Argument;
use super::expression::{Expression, Scope, Variable};
use std::fmt::{self, Display};

/// No model is near these numbers. They keep a damaged file from taking much time or memory.
pub const MAX_RANK: usize = 64;
pub const MAX_SYMBOLS: usize = 4096;

#[derive(Debug, Clone, Default)]
pub struct Signature {
    pub inputs: Vec<Input>,
    /// Each definition uses only the inputs and earlier symbols.
    pub symbols: Vec<Symbol>,
}

/// A name for a dynamic size or stride, such as `s31`.
#[derive(Debug, Clone)]
pub struct Symbol {
    pub name: String,
    pub definition: Expression,
}

#[derive(Debug, Clone, Default)]
pub struct Input {
    /// PyTorch's name for the dtype, such as `float32`.
    pub dtype: Option<String>,
    pub is_on_cpu: Option<bool>,
    pub dimensions: Vec<Dimension>,
}

#[derive(Debug, Clone, Default)]
pub struct Dimension {
    pub range: Range,
    pub size: Option<Expression>,
    pub stride: Option<Expression>,
}

/// The sizes from `least` to `most`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Range {
    pub least: i64,
    pub most: i64,
}

impl Range {
    pub fn exactly(size: i64) -> Self {
        Self { least: size, most: size }
    }

    pub fn is_exact(self) -> bool {
        self.least == self.most
    }

    pub fn contains(self, size: i64) -> bool {
        self.least <= size && size <= self.most
    }
}

/// Compiled code never takes a dynamic size of 0: it may divide by the size.
impl Default for Range {
    fn default() -> Self {
        Self { least: 1, most: i64::MAX }
    }
}

impl Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.most {
            most if most == self.least => write!(f, "{most}"),
            i64::MAX => write!(f, "{} or more", self.least),
            most => write!(f, "{} to {most}", self.least),
        }
    }
}

impl Signature {
    /// Returns a formula that is the symbol with this name.
    pub fn symbol(&self, name: &str) -> Option<Expression> {
        let index = self.symbols.iter().position(|symbol| symbol.name == name)?;
        Some(Expression::variable(Variable::Symbol(index)))
    }

    /// Returns the value of each symbol in one call.
    pub fn symbol_values(&self, arguments: &[Argument]) -> Vec<Option<i64>> {
        let mut values = Vec::with_capacity(self.symbols.len());
        for symbol in &self.symbols {
            let value = symbol.definition.evaluate(Scope { arguments, symbols: &values });
            values.push(value);
        }
        values
    }
}
