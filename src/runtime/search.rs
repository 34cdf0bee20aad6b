//! From a wish to open files.

use super::handle::Handle;
use super::system;
use super::{Library, Loader, Wish};
use std::ffi::OsString;
use std::path::PathBuf;
use tensorlink_build::internal::runtime::{Plan, Request, driver_file};
use tensorlink_build::{Env, Result};

/// The process's environment, with nothing that would lead to the working folder unasked.
fn env() -> Env {
    let absolute = |(name, value): (OsString, OsString)| {
        let is_list = ["PATH", "PYTHONPATH", "PKG_CONFIG_PATH", "PKG_CONFIG_LIBDIR"].iter().any(|list| name == *list);
        let kept = is_list.then(|| {
            std::env::join_paths(std::env::split_paths(&value).filter(|dir| dir.is_absolute())).unwrap_or_default()
        });
        (name, kept.unwrap_or(value))
    };
    // Cargo's variable of this name would be taken for the target.
    let vars = std::env::vars_os().filter(|(name, _)| name != "TARGET" && !system::is_privileged()).map(absolute);
    vars.chain(std::env::current_dir().ok().map(|dir| ("PWD".into(), dir.into()))).collect()
}

impl Loader<'_> {
    /// Chooses an install. `choose` is one of the methods of `Request`.
    pub(super) fn plan(&self, choose: impl Fn(&Request) -> Result<Plan>) -> Result<Plan> {
        let (env, loaded) = (env(), system::loaded_files());
        let folders: Vec<_> = self.folders.iter().filter_map(|folder| std::path::absolute(folder).ok()).collect();
        let program = std::env::current_exe().ok().filter(|_| !system::is_privileged());
        let request = |needs_cuda, driver| {
            let program_dir = program.as_ref().and_then(|program| program.parent());
            choose(&Request {
                env: &env,
                folders: &folders,
                program_dir,
                loaded: &loaded,
                needs_cuda,
                driver,
                trace: &|line| self.say(line),
            })
        };
        if self.wish != Wish::CudaIfUsable {
            return request(self.wish == Wish::Cuda, None);
        }
        let without_cuda = match system::cuda_driver(driver_file(&env)).map(|driver| request(true, Some(driver))) {
            Ok(Ok(plan)) => return Ok(plan),
            Ok(Err(error)) => {
                let unfit = error.lines().filter(|(label, _)| *label == "unfit").map(|(_, line)| line.to_owned());
                unfit.chain([format!("CUDA: {}", error.cause())]).collect()
            }
            Err(reason) => vec![format!("CUDA: {reason}")],
        };
        without_cuda.last().into_iter().for_each(|reason| self.say(&format!("doing without {reason}")));
        request(false, None).map(|plan| Plan { passed_over: [without_cuda, plan.passed_over].concat(), ..plan })
    }

    /// Opens the plan's files, and gives its main library.
    pub(super) fn open(&self, plan: &Plan) -> Result<Handle> {
        let open = |file: &PathBuf| {
            // SAFETY: the file has been read, and is a part of the install that was asked for.
            unsafe { Handle::open(file, false) }
        };
        for file in &plan.files {
            self.say(&format!("opening {}", file.display()));
            open(file).map_err(|error| {
                error.help("a part of that install may now be loaded, so mend it and start the program again")
            })?;
        }
        open(&plan.main)
    }
}

impl Library {
    pub(super) fn of(name: &'static str, plan: Plan) -> Self {
        let Plan { main: path, version, variant, source, passed_over, installed, backends, .. } = plan;
        let backends = backends.iter().map(|backend| backend.name()).collect();
        Self { name, path, version, variant, backends, source, passed_over, installed }
    }
}
