//! Installs a library with the user's own pip or conda.

use super::{Request, Via, wheel_data};
use crate::framework::Framework;
use crate::output::status;
use crate::{Error, Result, process};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

/// On x86-64 Linux, the version of a torch wheel includes its variant, as in `2.15.0+cpu`.
const IS_X86_LINUX: bool = cfg!(all(target_os = "linux", target_arch = "x86_64"));

fn first_on_path(names: &[&str]) -> Option<PathBuf> {
    names.iter().find_map(|name| which::which(name).ok())
}

/// Installs the package into `dir`, and returns the name of the package manager that was used.
pub fn install(
    request: &Request,
    via: Option<Via>,
    arguments: &[OsString],
    dir: &Path,
    scratch: &Path,
) -> Result<&'static str> {
    let conda = first_on_path(&["micromamba", "mamba", "conda"]);
    let suits_conda = request.library == Framework::Torch
        && request.variant.as_deref() == Some("cpu")
        && arguments.is_empty()
        && cfg!(target_os = "linux");
    let via = via.unwrap_or(if suits_conda && conda.is_some() { Via::Conda } else { Via::Pip });
    let (mut command, package, name, help) = match via {
        Via::Pip => {
            let mut pip = pip("install", scratch)?;
            pip.args(["--no-compile", "--no-warn-conflicts", "--no-user", "--target"]).arg(dir);
            let help = "an old release may need `-- --python-version 3.11`; a variant of torch other than `cuda` needs PyTorch's index, with `-- --index-url URL`";
            (pip, pip_package(request), "pip", help)
        }
        Via::Conda => {
            let mut conda = Command::new(conda.ok_or_else(|| {
                Error::new("there is no micromamba, mamba or conda on PATH")
                    .help("install one, or use --via pip or --from")
            })?);
            conda.args(["create", "--yes", "--channel", "conda-forge", "--prefix"]).arg(dir);
            conda.env("CONDA_REGISTER_ENVS", "false").env("PYTHONSAFEPATH", "1");
            let help = "on a machine with no GPU, a CUDA build needs CONDA_OVERRIDE_CUDA, such as 12.9";
            (conda, conda_package(request), "conda", help)
        }
    };
    status(format_args!("installing {package} with {name}; a build for a GPU takes several gigabytes"));
    process::show(command.arg(&package).args(arguments)).map_err(|error| error.with("package", &package).help(help))?;
    if via == Via::Pip {
        wheel_data::restore(dir, scratch, |packages, to| {
            process::show(
                pip("download", scratch)?.args(["--no-deps", "--dest"]).arg(to).args(packages).args(arguments),
            )
        })?;
    }
    Ok(name)
}

fn pip(subcommand: &str, scratch: &Path) -> Result<Command> {
    let python = first_on_path(if cfg!(windows) { &["python", "python3"] } else { &["python3", "python"] });
    let mut pip = Command::new(python.ok_or_else(|| {
        Error::new("there is no python3 on PATH").help("install Python with pip, or use --via conda or --from")
    })?);
    pip.args(["-m", "pip", subcommand, "--only-binary=:all:"]);
    // pip first unpacks gigabytes into TMPDIR, and /tmp is often small.
    pip.env("TMPDIR", scratch).env("PIP_REQUIRE_VIRTUALENV", "0").env_remove("PYTHONPATH");
    // Without PYTHONSAFEPATH, Python would import a folder named `pip` from the working directory.
    pip.env("PYTHONSAFEPATH", "1");
    Ok(pip)
}

fn pip_package(request: &Request) -> String {
    let variant = request.variant.as_deref();
    let package = match (request.library, variant) {
        (Framework::Torch, _) => "torch",
        // On other architectures, the plain `tensorflow` package is the CPU build.
        (Framework::Tensorflow, Some("cpu")) if cfg!(target_arch = "x86_64") => "tensorflow-cpu",
        (Framework::Tensorflow, Some("cuda")) => "tensorflow[and-cuda]",
        (Framework::Tensorflow, _) => "tensorflow",
    };
    // Ask for the exact variant, so that pip fails before downloading gigabytes if the index lacks it.
    let local = variant.filter(|variant| request.library == Framework::Torch && *variant != "cuda" && IS_X86_LINUX);
    match (&request.version, local) {
        (None, _) => package.into(),
        (Some(series), _) if series.split('.').count() == 2 => format!("{package}=={series}.*"),
        (Some(version), Some(local)) => format!("{package}=={version}+{local}"),
        (Some(version), None) => format!("{package}=={version}"),
    }
}

fn conda_package(request: &Request) -> String {
    let (package, cpu) =
        if request.library == Framework::Torch { ("libtorch", "cpu_generic") } else { ("libtensorflow", "cpu") };
    let build = match request.variant.as_deref() {
        None => String::new(),
        Some("cpu") => cpu.into(),
        Some("cuda") => "cuda".into(),
        Some(other) => other.replacen("cu", "cuda", 1),
    };
    format!("{package}={}={build}*", request.version.as_ref().map_or("*".into(), |version| format!("{version}.*")))
}
