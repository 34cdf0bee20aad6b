//! `cargo link-tests` with no arguments: each opt-level, shared and static, with a control for each cell.

mod needs;
mod table;

pub use table::table;

use crate::axes::*;
use crate::cell::{Cell, Verdict};
use crate::runner::Runner;
use crate::workspace::cache;
use crate::{Result, controls, provision, slice, wheel};
use cargo_tensorlink::matrix::Toolchain;
use cargo_tensorlink::output::{shown, status};
use std::path::PathBuf;
use tensorlink_build::torch::Backend;

/// The cells, with a linker and a compiler that this machine has.
pub fn cells(toolchain: &Toolchain) -> Vec<Cell> {
    let linker = if toolchain.obstacle(Linker::RustLld).is_none() { Linker::RustLld } else { Linker::Bfd };
    let at_each_level = |library| {
        let cell = Cell { linker, compiler: Compiler::installed(), ..Cell::new(library, Section::Product) };
        Opt::ALL.iter().map(move |&opt| Cell { opt, ..cell })
    };
    controls::added_to([Library::Shared, Library::Slice].into_iter().flat_map(at_each_level).collect())
}

/// Checks the tools, says what will be downloaded, and gives a runner that has both libraries.
pub fn prepare(libtorch: Option<PathBuf>, cells: &[Cell]) -> Result<Runner> {
    let libtorch = libtorch.map_or_else(own_libtorch, |named| provision::read(&named).map(|_| Some(named)))?;
    let packages = if libtorch.is_none() { wheel::missing_to_load()? } else { Vec::new() };
    let builds_slice = !slice::is_built()?;
    needs::check(cells[0].linker, builds_slice || !packages.is_empty())?;
    announce(&packages, builds_slice)?;

    // The wheel needs the network and the slice needs the processors, so they are made side by side.
    std::thread::scope(|scope| {
        let slice = scope.spawn(slice::install);
        let libtorch = libtorch.map_or_else(wheel::to_load, Ok);
        if libtorch.is_err() && !slice.is_finished() {
            status("wheel: the download failed; the slice is finished first");
        }
        let slice = slice.join().map_err(|_| "the slice's build panicked")?;
        let runner = Runner::new(Some(libtorch?), None)?;
        slice?;
        match runner.install(Library::Slice) {
            Err(Verdict::Failed(why)) => Err(why.clone().into()),
            _ => Ok(runner),
        }
    })
}

/// The user's libtorch, if it can show that CUDA is kept.
fn own_libtorch() -> Result<Option<PathBuf>> {
    let Some(install) = provision::users_own()? else { return Ok(None) };
    if install.backends.contains(&Backend::Cuda) && !install.is_static {
        return Ok(Some(install.lib_dir));
    }
    status(format_args!(
        "{install} is no shared build for CUDA, so the pinned wheel is used. To test it anyway, name it with --libtorch."
    ));
    Ok(None)
}

fn announce(packages: &[&wheel::Package], builds_slice: bool) -> Result<()> {
    if packages.is_empty() && !builds_slice {
        return Ok(());
    }
    let mut room = packages.iter().map(|package| package.installed_megabytes).sum::<u32>();
    status(format_args!("This run downloads, once, into {}:", shown(&cache()?)));
    if !packages.is_empty() {
        status(format_args!(
            "  {:>4} MB  {} packages from pip's index: the CUDA wheel of torch {}, and the libraries that it loads",
            packages.iter().map(|package| package.megabytes).sum::<u32>(),
            packages.len(),
            wheel::VERSION,
        ));
    }
    if builds_slice {
        room += slice::BUILD_MEGABYTES;
        status(format_args!(
            "  {:>4} MB  PyTorch's source from Debian and NVIDIA's headers from pip's index, for a slice of static libtorch",
            slice::DOWNLOAD_MEGABYTES
        ));
    }
    status(format_args!(
        "That takes {:.1} GB on disk. You can stop at any time: the next run goes on from there.\n",
        f64::from(room) / 1000.
    ));
    Ok(())
}
