//! The update rules of the optimizers. Each rounds as libtorch's own does, so that training gives the same numbers.

use crate::error::Result;
use crate::operator::operator;
use crate::tensor::Tensor;
use tensorlink_sys::torch::{TL_LAYOUT_SPARSE_COO, tl_value};

#[derive(Clone, Copy)]
pub enum Rule {
    Sgd {
        dampening: f64,
        nesterov: bool,
    },
    /// With `is_decoupled` this is AdamW, in which the decay shrinks the weights and is not added to the gradient.
    Adam {
        beta2: f64,
        eps: f64,
        amsgrad: bool,
        is_decoupled: bool,
    },
    RmsProp {
        alpha: f64,
        eps: f64,
        is_centered: bool,
    },
}

#[derive(Clone, Copy)]
pub struct Settings {
    pub rule: Rule,
    pub rate: f64,
    /// For Adam, this is the first beta.
    pub momentum: f64,
    pub decay: f64,
}

impl Settings {
    pub fn check(&self) -> Result {
        let positive = |name, value| check_range(name, value, f64::INFINITY);
        positive("learning rate", self.rate)?;
        positive("weight decay", self.decay)?;
        match self.rule {
            Rule::Sgd { nesterov: true, dampening } if self.momentum <= 0. || dampening != 0. => {
                Err("Nesterov's method needs a momentum, and no dampening".into())
            }
            Rule::Sgd { .. } => positive("momentum", self.momentum),
            Rule::Adam { beta2, eps, .. } => {
                check_range("beta1", self.momentum, 1.)?;
                check_range("beta2", beta2, 1.)?;
                positive("eps", eps)
            }
            Rule::RmsProp { alpha, eps, .. } => {
                positive("momentum", self.momentum)?;
                positive("alpha", alpha)?;
                positive("eps", eps)
            }
        }
    }
}

#[inline(never)]
fn check_range(name: &str, value: f64, limit: f64) -> Result {
    if (0.0..limit).contains(&value) {
        return Ok(());
    }
    Err(format!("the optimizer's {name} is {value}, but must be at least 0 and less than {limit}").into())
}

/// A tensor that is trained, with the averages that its rule keeps. Each is made when it is first needed.
pub struct Parameter {
    pub tensor: Tensor,
    pub steps: u64,
    velocity: Option<Tensor>,
    mean: Option<Tensor>,
    mean_square: Option<Tensor>,
    largest_square: Option<Tensor>,
}

/// Calls an operator with tensors and numbers.
macro_rules! call {
    ($($name:literal)*, $($tensor:expr),* $(; $number:expr)?) => {
        operator!($($name)*).call(&[$($tensor.value(),)* $(tl_value::double($number))?])?
    };
}

/// Returns an average, which starts at zero.
unsafe fn average<'a>(slot: &'a mut Option<Tensor>, like: &Tensor) -> Result<&'a Tensor> {
    Ok(match slot {
        Some(average) => average,
        None => slot.insert(call!("zeros_like", like)),
    })
}

impl Parameter {
    pub fn new(tensor: Tensor) -> Self {
        Self { tensor, steps: 0, velocity: None, mean: None, mean_square: None, largest_square: None }
    }

