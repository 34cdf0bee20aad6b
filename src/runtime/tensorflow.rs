//! Loads TensorFlow, whose own API is C and needs no shim.

use super::{Error, Library, Loader};
use tensorlink_locate::Backend;

#[cfg(not(tensorflow_loaded))]
pub(super) fn load(loader: &Loader) -> Result<Library, Error> {
    use crate::tensorflow::report::{built, loaded_path, loaded_version};
    loader.say("TensorFlow is linked");
    let variant = built()[1];
    let gpu = Backend::named(variant).filter(|backend| *backend != Backend::Cpu);
    let registered = gpu.filter(|_| crate::tensorflow::require_registered("GPU").is_ok());
    Ok(Library {
        name: tensorlink_locate::Package::TENSORFLOW.title,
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
pub(super) use loaded::load;

#[cfg(tensorflow_loaded)]
mod loaded {
    use super::super::choice::{Loadable, Parts};
    use super::*;
    use crate::tensorflow::unloaded::{LOADED, SLOTS};
    use std::path::PathBuf;
    use tensorlink_locate::tensorflow::{Install, cuda_release, library_dirs};
    use tensorlink_locate::{Env, cuda::Kernels};

    pub fn load(loader: &Loader) -> Result<Library, Error> {
        let plan = loader.plan::<Install>(&|_, _| Ok(()))?;
        let handle = loader.open(&plan)?;
        // Another thread may call meanwhile, and must be able to use any status that it gets, so TF_NewStatus goes last.
        let mut slots = SLOTS.to_vec();
        slots.sort_by_key(|(symbol, _)| *symbol == "TF_NewStatus");
        for (slot, address) in slots.into_iter().filter_map(|(symbol, slot)| Some((slot, handle.function(symbol)?))) {
            slot.store(address, std::sync::atomic::Ordering::Release);
        }
        let Library { path, version, variant, .. } = &plan.library;
        LOADED.get_or_init(|| [version.clone(), variant.clone(), path.parent().unwrap_or(path).display().to_string()]);
        Ok(Library { backends: plan.backends.into_iter().map(Backend::name).collect(), ..plan.library })
    }

    /// One library has all of TensorFlow's kernels, so no backend can be left out.
    impl Loadable for Install {
        const CORE: &[&str] = &["tensorflow", "tensorflow_cc", "tensorflow_framework"];

        fn parts(&self) -> Parts {
            Parts {
                version: self.version.to_string(),
                variant: self.variant.clone(),
                always: self.libraries.clone(),
                for_cuda: Vec::new(),
                backends: self.backends.iter().map(|backend| (*backend, self.libraries[0].clone())).collect(),
            }
        }

        fn dirs(&self, _: &Env, _: bool) -> Vec<PathBuf> {
            library_dirs(&self.lib_dir)
        }

        fn cuda(&self) -> (Option<(u32, u32)>, Option<Kernels>) {
            (cuda_release(&self.lib_dir), self.cuda_kernels())
        }
    }
}
