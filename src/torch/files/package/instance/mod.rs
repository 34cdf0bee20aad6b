//! One instance of a model, with the buffers that are its own.
//!
//! An instance has no runner. Each call takes one from the model's pool, and binds it to the instance's buffers unless
//! it had them last. So a new instance costs only its buffers.
//!
//! Locks are taken in this order: the instance's buffers, a turn in the pool, the model's weights.

mod call;
mod capture;

use super::model::{Model, Weight, is_per_instance};
use super::pool::Binding;
use super::tensors::{device_name, is_on};
use crate::torch::files::boundary::{Failure, Result, get};
use crate::torch::files::dtypes;
use crate::torch::files::owned::Tensor;
use crate::torch::*;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};
use tensorlink_formats::package::{Constant, Mutation};

/// Kernels for a GPU assume that each constant starts at a multiple of this many bytes.
const GPU_ALIGNMENT: usize = 16;

pub struct Instance {
    pub model: Arc<Model>,
    buffers: RwLock<Buffers>,
}

struct Buffers {
    /// The instance's own tensor for each of the model's constants, if it has one.
    own: Vec<Option<Tensor>>,
    binding: Binding,
}

impl Buffers {
    fn set(&mut self, index: usize, tensor: Option<Tensor>) {
        static LAST_ID: AtomicU64 = AtomicU64::new(0);
        self.own[index] = tensor;
        self.binding = Binding::Own(LAST_ID.fetch_add(1, Ordering::Relaxed));
    }

    /// Returns the tensor that a call uses. For state that is never the model's, which holds the initial value.
    fn current<'a>(&'a self, index: usize, constant: &Constant, weight: &'a Weight) -> Option<&'a Tensor> {
        self.own[index].as_ref().or(weight.tensor.as_ref().filter(|_| !constant.is_state()))
    }

    /// Gives state a value. It is written in place, so that whatever shares the buffer sees it.
    fn fill(&mut self, model: &Model, index: usize, value: &Tensor) -> Result<()> {
        match &self.own[index] {
            Some(own) => own.assign(value),
            None => model.copy_as(&model.constants[index], value).map(|copy| self.set(index, Some(copy))),
        }
    }
}

impl Instance {
    pub fn new(model: Arc<Model>) -> Result<Self> {
        let mut buffers = Buffers { own: model.constants.iter().map(|_| None).collect(), binding: Binding::Common };
        for (index, weight) in model.weights().iter().enumerate() {
            if let Some(initial) = weight.tensor.as_ref().filter(|_| model.constants[index].is_state()) {
                buffers.fill(&model, index, initial)?;
            }
        }
        Ok(Self { model, buffers: RwLock::new(buffers) })
    }

    /// Returns an instance with the initial state, and with the same memory as this one for all that calls only read.
    pub fn sibling(&self) -> Result<Self> {
        self.model.require_separable()?;
        let sibling = Self::new(self.model.clone())?;
        for (index, own) in self.read().own.iter().enumerate() {
            if let Some(own) = own.as_ref().filter(|_| !self.model.constants[index].is_state()) {
                sibling.write().set(index, Some(own.retained()?));
            }
        }
        Ok(sibling)
    }

    pub fn reset(&self) -> Result<()> {
        let model = &self.model;
        model.require_separable()?;
        let mut buffers = self.write();
        let weights = model.weights();
        let mut initials = Vec::new();
        for (index, constant) in model.constants.iter().enumerate().filter(|(_, constant)| constant.is_state()) {
            initials.push((index, weights[index].tensor.as_ref().ok_or_else(|| not_set(constant))?));
        }

        model.synchronize()?;
        initials.into_iter().try_for_each(|(index, initial)| buffers.fill(model, index, initial))
    }

    pub fn tensor(&self, name: &str) -> Result<Tensor> {
        let model = &self.model;
        let index = model.find(name)?;
        let constant = &model.constants[index];
        let buffers = self.read();
        let weight = &mut model.weights()[index];
        weight.is_shared |= buffers.own[index].is_none();
        let tensor = buffers.current(index, constant, weight).ok_or_else(|| not_set(constant))?;
        tensor.alias(Box::new(model.runners[0].clone()))
    }

    pub fn share(&self, name: &str, tensor: Tensor) -> Result<()> {
        let model = &self.model;
        let index = model.find(name)?;
        let constant = &model.constants[index];
        check_shape(constant, &tensor)?;
        check_layout(constant, &tensor, model.device_of(constant))?;

        let mut buffers = self.write();
        if is_per_instance(constant) {
            model.synchronize()?;
            // State needs an initial value, which a package without its weights does not have.
            let initial = &mut model.weights()[index].tensor;
            if constant.is_state() && initial.is_none() {
                *initial = Some(model.copy_as(constant, &tensor)?);
            }
            buffers.set(index, Some(tensor));
            return Ok(());
        }
        let _alone = model.pool.enter_alone();
        model.synchronize()?;
        let mut weights = model.weights();
        weights[index] = Weight { tensor: Some(tensor), is_shared: true };
        self.bind_everywhere(&weights, &[index])
    }

