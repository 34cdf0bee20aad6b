//! The parts of an install that a bundle can leave out.

/// Shared libraries that only some programs call. A stub can take the place of each.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Part {
    /// The word for it in `--without`.
    pub name: &'static str,
    /// The stems of its libraries. One that several parts list is left out only with all of them.
    pub libraries: &'static [&'static str],
    /// The starts of the names of those libraries' own functions.
    pub prefixes: &'static [&'static str],
    /// How a stub's functions fail, for the libraries whose callers cannot take a C++ exception.
    pub refusal: Option<Refusal>,
    /// The functions that only give a version. A stub's return 0.
    pub queries: &'static [&'static str],
    /// The methods of `at::Context` that a stub calls with `false` at the start, so that libtorch does without the part.
    pub switches: &'static [&'static str],
    /// A program that imports a symbol with one of these words in it may use the part, whatever its operators are.
    pub signs: &'static [&'static str],
}

/// How the functions of a library report an error.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Refusal {
    /// The library's stem.
    pub library: &'static str,
    /// The status that each function returns.
    pub status: i32,
    /// The functions that return the text of an error.
    pub describers: &'static [&'static str],
}

impl Part {
    pub(crate) const fn new(
        name: &'static str,
        libraries: &'static [&'static str],
        prefixes: &'static [&'static str],
    ) -> Self {
        Self { name, libraries, prefixes, refusal: None, queries: &[], switches: &[], signs: &[] }
    }
}

impl Refusal {
    /// The status is `ncclInvalidUsage`.
    pub(crate) const NCCL: Self =
        Self { library: "nccl", status: 5, describers: &["ncclGetErrorString", "ncclGetLastError"] };
}
