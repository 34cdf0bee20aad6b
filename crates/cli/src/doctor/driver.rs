//! Checks whether the NVIDIA driver and the GPUs suit each install.

use super::project::Project;
use crate::Error;
use crate::finding::Finding;
use crate::framework::{Details, Framework, Install};
use tensorlink_locate::cuda::{self, Gpu};
use tensorlink_locate::{Backend, Target, tensorflow, torch};

fn with_library(error: Error, install: &Install) -> Error {
    error.with("library", format_args!("{} ({})", install.lib_dir.display(), install.label()))
}

pub fn check(project: &Project, installs: &[&Install], findings: &mut Vec<Finding>) -> String {
    if !project.is_native() {
        return "not checked: the target is another machine".into();
    }
    let mut with_cuda = installs.iter().filter(|install| install.backends.contains(&Backend::Cuda));
    let driver = cuda::Driver::open(&project.env());
    let Some(((major, minor), driver)) = driver.as_ref().and_then(cuda::Driver::newest_cuda).zip(driver) else {
        let error = Error::new("CUDA will be registered, but not usable: there is no NVIDIA driver");
        let help = "to use a GPU here, install the driver; start a container with --gpus all";
        findings.extend(
            with_cuda.next().map(|install| Finding::warning("no-driver", with_library(error, install).help(help))),
        );
        return "no NVIDIA driver".into();
    };
    let gpus = driver.gpus();
    let mut names: Vec<_> = gpus.iter().map(|gpu| format!(", with {gpu}")).collect();
    names.dedup();
    let mut text = format!("NVIDIA, for CUDA up to {major}.{minor}{}", names.concat());
    for install in with_cuda {
        let unsupported = unsupported_gpus(project, install, &gpus);
        text += &match cuda::release_of(&install.variant).or_else(|| tensorflow::cuda_release(&install.lib_dir)) {
            // A driver also supports later minor releases of the same major CUDA release.
            Some(needed) if needed.0 > major => {
                let error = Error::new(format_args!("the NVIDIA driver is too old for CUDA {}.{}", needed.0, needed.1))
                    .with("driver", format_args!("runs CUDA up to {major}.{minor}"));
                let help = format!("update the driver, or install a build of the library for CUDA {major}");
                findings.push(Finding::error("old-driver", with_library(error, install).help(help)));
                format!("; too old for {}", install.label())
            }
            _ if !unsupported.is_empty() => format!("; {} lacks kernels", install.label()),
            Some(_) => format!("; it fits {}", install.label()),
            None => format!("; {} does not state its release of CUDA", install.label()),
        };
        // A machine may have an old GPU for its display beside the one that it computes on.
        let is_error = unsupported.len() == gpus.len();
        let finding =
            |error: Error| Finding { is_error, ..Finding::error("no-kernels", error.via(install.lib_dir.display())) };
        findings.extend(unsupported.into_iter().next().map(finding));
    }
    text
}

/// Returns an error for each GPU that the install has no kernels for.
fn unsupported_gpus(project: &Project, install: &Install, gpus: &[Gpu]) -> Vec<Error> {
    let (library, kernels) = match &install.details {
        Details::Torch(own) => (Framework::Torch, torch::cuda_kernels(&own.lib_dir, own.format, &own.variant)),
        Details::Tensorflow(own) => (Framework::Tensorflow, own.cuda_kernels()),
    };
    let (Some(kernels), Ok(target)) = (kernels, Target::from_env(&project.env())) else { return Vec::new() };
    gpus.iter().filter_map(|gpu| kernels.check(gpu, library.package(), target.arch).err()).collect()
}
