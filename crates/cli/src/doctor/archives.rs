//! Describes a static libtorch: how it was built, what it needs, and whether a list of operators works on it.

use crate::framework::Install;
use crate::output::shown;
use serde_json::{Value, json};
use std::path::PathBuf;
use tensorlink_build::torch::{self, BuiltWith};
use tensorlink_locate::one_line;

pub struct Archives {
    built_with: BuiltWith,
    /// The other libraries that a build links, if the build takes this install and can link it.
    needs: Option<Vec<PathBuf>>,
    /// Why a list of operators does not work, if it does not.
    list_problem: Option<String>,
}

impl Archives {
    /// Returns `None` unless the install is a static libtorch.
    pub fn of(install: &Install) -> Option<Self> {
        let torch = install.torch().filter(|torch| torch.is_static)?;
        let list_problem = torch::check_for_lists(torch).err().map(|error| {
            let reason = error.evidence().find(|(label, _)| *label == "reason");
            let cause = reason.map_or(error.cause(), |(_, reason)| reason);
            error.advice().take(1).fold(cause.to_owned(), |line, help| format!("{line}; {help}"))
        });
        Some(Self { built_with: torch.built_with().clone(), needs: install.needs.clone(), list_problem })
    }

    pub fn lines(&self) -> Vec<String> {
        let mut lines = vec![format!("built with: {}", one_line(&self.built_with.to_string()))];
        match self.needs.as_deref() {
            Some([]) => lines.push("needs: no other library".into()),
            needs => lines.extend(needs.unwrap_or_default().iter().map(|path| format!("needs: {}", shown(path)))),
        }
        lines.push(match &self.list_problem {
            Some(problem) => format!("a list of operators does not work: {}", one_line(problem)),
            None => "a list of operators works".into(),
        });
        lines
    }

    pub fn json(&self) -> Value {
        let BuiltWith { build_type, compiler, blas, lapack, has_openmp, instruction_sets, .. } = &self.built_with;
        json!({
            "build_type": build_type,
            "compiler": compiler,
            "blas": blas,
            "lapack": lapack,
            "openmp": has_openmp,
            "instruction_sets": instruction_sets,
            "needs": self.needs.as_ref().map(|paths| paths.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>()),
            "lists_work": self.list_problem.is_none(),
            "list_problem": self.list_problem,
        })
    }
}
