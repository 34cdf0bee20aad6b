//! Loads libtorch for a program that calls its stable ABI, which needs no shim.

use super::{Error, Library, Loader};
use crate::stable::library;
use tensorlink_locate::{Backend, Error as Message};

fn refusal(error: crate::stable::Error) -> Error {
    Error::failed(Message::new(error.message().lines().next().unwrap_or_default()).help("use a newer libtorch"))
}

#[cfg(not(torch_loaded))]
pub(super) fn load(loader: &Loader) -> Result<Library, Error> {
    use tensorlink_locate::{Env, search::Findable, torch::Libraries};
    loader.say("libtorch is linked");
    let libtorch = library::get().map_err(refusal)?;
    let backends: Vec<_> = Backend::ALL.iter().copied().filter(|backend| has_backend(libtorch, *backend)).collect();
    // The files say more than the ABI does, where they can be read.
    let files = Libraries::read(&Env::default(), &libtorch.path.with_file_name(""), None, "the link").ok();
    let variant = backends.last().unwrap_or(&Backend::Cpu).name().to_owned();
    let (variant, installed) = files.map_or((variant, backends.clone()), |files| (files.variant, files.backends));
    Ok(Library {
        name: tensorlink_locate::Package::TORCH.title,
        path: libtorch.path.clone(),
        version: libtorch.release(),
        variant,
        backends: backends.into_iter().map(Backend::name).collect(),
        source: "the link".into(),
        passed_over: Vec::new(),
        installed,
    })
}

/// Returns whether the process has a function that only this backend's kernels bring.
#[cfg(not(torch_loaded))]
fn has_backend(libtorch: &library::Libtorch, backend: Backend) -> bool {
    let is_rocm = libtorch.path.with_file_name("libtorch_hip.so").exists();
    let device = match backend {
        Backend::Cuda if is_rocm => return false,
        Backend::Rocm if is_rocm => Backend::Cuda,
        other => other,
    };
    libtorch.function(&format!("aoti_torch_{}_mm_out", device.name())).is_some()
}

#[cfg(torch_loaded)]
pub(super) fn load(loader: &Loader) -> Result<Library, Error> {
    let plan = loader.plan(&|libraries, graph| match graph {
        Some(graph) => super::libraries::LoadedSymbols::read(graph)?.check_one_release(),
        None => check_release(libraries),
    })?;
    loader.open(&plan)?;
    let libtorch = library::adopt(plan.library.path.clone());
    libtorch.check().map_err(refusal)?;
    let backends = plan.backends.into_iter().map(Backend::name).collect();
    Ok(Library { backends, version: libtorch.release(), ..plan.library })
}

/// Fails if the files are of a release that is too old. Those that state none are judged by a function that 2.10 brought.
#[cfg(torch_loaded)]
fn check_release(libraries: &tensorlink_locate::torch::Libraries) -> Result<(), Message> {
    let (major, minor) = library::OLDEST;
    let has_abi = libraries.main.as_ref().map_or(Ok(false), |main| main.defines(b"torch_call_dispatcher"))?;
    let found = match libraries.version {
        Some(version) if version.series() < library::OLDEST => version.to_string(),
        _ if has_abi => return Ok(()),
        _ => "older than 2.10".to_owned(),
    };
    Err(Message::new(format_args!("it is {found}, and this program needs {major}.{minor} or later")))
}
