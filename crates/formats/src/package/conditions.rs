//! The conditions of the exported program, which `tensorlink_export.py` stores in a package's metadata.
//!
//! They are one JSON object. A formula is Python, in which `inputs[0].size()[1]`, `inputs[0].stride()[1]` and
//! `inputs[0].storage_offset()` are about the flattened tensor inputs. Format 1 has these fields:
//!
//! | Field | Content |
//! |---|---|
//! | `version` | 1 |
//! | `symbols` | An object with the formula of each symbol, which may use the earlier ones |
//! | `inputs` | For each input its `name`, `dtype`, `device`, whether it is `written`, and its `dimensions`. Each of those has the formulas `size` and `stride`, a `min`, and a `max` or null |
//! | `guards` | Formulas that must be true |
//! | `state` | The names of the buffers and parameters that a call changes |

use super::expression::{Expression, Language, Variable};
use super::json::{self, Json, field};
use super::signature::{Dimension, Input, MAX_RANK, MAX_SYMBOLS, Range, Signature, Symbol};
use super::text::{between, cut};
use crate::{Error, ErrorKind, Result};

/// The key in the metadata.
pub const KEY: &str = "tensorlink.conditions";

#[derive(Debug, Clone, Default)]
pub struct Conditions {
    pub signature: Signature,
    pub names: Vec<String>,
    /// Whether the model writes to each input.
    pub written: Vec<bool>,
    /// Each guard with its text.
    pub guards: Vec<(Expression, String)>,
    pub state: Vec<String>,
    /// The formulas that could not be read, and so are not checked.
    pub unread: Vec<String>,
}

impl Conditions {
    pub fn parse(text: &str) -> Result<Self> {
        let damaged = || Error::file("its exported conditions are damaged").help("export it again");
        let root = json::parse(text, "the text of its exported conditions")?;
        let version = field(&root, "version").and_then(json::integer).ok_or_else(damaged)?;
        if version != 1 {
            let cause = format!("its exported conditions have format {version}, and this release reads format 1");
            return Err(Error::new(ErrorKind::Unsupported, cause).help("update tensorlink-sys"));
        }

        let mut conditions = Self::default();
        conditions.read(&root).ok_or_else(damaged)?;
        Ok(conditions)
    }

    fn read(&mut self, root: &Json) -> Option<()> {
        let symbols = json::entries(field(root, "symbols")?).filter(|symbols| symbols.len() <= MAX_SYMBOLS)?;
        for (name, definition) in symbols {
            if let Some(definition) = self.formula(json::text(definition)?) {
                self.signature.symbols.push(Symbol { name: name.to_string(), definition });
            }
        }
        for input in json::items(field(root, "inputs")?)? {
            self.read_input(input)?;
        }
        for guard in json::items(field(root, "guards")?)? {
            let text = json::text(guard)?;
            if let Some(guard) = self.formula(text) {
                self.guards.push((guard, text.into()));
            }
        }
        for name in json::items(field(root, "state")?)? {
            self.state.push(json::text(name)?.into());
        }
        Some(())
    }

    fn read_input(&mut self, input: &Json) -> Option<()> {
        let mut dimensions = Vec::new();
        for dimension in json::items(field(input, "dimensions")?).filter(|all| all.len() <= MAX_RANK)? {
            let least = json::integer(field(dimension, "min")?)?;
            let most = match field(dimension, "max")? {
                Json::Null => i64::MAX,
                number => json::integer(number)?,
            };
            // Python checks no minimum of 2 or less, because export records each of those as 2.
            let least = if least > 2 || least == most { least } else { 1 };
            let size = self.formula(json::text(field(dimension, "size")?)?);
            let stride = self.formula(json::text(field(dimension, "stride")?)?);
            dimensions.push(Dimension { range: Range { least, most }, size, stride });
        }

        self.names.push(json::text(field(input, "name")?)?.into());
        self.written.push(json::boolean(field(input, "written")?)?);
        self.signature.inputs.push(Input {
            dtype: Some(json::text(field(input, "dtype")?)?.into()),
            is_on_cpu: Some(json::text(field(input, "device")?)? == "cpu"),
            dimensions,
        });
        Some(())
    }

    fn formula(&mut self, text: &str) -> Option<Expression> {
        let resolve = |name: &str| variable(name).map(Expression::variable).or_else(|| self.signature.symbol(name));
        let formula = Expression::parse(text, Language::Python, &resolve);
        if formula.is_none() {
            self.unread.push(text.into());
        }
        formula
    }
}

fn variable(name: &str) -> Option<Variable> {
    let (input, property) = cut(name.strip_prefix("inputs[")?, "].")?;
    let input = input.parse().ok()?;
    if property == "storage_offset()" {
        return Some(Variable::Offset { input });
    }
    let dimension = between(property, "()[", "]")?.parse().ok()?;
    match cut(property, "(")?.0 {
        "size" => Some(Variable::Size { input, dimension }),
        "stride" => Some(Variable::Stride { input, dimension }),
        _ => None,
    }
}
