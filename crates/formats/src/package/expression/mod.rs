//! Formulas over the sizes and strides of a model's inputs, as PyTorch prints them in Python or in C++.

mod operator;
mod parser;

pub use parser::Language;

use super::Argument;
use operator::{Number, Operator};

/// A formula in postfix order.
#[derive(Debug, Clone, PartialEq)]
pub struct Expression(Vec<Step>);

#[derive(Debug, Clone, Copy, PartialEq)]
enum Step {
    Number(Number),
    Variable(Variable),
    Apply(Operator),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Variable {
    /// A named size such as `s31`, by its index among the symbols.
    Symbol(usize),
    Size {
        input: usize,
        dimension: usize,
    },
    Stride {
        input: usize,
        dimension: usize,
    },
    Offset {
        input: usize,
    },
}

/// The values of the variables in one call.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub arguments: &'a [Argument<'a>],
    pub symbols: &'a [Option<i64>],
}

impl Expression {
    /// Parses a whole text, in which `resolve` gives the meaning of each name. Returns `None` unless all of it is understood.
    pub fn parse(text: &str, language: Language, resolve: &dyn Fn(&str) -> Option<Self>) -> Option<Self> {
        parser::parse(text, language, resolve).map(Self)
    }

    pub fn constant(number: i64) -> Self {
        Self(vec![Step::Number(Number::Int(number))])
    }

    pub fn variable(variable: Variable) -> Self {
        Self(vec![Step::Variable(variable)])
    }

    pub fn times(mut self, other: &Self) -> Self {
        self.0.extend_from_slice(&other.0);
        self.0.push(Step::Apply(Operator::Multiply));
        self
    }

    /// Returns the variable, if the formula is nothing else.
    pub fn as_variable(&self) -> Option<Variable> {
        if let [Step::Variable(variable)] = self.0[..] { Some(variable) } else { None }
    }

    /// Returns each variable once.
    pub fn variables(&self) -> Vec<Variable> {
        let mut variables = Vec::new();
        for step in &self.0 {
            if let Step::Variable(variable) = step
                && !variables.contains(variable)
            {
                variables.push(*variable);
            }
        }
        variables
    }

    /// Returns the symbol, if the formula has one and no other variable.
    pub fn only_symbol(&self) -> Option<usize> {
        if let [Variable::Symbol(symbol)] = self.variables()[..] { Some(symbol) } else { None }
    }

    /// Returns the value, in which true is 1 and a fraction is cut off. An overflow or a division by zero has none.
    pub fn evaluate(&self, scope: Scope) -> Option<i64> {
        self.evaluate_with(&|variable| match variable {
            Variable::Symbol(index) => *scope.symbols.get(index)?,
            Variable::Size { input, dimension } => scope.arguments.get(input)?.sizes.get(dimension).copied(),
            Variable::Stride { input, dimension } => scope.arguments.get(input)?.strides.get(dimension).copied(),
            Variable::Offset { input } => Some(scope.arguments.get(input)?.offset),
        })
    }

    /// Returns the value that the formula has if each of its variables is `number`.
    pub fn at(&self, number: i64) -> Option<i64> {
        self.evaluate_with(&|_| Some(number))
    }

    fn evaluate_with(&self, value_of: &dyn Fn(Variable) -> Option<i64>) -> Option<i64> {
        // Most formulas are one number or one symbol, and need no stack.
        match self.0[..] {
            [Step::Number(number)] => return number.truncated(),
            [Step::Variable(variable)] => return value_of(variable),
            _ => {}
        }

        let mut stack: Vec<Option<Number>> = Vec::new();
        for step in &self.0 {
            let value = match *step {
                Step::Number(number) => Some(number),
                Step::Variable(variable) => value_of(variable).map(Number::Int),
                Step::Apply(operator) => {
                    let first = stack.len().checked_sub(operator.arity())?;
                    let value = operator.apply(&stack[first..]);
                    stack.truncate(first);
                    value
                }
            };
            stack.push(value);
        }
        stack.pop()??.truncated()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn value(text: &str, language: Language) -> Option<i64> {
        let resolve = |name: &str| (name == "s0").then(|| Expression::variable(Variable::Symbol(0)));
        Expression::parse(text, language, &resolve)?.at(7)
    }

    #[test]
    fn each_language_keeps_its_own_rules() {
        for (text, expected) in [
            ("(-s0) // 2", -4),
            ("(-s0) % 4", 1),
            ("-2 ** 2", -4),
            ("2 ** 3 ** 2", 512),
            ("math.ceil(s0 / 2) + max(1, s0, 3)", 11),
            ("math.floor(0.5*float(s0))", 3),
            ("not s0 == 6 and (s0 > 9 or True)", 1),
            ("1 if s0 % 2 == 0 else 2", 2),
            ("s0 > 0 or 1 // 0 == 1", 1),
            ("round(2.5) + abs(1 - s0)", 8),
        ] {
            assert_eq!(value(text, Language::Python), Some(expected), "{text}");
        }
        for (text, expected) in [
            ("(-7L) / 2L", -3),
            ("(-7L) % 4L", -3),
            ("c10::div_floor_integer(static_cast<int64_t>((-1L)*s0), static_cast<int64_t>(2L))", -4),
            ("8L*std::max(static_cast<int64_t>(1L), static_cast<int64_t>((-2L) + s0))", 40),
            ("std::min({9LL, s0, 8LL})", 7),
            ("static_cast<int64_t>(std::ceil((1.0/2.0)*static_cast<double>(s0)))", 4),
            ("s0 > 3L && !(s0 == 4L) ? 5L : 6L", 5),
        ] {
            assert_eq!(value(text, Language::Cpp), Some(expected), "{text}");
        }
    }

    #[test]
    fn what_is_not_understood_has_no_value() {
        let deep = format!("{}1{}", "(".repeat(100_000), ")".repeat(100_000));
        let long = "1 + ".repeat(100_000) + "1";
        for text in ["", "s1", "s0 s0", "1 < s0 < 3", "math.sin(s0)", "s0 // 0", "9 ** 99", "abs(1, 2)", &deep, &long] {
            assert_eq!(value(text, Language::Python), None, "{:.20}", text);
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(500))]

        #[test]
        fn pythons_division_and_remainder_give_the_dividend_back(a in -999..999i64, b in -99..99i64) {
            prop_assume!(b != 0);
            let text = format!("({a}) // ({b}) * ({b}) + ({a}) % ({b})");
            assert_eq!(value(&text, Language::Python), Some(a));
            let remainder = value(&format!("({a}) % ({b})"), Language::Python).unwrap();
            assert!(remainder.abs() < b.abs() && remainder * b >= 0);
        }
    }
}
