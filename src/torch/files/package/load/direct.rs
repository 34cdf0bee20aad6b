//! Unpacks a package and opens its library, so that nothing of it runs before it has been checked.

use super::{Load, Loaded};
use crate::text::copy_text;
use crate::torch::files::boundary::{Failure, Result, c_string, get};
use crate::torch::files::package::folder::{self, Unpacked};
use crate::torch::files::package::host;
use crate::torch::files::package::runner::{Library, Runner, c_path};
use crate::torch::*;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use tensorlink_formats::Archive;
use tensorlink_formats::package::{Files, Package, layout};

/// Loads a zipped package, or else the folder that the load names. Returns `None` if the package has only source code.
pub fn load(load: &mut Load, archive: Option<&Archive>) -> Result<Option<Loaded>> {
    let options = load.options;
    let mut unpacked = None;
    let folder = match archive {
        Some(archive) => {
            let members = layout::members(archive, options.model)?;
            if !members.iter().any(|(name, _)| name.ends_with(".so")) {
                return Ok(None);
            }
            unpacked.insert(Unpacked::new(options.unpack_folder, archive, &members)?).path.clone()
        }
        None => layout::find_unzipped(load.path, options.model)?,
    };

    let path = layout::find_library(&folder)?;
    let files = Files::read(&path)?;
    let package = Package::describe(&files)?;
    let device = host::choose_device(&package, options.device_index, &mut load.warnings)?;
    host::prepare_processor(&package, device, &mut load.warnings)?;
    load.check_runners(&package)?;
    match (&unpacked, &files.library) {
        (Some(unpacked), Some(contents)) => {
            unpacked.patch(&path, contents.executable_stack.as_slice())?;
            // A library for a GPU has registered code with the driver, and is safer where it stays.
            if device.kind == TL_DEVICE_CPU {
                unpacked.patch(&path, &contents.unique_symbols)?;
            }
        }
        (Some(_), None) => {}
        (None, _) => check_unzipped(&path, &files, &package)?,
    }

    // Every import is bound now, so that a missing function is not found in the middle of a request.
    let library = Library::open(&path, false).map_err(|error| unloadable(&error.message(), unpacked.is_some()))?;
    load.make_safe(library.as_ref(), &files, &package, device)?;
    if let Some(library) = library.as_ref().filter(|_| unpacked.is_some()) {
        // SAFETY: each unpacked copy has a random path, and loads take turns.
        unsafe { library.allow_unloading() }?;
    }
    // The package's dependencies must outlive it: an OpenMP runtime that is unloaded takes the code of its threads along.
    for name in files.library.iter().flat_map(|contents| &contents.needed) {
        std::mem::forget(Library::open(name.as_ref(), true));
    }

    // Once the runners exist, only kernels in files of their own are still read, when they first run.
    let is_read_later = device.kind != TL_DEVICE_CPU || files.has_more_libraries;
    let code = Arc::new((library, unpacked.take_if(|_| is_read_later)));
    let title = load.title.clone();
    let device_key = c_string(host::device_key(&package)?.as_bytes())?;
    let (library, folder) = (c_path(&path)?, c_path(&folder)?);
    let weights = files.weights.as_deref().map(c_path).transpose()?;
    let calls = options.runners;
    let is_capturable = options.is_capturable;
    let runners = Box::new(move || {
        let _files = &unpacked;
        let model = tl_private_model {
            title: title.as_ptr(),
            library: library.as_ptr(),
            folder: folder.as_ptr(),
            weights: weights.as_ref().map_or(std::ptr::null(), |path| path.as_ptr()),
            device_key: device_key.as_ptr(),
            device,
            calls,
            is_capturable,
        };
        // SAFETY: the strings live until the call returns, and it returns a runner of our own.
        unsafe { get(|out| tl_private_runner_new(&model, out)).map(|handle| Runner::adopt(handle, code.clone())) }
    });
    Ok(Some(Loaded { package, device, runners }))
}

/// A library in a folder of the user's is never unloaded, so a later load of that path gets the same one.
fn check_unzipped(library: &Path, files: &Files, package: &Package) -> Result<()> {
    static LOADED: Mutex<Vec<(PathBuf, [i64; 4])>> = Mutex::new(Vec::new());
    if files.lacks_objects {
        let advice = format!("copy the files of data/constants to \"{}\"", library.with_file_name("").display());
        return Err(Failure::with_help(TL_ERROR_FILE, "its objects are not beside its library", &advice));
    }

    let found = library.metadata().map_err(|reason| tensorlink_formats::Error::io("read", library, &reason))?;
    let identity = [found.ino() as i64, found.size() as i64, found.mtime(), found.mtime_nsec()];
    let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
    let earlier = loaded.iter().position(|(path, _)| path == library);
    if let Some(earlier) = earlier
        && Library::open(library, true)?.is_some()
    {
        if loaded[earlier].1 != identity {
            let cause = "this process has loaded another package from that folder";
            return Err(Failure::with_help(TL_ERROR_FILE, cause, "unzip each package into a folder of its own"));
        }
        // Before PyTorch 2.8, a model for the CPU keeps its buffers in the library's own memory.
        if package.has_state == Some(true) && !package.can_bind_constants {
            let cause = "this process has loaded that folder before, and both loads would change the same buffers";
            return Err(Failure::with_help(
                TL_ERROR_UNSUPPORTED,
                cause,
                "load the .pt2 file, or compile it with PyTorch 2.8 or later",
            ));
        }
    }
    match earlier {
        Some(earlier) => loaded[earlier].1 = identity,
        None => loaded.push((library.into(), identity)),
    }
    Ok(())
}

/// Turns the message of the dynamic loader into an error with advice.
fn unloadable(reason: &str, is_unpacked: bool) -> Failure {
    if let Some((_, rest)) = reason.split_once("undefined symbol: ") {
        let symbol = rest.split([',', '\n']).next().unwrap_or_default();
        // SAFETY: the shim owns both texts for the life of the process.
        let (version, variant) = unsafe { (copy_text(tl_built_version()), copy_text(tl_built_variant())) };
        let cause = format!("it needs {symbol}, which libtorch {version}+{variant} lacks");
        return Failure::with_help(TL_ERROR_UNSUPPORTED, &cause, "compile it with that release of PyTorch");
    }
    if reason.contains("failed to map segment") {
        let advice = if is_unpacked { folder::ADVICE } else { "move the package to another folder" };
        return Failure::with_help(
            TL_ERROR_FILE,
            &format!("{reason}\n  note:    no code can run from a folder that is mounted noexec"),
            advice,
        );
    }
    if reason.contains("executable stack") {
        return Failure::with_help(
            TL_ERROR_FILE,
            reason,
            "load the .pt2 file, whose unpacked copy does not ask for that",
        );
    }
    Failure::with_help(TL_ERROR_FILE, reason, "install what it lacks, or compile it on a system like this one")
}
