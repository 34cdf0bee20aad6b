//! The arithmetic of formulas. A truth value is the integer 0 or 1.

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Number {
    Int(i64),
    Float(f64),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    /// Python's `/`, whose result is a float.
    TrueDivide,
    FloorDivide,
    /// Python's `%`, whose result has the sign of the divisor.
    Modulo,
    /// The `/` of C++, which cuts off the fraction if both operands are integers.
    Divide,
    /// The `%` of C++, whose result has the sign of the dividend.
    Remainder,
    Power,
    Min,
    Max,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    And,
    Or,
    Not,
    Negate,
    Abs,
    Floor,
    Ceil,
    Truncate,
    Round,
    ToFloat,
    Sqrt,
    /// Takes a condition, the value if it holds, and the value if it does not.
    Select,
}

impl Number {
    /// Returns the integer part, if that fits into 64 bits.
    pub fn truncated(self) -> Option<i64> {
        match self {
            Self::Int(number) => Some(number),
            Self::Float(number) => (number.abs() < i64::MAX as f64).then_some(number as i64),
        }
    }

    fn real(self) -> f64 {
        match self {
            Self::Int(number) => number as f64,
            Self::Float(number) => number,
        }
    }

    fn is_true(self) -> bool {
        self.real() != 0.
    }
}

impl Operator {
    pub fn arity(self) -> usize {
        use Operator::*;
        match self {
            Not | Negate | Abs | Floor | Ceil | Truncate | Round | ToFloat | Sqrt => 1,
            Select => 3,
            _ => 2,
        }
    }

    pub fn is_comparison(self) -> bool {
        use Operator::*;
        matches!(self, Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual)
    }

    /// An operand that has no value matters only if the result depends on it.
    pub fn apply(self, operands: &[Option<Number>]) -> Option<Number> {
        let first = (*operands.first()?)?;
        match (self, operands) {
            (Self::Select, [_, yes, no]) => *(if first.is_true() { yes } else { no }),
            (Self::And | Self::Or, [_, second]) if first.is_true() == (self == Self::And) => *second,
            (Self::And | Self::Or, _) => Some(first),
            (_, [_]) => self.unary(first),
            (_, [_, second]) => match (first, (*second)?) {
                (Number::Int(left), Number::Int(right)) if self != Self::TrueDivide => {
                    self.on_integers(left, right).map(Number::Int)
                }
                (left, right) => self.on_floats(left.real(), right.real()),
            },
            _ => None,
        }
    }

    fn unary(self, operand: Number) -> Option<Number> {
        let whole = |number| Number::Float(number).truncated().map(Number::Int);
        match (self, operand) {
            (Self::Not, _) => Some(Number::Int((!operand.is_true()).into())),
            (Self::ToFloat, _) => Some(Number::Float(operand.real())),
            (Self::Sqrt, _) => Some(Number::Float(operand.real().sqrt())),
            (Self::Negate, Number::Int(number)) => number.checked_neg().map(Number::Int),
            (Self::Abs, Number::Int(number)) => number.checked_abs().map(Number::Int),
            (_, Number::Int(_)) => Some(operand),
            (Self::Negate, Number::Float(number)) => Some(Number::Float(-number)),
            (Self::Abs, Number::Float(number)) => Some(Number::Float(number.abs())),
            (Self::Floor, Number::Float(number)) => whole(number.floor()),
            (Self::Ceil, Number::Float(number)) => whole(number.ceil()),
            (Self::Round, Number::Float(number)) => whole(number.round_ties_even()),
            (_, Number::Float(number)) => whole(number),
        }
    }

    fn on_integers(self, left: i64, right: i64) -> Option<i64> {
        match self {
            Self::Add => left.checked_add(right),
            Self::Subtract => left.checked_sub(right),
            Self::Multiply => left.checked_mul(right),
            Self::Divide => left.checked_div(right),
            Self::Remainder => left.checked_rem(right),
            Self::FloorDivide | Self::Modulo => {
                let remainder = left.checked_rem(right)?;
                let borrow = i64::from(remainder != 0 && (remainder < 0) != (right < 0));
                Some(if self == Self::Modulo { remainder + borrow * right } else { left / right - borrow })
            }
            Self::Power => left.checked_pow(right.try_into().ok()?),
            Self::Min => Some(left.min(right)),
            Self::Max => Some(left.max(right)),
            _ => self.compare(left.cmp(&right)),
        }
    }

    fn on_floats(self, left: f64, right: f64) -> Option<Number> {
        let result = match self {
            Self::Add => left + right,
            Self::Subtract => left - right,
            Self::Multiply => left * right,
            Self::Divide | Self::TrueDivide => left / right,
            Self::FloorDivide => (left / right).floor(),
            Self::Modulo => left - right * (left / right).floor(),
            Self::Power => left.powf(right),
            Self::Min => left.min(right),
            Self::Max => left.max(right),
            _ => return self.compare(left.partial_cmp(&right)?).map(Number::Int),
        };
        result.is_finite().then_some(Number::Float(result))
    }

    fn compare(self, order: std::cmp::Ordering) -> Option<i64> {
        let holds = match self {
            Self::Equal => order.is_eq(),
            Self::NotEqual => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::LessOrEqual => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::GreaterOrEqual => order.is_ge(),
            _ => return None,
        };
        Some(holds.into())
    }
}
