//! Reads the table of a model's parameters and buffers, which Inductor calls constants.

use super::Wrapper;
use crate::package::text::{after, between, cut, first_word, has, split_list};

/// A tensor that the compiled code keeps between calls.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Constant {
    /// The name in Python, such as `head.weight`.
    pub name: String,
    /// The name in the compiled code.
    pub internal_name: String,
    /// PyTorch's name for the dtype, such as `float32`.
    pub dtype: String,
    /// The size of each dimension.
    pub sizes: Vec<i64>,
    /// The stride of each dimension, in elements.
    pub strides: Vec<i64>,
    /// Whether it stays on the CPU, even if the model runs on a GPU.
    pub is_on_cpu: bool,
    /// Whether it is neither a parameter nor a tensor that the model's code makes.
    pub is_buffer: bool,
    /// Whether it has a packed layout that only oneDNN knows.
    pub is_opaque: bool,
    /// Whether calls change it.
    pub mutation: Mutation,
    /// Whether it is an input or a result of constant folding, which runs once and not in each call.
    pub is_in_folding: bool,
}

/// Whether the calls of a model change a constant.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Mutation {
    /// They only read it.
    #[default]
    Never,
    /// It is a buffer, and the package does not say which buffers they change.
    Possible,
    /// They write to it.
    Known,
}

impl Constant {
    /// Returns whether a call may change it.
    pub fn is_state(&self) -> bool {
        self.mutation != Mutation::Never
    }
}

/// Returns the constants, and marks as state those that a kernel is seen to write to. A result of constant folding is
/// left out unless it is state. Returns `None` unless the whole table is understood.
pub fn read(wrapper: &Wrapper) -> Option<Vec<Constant>> {
    let mut all: Vec<(Constant, bool)> = Vec::new();
    for line in wrapper.head.lines() {
        let Some(entry) = line.trim_ascii().strip_prefix("constants_info_[") else { continue };
        let (field, value) = cut(after(entry, "].")?.strip_suffix(';')?, " = ")?;
        if field == "name" {
            all.push((Constant::default(), false));
        }
        let (constant, is_folded) = all.last_mut()?;
        match field {
            "name" => constant.internal_name = between(value, "\"", "\"")?.into(),
            "original_fqn" => constant.name = between(value, "\"", "\"")?.into(),
            "dtype" => constant.dtype = after(value, "_dtype_").map_or("", first_word).into(),
            "device_type" => constant.is_on_cpu = value.ends_with("_cpu"),
            "shape" => constant.sizes = integers(value)?,
            "stride" => constant.strides = integers(value)?,
            "type" => constant.is_buffer = matches!(first_word(after(value, "ConstantType::")?), "Buffer" | "Unknown"),
            "opaque_metadata" => constant.is_opaque = true,
            "from_folded" => *is_folded = value == "true",
            _ => {}
        }
    }
    if Some(all.len()) != wrapper.constant_count() {
        return None;
    }

    let folding = between(wrapper.head, "::_const_run_impl(", "\n}").unwrap_or_default();
    let written = [written_names(folding), written_names(wrapper.body)].concat();
    let mut constants = Vec::new();
    for (mut constant, is_folded) in all {
        if constant.name.is_empty() || constant.sizes.len() != constant.strides.len() {
            return None;
        }
        if written.contains(&constant.internal_name.as_str()) {
            constant.mutation = Mutation::Known;
        }
        constant.is_in_folding = is_folded || has(folding, &format!("& {} = ", constant.internal_name));
        // Freezing gives the parameters no type.
        constant.is_buffer &= !constant.is_opaque && !constant.internal_name.starts_with("_frozen_param");
        if !is_folded || constant.is_state() {
            constants.push(constant);
        }
    }
    Some(constants)
}

fn integers(list: &str) -> Option<Vec<i64>> {
    split_list(list.strip_prefix('{')?)?.0.into_iter().map(|number| number.parse().ok()).collect()
}

/// A kernel for the CPU gets `(const float*)(x.data_ptr())` for what it only reads, and `(float*)(x.data_ptr())` otherwise.
fn written_names(body: &str) -> Vec<&str> {
    let mut names = Vec::new();
    let mut rest = body;
    while let Some((before, argument)) = cut(rest, "*)(") {
        let cast = before.rsplit_once('(').map_or(before, |(_, cast)| cast);
        let name = first_word(argument);
        if !cast.starts_with("const ") && !name.starts_with("buf") && !names.contains(&name) {
            names.push(name);
        }
        rest = argument;
    }
    names
}
