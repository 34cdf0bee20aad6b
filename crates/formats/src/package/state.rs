//! Finds a model's state: the constants that its calls change.

use super::conditions::Conditions;
use super::inputs::strides::is_without_overlap;
use super::{Constant, EXPORT, Library, Mutation};
use crate::{Error, Result};

/// Marks each constant that a call may change. Returns whether there is one, if that is known.
pub fn mark(
    constants: Option<&mut [Constant]>,
    exported: Option<&Conditions>,
    library: Option<&Library>,
) -> Option<bool> {
    let stated = match exported {
        Some(conditions) => Some(!conditions.state.is_empty()),
        None => library.and_then(|library| library.has_writable_constants),
    };
    let Some(constants) = constants else { return stated };
    let is_seen = constants.iter().any(Constant::is_state);

    let is_constant = |name: &String| constants.iter().any(|constant| constant.name == *name);
    let named = exported.map(|conditions| &conditions.state).filter(|state| state.iter().all(is_constant));
    for constant in constants.iter_mut().filter(|constant| !constant.is_state()) {
        // Unless each changed constant is known by its name, any buffer that PyTorch can write to may be one.
        let is_writable = constant.is_buffer && is_without_overlap(&constant.sizes, &constant.strides);
        constant.mutation = match named {
            Some(state) if state.contains(&constant.name) => Mutation::Known,
            None if is_writable && (is_seen || stated != Some(false)) => Mutation::Possible,
            _ => Mutation::Never,
        };
    }
    if is_seen {
        return Some(true);
    }
    let has_candidate = constants.iter().any(Constant::is_state);
    if has_candidate { stated } else { stated.or(Some(false)) }
}

/// Fails if Inductor took a buffer that calls change for a constant. It then computes from it only once.
pub fn check_folding(constants: &[Constant]) -> Result<()> {
    let Some(constant) = constants.iter().find(|it| it.is_in_folding && it.mutation == Mutation::Known) else {
        return Ok(());
    };
    let name = constant.name.trim_start_matches("_FOLDED_CONST_");
    let cause = format!("its calls change \"{name}\", but it was compiled to read that buffer only once");
    Err(Error::file(cause).help(&format!("turn off aot_inductor.use_runtime_constant_folding, or {EXPORT}")))
}
