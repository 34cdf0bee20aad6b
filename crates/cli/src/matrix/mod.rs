//! Runs link matrices, both for a user's package and for this project's own `link-tests`.

pub mod axes;
mod outcome;
pub mod package;
mod report;
mod toolchain;

pub use outcome::{Outcome, Place, Verdict, run_all, select};
pub use report::{Files, Report};
pub use toolchain::{Toolchain, linker_of, set_profile};
