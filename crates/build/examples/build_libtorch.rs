//! Builds the PyTorch tree in `LIBTORCH_SOURCE` into `TENSORLINK_CACHE_DIR`, as a build
//! script would, and prints the folder of the install. `NUM_JOBS` sets the job count.

use std::process::ExitCode;
use tensorlink_build::{Env, Error, torch};

fn main() -> ExitCode {
    let prefix = torch::build_source(&Env::process());
    match prefix.and_then(|prefix| prefix.ok_or_else(|| Error::new("LIBTORCH_SOURCE is not set"))) {
        Ok(prefix) => {
            println!("{}", prefix.display());
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
