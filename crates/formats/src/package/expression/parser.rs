//! Parses a formula by precedence climbing.

use super::operator::Operator::{self, *};
use super::{Expression, Number, Step};
use crate::package::text::first_word;

const MAX_DEPTH: usize = 100;
const MAX_STEPS: usize = 4096;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Python,
    Cpp,
}

const CONDITIONAL: u8 = 0;
const NOT: u8 = 3;
const COMPARISON: u8 = 4;
const UNARY: u8 = 7;

/// Each binary operator with its precedence and its meaning in Python. A spelling comes before its own prefixes.
const BINARY: [(&str, u8, Operator); 17] = [
    ("or ", 1, Or),
    ("||", 1, Or),
    ("and ", 2, And),
    ("&&", 2, And),
    ("==", COMPARISON, Equal),
    ("!=", COMPARISON, NotEqual),
    ("<=", COMPARISON, LessOrEqual),
    (">=", COMPARISON, GreaterOrEqual),
    ("<", COMPARISON, Less),
    (">", COMPARISON, Greater),
    ("+", 5, Add),
    ("-", 5, Subtract),
    ("**", 8, Power),
    ("*", 6, Multiply),
    ("//", 6, FloorDivide),
    ("/", 6, TrueDivide),
    ("%", 6, Modulo),
];

fn function(name: &str) -> Option<Operator> {
    Some(match name {
        "min" | "std::min" | "torch.sym_min" => Min,
        "max" | "std::max" | "torch.sym_max" => Max,
        "abs" | "std::abs" => Abs,
        "math.floor" | "std::floor" => Floor,
        "math.ceil" | "std::ceil" => Ceil,
        "int" | "math.trunc" | "std::trunc" | "static_cast<int64_t>" | "static_cast<long>" => Truncate,
        "float" | "torch.sym_float" | "static_cast<double>" => ToFloat,
        "round" | "std::lrint" => Round,
        "math.sqrt" | "torch._sym_sqrt" | "std::sqrt" => Sqrt,
        "std::pow" => Power,
        "c10::div_floor_integer" | "c10::div_floor_floating" => FloorDivide,
        "c10::div_mod" => Modulo,
        _ => return None,
    })
}

pub fn parse(text: &str, language: Language, resolve: &dyn Fn(&str) -> Option<Expression>) -> Option<Vec<Step>> {
    let mut parser = Parser { rest: text, language, resolve, steps: Vec::new(), depth: 0 };
    parser.expression(CONDITIONAL)?;
    parser.rest.trim_ascii().is_empty().then_some(parser.steps)
}

struct Parser<'a> {
    rest: &'a str,
    language: Language,
    resolve: &'a dyn Fn(&str) -> Option<Expression>,
    steps: Vec<Step>,
    depth: usize,
}

