//! ATen's operators, as the install's headers declare them.

use crate::{Error, Result, files};
use std::fs;
use std::path::Path;

/// One overload of an operator.
#[derive(Debug, Clone)]
pub(super) struct Operator {
    /// The name with the overload and without the namespace, such as `add.Tensor`.
    pub name: String,
    /// The struct in `at::_ops`, such as `add_Tensor`.
    pub class: String,
    /// The file in `ATen/ops` that declares the struct.
    pub header: String,
    /// Whether the operator writes to `out` arguments.
    pub is_out: bool,
}

impl Operator {
    /// Returns the name without the overload.
    pub fn base(&self) -> &str {
        self.name.split('.').next().unwrap_or_default()
    }
}

/// Returns every operator, sorted by its struct.
pub(super) fn read(include_dir: &Path) -> Result<Vec<Operator>> {
    let (dir, mut operators) = (include_dir.join("ATen/ops"), Vec::new());
    for path in files::entries(&dir).iter().filter(|path| files::name(path).ends_with("_ops.h")) {
        let text = fs::read_to_string(path).map_err(Error::io("read", path))?;
        operators.extend(text.split("struct TORCH_API ").skip(1).filter_map(|body| {
            let schema = body.split_once("schema_str")?.1.split_once('"')?.1;
            let (name, arguments) = schema.split_once(") ->")?.0.split_once('(')?;
            Some(Operator {
                name: name.to_owned(),
                class: body.split_once(' ')?.0.to_owned(),
                header: files::name(path).to_string(),
                is_out: arguments.split_once("*,").is_some_and(|(_, by_keyword)| by_keyword.contains('!')),
            })
        }));
    }
    if operators.is_empty() {
        return Err(Error::new(format_args!("{} has no operators' headers", dir.display()))
            .help("install libtorch again, with all its headers"));
    }
    operators.sort_unstable_by(|a, b| a.class.cmp(&b.class));
    Ok(operators)
}
