//! Compares what a package was built for with this machine.

use super::tensors::{CPU, device_name};
use crate::torch::files::boundary::{Failure, Result, c_string, get};
use crate::torch::*;
use tensorlink_formats::package::{Host, Package};

/// Returns the name under which libtorch has the runner for the package's type of device.
pub fn device_key(package: &Package) -> Result<&str> {
    package
        .metadata
        .get("AOTI_DEVICE_KEY")
        .ok_or_else(|| Failure::with_help(TL_ERROR_FILE, "its metadata names no device", "compile it again"))
}

/// Returns the device on which the package runs, and adds a warning if its kernels could not be compared with that.
/// Fails if the device is not usable, or if the package has kernels for another GPU.
pub fn choose_device(package: &Package, index: i32, warnings: &mut Vec<String>) -> Result<tl_device> {
    let key = device_key(package)?;
    let name = c_string(key.as_bytes())?;
    // SAFETY: the name lives until the call returns.
    let parsed = unsafe { get(|out| tl_private_device_parse(name.as_ptr(), out)) };
    let kind = parsed
        .map_err(|_| Failure::new(TL_ERROR_FILE, &format!("its metadata names the unknown device \"{key}\"")))?
        .kind;
    if kind == TL_DEVICE_CPU {
        let cause = format!("it was built for the CPU, so it cannot run on the device with index {index}");
        return if index > 0 { Err(Failure::new(TL_ERROR_VALUE, &cause)) } else { Ok(CPU) };
    }

    let mut device = tl_device { kind, index };
    // SAFETY: both pointers are to locals.
    let capability = unsafe { get(|out| tl_private_device_resolve(&mut device, out)) }
        .map_err(|error| Failure::new(error.kind(), &format!("it was built for {key}, but {error}")))?;
    match &package.cubins {
        Some(cubins) if cubins.is_empty() => {}
        Some(cubins) if capability > 0 => {
            if let Some(cubin) = cubins.iter().find(|cubin| !cubin.runs_on(capability as u32)) {
                let cause = format!("it was built for {cubin}, and {} is sm_{capability}", device_name(device));
                return Err(Failure::with_help(TL_ERROR_UNSUPPORTED, &cause, "compile it on a GPU like this one"));
            }
        }
        _ => warnings.push("has kernels that could not be compared with this GPU, so its first call may fail".into()),
    }
    Ok(device)
}

/// Fails if the package's code cannot run on this processor, and otherwise prepares the process for that code.
pub fn prepare_processor(package: &Package, device: tl_device, warnings: &mut Vec<String>) -> Result<()> {
    let host = this_host();
    if let Some(error) = package.target.other_system(&host) {
        return Err(error.into());
    }
    match package.target.missing_instructions(&host) {
        Some(error) if device.kind == TL_DEVICE_CPU => return Err(error.into()),
        // Most packages for GPUs have no code that needs the instructions of the processor that compiled them.
        Some(error) => warnings.push(format!("may end the process: {error}")),
        None if package.target.uses_amx() => ask_for_amx(),
        None => {}
    }
    Ok(())
}

fn this_host() -> Host {
    let platform = match std::env::consts::OS {
        "windows" => "win32",
        "macos" => "darwin",
        other => other,
    };
    let machines: &[&str] = match std::env::consts::ARCH {
        "x86_64" => &["x86_64", "AMD64"],
        "aarch64" => &["aarch64", "arm64", "ARM64"],
        _ => &[],
    };
    let sve_bits = sve_bits();
    let sets = x86_instructions().into_iter().chain([("SVE", sve_bits.is_some())]);
    Host {
        platform,
        machines,
        instructions: sets.filter(|(_, is_here)| *is_here).map(|(name, _)| name).collect(),
        sve_bits,
    }
}

#[cfg(target_arch = "x86_64")]
fn x86_instructions() -> Vec<(&'static str, bool)> {
    use std::arch::is_x86_feature_detected as has;
    let has_avx512 = has!("avx512f") && has!("avx512dq") && has!("avx512bw") && has!("avx512vl");
    // SAFETY: a processor with AVX-512 has this leaf. The call is safe only in newer releases of Rust.
    #[allow(unused_unsafe)]
    let has_amx = has_avx512 && unsafe { std::arch::x86_64::__cpuid_count(7, 0) }.edx >> 24 & 1 == 1;
    vec![
        ("AVX2", has!("avx2")),
        ("AVX512", has_avx512),
        ("AVX512_VNNI", has!("avx512vnni")),
        ("AVX512_BF16", has!("avx512bf16")),
        ("AMX_TILE", has_amx),
    ]
}

#[cfg(not(target_arch = "x86_64"))]
fn x86_instructions() -> Vec<(&'static str, bool)> {
    Vec::new()
}

/// Returns the length of SVE's vectors, if the processor has SVE.
fn sve_bits() -> Option<u32> {
    #[cfg(target_arch = "aarch64")]
    if std::arch::is_aarch64_feature_detected!("sve") {
        let bytes: u64;
        // SAFETY: this is `rdvl x0, #1`, which only writes the length of a vector in bytes to that register.
        unsafe { std::arch::asm!(".inst 0x04bf5020", out("x0") bytes, options(nomem, nostack, preserves_flags)) };
        return Some(8 * bytes as u32);
    }
    None
}

/// Linux kills a process that uses AMX without having asked. In Python, Inductor asks when it picks the instruction set.
fn ask_for_amx() {
    #[cfg(all(target_os = "linux", target_arch = "x86_64"))]
    {
        use std::ffi::c_long;
        unsafe extern "C" {
            fn syscall(number: c_long, ...) -> c_long;
        }
        const SYS_ARCH_PRCTL: c_long = 158;
        const ARCH_REQ_XCOMP_PERM: c_long = 0x1023;
        const XFEATURE_XTILEDATA: c_long = 18;
        // SAFETY: the request takes two numbers, and only grants a permission.
        unsafe { syscall(SYS_ARCH_PRCTL, ARCH_REQ_XCOMP_PERM, XFEATURE_XTILEDATA) };
    }
}
