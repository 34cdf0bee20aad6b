//! The logic of locating, planning and emitting, on STAND-IN libraries that the
//! tests build. `link-tests` has the same promises on real libtorch.

mod archives;
mod extras;
mod install;
mod locate;
mod settings;
mod shared;
mod support;
mod tensorflow;
