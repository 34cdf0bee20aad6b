//! NVIDIA's driver, and whether it runs an install's release of CUDA.

use super::project::Project;
use crate::Error;
use crate::finding::Finding;
use crate::library::Install;
use tensorlink_build::torch::Backend;

/// The newest CUDA that the driver runs. Asking starts no GPU.
fn driver_cuda() -> Option<(u32, u32)> {
    let mut version = 0;
    // SAFETY: this is the driver's documented function, and its library may be opened by any program.
    let status = unsafe {
        // It is never closed: some drivers leave handlers behind.
        let driver = Box::leak(Box::new(
            libloading::Library::new(if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" }).ok()?,
        ));
        driver.get::<unsafe extern "C" fn(*mut u32) -> i32>(b"cuDriverGetVersion").ok()?(&mut version)
    };
    // The toolkit's stub library fails here.
    (status == 0 && version > 0).then_some((version / 1000, version % 1000 / 10))
}

/// The release of CUDA that an install was built with: `cu132` is 13.2.
fn built_cuda(install: &Install) -> Option<(u32, u32)> {
    if let Ok(number) = install.variant().trim_start_matches("cu").parse::<u32>() {
        return Some((number / 10, number % 10));
    }
    let info = std::fs::read_to_string(install.lib_dir().join("python/platform/build_info.py")).ok()?;
    let (_, rest) = info.split_once("'cuda_version', '")?;
    tensorlink_build::Version::parse(rest).map(|version| version.series())
}

pub fn check(project: &Project, installs: &[&Install], findings: &mut Vec<Finding>) -> String {
    if !project.is_native() {
        return "not checked: the target is another machine".into();
    }
    let with_cuda = installs.iter().filter(|install| install.backends().contains(&Backend::Cuda));
    let found = |error: Error, install: &Install| {
        error.with("library", format_args!("{} ({})", install.lib_dir().display(), install.label()))
    };
    let Some((major, minor)) = driver_cuda() else {
        findings.extend(with_cuda.take(1).map(|install| {
            let error =
                found(Error::new("CUDA will be registered, but not usable: there is no NVIDIA driver"), install);
            Finding::warning(
                "no-driver",
                error.help("to use a GPU here, install the driver; start a container with --gpus all"),
            )
        }));
        return "no NVIDIA driver".into();
    };
    let mut text = format!("NVIDIA, for CUDA up to {major}.{minor}");
    for install in with_cuda {
        text += &match built_cuda(install) {
            // A driver also runs the later minor releases of its major one.
            Some(needed) if needed.0 <= major => format!("; it fits {}", install.label()),
            Some(needed) => {
                let error = Error::new(format_args!("the NVIDIA driver is too old for CUDA {}.{}", needed.0, needed.1))
                    .with("driver", format_args!("runs CUDA up to {major}.{minor}"));
                let help = format!("update the driver, or install a build of the library for CUDA {major}");
                findings.push(Finding::error("old-driver", found(error, install).help(help)));
                format!("; too old for {}", install.label())
            }
            None => format!("; {} does not state its release of CUDA", install.label()),
        };
    }
    text
}
