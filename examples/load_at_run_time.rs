//! Chooses a libtorch at run time, and adds two tensors with it.
//!
//! ```sh
//! cargo run --example load_at_run_time --no-default-features --features torch-api,runtime-load -- auto
//! ```

use std::process::ExitCode;
use std::ptr::null_mut;
use tensorlink_sys::runtime::{Loader, Wish};
use tensorlink_sys::torch::*;

fn main() -> ExitCode {
    let mut arguments = std::env::args_os().skip(1);
    let wish = match arguments.next().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("cuda") => Wish::Cuda,
        Some("cpu") => Wish::Cpu,
        Some("auto") => Wish::CudaIfUsable,
        _ => {
            eprintln!("usage: load_at_run_time cuda|cpu|auto [FOLDER...]");
            return ExitCode::from(2);
        }
    };
    match run(&arguments.fold(Loader::new(wish), Loader::folder)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(loader: &Loader) -> Result<(), Box<dyn std::error::Error>> {
    let library = loader.torch()?;
    library.passed_over.iter().for_each(|line| eprintln!("passed over {line}"));
    println!("path: {}\nversion: {}+{}", library.path.display(), library.version, library.variant);
    println!("registered: {}", library.backends.join(", "));

    let (mut tensors, mut sum) = ([null_mut(); 3], [0f32; 3]);
    // SAFETY: every pointer is to a live local of the stated size, and each tensor is freed once.
    unsafe {
        for (tensor, values) in tensors.iter_mut().zip([[1f32, 2., 3.], [10., 20., 30.]]) {
            check(tl_tensor_from_data(values.as_ptr().cast(), size_of_val(&values), TL_DTYPE_FLOAT32, &3, 1, tensor))?;
        }
        check(tl_tensor_add(tensors[0], tensors[1], &mut tensors[2]))?;
        check(tl_tensor_copy_data(tensors[2], sum.as_mut_ptr().cast(), size_of_val(&sum)))?;
        tensors.into_iter().for_each(|tensor| tl_tensor_free(tensor));
    }
    println!("sum: {sum:?}");
    Ok(())
}
