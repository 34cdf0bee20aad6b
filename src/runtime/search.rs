//! Turns a wish into a plan, and opens the plan's files.

use super::choice::{Check, Loadable, Machine, Plan, Request};
use super::{Error, Loader, Wish, system};
use crate::dynamic::handle::Handle;
use std::ffi::OsString;
use std::path::PathBuf;
use tensorlink_locate::{Env, cuda};

/// Returns the process's environment, without the relative entries that would lead a search to the working folder.
fn env() -> Env {
    let absolute = |(name, value): (OsString, OsString)| {
        let is_list = ["PATH", "PYTHONPATH", "PKG_CONFIG_PATH", "PKG_CONFIG_LIBDIR"].iter().any(|list| name == *list);
        let kept = is_list.then(|| {
            std::env::join_paths(std::env::split_paths(&value).filter(|dir| dir.is_absolute())).unwrap_or_default()
        });
        (name, kept.unwrap_or(value))
    };
    // A variable TARGET would be taken for cargo's, and so for the platform.
    let vars = std::env::vars_os().filter(|(name, _)| name != "TARGET" && !system::is_privileged()).map(absolute);
    vars.chain(std::env::current_dir().ok().map(|dir| ("PWD".into(), dir.into()))).collect()
}

/// Returns the driver's release and its GPUs, or why no GPU can be used.
fn usable_cuda(env: &Env) -> Result<Machine, &'static str> {
    let driver = cuda::Driver::open(env).ok_or("there is no NVIDIA driver")?;
    let gpus =
        Some(driver.gpus()).filter(|gpus| !gpus.is_empty()).ok_or("the NVIDIA driver has no GPU for this process")?;
    let (newest_cuda, _) = driver.newest_cuda().ok_or("the NVIDIA driver states no version")?;
    Ok(Machine { newest_cuda, gpus })
}

impl Loader<'_> {
    /// Chooses the first install that suits the wish and passes `check`.
    pub(super) fn plan<L: Loadable>(&self, check: Check<L>) -> Result<Plan, Error> {
        let (env, loaded) = (env(), system::loaded_files());
        let folders: Vec<_> = self.folders.iter().filter_map(|folder| std::path::absolute(folder).ok()).collect();
        let program = std::env::current_exe().ok().filter(|_| !system::is_privileged());
        let request = |needs_cuda, machine: Option<&Machine>| {
            let program_dir = program.as_ref().and_then(|program| program.parent());
            let trace = &|line: &str| self.say(line);
            Request { env: &env, folders: &folders, program_dir, loaded: &loaded, needs_cuda, machine, trace }
                .choose(check)
        };
        if self.wish != Wish::CudaIfUsable {
            return request(self.wish == Wish::Cuda, None);
        }
        let (rejected, reason) = match usable_cuda(&env).map(|machine| request(true, Some(&machine))) {
            Ok(Ok(plan)) => return Ok(plan),
            Ok(Err(error)) => (error.passed_over, format!("CUDA: {}", error.message.cause())),
            Err(reason) => (Vec::new(), format!("CUDA: {reason}")),
        };
        self.say(&format!("doing without {reason}"));
        let mut plan = request(false, None)?;
        plan.library.passed_over.splice(..0, rejected.into_iter().chain([reason]));
        Ok(plan)
    }

    /// Opens the plan's files, keeps their folded-in code apart from the program's, and returns the main library.
    pub(super) fn open(&self, plan: &Plan) -> Result<Handle, Error> {
        crate::rebind::after_opening(|| self.open_files(plan)).map_err(|error| {
            let cause = format!("cannot keep the code of {} apart from the program's", plan.library.name);
            let help = "let the program call mmap and mprotect";
            Error::failed(tensorlink_locate::Error::new(cause).with("reason", error).help(help))
        })?
    }

    fn open_files(&self, plan: &Plan) -> Result<Handle, Error> {
        // SAFETY: each file has been read, and is a part of the install that the program asked for.
        let open = |file: &PathBuf| unsafe { Handle::open(file, false) };
        for file in &plan.files {
            self.say(&format!("opening {}", file.display()));
            let help = "a part of that install may now be loaded, so mend it and start the program again";
            open(file).map_err(|error| Error::failed(error.help(help)))?;
        }
        open(&plan.library.path).map_err(Error::failed)
    }
}
