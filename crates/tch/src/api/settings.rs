//! The settings of precision and determinism, and the state of random numbers.
//!
//! The settings hold for the whole process. Like tch's own, they are meant to be set before other threads use tensors.

use super::bridge::{OnExit, adopt, done, get, handle, raw_device};
use std::sync::{Mutex, PoisonError};
use tch::{Device, Result, Tensor};
use tensorlink_sys::torch::*;

/// How exactly float32 matrices are multiplied.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Precision {
    /// In float32. This is the default.
    Highest,
    /// In TF32, where the hardware has it.
    High,
    /// In TF32 or bfloat16, where the hardware has them.
    Medium,
}

/// Whether operators must give the same result in each run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Determinism {
    /// Operators take their fastest kernel. This is the default.
    Off,
    /// Operators take a deterministic kernel, and warn if they have none.
    Preferred,
    /// Operators take a deterministic kernel, and fail if they have none.
    Required,
}

/// libtorch does not lock its settings, so the functions here take turns.
fn in_turn<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    body()
}

fn flag(flag: tl_flag) -> Result<bool> {
    // SAFETY: the call only fills its out-parameter.
    unsafe { get(|out| tl_flag_get(flag, out)) }
}

fn set_flag(flag: tl_flag, enabled: bool) -> Result<()> {
    // SAFETY: the call takes no pointers.
    unsafe { done(tl_flag_set(flag, enabled)) }
}

/// Returns the precision of float32 matrix products.
pub fn matmul_precision() -> Result<Precision> {
    // SAFETY: the call only fills its out-parameter.
    Ok(match in_turn(|| unsafe { get(|out| tl_matmul_precision(out)) })? {
        TL_PRECISION_HIGH => Precision::High,
        TL_PRECISION_MEDIUM => Precision::Medium,
        _ => Precision::Highest,
    })
}

/// Sets the precision of float32 matrix products.
pub fn set_matmul_precision(precision: Precision) -> Result<()> {
    let raw = match precision {
        Precision::Highest => TL_PRECISION_HIGHEST,
        Precision::High => TL_PRECISION_HIGH,
        Precision::Medium => TL_PRECISION_MEDIUM,
    };
    // SAFETY: the call takes no pointers.
    in_turn(|| unsafe { done(tl_set_matmul_precision(raw)) })
}

/// Returns whether cuDNN may compute float32 convolutions in TF32.
pub fn cudnn_tf32() -> Result<bool> {
    in_turn(|| flag(TL_FLAG_CUDNN_TF32))
}

/// Allows or forbids TF32 in cuDNN. It is allowed by default.
pub fn set_cudnn_tf32(is_allowed: bool) -> Result<()> {
    in_turn(|| set_flag(TL_FLAG_CUDNN_TF32, is_allowed))
}

/// Returns whether operators must be deterministic.
pub fn determinism() -> Result<Determinism> {
    Ok(match in_turn(|| Ok((flag(TL_FLAG_DETERMINISTIC)?, flag(TL_FLAG_DETERMINISTIC_WARN_ONLY)?)))? {
        (false, _) => Determinism::Off,
        (true, true) => Determinism::Preferred,
        (true, false) => Determinism::Required,
    })
}

/// Sets whether operators must be deterministic, those of cuDNN included.
pub fn set_determinism(determinism: Determinism) -> Result<()> {
    in_turn(|| {
        set_flag(TL_FLAG_DETERMINISTIC_WARN_ONLY, determinism == Determinism::Preferred)?;
        set_flag(TL_FLAG_DETERMINISTIC, determinism != Determinism::Off)?;
        set_flag(TL_FLAG_CUDNN_DETERMINISTIC, determinism != Determinism::Off)
    })
}

fn with_generator<T>(device: Device, body: impl FnOnce(*mut tl_generator) -> Result<T>) -> Result<T> {
    let device = raw_device(device)?;
    // SAFETY: the call gives a reference of our own, which is freed once.
    unsafe {
        let generator = get(|out| tl_generator_default(device, out))?;
        let _free = OnExit(|| tl_generator_free(generator));
        body(generator)
    }
}

/// Returns the state of a device's random numbers, as a tensor of bytes that a checkpoint can hold.
pub fn rng_state(device: Device) -> Result<Tensor> {
    // SAFETY: the generator is live, and the call gives a tensor of our own.
    with_generator(device, |generator| unsafe { adopt(get(|out| tl_generator_state(generator, out))?) })
}

/// Restores the state that [`rng_state`] returned.
pub fn set_rng_state(device: Device, state: &Tensor) -> Result<()> {
    // SAFETY: both handles are live.
    with_generator(device, |generator| unsafe { done(tl_generator_set_state(generator, handle(state))) })
}
