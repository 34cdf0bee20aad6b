//! Saves and restores what an optimizer has learnt.
//!
//! In format 1 a state is a dict with these keys:
//!
//! - `format` is 1, and `rule` names the optimizer.
//! - `defaults` has the `lr`, `momentum` and `weight_decay` of a new group, and `groups` is a list with those of each group.
//! - `parameters` maps each variable's name to a dict with its `steps` and those of its averages that exist.

use super::bridge::{from_own, get, handle, invalid, wrap};
use super::{Value, private_handle};
use crate::operator::operator;
use crate::supplied::Optimizer;
use crate::tensor::Tensor as Reference;
use crate::update::{Parameter, Rule, Settings};
use std::collections::HashMap;
use tch::nn::{self, VarStore};
use tch::{Result, Tensor};
use tensorlink_sys::torch::*;

const FORMAT: i64 = 1;

/// Adds `state` and `load_state` to tch's optimizers. `store` is the one that the optimizer was built on, and gives
/// the variables their names.
pub trait OptimizerExt {
    /// Returns a copy of the running averages, the counts of steps, and each group's learning rate, momentum and weight
    /// decay. [`checkpoint::save`](crate::checkpoint::save) writes it to a file.
    fn state(&mut self, store: &VarStore) -> Result<Value>;

    /// Restores a state. Fails, and changes nothing, if it is of another kind of optimizer or of other variables.
    fn load_state(&mut self, store: &VarStore, state: &Value) -> Result<()>;
}

impl OptimizerExt for nn::Optimizer {
    fn state(&mut self, store: &VarStore) -> Result<Value> {
        let (optimizer, names) = (inner(self)?, Names::of(store));
        let mut parameters = Vec::new();
        for parameter in optimizer.groups.iter_mut().flat_map(|(_, parameters)| parameters) {
            parameters.push((names.get(parameter)?, parameter_state(parameter)?));
        }
        let groups = optimizer.groups.iter().map(|(settings, _)| settings_state(settings));
        Ok(Value::dict([
            ("format", FORMAT.into()),
            ("rule", rule_name(optimizer.defaults.rule).into()),
            ("defaults", settings_state(&optimizer.defaults)),
            ("groups", Value::List(groups.collect())),
            ("parameters", Value::dict(parameters)),
        ]))
    }

    fn load_state(&mut self, store: &VarStore, state: &Value) -> Result<()> {
        let optimizer = inner(self)?;
        let restored = restored(optimizer, &Names::of(store), state);
        *optimizer = restored.map_err(|error| invalid(format!("cannot load the optimizer's state: {error}")))?;
        Ok(())
    }
}

/// Returns this crate's own optimizer. tch's `zero_grad` first adds the variables that were made since the last step.
fn inner(optimizer: &mut nn::Optimizer) -> Result<&mut Optimizer> {
    let handle = private_handle::ask(|| optimizer.zero_grad())?;
    // SAFETY: tch's optimizer is the only owner of that box, and stays borrowed.
    Ok(unsafe { &mut *handle.cast() })
}

/// The name of each tensor in a store.
struct Names(HashMap<*mut tl_tensor, String>);

impl Names {
    fn of(store: &VarStore) -> Self {
        Self(store.variables().into_iter().map(|(name, tensor)| (handle(&tensor), name)).collect())
    }

    fn get(&self, parameter: &Parameter) -> Result<&str> {
        let name = self.0.get(&parameter.tensor.0).map(String::as_str);
        name.ok_or_else(|| {
            invalid("the optimizer has a variable that the store lacks: pass the store that it was built on")
        })
    }
}

fn rule_name(rule: Rule) -> &'static str {
    match rule {
        Rule::Sgd { .. } => "SGD",
        Rule::Adam { is_decoupled: false, amsgrad: false, .. } => "Adam",
        Rule::Adam { is_decoupled: false, amsgrad: true, .. } => "Adam with AMSGrad",
        Rule::Adam { is_decoupled: true, amsgrad: false, .. } => "AdamW",
        Rule::Adam { is_decoupled: true, amsgrad: true, .. } => "AdamW with AMSGrad",
        Rule::RmsProp { is_centered: false, .. } => "RMSprop",
        Rule::RmsProp { is_centered: true, .. } => "centered RMSprop",
    }
}

