//! Loads a package with libtorch's own loader, which alone can open one on Windows, or one that has only source code.
//! The package is then described after its code has been loaded.

use super::{Load, Loaded};
use crate::torch::files::boundary::{Failure, Result, c_string, get, to_path};
use crate::torch::files::owned::string_from;
use crate::torch::files::package::host;
use crate::torch::files::package::runner::{Library, Runner, c_path, split_at_nuls};
use crate::torch::*;
use std::sync::Arc;
use tensorlink_formats::package::{Files, Package};

pub fn load(load: &mut Load, is_zipped: bool) -> Result<Loaded> {
    let options = load.options;
    let lacks_options = || {
        let cause = "only libtorch's own loader can open it here, and that takes no folder, unpack_folder, parallel_instances or capturable";
        Failure::with_help(TL_ERROR_UNSUPPORTED, cause, "load a .pt2 file without those options")
    };
    if !is_zipped || options.unpack_folder.is_some() || options.parallel_instances > 1 || options.is_capturable {
        return Err(lacks_options());
    }

    let earlier = loaded_libraries()?;
    let (path, model) = (c_path(load.path)?, c_string(options.model.as_bytes())?);
    // SAFETY: the strings live until the call returns, and it returns a runner of our own.
    let runner = unsafe {
        let (title, path, model) = (load.title.as_ptr(), path.as_ptr(), model.as_ptr());
        let handle = get(|out| tl_private_runner_load(title, path, model, options.runners, options.device_index, out))?;
        Runner::adopt(handle, Arc::new(()))
    };

    let now = loaded_libraries()?;
    let earlier = split_at_nuls(&earlier);
    let is_its_own = |path: &&[u8]| !earlier.contains(path) && String::from_utf8_lossy(path).contains("aotinductor");
    let not_found = || {
        Failure::with_help(TL_ERROR_FILE, "the library that libtorch loaded for it cannot be found", "compile it again")
    };
    let path = to_path(split_at_nuls(&now).into_iter().find(is_its_own).ok_or_else(not_found)?)?;

    let files = Files::read(path)?;
    let package = Package::describe(&files)?;
    let device = host::choose_device(&package, options.device_index, &mut load.warnings)?;
    host::prepare_processor(&package, device, &mut load.warnings)?;
    load.check_runners(&package)?;
    load.make_safe(Library::open(path, true)?.as_ref(), &files, &package, device)?;

    let mut runner = Some(runner);
    Ok(Loaded { package, device, runners: Box::new(move || runner.take().ok_or_else(lacks_options)) })
}

fn loaded_libraries() -> Result<Vec<u8>> {
    // SAFETY: the call returns a string that its caller owns.
    unsafe { string_from(&|out| tl_private_loaded_libraries(out)) }
}