    /// Returns each average with its name in a saved state.
    #[cfg(feature = "api")]
    pub fn averages(&mut self) -> [(&'static str, &mut Option<Tensor>); 4] {
        [
            ("velocity", &mut self.velocity),
            ("mean", &mut self.mean),
            ("mean_square", &mut self.mean_square),
            ("largest_square", &mut self.largest_square),
        ]
    }

    /// Takes one step, if there is a gradient. The caller turns the recording of gradients off.
    pub unsafe fn update(&mut self, &Settings { rule, rate, momentum, decay }: &Settings) -> Result {
        let (weights, Some(mut grad)) = (&self.tensor, self.tensor.grad()?) else { return Ok(()) };
        if !matches!(rule, Rule::Sgd { .. }) && grad.layout()? == TL_LAYOUT_SPARSE_COO {
            return Err("only SGD can follow a sparse gradient".into());
        }
        match rule {
            _ if decay == 0. => {}
            Rule::Adam { is_decoupled: true, .. } => drop(call!("mul_" "Scalar", weights; 1. - rate * decay)),
            _ => grad = call!("add" "Tensor", grad, weights; decay),
        }
        self.steps += 1;
        match rule {
            Rule::Sgd { dampening, nesterov } => self.sgd(grad, rate, momentum, dampening, nesterov),
            Rule::Adam { beta2, eps, amsgrad, .. } => self.adam(&grad, rate, [momentum, beta2], eps, amsgrad),
            Rule::RmsProp { alpha, eps, is_centered } => self.rms_prop(&grad, rate, momentum, alpha, eps, is_centered),
        }
    }

    unsafe fn sgd(&mut self, mut step: Tensor, rate: f64, momentum: f64, dampening: f64, nesterov: bool) -> Result {
        if momentum != 0. {
            let velocity = match &self.velocity {
                Some(velocity) => {
                    call!("add_" "Tensor", call!("mul_" "Scalar", velocity; momentum), step; 1. - dampening)
                }
                None => Tensor::retain(self.velocity.insert(call!("clone", step)).0)?,
            };
            step = if nesterov { call!("add" "Tensor", step, velocity; momentum) } else { velocity };
        }
        // As in libtorch, writing through `data` leaves a graph that uses the weights valid.
        call!("add_" "Tensor", call!("data", self.tensor), step; -rate);
        Ok(())
    }

    unsafe fn adam(&mut self, grad: &Tensor, rate: f64, [beta1, beta2]: [f64; 2], eps: f64, amsgrad: bool) -> Result {
        let mean = follow(average(&mut self.mean, &self.tensor)?, grad, beta1)?;
        let mut square = follow_square(average(&mut self.mean_square, &self.tensor)?, grad, beta2)?;
        if amsgrad {
            let largest = average(&mut self.largest_square, &self.tensor)?;
            square = call!("maximum" "out", square, largest, largest);
        }
        let [bias1, bias2] = [beta1, beta2].map(|beta| 1. - beta.powf(self.steps as f64));
        let root = call!("div_" "Scalar", call!("sqrt", square); bias2.sqrt());
        call!("addcdiv_", self.tensor, mean, call!("add_" "Scalar", root; eps); -(rate / bias1));
        Ok(())
    }

    unsafe fn rms_prop(
        &mut self,
        grad: &Tensor,
        rate: f64,
        momentum: f64,
        alpha: f64,
        eps: f64,
        is_centered: bool,
    ) -> Result {
        let mut square = follow_square(average(&mut self.mean_square, &self.tensor)?, grad, alpha)?;
        if is_centered {
            let mean = follow(average(&mut self.mean, &self.tensor)?, grad, alpha)?;
            square = call!("addcmul", square, mean, mean; -1.);
        }
        let root = call!("add_" "Scalar", call!("sqrt", square); eps);
        if momentum > 0. {
            let velocity = call!("mul_" "Scalar", average(&mut self.velocity, &self.tensor)?; momentum);
            call!("add_" "Tensor", self.tensor, call!("addcdiv_", velocity, grad, root); -rate);
        } else {
            call!("addcdiv_", self.tensor, grad, root; -rate);
        }
        Ok(())
    }
}

/// Moves a running average towards the gradient, and returns it.
unsafe fn follow(average: &Tensor, grad: &Tensor, keep: f64) -> Result<Tensor> {
    Ok(call!("add_" "Tensor", call!("mul_" "Scalar", average; keep), grad; 1. - keep))
}

/// Moves a running average towards the gradient's square, and returns it.
unsafe fn follow_square(average: &Tensor, grad: &Tensor, keep: f64) -> Result<Tensor> {
    Ok(call!("addcmul_", call!("mul_" "Scalar", average; keep), grad, grad; 1. - keep))
}
