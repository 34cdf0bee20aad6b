//! Safe functions that report which backends are available, and why one is not.

use super::bindings::*;
use super::error::{Error, ErrorKind, checked};
use super::kernels;
use crate::text::copy_text;
use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

/// A description of this process's TensorFlow and its backends. It displays as a table.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Report {
    /// The TensorFlow version that the program was built against, such as `2.22.0`.
    pub built_version: String,
    /// The TensorFlow variant that the program was built against: `cpu`, `cuda` or `rocm`.
    pub built_variant: String,
    /// The folder in which the build found TensorFlow's libraries.
    pub built_lib_dir: PathBuf,
    /// The version that the loaded TensorFlow reports.
    pub loaded_version: String,
    /// The file that holds the loaded TensorFlow's code for sessions and kernels.
    pub loaded_path: PathBuf,
    /// One entry each for `CPU`, `GPU`, and any other device type that has a device.
    pub backends: Vec<BackendReport>,
    /// The devices that are available to a session.
    pub devices: Vec<Device>,
    /// The number of registered kernels for each device type, including XLA's types and `DEFAULT`.
    pub kernels: BTreeMap<String, usize>,
}

/// One device type of a [`Report`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct BackendReport {
    /// TensorFlow's name for the device type, such as `GPU`.
    pub name: String,
    /// Whether the library that the program was built against has kernels for the device type.
    pub installed: bool,
    /// Whether compute kernels are registered. The `GPU` kernels of a CPU build only pass data on, and do not count.
    pub registered: bool,
    /// Whether the kernels are registered and a device is present.
    pub usable: bool,
}

/// One device of a [`Report`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Device {
    /// The device's full name, such as `/job:localhost/replica:0/task:0/device:CPU:0`.
    pub name: String,
    /// The device's type, such as `CPU`.
    pub kind: String,
}

/// Reports the running TensorFlow's backends. Fails if TensorFlow is not loaded yet, or cannot create a session.
///
/// A process's first session fixes how GPU memory is allocated. This function creates one that allocates on demand.
pub fn report() -> Result<Report, Error> {
    let ([version, variant, lib_dir], devices) = (built(), devices()?);
    let mut backends: Vec<BackendReport> = Vec::new();
    for name in ["CPU", "GPU"].into_iter().chain(devices.iter().map(|device| &*device.kind)) {
        if backends.iter().all(|backend| backend.name != name) {
            let registered = is_registered(name)?;
            let usable = registered && devices.iter().any(|device| device.kind == name);
            backends.push(BackendReport { name: name.to_owned(), installed: is_installed(name), registered, usable });
        }
    }
    Ok(Report {
        built_version: version.to_owned(),
        built_variant: variant.to_owned(),
        built_lib_dir: lib_dir.into(),
        loaded_version: loaded_version(),
        loaded_path: loaded_path().into(),
        backends,
        devices,
        kernels: kernels::count(None)?,
    })
}

/// Checks that the kernels of a device type, such as `GPU`, are registered. Fails, with the exact cause, if they are
/// not installed or not registered. The check needs no GPU and creates no session, so it suits a test in CI.
pub fn require_registered(kind: &str) -> Result<(), Error> {
    let (kind, [_, variant, lib_dir]) = (device_type(kind), built());
    if is_registered(&kind)? {
        Ok(())
    } else if is_installed(&kind) {
        let help = format!("run with the TensorFlow in {lib_dir}, and link it through tensorlink-sys alone");
        Err(failure(ErrorKind::NotRegistered, &format!("{kind} is installed, but is not registered"), &help))
    } else {
        let build = if variant == "cpu" { "CPU-only" } else { variant };
        if kind != "GPU" {
            let help = "ask for CPU or GPU, or load the plug-in of that device with TF_LoadPluggableDeviceLibrary";
            return Err(failure(ErrorKind::NotInstalled, &format!("the device type {kind:?} is not installed"), help));
        }
        let again = if cfg!(tensorflow_loaded) { "start" } else { "build" };
        let help = &format!("install a TensorFlow that has GPU kernels, set TENSORFLOW_DIR to it, and {again} again");
        Err(failure(
            ErrorKind::NotInstalled,
            &format!("{kind} is not installed: this TensorFlow is a {build} build"),
            help,
        ))
    }
}

