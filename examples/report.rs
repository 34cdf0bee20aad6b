//! Prints which libtorch is loaded and which backends it has, then why CUDA is not registered, if it is not.

use tensorlink_sys::torch;

fn main() -> Result<(), torch::Error> {
    println!("{}", torch::report()?);
    if let Err(cause) = torch::require_registered(torch::TL_DEVICE_CUDA) {
        println!("\n{cause}");
    }
    Ok(())
}
