//! What all instances of a loaded package share: its runners and its weights.

use super::options::Options;
use super::pool::Pool;
use super::runner::Runner;
use super::tensors::CPU;
use crate::torch::files::boundary::{Failure, Result, check};
use crate::torch::files::owned::Tensor;
use crate::torch::*;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use tensorlink_formats::package::{Constant, Package};

pub struct Model {
    pub package: Package,
    pub device: tl_device,
    /// The constants that have a name of their own, sorted by it.
    pub constants: Vec<Constant>,
    /// Whether the constants can be read and replaced. If not, no weight has a tensor.
    pub can_bind: bool,
    pub is_capturable: bool,
    /// One for each constant.
    weights: Mutex<Vec<Weight>>,
    /// The first owns the memory of the weights that came with the package.
    pub runners: Vec<Arc<Runner>>,
    pub pool: Pool,
}

/// The value that a constant has in every instance without its own. For state, it is the initial value.
#[derive(Default)]
pub struct Weight {
    pub tensor: Option<Tensor>,
    /// Whether the caller has this memory too, so that it must not be written to.
    pub is_shared: bool,
}

/// Returns whether an instance can have its own tensor for a constant.
pub fn is_per_instance(constant: &Constant) -> bool {
    constant.is_buffer || constant.is_state()
}

impl Model {
    pub fn new(
        mut package: Package,
        device: tl_device,
        options: &Options,
        new_runner: &mut dyn FnMut() -> Result<Runner>,
    ) -> Result<Self> {
        let first = new_runner()?;
        let is_listed = package.constants.is_some();
        let (constants, ambiguous) = by_unique_name(package.constants.take().unwrap_or_default());
        let can_name_all = is_listed && ambiguous.is_empty();
        if !package.has_weights && !can_name_all {
            let cause = "it was exported without its weights, and not all of them have a name by which to set them";
            return Err(Failure::with_help(TL_ERROR_UNSUPPORTED, cause, "export it with its weights"));
        }
        let has_ambiguous_state = ambiguous.iter().any(Constant::is_state);
        let tensors = match package.can_bind_constants && !has_ambiguous_state {
            // SAFETY: no other thread has the runner yet, and the model keeps it alive.
            true => unsafe { first.constants(&constants) }.ok(),
            false => None,
        };
        let tensors = tensors.filter(|tensors| !package.has_weights || tensors.iter().all(Option::is_some));

        let can_bind = tensors.is_some();
        let mut tensors = tensors.unwrap_or_default();
        tensors.resize_with(constants.len(), || None);
        let weights = tensors.into_iter().map(|tensor| Weight { tensor, is_shared: false }).collect();
        let pool = Pool::new(options.parallel_instances, options.runners);
        let runners = vec![Arc::new(first)];
        let mut model = Self {
            package,
            device,
            constants,
            can_bind,
            is_capturable: options.is_capturable,
            weights: Mutex::new(weights),
            runners,
            pool,
        };
        while model.runners.len() < options.parallel_instances {
            model.require_separable()?;
            let runner = new_runner()?;
            model.lend_weights(&runner, can_name_all)?;
            model.runners.push(Arc::new(runner));
        }
        Ok(model)
    }

    /// Makes a new runner use the weights of the first. With `frees_own`, those are all that it needs.
    fn lend_weights(&self, runner: &Runner, frees_own: bool) -> Result<()> {
        let weights = self.weights();
        let present = self
            .constants
            .iter()
            .zip(&*weights)
            .filter_map(|(constant, weight)| Some((constant, weight.tensor.as_ref()?)));
        // SAFETY: no other thread has the runner yet, and the tensors come from a runner of the same library.
        unsafe { runner.bind(&present.collect::<Vec<_>>(), frees_own && self.package.has_weights) }
    }

    pub fn weights(&self) -> MutexGuard<'_, Vec<Weight>> {
        self.weights.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Fails unless the constants can be read and replaced.
    pub fn require_binding(&self) -> Result<()> {
        let cause = "weights and buffers can be reached only in a package of PyTorch 2.8 or later, with its .cpp files";
        if self.can_bind { Ok(()) } else { Err(Failure::new(TL_ERROR_UNSUPPORTED, cause)) }
    }

    /// Fails unless two instances can be kept from changing the same buffers.
    pub fn require_separable(&self) -> Result<()> {
        if self.package.has_state == Some(false) { Ok(()) } else { self.require_binding() }
    }

    /// Returns the index of a constant that the caller may read or replace.
    pub fn find(&self, name: &str) -> Result<usize> {
        self.require_binding()?;
        let found = self.constants.binary_search_by(|constant| constant.name.as_str().cmp(name)).ok();
        found.filter(|index| !self.constants[*index].is_opaque).ok_or_else(|| {
            let advice =
                "tl_package_weight_names lists them; Inductor drops unused weights, and compiles the smallest in";
            Failure::with_help(
                TL_ERROR_NOT_FOUND,
                &format!("the model has no weight \"{name}\" that can be replaced"),
                advice,
            )
        })
    }

    pub fn device_of(&self, constant: &Constant) -> tl_device {
        if constant.is_on_cpu { CPU } else { self.device }
    }

    /// Returns a copy with the device and the strides that the compiled code assumes for a constant.
    pub fn copy_as(&self, constant: &Constant, tensor: &Tensor) -> Result<Tensor> {
        tensor.restrided(&constant.strides, self.device_of(constant))
    }

    /// Waits for the model's GPU. A call returns before its kernels have read or written the constants.
    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the call takes no pointers.
        unsafe { check(tl_private_device_synchronize(self.device)) }
    }
}

/// Sorts constants by name, and sets apart those that share one: libtorch hands them out by that name.
fn by_unique_name(all: Vec<Constant>) -> (Vec<Constant>, Vec<Constant>) {
    let mut unique: Vec<Constant> = Vec::new();
    let mut ambiguous: Vec<Constant> = Vec::new();
    for constant in all {
        match unique.binary_search_by(|known| known.name.cmp(&constant.name)) {
            Ok(index) => ambiguous.extend([unique.remove(index), constant]),
            Err(_) if ambiguous.iter().any(|known| known.name == constant.name) => ambiguous.push(constant),
            Err(index) => unique.insert(index, constant),
        }
    }
    (unique, ambiguous)
}
