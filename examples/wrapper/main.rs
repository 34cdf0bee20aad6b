//! Uses the small safe binding in `safe.rs`.

mod safe;

use safe::{Result, Tensor, no_grad, op};

fn main() -> Result<()> {
    let inputs = [Tensor::new(&[1., 2., 3., 4.], &[2, 2])?.requiring_grad()?];
    let [x] = &inputs;
    let square = op!(c"aten::matmul", x, x)?;
    println!("x @ x =\n{square}");

    let [gradient] = op!(c"aten::sum", &square)?.gradients(&inputs)?;
    println!("the gradient of its sum: {:?}", gradient.to_vec()?);

    let flat = no_grad(|| op!(c"aten::view", x, &[-1][..]))?;
    println!("x has the sizes {:?}, and flat {:?}", x.sizes()?, flat.sizes()?);

    if let Err(error) = op!(c"aten::softmax.int", x, 0.5) {
        println!("a wrong call says: {error}");
    }
    Ok(())
}
