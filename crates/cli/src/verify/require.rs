//! Compares the backends that the user requires with the backends that the program has.

use super::facts::Linked;
use crate::Error;
use crate::finding::Finding;
use crate::framework::Framework;
use clap::ValueEnum;
use tensorlink_locate::Backend;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Requirement {
    /// The library that must have the backend. `None` means every library that the program links.
    pub library: Option<Framework>,
    pub backend: Backend,
}

impl Requirement {
    /// Parses a list in the syntax of `TENSORLINK_REQUIRE`.
    pub fn list(text: &str) -> Result<Vec<Self>, String> {
        let words = text.split([',', ';', ' ', '"', '\'']).map(str::trim).filter(|word| !word.is_empty());
        let list: Option<Vec<_>> = words.map(|word| Self::parse(&word.to_lowercase())).collect();
        // Reject an empty list, so that an unset variable in a CI script cannot turn the check off.
        list.filter(|list| !list.is_empty())
            .ok_or_else(|| "use any of cpu, cuda, rocm, xpu and mps; for one library alone, as in torch:cuda".into())
    }

    fn parse(word: &str) -> Option<Self> {
        Some(match word.split_once(':') {
            Some((library, backend)) => {
                Self { library: Some(Framework::from_str(library, true).ok()?), backend: Backend::named(backend)? }
            }
            None => Self { library: None, backend: Backend::named(word)? },
        })
    }
}

/// Adds findings that explain why backends are absent. The finding is an error if the backend is required.
pub fn check(required: &[Requirement], linked: &[Linked], findings: &mut Vec<Finding>) {
    let applies = |wish: &Requirement, one: &Linked| wish.library.is_none_or(|library| library == one.library);
    for one in linked {
        for facts in &one.backends {
            let is_required = required.iter().any(|wish| applies(wish, one) && wish.backend == facts.backend);
            let graded = |reason: &Finding| Finding { is_error: reason.is_error || is_required, ..reason.clone() };
            findings.extend(facts.reasons.iter().map(graded));
        }
    }
    for (_, wish) in required.iter().enumerate().filter(|(index, wish)| !required[..*index].contains(wish)) {
        let subjects: Vec<_> = linked.iter().filter(|one| applies(wish, one)).collect();
        if subjects.is_empty() {
            let library = wish.library.map_or("libtorch or TensorFlow", Framework::title);
            let error =
                Error::new(format_args!("{} is required, but the file shows no link to {library}", wish.backend))
                    .help("if a crate should link it, name that crate in the source, as in `use tensorlink_sys as _;`")
                    .help("what a program opens by itself at run time cannot be read from its file");
            findings.push(Finding::error("not-linked", error));
        }
        findings.extend(subjects.into_iter().filter_map(|one| unmet(one, wish.backend)));
    }
}

fn unmet(one: &Linked, backend: Backend) -> Option<Finding> {
    let (facts, title) = (one.backend(backend), one.library.title());
    if facts.is_some_and(|facts| !facts.reasons.is_empty()) {
        return None;
    }
    let (code, cause, help) = match facts.map_or(Some(false), |facts| facts.registered()) {
        Some(true) => return None,
        _ if facts.is_some_and(|facts| facts.is_left_out) => {
            let help = format!("unset TENSORLINK_BACKENDS or add {} to it, and build again", backend.name());
            ("left-out-by-setting", "it was left out by TENSORLINK_BACKENDS".to_owned(), help)
        }
        Some(false) => {
            let install = format!("install a {backend} build, as `cargo tensorlink fetch` can");
            let help = format!("{install}; set {} to it, and build again", one.library.setting());
            ("not-installed", format!("this {title} does not have it"), help)
        }
        None => {
            let help = "mend any other error first; then, on Linux, try --run".to_owned();
            ("cannot-know", format!("the files do not show whether {title} will have it"), help)
        }
    };
    let error = Error::new(format_args!("{backend} is required, but {cause}"));
    Some(Finding::error(code, error.with_each("library", one.path.as_ref().map(|path| path.display())).help(help)))
}