fn settings_state(settings: &Settings) -> Value {
    Value::dict([("lr", settings.rate), ("momentum", settings.momentum), ("weight_decay", settings.decay)])
}

fn copy_of(tensor: *mut tl_tensor) -> Result<Reference> {
    // SAFETY: each caller has a live tensor.
    unsafe {
        let detached = operator!("detach").call(&[tl_value::tensor(tensor)]).map_err(from_own)?;
        operator!("clone").call(&[detached.value()]).map_err(from_own)
    }
}

fn parameter_state(parameter: &mut Parameter) -> Result<Value> {
    let mut entries = vec![("steps", Value::Int(parameter.steps.cast_signed()))];
    for (key, average) in parameter.averages() {
        if let Some(average) = average {
            entries.push((key, wrap(copy_of(average.0)?)?.into()));
        }
    }
    Ok(Value::dict(entries))
}

/// Returns an optimizer for the same variables that has this state.
fn restored(optimizer: &Optimizer, names: &Names, state: &Value) -> Result<Optimizer> {
    let format = state.get("format")?.as_int()?;
    if format != FORMAT {
        return Err(invalid(format!("it is in format {format}: update tensorlink-tch")));
    }
    let (rule, saved_rule) = (optimizer.defaults.rule, state.get("rule")?.as_str()?);
    if saved_rule != rule_name(rule) {
        return Err(invalid(format!("it is of {saved_rule}, but the optimizer is {}", rule_name(rule))));
    }
    let saved_groups = state.get("groups")?.items()?;
    if saved_groups.len() != optimizer.groups.len() {
        let (saved, own) = (saved_groups.len(), optimizer.groups.len());
        return Err(invalid(format!("it has {saved} groups, but the optimizer has {own}")));
    }

    let entries = state.get("parameters")?.entries()?.iter();
    let mut unused = entries.map(|(name, saved)| Ok((name.as_str()?, saved))).collect::<Result<HashMap<_, _>>>()?;
    let mut groups = Vec::new();
    for ((_, parameters), settings) in optimizer.groups.iter().zip(saved_groups) {
        let mut group = Vec::new();
        for parameter in parameters {
            let name = names.get(parameter)?;
            let saved = unused.remove(name).ok_or_else(|| invalid(format!("it lacks the variable {name:?}")))?;
            group.push(restored_parameter(parameter, saved).map_err(|error| invalid(format!("{name:?}: {error}")))?);
        }
        groups.push((restored_settings(rule, settings)?, group));
    }
    if let Some(name) = unused.keys().min() {
        return Err(invalid(format!("it has the variable {name:?}, which the optimizer lacks")));
    }
    Ok(Optimizer { defaults: restored_settings(rule, state.get("defaults")?)?, groups })
}

fn restored_settings(rule: Rule, saved: &Value) -> Result<Settings> {
    let number = |key| saved.get(key)?.as_double();
    Ok(Settings { rule, rate: number("lr")?, momentum: number("momentum")?, decay: number("weight_decay")? })
}

fn restored_parameter(own: &Parameter, saved: &Value) -> Result<Parameter> {
    // SAFETY: the optimizer keeps its tensor alive.
    let (reference, device) = unsafe {
        (Reference::retain(own.tensor.0).map_err(from_own)?, get(|out| tl_tensor_device(own.tensor.0, out))?)
    };
    // SAFETY: the optimizer keeps its tensor alive.
    let variable: Tensor = unsafe { super::bridge::retain(own.tensor.0) }?;
    let mut parameter = Parameter::new(reference);
    parameter.steps =
        saved.get("steps")?.as_int()?.try_into().map_err(|_| invalid("its count of steps is negative"))?;

    for (key, slot) in parameter.averages() {
        let Ok(average) = saved.get(key) else { continue };
        let average = average.as_tensor()?;
        let (found, wanted) = ((average.f_kind()?, average.size()), (variable.f_kind()?, variable.size()));
        if found != wanted {
            return Err(invalid(format!("its {key} is {found:?}, but the variable is {wanted:?}")));
        }
        let copy = copy_of(handle(average))?;
        // SAFETY: the copy is live, and the call gives a tensor of our own.
        *slot = Some(Reference(unsafe { get(|out| tl_tensor_to_device(copy.0, device, out)) }?));
    }
    Ok(parameter)
}
