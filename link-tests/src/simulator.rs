//! Builds the simulated CUDA runtime of the folder `simulator`. It is a STAND-IN, and runs no kernel.

use crate::provision::{PINNED_WHEEL, cached, cxx, fingerprint};
use crate::workspace::{checkout, fixture};
use crate::{Result, process, symlink};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tensorlink_build::torch::{Backend, Install};
use tensorlink_inspect::SharedObject;
use tensorlink_inspect::loader::Loader;
use tensorlink_locate::files::{entries, name};

/// The library's name. It is the driver's, so that it also answers what is asked of the driver.
pub const FILE: &str = "libcuda.so.1";

/// Returns whether an install is a build for CUDA of the one release that the simulator has been tried with.
pub fn fits(install: &Install) -> bool {
    let is_for_nvidia = install.backends.contains(&Backend::Cuda) && install.variant.starts_with("cu13");
    is_for_nvidia && install.version.to_string() == PINNED_WHEEL
}

/// Has a command that starts in the folder of `program` run on the simulator.
pub fn preload(command: &mut Command, install: &Install, program: &Path) -> Result<()> {
    // LD_PRELOAD splits at spaces, so the file is linked into that folder and named from there.
    symlink(library(install)?, program.with_file_name("simulator.so"))?;
    command.env("LD_PRELOAD", "./simulator.so");
    Ok(())
}

/// Works like [`preload`] for a program on the slice. That has no CUDA hooks or allocator, so the API cannot reach a
/// device, and a second library uses the guard itself.
pub fn preload_for_slice(command: &mut Command, install: &Install, program: &Path) -> Result<()> {
    let source = fixture("c/use_guard.cpp");
    let dir = cached(&format!("work/use-guard-{}", fingerprint(&(fs::read(&source)?, &install.lib_dir))), |dir| {
        let mut compiler = cxx(install);
        Ok(process::stdout(compiler.arg("-shared").arg(&source).arg("-o").arg(dir.join("use_guard.so"))).map(drop)?)
    })?;
    symlink(dir.join("use_guard.so"), program.with_file_name("use_guard.so"))?;
    preload(command, install, program)?;

    let registry = SharedObject::open(program)?.address_of(b"_ZN3c104impl26device_guard_impl_registryE")?;
    command.env("GUARD_REGISTRY", registry.ok_or("the program has no registry of device guards")?.to_string());
    command.env("LD_PRELOAD", "./simulator.so ./use_guard.so");
    Ok(())
}

/// Returns the library to preload for a libtorch with CUDA. It has every function of that libtorch's CUDA
/// runtime, and those that it does not simulate fail and print their name.
pub fn library(install: &Install) -> Result<PathBuf> {
    let files = entries(&checkout().join("link-tests/simulator"));
    let (texts, functions) = (files.iter().map(fs::read).collect::<std::io::Result<Vec<_>>>()?, functions(install)?);
    let dir = cached(&format!("work/simulator-{}", fingerprint(&(texts, &functions))), |dir| {
        let stub = |function: &String| {
            format!("__attribute__((weak)) int {function}(void) {{ return simulator_lacks(\"{function}\"); }}\n")
        };
        let stubs: String = functions.iter().map(stub).collect();
        fs::write(dir.join("stubs.c"), format!("int simulator_lacks(const char *);\n{stubs}"))?;
        process::stdout(Command::new("cc").args(["-fPIC", "-c", "stubs.c"]).current_dir(dir))?;

        // The sources are read as one unit, since the standard headers take most of the time.
        let mut cxx = Command::new(crate::axes::Compiler::installed().word());
        cxx.args(["-std=c++17", "-shared", "-fPIC", "-fvisibility=hidden", &format!("-Wl,-soname,{FILE}"), "-o", FILE]);
        for source in files.iter().filter(|file| name(file).ends_with(".cpp")) {
            cxx.arg("-include").arg(source);
        }
        Ok(process::stdout(cxx.args(["stubs.o", "-xc++", "/dev/null", "-ldl"]).current_dir(dir)).map(drop)?)
    })?;
    Ok(dir.join(FILE))
}

/// Returns the public functions of the CUDA runtime that an install loads.
fn functions(install: &Install) -> Result<BTreeSet<String>> {
    // The slice has its runtime beside its archives.
    let starts = ["libc10_cuda.so", "libcudart.so.12"].map(|file| install.lib_dir.join(file).display().to_string());
    let loaded = Loader::new(install.arch).resolve(&starts).loaded;
    let runtime = loaded.iter().find(|library| name(library.object.path()).starts_with("libcudart"));
    let mut names = BTreeSet::new();
    runtime.ok_or_else(|| format!("{install} has no CUDA runtime to simulate"))?.object.find_export(|export| {
        names.extend(export.name.starts_with(b"cuda").then(|| String::from_utf8_lossy(export.name).into_owned()));
        None::<()>
    })?;
    Ok(names)
}
