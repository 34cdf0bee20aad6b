//! Loads a package: checks that it can run here, loads its library, and makes its runners.

#[cfg(unix)]
mod direct;
mod through_libtorch;

use super::model::Model;
use super::options::Options;
use super::runner::{Library, Runner};
use crate::torch::files::boundary::{Failure, Result, c_string, check};
use crate::torch::*;
use std::ffi::CString;
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use tensorlink_formats::package::{Files, Gap, Package};
use tensorlink_formats::{Kind, Source};

/// One load of a package.
struct Load<'a> {
    path: &'a Path,
    /// The path in quotes.
    title: CString,
    options: &'a Options<'a>,
    /// Each follows the package's name.
    warnings: Vec<String>,
}

/// What either way of loading gives.
struct Loaded {
    package: Package,
    device: tl_device,
    runners: Runners,
}

/// Makes one runner for each call.
type Runners = Box<dyn FnMut() -> Result<Runner>>;

pub fn load(path: &Path, options: &Options) -> Result<Model> {
    let source = if path.is_dir() { None } else { Some(Source::open(path)?) };
    let zipped = source.as_ref().map(|source| tensorlink_formats::Model::require(source, Kind::Package)).transpose()?;
    // SAFETY: the call takes no arguments.
    unsafe { check(tl_private_packages_prepare()) }?;

    // Loads take turns, since they redirect imports and compare the list of loaded libraries.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
    let title = format!("\"{}\"", path.display());
    let mut load = Load { path, title: c_string(title.as_bytes())?, options, warnings: Vec::new() };
    let model = load.model(zipped.as_ref().and_then(|model| model.archive.as_ref())).map_err(|error| {
        // The shim names the package itself in the errors that have a backtrace of libtorch.
        let start = format!("cannot load {title}: ");
        if error.message().starts_with(&start) { error } else { Failure::new(error.kind(), &format!("{start}{error}")) }
    })?;
    drop(turn);

    for warning in load.warnings {
        let message = c_string(format!("the package {title} {warning}").replace('\0', "").as_bytes())?;
        // SAFETY: the message lives until the call returns.
        unsafe { check(tl_private_warn(message.as_ptr())) }?;
    }
    Ok(model)
}

impl Load<'_> {
    fn model(&mut self, archive: Option<&tensorlink_formats::Archive>) -> Result<Model> {
        #[cfg(unix)]
        let loaded = direct::load(self, archive)?;
        #[cfg(not(unix))]
        let loaded = None;
        let Loaded { package, device, mut runners } = match loaded {
            Some(loaded) => loaded,
            None => through_libtorch::load(self, archive.is_some())?,
        };
        Model::new(package, device, self.options, &mut runners)
    }

    /// Fails if calls that run side by side would change the same buffers.
    fn check_runners(&mut self, package: &Package) -> Result<()> {
        let advice = "use one runner and the option parallel_instances of tl_package_open, and give each conversation \
                      its own buffers with tl_package_instance";
        match package.has_state {
            _ if self.options.runners == 1 => {}
            Some(true) => {
                let cause = "each call changes its buffers, so calls that run side by side would mix their state";
                return Err(Failure::with_help(TL_ERROR_VALUE, cause, advice));
            }
            Some(false) => {}
            None => self
                .warnings
                .push(format!("may change its buffers, which its runners share\n  help:    if so, {advice}")),
        }
        Ok(())
    }

    /// Redirects the imports of the package's library, and notes which bad inputs can still do harm.
    fn make_safe(
        &mut self,
        library: Option<&Library>,
        files: &Files,
        package: &Package,
        device: tl_device,
    ) -> Result<()> {
        let mut catches_checks = false;
        if let Some((library, contents)) = library.zip(files.library.as_ref()) {
            // SAFETY: loads take turns, and only the OpenMP of g++ is guarded.
            unsafe {
                if package.gap == Some(Gap::Inputs) {
                    library.turn_on_checks()?;
                }
                let is_guarded = contents.has_only_known_openmp() && library.guard()?;
                catches_checks =
                    is_guarded && contents.imports("aoti_torch_check") && contents.imports("aoti_torch_get_data_ptr");
            }
        }

        self.warnings.extend(package.gap.as_ref().map(Gap::to_string));
        let may_be_parallel =
            files.library.as_ref().map_or(package.kernels.may_be_parallel, |contents| contents.uses_openmp());
        let (harm, advice) = match device.kind {
            TL_DEVICE_CPU if may_be_parallel && package.kernels.may_throw && !catches_checks => (
                "may check indices in parallel loops, where a bad one ends the process",
                "compile it with the option cpp.threads=1, or with g++ for Linux",
            ),
            TL_DEVICE_CPU => return Ok(()),
            _ if package.checks_indices => (
                "checks indices on the GPU, where a bad one makes every later call fail",
                "check the indices before each call, or clamp them in the model",
            ),
            _ => return Ok(()),
        };
        self.warnings.push(format!("{harm}\n  help:    {advice}"));
        Ok(())
    }
}
