//! Safe functions that report which backends are available, and why one is not.

use super::*;
use crate::text::copy_text;
use std::fmt;
use std::path::{Path, PathBuf};

const DEVICE_TYPES: [tl_device_type; 6] =
    [TL_DEVICE_CPU, TL_DEVICE_CUDA, TL_DEVICE_MPS, TL_DEVICE_VULKAN, TL_DEVICE_XPU, TL_DEVICE_META];

/// A description of this process's libtorch and its backends. It displays as a table.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Report {
    /// The libtorch version that the program was built against, such as `2.15.0`.
    pub built_version: String,
    /// The libtorch variant that the program was built against, such as `cpu` or `cu132`.
    pub built_variant: String,
    /// The folder in which the build found libtorch's libraries.
    pub built_lib_dir: PathBuf,
    /// The groups of registrars that a static link includes. Empty if libtorch is linked as shared libraries.
    pub static_groups: Vec<String>,
    /// ATen's operators that a static link with `TENSORLINK_STATIC_OPS` has, such as `aten::add.Tensor`: the listed ones,
    /// and those that they call. Empty if the program has no list, and so has every operator.
    pub static_operators: Vec<String>,
    /// The version that the loaded libtorch reports.
    pub loaded_version: String,
    /// The file that holds the loaded libtorch's CPU code.
    pub loaded_path: PathBuf,
    /// One message for each backend that lacked a file which it opens after the start, when the program was built or
    /// loaded libtorch. Each names the files and the fix.
    pub missing_files: Vec<String>,
    /// The parts, such as `cudnn`, that `cargo tensorlink bundle` left out of this program's bundle on purpose.
    pub left_out_parts: Vec<String>,
    /// One entry for each device type.
    pub backends: Vec<BackendReport>,
}

/// One device type of a [`Report`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct BackendReport {
    /// The device type: one of the `TL_DEVICE_` constants.
    pub kind: tl_device_type,
    /// The device type's name, such as `cuda`.
    pub name: String,
    /// Whether the backend is installed, registered and usable.
    pub status: tl_backend_status,
    /// Why the backend is not usable although it is registered, with advice.
    pub problem: Option<String>,
}

/// Reports the running libtorch's version and backends. Fails if libtorch is not loaded yet, or states no version.
pub fn report() -> Result<Report, Error> {
    // SAFETY: each out-parameter is a live local, each error goes to `check` once, and the `tl_built_` functions return
    // static strings.
    unsafe {
        let backend = |kind| {
            let mut status = tl_backend_status::default();
            check(tl_backend_query(kind, &mut status))?;
            let name = string(|out| tl_device_to_string(tl_device { kind, index: -1 }, out))?;
            let problem = (status.registered && !status.usable).then(|| require_usable(kind).err()).flatten();
            Ok(BackendReport { kind, name, status, problem: problem.map(|error| error.to_string()) })
        };
        let list = |text| copy_text(text).split_terminator(',').map(str::to_owned).collect();
        let loaded_path = PathBuf::from(string(|out| tl_loaded_path(out))?);
        Ok(Report {
            built_version: copy_text(tl_built_version()),
            built_variant: copy_text(tl_built_variant()),
            built_lib_dir: copy_text(tl_built_lib_dir()).into(),
            static_groups: list(tl_built_static_groups()),
            static_operators: list(tl_built_static_operators()),
            loaded_version: string(|out| tl_loaded_version(out))?,
            left_out_parts: left_out_beside(&loaded_path),
            loaded_path,
            missing_files: string(|out| tl_missing_files(out))?.lines().map(str::to_owned).collect(),
            backends: DEVICE_TYPES.into_iter().map(backend).collect::<Result<_, _>>()?,
        })
    }
}

/// Reads the note that a slim bundle has beside its libraries.
fn left_out_beside(library: &Path) -> Vec<String> {
    let note = std::fs::read_to_string(library.with_file_name("tensorlink-left-out")).unwrap_or_default();
    note.strip_prefix("tensorlink-left-out 1\n").unwrap_or_default().lines().map(str::to_owned).collect()
}

/// Checks that the backend of a device type (a `TL_DEVICE_` constant) is registered. Fails, with the exact cause, if it
/// is not installed or not registered. The check needs no GPU, so it suits a test in CI.
pub fn require_registered(kind: tl_device_type) -> Result<(), Error> {
    // SAFETY: the function accepts any number, and nothing else owns the error that it returns.
    unsafe { check(tl_backend_require_registered(kind)) }
}

/// Checks that a device type is usable. Fails, with the exact cause, if its backend, a driver or a device is missing.
pub fn require_usable(kind: tl_device_type) -> Result<(), Error> {
    // SAFETY: the function accepts any number, and nothing else owns the error that it returns.
    unsafe { check(tl_backend_require_usable(kind)) }
}

/// # Safety
///
/// `call` must return an owned error, or store an owned string in its argument and return null.
unsafe fn string(call: impl FnOnce(*mut *mut tl_string) -> *mut tl_error) -> Result<String, Error> {
    let mut out = std::ptr::null_mut();
    // SAFETY: the caller guarantees that `call` stores a string on success. Its text is copied before it is freed.
    unsafe {
        check(call(&mut out))?;
        let text = copy_text(tl_string_data(out));
        tl_string_free(out);
        Ok(text)
    }
}

impl Report {
    /// Returns the status of a device type. If `kind` is not a device type, every field is false or 0.
    pub fn status(&self, kind: tl_device_type) -> tl_backend_status {
        self.backends.iter().find(|backend| backend.kind == kind).map(|backend| backend.status).unwrap_or_default()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "built against libtorch {}+{} in {:?}",
            self.built_version, self.built_variant, self.built_lib_dir
        )?;
        writeln!(f, "loaded libtorch {} from {:?}", self.loaded_version, self.loaded_path)?;
        if !self.static_groups.is_empty() {
            writeln!(f, "linked statically, with the groups {}", self.static_groups.join(", "))?;
        }
        if !self.static_operators.is_empty() {
            writeln!(f, "built with a list of operators: it has {} of ATen's", self.static_operators.len())?;
        }
        if !self.left_out_parts.is_empty() {
            writeln!(f, "bundled without these parts, on purpose: {}", self.left_out_parts.join(", "))?;
        }
        write!(f, "backend  installed  registered  guard  hooks  kernels  usable")?;
        for BackendReport { name, status, .. } in &self.backends {
            let facts =
                [status.installed, status.registered, status.guard, status.hooks, status.kernels, status.usable];
            let [installed, registered, guard, hooks, kernels, usable] =
                facts.map(|fact| if fact { "yes" } else { "no" });
            let hooks = if status.has_hooks { hooks } else { "-" };
            write!(f, "\n{name:<9}{installed:<11}{registered:<12}{guard:<7}{hooks:<7}{kernels:<9}{usable}")?;
            if status.device_count > 1 {
                write!(f, " ({} devices)", status.device_count)?;
            }
        }
        let problems = self.backends.iter().filter_map(|backend| backend.problem.as_ref());
        problems.chain(&self.missing_files).try_for_each(|problem| write!(f, "\n{problem}"))
    }
}
