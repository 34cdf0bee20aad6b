//! tch's four optimizers: their settings, and their groups of parameters.

use super::autograd::at_grad_set_enabled;
use crate::convert::{Take, boxed};
use crate::error::Result;
use crate::tensor::Tensor;
use crate::update::{Parameter, Rule, Settings};

/// What torch-sys's `C_optimizer` points to.
pub struct Optimizer {
    /// The settings that a new group starts with.
    pub defaults: Settings,
    pub groups: Vec<(Settings, Vec<Parameter>)>,
}

boxed!(torch_sys::C_optimizer: Optimizer);

impl Optimizer {
    fn new(defaults: Settings) -> Result<Self> {
        defaults.check()?;
        Ok(Self { defaults, groups: vec![(defaults, Vec::new())] })
    }

    fn set_all(&mut self, set: impl Fn(&mut Settings)) -> Result {
        self.groups.iter_mut().map(|(settings, _)| settings).chain([&mut self.defaults]).for_each(set);
        Ok(())
    }

    fn set_group(&mut self, group: usize, set: impl Fn(&mut Settings)) -> Result {
        let count = self.groups.len();
        let found = self.groups.get_mut(group).map(|(settings, _)| set(settings));
        Ok(found.ok_or_else(|| format!("the optimizer has no group {group}: it has {count}"))?)
    }
}

pub fn ato_adam(rate: f64, momentum: f64, beta2: f64, decay: f64, eps: f64, amsgrad: bool) -> Result<Optimizer> {
    Optimizer::new(Settings { rate, momentum, decay, rule: Rule::Adam { beta2, eps, amsgrad, is_decoupled: false } })
}

pub fn ato_adamw(rate: f64, momentum: f64, beta2: f64, decay: f64, eps: f64, amsgrad: bool) -> Result<Optimizer> {
    Optimizer::new(Settings { rate, momentum, decay, rule: Rule::Adam { beta2, eps, amsgrad, is_decoupled: true } })
}

pub fn ato_rms_prop(
    rate: f64,
    alpha: f64,
    eps: f64,
    decay: f64,
    momentum: f64,
    is_centered: bool,
) -> Result<Optimizer> {
    Optimizer::new(Settings { rate, momentum, decay, rule: Rule::RmsProp { alpha, eps, is_centered } })
}

pub fn ato_sgd(rate: f64, momentum: f64, dampening: f64, decay: f64, nesterov: bool) -> Result<Optimizer> {
    Optimizer::new(Settings { rate, momentum, decay, rule: Rule::Sgd { dampening, nesterov } })
}

pub unsafe fn ato_add_parameters(optimizer: &mut Optimizer, tensor: &Tensor, group: usize) -> Result {
    if group >= optimizer.groups.len() {
        optimizer.groups.try_reserve(group)?;
        optimizer.groups.resize_with(group + 1, || (optimizer.defaults, Vec::new()));
    }
    optimizer.groups[group].1.push(Parameter::new(Tensor::retain(tensor.0)?));
    Ok(())
}

pub fn ato_set_learning_rate(optimizer: &mut Optimizer, rate: f64) -> Result {
    optimizer.set_all(|settings| settings.rate = rate)
}

pub fn ato_set_learning_rate_group(optimizer: &mut Optimizer, group: usize, rate: f64) -> Result {
    optimizer.set_group(group, |settings| settings.rate = rate)
}

pub fn ato_set_momentum(optimizer: &mut Optimizer, momentum: f64) -> Result {
    optimizer.set_all(|settings| settings.momentum = momentum)
}

pub fn ato_set_momentum_group(optimizer: &mut Optimizer, group: usize, momentum: f64) -> Result {
    optimizer.set_group(group, |settings| settings.momentum = momentum)
}

pub fn ato_set_weight_decay(optimizer: &mut Optimizer, decay: f64) -> Result {
    optimizer.set_all(|settings| settings.decay = decay)
}

pub fn ato_set_weight_decay_group(optimizer: &mut Optimizer, group: usize, decay: f64) -> Result {
    optimizer.set_group(group, |settings| settings.decay = decay)
}

pub unsafe fn ato_zero_grad(optimizer: *mut torch_sys::C_optimizer) -> Result {
    #[cfg(feature = "api")]
    if crate::api::private_handle::answer(optimizer.cast()) {
        return Ok(());
    }
    <&Optimizer>::take(optimizer)
        .groups
        .iter()
        .flat_map(|(_, parameters)| parameters)
        .try_for_each(|parameter| parameter.tensor.clear_grad())
}

pub unsafe fn ato_step(optimizer: &mut Optimizer) -> Result {
    let was_recording = at_grad_set_enabled(false)?;
    let outcome = optimizer.groups.iter_mut().try_for_each(|(settings, parameters)| {
        parameters.iter_mut().try_for_each(|parameter| parameter.update(settings))
    });
    at_grad_set_enabled(was_recording).and(outcome)
}

pub fn ato_free(_: Option<Box<Optimizer>>) -> Result {
    Ok(())
}
