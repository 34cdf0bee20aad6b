//! Trains a network of two layers on XOR, by gradient descent.

#[allow(dead_code)]
#[path = "wrapper/safe.rs"]
mod safe;

use safe::{Result, Tensor, no_grad, op};
use tensorlink_sys::torch::{check, tl_manual_seed};

fn main() -> Result<()> {
    // SAFETY: the call takes no pointer.
    unsafe { check(tl_manual_seed(1)) }?;
    let inputs = Tensor::new(&[0., 0., 0., 1., 1., 0., 1., 1.], &[4, 2])?;
    let targets = Tensor::new(&[0., 1., 1., 0.], &[4, 1])?;
    let random = |sizes: &[i64]| op!(c"aten::randn", sizes)?.requiring_grad();
    let weights = [random(&[8, 2])?, random(&[8])?, random(&[1, 8])?, random(&[1])?];

    for step in 0..=500 {
        let hidden = op!(c"aten::tanh", &op!(c"aten::linear", &inputs, &weights[0], &weights[1])?)?;
        let outputs = op!(c"aten::linear", &hidden, &weights[2], &weights[3])?;
        let loss = op!(c"aten::mse_loss", &outputs, &targets)?;
        for (weight, gradient) in weights.iter().zip(loss.gradients(&weights)?) {
            no_grad(|| op!(c"aten::sub_.Tensor", weight, &gradient, 0.05))?;
        }
        if step % 100 == 0 {
            println!("step {step}: loss {:.6}", loss.to_vec()?[0]);
        }
    }
    Ok(())
}