/// Checks that a device type is usable. Fails, with the exact cause, if its kernels are not registered, or if there is
/// no driver or no device. The check creates a session, as [`report`] does.
pub fn require_usable(kind: &str) -> Result<(), Error> {
    require_registered(kind)?;
    let kind = device_type(kind);
    if devices()?.iter().any(|device| device.kind == kind) {
        return Ok(());
    }
    let help =
        "the program is linked right; check the GPU, its driver and CUDA's libraries, which TensorFlow opens by name";
    Err(failure(ErrorKind::NotUsable, &format!("{kind} is registered, but not usable: no device was found"), help))
}

/// Converts a name to TensorFlow's device type. This crate's settings say `cuda` or `rocm`; TensorFlow says `GPU`.
fn device_type(name: &str) -> String {
    let name = name.trim().to_uppercase();
    if name == "CUDA" || name == "ROCM" { "GPU".to_owned() } else { name }
}

fn failure(kind: ErrorKind, cause: &str, help: &str) -> Error {
    Error { kind, message: format!("{cause}\n  library: {} ({})\n  help:    {help}", loaded_path(), loaded_version()) }
}

/// Returns the version, variant and folder of the TensorFlow that was built against, or that was loaded at run time.
pub(crate) fn built() -> [&'static str; 3] {
    #[cfg(tensorflow_loaded)]
    if let Some(loaded) = super::unloaded::LOADED.get() {
        return loaded.each_ref().map(String::as_str);
    }
    let mut parts = option_env!("TENSORLINK_BUILT_TENSORFLOW").unwrap_or_default().splitn(3, ' ');
    [(); 3].map(|()| parts.next().unwrap_or_default())
}

fn is_installed(kind: &str) -> bool {
    kind == "CPU" || (kind == "GPU" && matches!(built()[1], "cuda" | "rocm"))
}

fn is_registered(kind: &str) -> Result<bool, Error> {
    Ok(kernels::count(Some(c"MatMul"))?.contains_key(kind))
}

pub(crate) fn loaded_version() -> String {
    // SAFETY: the function returns a static string.
    unsafe { copy_text(TF_Version()) }
}

pub(crate) fn loaded_path() -> String {
    // SAFETY: `TF_Version` has no preconditions. Its string is looked up, as a function's address may be a PLT stub.
    super::owner::file_of(unsafe { TF_Version() }.cast()).unwrap_or_default()
}

fn devices() -> Result<Vec<Device>, Error> {
    /// A `ConfigProto` with `gpu_options.allow_growth`. By default a session takes all of each GPU's memory.
    const CONFIG: [u8; 4] = [6 << 3 | 2, 2, 4 << 3, 1];
    checked(|_| ())?;
    // SAFETY: each handle is used only while it is live, and freed once.
    unsafe {
        let (options, graph) = (TF_NewSessionOptions(), TF_NewGraph());
        let session = checked(|status| TF_SetConfig(options, CONFIG.as_ptr().cast(), CONFIG.len(), status))
            .and_then(|()| checked(|status| TF_NewSession(graph, options, status)));
        TF_DeleteSessionOptions(options);
        TF_DeleteGraph(graph);
        let session = session?;
        let list = checked(|status| TF_SessionListDevices(session, status));
        checked(|status| TF_DeleteSession(session, status))?;
        let list = list?;
        let device = |index| {
            let name = copy_text(checked(|status| TF_DeviceListName(list, index, status))?);
            Ok(Device { name, kind: copy_text(checked(|status| TF_DeviceListType(list, index, status))?) })
        };
        let devices = (0..TF_DeviceListCount(list)).map(device).collect();
        TF_DeleteDeviceList(list);
        devices
    }
}

impl Report {
    /// Returns the entry for a device type, such as `GPU`, if the report has one.
    pub fn backend(&self, kind: &str) -> Option<&BackendReport> {
        self.backends.iter().find(|backend| backend.name == device_type(kind))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "built against TensorFlow {}+{} in {:?}",
            self.built_version, self.built_variant, self.built_lib_dir
        )?;
        writeln!(f, "loaded TensorFlow {} from {:?}", self.loaded_version, self.loaded_path)?;
        write!(f, "backend  installed  registered  usable  kernels  devices")?;
        for BackendReport { name, installed, registered, usable } in &self.backends {
            let [installed, registered, usable] =
                [installed, registered, usable].map(|fact| if *fact { "yes" } else { "no" });
            let kernels = self.kernels.get(name).unwrap_or(&0);
            let devices = self.devices.iter().filter(|device| device.kind == *name).count();
            write!(f, "\n{name:<8} {installed:<11}{registered:<12}{usable:<8}{kernels:<9}{devices}")?;
        }
        Ok(())
    }
}
