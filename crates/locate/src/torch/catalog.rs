//! ATen's operators, as an install's headers declare them.

use crate::{Error, Result, files};
use std::fs;
use std::path::Path;

/// One overload of an operator.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Operator {
    /// The name with the overload and without the namespace, such as `add.Tensor`.
    pub name: String,
    /// The struct in `at::_ops`, such as `add_Tensor`.
    pub class: String,
    /// The file in `ATen/ops` that declares the struct.
    pub header: String,
    /// The schema without the namespace, as a C string literal spells it.
    pub schema: String,
}

impl Operator {
    /// Returns the name without the overload.
    pub fn base(&self) -> &str {
        self.name.split('.').next().unwrap_or_default()
    }

    /// Returns whether the operator writes to `out` arguments.
    pub fn is_out(&self) -> bool {
        let arguments = self.schema.split_once(") ->").map_or("", |(arguments, _)| arguments);
        arguments.split_once("*,").is_some_and(|(_, by_keyword)| by_keyword.contains('!'))
    }
}

/// Returns every operator, sorted by its struct. Fails if a header cannot be read or understood, or if there is none.
pub fn operators(include_dir: &Path) -> Result<Vec<Operator>> {
    let dir = include_dir.join("ATen/ops");
    let mut operators = Vec::new();
    for path in files::entries(&dir).iter().filter(|path| files::name(path).ends_with("_ops.h")) {
        let text = fs::read_to_string(path).map_err(Error::io("read", path))?;
        for declaration in text.split("struct TORCH_API ").skip(1) {
            operators.push(parse(declaration, files::name(path)).ok_or_else(|| {
                Error::new(format_args!("{} declares an operator without a schema", path.display()))
                    .help("use a supported release of libtorch")
            })?);
        }
    }
    if operators.is_empty() {
        return Err(Error::new(format_args!("{} has no operators' headers", dir.display()))
            .help("install libtorch again, with all its headers"));
    }

    operators.sort_unstable_by(|a, b| a.class.cmp(&b.class));
    Ok(operators)
}

/// The schema stands in quotes, on the line that names `schema_str`.
fn parse(declaration: &str, header: &str) -> Option<Operator> {
    let (class, body) = declaration.split_once(' ')?;
    let line = body.split_once("schema_str")?.1.lines().next()?;
    let (schema, _) = line.split_once('"')?.1.rsplit_once('"')?;
    let (name, _) = schema.split_once('(')?;
    Some(Operator { name: name.into(), class: class.into(), header: header.into(), schema: schema.into() })
}
