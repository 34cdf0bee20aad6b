//! Loads TensorFlow, whose own API is C and needs no shim.

use super::{Library, Loader};
use tensorlink_build::Result;

const NAME: &str = "TensorFlow";

#[cfg(not(tensorflow_loaded))]
pub(super) fn load(loader: &Loader) -> Result<Library> {
    use crate::tensorflow::report::{built, loaded_path, loaded_version};
    use tensorlink_build::torch::Backend;
    loader.say("TensorFlow is linked");
    let variant = built()[1];
    let gpu = Backend::named(variant).filter(|backend| *backend != Backend::Cpu);
    let registered = gpu.filter(|_| crate::tensorflow::require_registered("GPU").is_ok());
    Ok(Library {
        name: NAME,
        path: loaded_path().into(),
        version: loaded_version(),
        variant: variant.into(),
        backends: [Backend::Cpu].into_iter().chain(registered).map(Backend::name).collect(),
        source: "the link".into(),
        passed_over: Vec::new(),
        installed: [Backend::Cpu].into_iter().chain(gpu).collect(),
    })
}

#[cfg(tensorflow_loaded)]
pub(super) fn load(loader: &Loader) -> Result<Library> {
    use crate::tensorflow::unloaded::{LOADED, SLOTS};
    let plan = loader.plan(|request| request.tensorflow())?;
    let library = loader.open(&plan)?;
    // Another thread may call meanwhile, and must be able to use the status that it gets. So that function goes last.
    let mut slots = SLOTS.to_vec();
    slots.sort_by_key(|(symbol, _)| *symbol == "TF_NewStatus");
    for (symbol, slot) in slots {
        library
            .function(symbol)
            .into_iter()
            .for_each(|address| slot.store(address, std::sync::atomic::Ordering::Release));
    }
    let lib_dir = plan.main.parent().unwrap_or(&plan.main).display().to_string();
    LOADED.get_or_init(|| [plan.version.clone(), plan.variant.clone(), lib_dir]);
    Ok(Library::of(NAME, plan))
}

/// Whether the TensorFlow of this process has a function of this module, such as `TF_TensorIsAligned`. False before it is loaded.
///
/// A loaded one that lacks a function answers its call with zero, and with [`TF_UNIMPLEMENTED`](crate::tensorflow::TF_UNIMPLEMENTED)
/// if that takes a status.
pub fn has_function(name: &str) -> bool {
    let path = crate::tensorflow::report::loaded_path();
    let Some((_, symbol)) = crate::tensorflow::SYMBOLS.iter().find(|(own, _)| *own == name) else { return false };
    if !crate::tensorflow::is_loaded() {
        return false;
    }
    static LIBRARY: std::sync::OnceLock<Option<super::handle::Handle>> = std::sync::OnceLock::new();
    // SAFETY: it is loaded already, so no initializer runs.
    LIBRARY
        .get_or_init(|| unsafe { super::handle::Handle::open(path.as_ref(), false) }.ok())
        .is_some_and(|library| library.function(symbol).is_some())
}
