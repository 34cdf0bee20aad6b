//! The logic of locating, planning and emitting, on STAND-IN libraries that the
//! tests build. `link-tests` has the same promises on real libtorch.

#![cfg(target_os = "linux")]

mod archives;
mod cuda;
mod dlopened;
mod extras;
mod foreign;
mod install;
mod instruction_sets;
mod locate;
mod operator_lists;
mod platforms;
mod settings;
mod shared;
mod silence;
mod suppliers;
mod support;
mod symbols;
mod tensorflow;
mod toolchain;

use support::Tree;