impl<'a> Parser<'a> {
    /// Parses operands that are joined by operators of at least this precedence.
    fn expression(&mut self, lowest: u8) -> Option<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return None;
        }
        let start = self.steps.len();
        self.operand()?;

        let mut has_comparison = false;
        while let Some((precedence, operator)) = self.binary_operator(lowest) {
            // Python reads `a < b < c` as two comparisons, and PyTorch never prints one.
            if operator.is_comparison() && std::mem::replace(&mut has_comparison, true) {
                return None;
            }
            self.expression(if operator == Power { UNARY } else { precedence + 1 })?;
            self.push(Step::Apply(operator))?;
        }
        if lowest == CONDITIONAL {
            self.conditional(start)?;
        }
        self.depth -= 1;
        Some(())
    }

    fn binary_operator(&mut self, lowest: u8) -> Option<(u8, Operator)> {
        let rest = self.rest.trim_ascii_start();
        let &(spelling, precedence, operator) = BINARY.iter().find(|(spelling, ..)| rest.starts_with(spelling))?;
        if precedence < lowest {
            return None;
        }
        self.rest = &rest[spelling.len()..];
        Some(match (self.language, operator) {
            (Language::Cpp, TrueDivide) => (precedence, Divide),
            (Language::Cpp, Modulo) => (precedence, Remainder),
            _ => (precedence, operator),
        })
    }

    /// Parses the rest of `a ? b : c` or `b if a else c`, if it follows. The first operand's steps begin at `start`.
    fn conditional(&mut self, start: usize) -> Option<()> {
        if self.eat("?") {
            self.expression(CONDITIONAL)?;
            self.expect(":")?;
        } else if self.eat("if ") {
            let length = self.steps.len() - start;
            self.expression(CONDITIONAL + 1)?;
            self.steps[start..].rotate_left(length);
            self.expect("else ")?;
        } else {
            return Some(());
        }
        self.expression(CONDITIONAL)?;
        self.push(Step::Apply(Select))
    }

    fn operand(&mut self) -> Option<()> {
        for (spelling, precedence, operator) in [("-", UNARY, Negate), ("!", UNARY, Not), ("not ", NOT, Not)] {
            if self.eat(spelling) {
                self.expression(precedence)?;
                return self.push(Step::Apply(operator));
            }
        }
        if self.eat("(") {
            self.expression(CONDITIONAL)?;
            return self.expect(")");
        }
        if self.rest.as_bytes().first()?.is_ascii_digit() {
            return self.number();
        }

        let name = self.name();
        if let Some(operator) = function(name) {
            return self.call(operator);
        }
        let meaning = match name {
            "True" | "true" => Expression::constant(1),
            "False" | "false" => Expression::constant(0),
            _ => (self.resolve)(name)?,
        };
        meaning.0.into_iter().try_for_each(|step| self.push(step))
    }

    fn number(&mut self) -> Option<()> {
        let bytes = self.rest.as_bytes();
        let is_part = |at: usize| match bytes[at] {
            b'0'..=b'9' | b'.' | b'e' => true,
            b'+' | b'-' => bytes[at - 1] == b'e',
            _ => false,
        };
        let length = (0..bytes.len()).take_while(|at| is_part(*at)).count();
        let (digits, rest) = self.rest.split_at(length);
        self.rest = rest.trim_start_matches('L');

        let is_whole = digits.bytes().all(|byte| byte.is_ascii_digit());
        let number = if is_whole { Number::Int(digits.parse().ok()?) } else { Number::Float(digits.parse().ok()?) };
        self.push(Step::Number(number))
    }

    /// Takes a name with all that selects a part of it, as in `inputs[0].size()[1]` or `static_cast<double>`.
    fn name(&mut self) -> &'a str {
        let whole = self.rest;
        loop {
            self.rest = &self.rest[first_word(self.rest).len()..];
            let name = &whole[..whole.len() - self.rest.len()];
            let is_cast = name.starts_with("static_cast") && !name.ends_with('>');
            let joints: &[&str] = if is_cast { &["<", ">"] } else { &["::", ".", "[", "]", "()"] };
            match joints.iter().find_map(|joint| self.rest.strip_prefix(joint)) {
                Some(rest) => self.rest = rest,
                None => return name,
            }
        }
    }

    /// Parses a function's arguments. `min` and `max` take any number, which C++ puts in braces.
    fn call(&mut self, operator: Operator) -> Option<()> {
        self.expect("(")?;
        let has_braces = self.eat("{");
        self.expression(CONDITIONAL)?;
        let mut count = 1;
        while self.eat(",") {
            self.expression(CONDITIONAL)?;
            count += 1;
        }
        if has_braces {
            self.expect("}")?;
        }
        self.expect(")")?;

        let applications = match operator {
            Min | Max => count - 1,
            _ if count == operator.arity() => 1,
            _ => return None,
        };
        (0..applications).try_for_each(|_| self.push(Step::Apply(operator)))
    }

    fn eat(&mut self, spelling: &str) -> bool {
        self.rest = self.rest.trim_ascii_start();
        self.rest.strip_prefix(spelling).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, spelling: &str) -> Option<()> {
        self.eat(spelling).then_some(())
    }

    fn push(&mut self, step: Step) -> Option<()> {
        self.steps.push(step);
        (self.steps.len() <= MAX_STEPS).then_some(())
    }
}
