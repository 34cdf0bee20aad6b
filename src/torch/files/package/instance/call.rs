//! One call of a model.

use super::{Buffers, Instance, not_set};
use crate::torch::files::boundary::{Failure, Result, null_argument};
use crate::torch::files::dtypes;
use crate::torch::files::owned::{Layout, Tensor, Value};
use crate::torch::files::package::model::is_per_instance;
use crate::torch::files::package::pool::{Binding, Pool};
use crate::torch::files::package::tensors::{CPU, device_name, is_on, retain};
use crate::torch::*;
use std::sync::LazyLock;
use tensorlink_formats::package::{Argument, Constant};

/// The kernels of every package overwrite the variable that reports a division by zero, even those that never divide.
/// So a package that divides must run alone, and every other one must take a turn to let it.
static ALL_PACKAGES: LazyLock<Pool> = LazyLock::new(|| Pool::new(1, usize::MAX));

/// The copy that the model gets in place of an input with other strides.
struct Copy {
    input: usize,
    tensor: Tensor,
    is_written: bool,
}

impl Instance {
    /// # Safety
    ///
    /// Each input must be null, or live and unchanged during the call.
    pub unsafe fn run(&self, inputs: &[*mut tl_tensor]) -> Result<Value> {
        // SAFETY: the caller vouches for the inputs.
        let copies = unsafe { self.check_inputs(inputs) }?;
        let mut passed = inputs.to_vec();
        for copy in &copies {
            passed[copy.input] = copy.tensor.as_ptr();
        }

        // SAFETY: the caller vouches for the inputs, and the copies are live.
        let outputs = unsafe { self.call(&passed) }?;
        for copy in copies.iter().filter(|copy| copy.is_written) {
            // SAFETY: the caller vouches for the inputs.
            unsafe { retain(inputs[copy.input]) }?.assign(&copy.tensor)?;
        }
        Ok(outputs)
    }

    /// Fails unless the model can take these inputs. Returns copies of those that it needs with other strides.
    ///
    /// # Safety
    ///
    /// Each input must be null, or live and unchanged during the call.
    unsafe fn check_inputs(&self, inputs: &[*mut tl_tensor]) -> Result<Vec<Copy>> {
        let model = &self.model;
        let expected = &model.package.inputs;
        expected.check_count(inputs.len())?;
        let device_of = |input| if expected.is_on_cpu(input) == Some(true) { CPU } else { model.device };

        let mut arguments = Vec::with_capacity(inputs.len());
        for (index, input) in inputs.iter().enumerate() {
            if input.is_null() {
                return Err(null_argument(&format!("inputs[{index}]")));
            }
            let refusal = |cause| Failure::new(TL_ERROR_VALUE, &format!("{}{cause}", expected.title(index)));
            // SAFETY: the caller vouches for the input.
            let Layout { sizes, strides, raw } =
                unsafe { Layout::of(*input) }.map_err(|error| refusal(format!(": {error}")))?;
            // A model for a GPU may take some inputs on the CPU, and an old package does not say which.
            let may_be_on_cpu = expected.is_on_cpu(index).is_none() && expected.is_unknown() && is_on(raw.device, CPU);
            if !is_on(raw.device, device_of(index)) && !may_be_on_cpu {
                let (found, wanted) = (device_name(raw.device), device_name(device_of(index)));
                return Err(refusal(format!(" is on the device {found}, but the model needs it on {wanted}")));
            }
            arguments.push(Argument { dtype: dtypes::name(raw.dtype)?, sizes, strides, offset: raw.offset });
        }

        let mut copies = Vec::new();
        for restride in expected.check(&arguments)? {
            let input = restride.input;
            // SAFETY: the caller vouches for the inputs.
            let tensor = unsafe { retain(inputs[input]) }?.restrided(&restride.strides, device_of(input))?;
            copies.push(Copy { input, tensor, is_written: restride.is_written });
        }
        Ok(copies)
    }

    /// # Safety
    ///
    /// The inputs must be live, and must have been checked.
    unsafe fn call(&self, inputs: &[*mut tl_tensor]) -> Result<Value> {
        let model = &self.model;
        let buffers = self.read();
        if !model.package.has_weights {
            self.require_weights(&buffers)?;
        }
        if model.device.kind != TL_DEVICE_CPU {
            self.join_capture(&buffers)?;
        }

        let (runner, _turn) = model.pool.enter(buffers.binding, &|runner| self.bind(&buffers, runner))?;
        let _shared_turn = match model.package.kernels.may_divide_integers {
            true => ALL_PACKAGES.enter_alone(),
            false => ALL_PACKAGES.enter::<Failure>(Binding::Common, &|_| Ok(()))?.1,
        };
        // SAFETY: the runner is bound to this instance's buffers and to the model's weights. The lock and the turn keep
        // both alive, and the caller vouches for the inputs.
        unsafe { model.runners[runner].run(inputs, model.device, &model.package.kernels) }.map_err(explain)
    }

    fn require_weights(&self, buffers: &Buffers) -> Result<()> {
        let weights = self.model.weights();
        let is_unset =
            |(index, constant): &(usize, &Constant)| buffers.current(*index, constant, &weights[*index]).is_none();
        self.model.constants.iter().enumerate().find(is_unset).map_or(Ok(()), |(_, constant)| Err(not_set(constant)))
    }

    /// Binds an idle runner to every buffer that this instance uses.
    fn bind(&self, buffers: &Buffers, runner: usize) -> Result<()> {
        let model = &self.model;
        let weights = model.weights();
        let mut tensors = Vec::new();
        for (index, constant) in model.constants.iter().enumerate().filter(|(_, constant)| is_per_instance(constant)) {
            tensors.extend(buffers.current(index, constant, &weights[index]).map(|tensor| (constant, tensor)));
        }
        // SAFETY: the pool lets nothing else use the runner, and each tensor has the layout of its constant.
        unsafe { model.runners[runner].bind(&tensors, false) }
    }
}

/// Gives the errors that an input causes in the compiled code their kind. The others stay as they are.
fn explain(error: Failure) -> Failure {
    let message = error.message();
    let refused =
        |kind, reason: &str| Failure::new(kind, &format!("the model refused a value in its inputs: {reason}"));
    if error.kind() == TL_ERROR_INDEX {
        refused(if message.contains("index") { TL_ERROR_INDEX } else { TL_ERROR_VALUE }, &message)
    } else if message.contains("ZeroDivisionError") {
        refused(TL_ERROR_VALUE, "an integer is divided by zero")
    } else if message.contains("input_handles[") || message.contains("expected inputs") {
        let reason = message.lines().next().unwrap_or_default();
        Failure::new(TL_ERROR_VALUE, &format!("the package's own check refuses the inputs: {reason}"))
    } else {
        error
    }
}