    pub fn set_weights(&self, named: &[(&str, Tensor)]) -> Result<()> {
        let model = &self.model;
        model.require_binding()?;
        let mut copies = Vec::new();
        for (name, tensor) in named {
            let index = model.find(name)?;
            check_shape(&model.constants[index], tensor)?;
            if model.constants[index].mutation == Mutation::Possible && Arc::strong_count(model) > 1 {
                return Err(may_be_state(name));
            }
            copies.push((index, model.copy_as(&model.constants[index], tensor)?));
        }
        let indices: Vec<_> = copies.iter().map(|(index, _)| *index).collect();

        let mut buffers = self.write();
        let _alone = model.pool.enter_alone();
        model.synchronize()?;
        let mut weights = model.weights();
        let outcome = copies.into_iter().try_for_each(|(index, copy)| {
            if model.constants[index].is_state() {
                buffers.fill(model, index, &copy)?;
            } else if buffers.own[index].is_some() {
                buffers.set(index, None);
            }
            // The memory that came with the package cannot be freed, so it is used again where that is possible.
            match &mut weights[index] {
                Weight { tensor: Some(earlier), is_shared: false } => earlier.assign(&copy)?,
                weight => *weight = Weight { tensor: Some(copy), is_shared: false },
            }
            Ok(())
        });
        // Even after a failure, no runner may keep memory that has been replaced.
        self.bind_everywhere(&weights, &indices).and(outcome)
    }

    /// Binds some of the model's weights in every runner, which also has it compute its folded constants again. The
    /// caller must be alone in the pool.
    fn bind_everywhere(&self, weights: &[Weight], indices: &[usize]) -> Result<()> {
        let model = &self.model;
        let with_tensor = |index: &usize| Some((&model.constants[*index], weights[*index].tensor.as_ref()?));
        let tensors: Vec<_> = indices.iter().filter_map(with_tensor).collect();
        // SAFETY: no call runs, and each weight has the layout of its constant.
        model.runners.iter().try_for_each(|runner| unsafe { runner.bind(&tensors, false) })
    }

    fn read(&self) -> RwLockReadGuard<'_, Buffers> {
        self.buffers.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, Buffers> {
        self.buffers.write().unwrap_or_else(PoisonError::into_inner)
    }
}

fn not_set(constant: &Constant) -> Failure {
    let cause = format!("the package was exported without its weights, and {} is not set", constant.name);
    Failure::with_help(TL_ERROR_VALUE, &cause, "set them with tl_package_set_weights or tl_package_share")
}

/// State changes only in one instance, and any other buffer must change in all of them.
fn may_be_state(name: &str) -> Failure {
    let cause = format!("the package does not say whether calls change \"{name}\", and it has other instances");
    Failure::with_help(TL_ERROR_VALUE, &cause, "free those first, or export it with tensorlink_export.py")
}

fn check_shape(constant: &Constant, tensor: &Tensor) -> Result<()> {
    let found = match tensor.shape() {
        Ok((dtype, sizes)) if dtypes::name(dtype)? == constant.dtype && sizes == constant.sizes => return Ok(()),
        Ok((dtype, sizes)) => format!("{} {sizes:?}", dtypes::name(dtype)?),
        Err(_) => "a tensor without sizes".into(),
    };
    let Constant { name, dtype, sizes, .. } = constant;
    Err(Failure::new(TL_ERROR_VALUE, &format!("the weight \"{name}\" is {dtype} {sizes:?}, but got {found}")))
}

/// Fails unless the compiled code can use the memory of a tensor of the right shape as it is.
fn check_layout(constant: &Constant, tensor: &Tensor, device: tl_device) -> Result<()> {
    let layout = tensor.layout()?;
    let differs = |index: usize| constant.sizes[index] > 1 && constant.strides[index] != layout.strides[index];
    // SAFETY: the tensor is live.
    let address = unsafe { get(|out| tl_tensor_data(tensor.as_ptr(), out)) }?.addr();
    let difference = if !is_on(layout.raw.device, device) {
        format!("is on {}, but got a tensor on {}", device_name(device), device_name(layout.raw.device))
    } else if (0..constant.sizes.len()).any(differs) {
        format!("has the strides {:?}, but got {:?}", constant.strides, layout.strides)
    } else if device.kind != TL_DEVICE_CPU && !address.is_multiple_of(GPU_ALIGNMENT) {
        format!("is aligned to {GPU_ALIGNMENT} bytes, but the tensor is not")
    } else {
        return Ok(());
    };
    Err(Failure::with_help(
        TL_ERROR_VALUE,
        &format!("the weight \"{}\" {difference}", constant.name),
        "copy it with tl_package_set_weights",
    ))
}
