//! The messages about files that a backend will not find when it opens them.

use super::{Dlopened, Gap};
use crate::files::{self, stem};
use crate::{Backend, Error, Result, cuda, one_line};

/// One message for each backend that lacks a needed file.
#[derive(Debug, Clone, Default)]
pub struct MissingFiles {
    /// Each such backend, with its message.
    pub errors: Vec<(Backend, Error)>,
    /// The backends for which one of the files is a library. Any other file may also be found through a setting.
    without_library: Vec<Backend>,
}

impl MissingFiles {
    /// Returns one line, with advice, for each of `backends` that lacks a file.
    pub fn warnings(&self, backends: &[Backend]) -> Vec<String> {
        let own = self.errors.iter().filter(|(backend, _)| backends.contains(backend));
        own.map(|(_, error)| one_line(&error.with_advice())).collect()
    }

    /// Fails if one of `backends` lacks a library.
    pub fn require(&self, backends: &[Backend]) -> Result<()> {
        let is_unmet = |backend| backends.contains(backend) && self.without_library.contains(backend);
        self.errors.iter().find(|(backend, _)| is_unmet(backend)).map_or(Ok(()), |(_, error)| Err(error.clone()))
    }
}

impl Dlopened {
    /// Says which needed files each backend lacks.
    pub fn missing_files(&self) -> MissingFiles {
        MissingFiles {
            errors: Backend::ALL.iter().filter_map(|backend| Some((*backend, self.error_of(*backend)?))).collect(),
            without_library: self.gaps.iter().filter(|gap| gap.is_missing_library()).map(|gap| gap.backend).collect(),
        }
    }

    fn error_of(&self, backend: Backend) -> Option<Error> {
        let is_lacking = |gap: &&Gap| gap.backend == backend && gap.is_needed && gap.instead.is_none();
        let gaps: Vec<_> = self.gaps.iter().filter(is_lacking).collect();
        let is_of_tensorflow = stem(files::name(&gaps.first()?.opener)).starts_with("tensorflow");
        let names: Vec<_> = gaps.iter().map(|gap| gap.name.as_str()).collect();
        let mut openers: Vec<_> = gaps.iter().map(|gap| format!("by {}", gap.opener.display())).collect();
        openers.dedup();

        let own = gaps.iter().find_map(|gap| gap.own.as_ref());
        let help = match (own, cuda::pip_packages(&names, None)) {
            (Some(_), _) => "bundle the program, or put the folder of that copy on LD_LIBRARY_PATH".to_owned(),
            _ if is_of_tensorflow => "to use a GPU, run `python3 -m pip install 'tensorflow[and-cuda]'`".to_owned(),
            (None, Some(packages)) => format!("install what is missing, as `python3 -m pip install {packages}` does"),
            (None, None) => "install the package that holds what is missing".to_owned(),
        };
        let cause = format!("{backend} will fail when it first opens {}", names.join(", "));
        let error = Error::new(cause).with_each("opened", openers.into_iter().take(3));
        Some(error.with_each("unseen", own.map(|own| own.path().display())).help(help))
    }
}
