//! Checks whether the NVIDIA driver supports the CUDA release of each install.

use super::project::Project;
use crate::Error;
use crate::finding::Finding;
use crate::framework::Install;
use tensorlink_locate::{Backend, Version, cuda};

/// Returns the CUDA release that an install was built with, such as 13.2 for `cu132`.
fn built_cuda(install: &Install) -> Option<(u32, u32)> {
    cuda::release_of(&install.variant).or_else(|| {
        let info = std::fs::read_to_string(install.lib_dir.join("python/platform/build_info.py")).ok()?;
        Version::parse(info.split_once("'cuda_version', '")?.1).map(Version::series)
    })
}

pub fn check(project: &Project, installs: &[&Install], findings: &mut Vec<Finding>) -> String {
    if !project.is_native() {
        return "not checked: the target is another machine".into();
    }
    let mut with_cuda = installs.iter().filter(|install| install.backends.contains(&Backend::Cuda));
    let found = |error: Error, install: &Install| {
        error.with("library", format_args!("{} ({})", install.lib_dir.display(), install.label()))
    };
    let Some((major, minor)) = cuda::Driver::open(&project.env()).and_then(|driver| driver.newest_cuda()) else {
        let error = Error::new("CUDA will be registered, but not usable: there is no NVIDIA driver");
        let help = "to use a GPU here, install the driver; start a container with --gpus all";
        findings
            .extend(with_cuda.next().map(|install| Finding::warning("no-driver", found(error, install).help(help))));
        return "no NVIDIA driver".into();
    };
    let mut text = format!("NVIDIA, for CUDA up to {major}.{minor}");
    for install in with_cuda {
        text += &match built_cuda(install) {
            // A driver also supports later minor releases of the same major CUDA release.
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
