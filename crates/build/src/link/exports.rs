//! Says which symbols of a library a link offers to the program: its API, and not the code that is folded into it.

use crate::{Env, Result, files};
use std::path::Path;
use tensorlink_locate::vars;
use tensorlink_symbols::{Library, Origin, outermost_name};

/// The symbols that the files of one library offer.
#[derive(Debug, Clone)]
pub(crate) struct Exports {
    library: &'static Library,
    /// How the outermost names of the folded-in symbols that the user asks for start, in lower case.
    borrowed: Vec<String>,
    /// The sorted imports of the plug-ins that are linked from archives. They were built against all of the library.
    imported: Vec<Vec<u8>>,
}

impl Exports {
    /// Reads `TENSORLINK_BORROW`. Fails if it names a file that cannot be read.
    pub fn from_env(env: &Env, library: &'static Library, mut imported: Vec<Vec<u8>>) -> Result<Self> {
        let start = |word: &String| match word.trim_start_matches(':').split([':', '*']).next() {
            Some("all") | None => String::new(),
            Some(start) => start.to_owned(),
        };
        imported.sort_unstable();
        Ok(Self { library, borrowed: env.list(vars::BORROW)?.iter().map(start).collect(), imported })
    }

    /// Returns whether a file is one of the library's own. Any other file offers all that it has.
    pub fn covers(&self, path: &Path) -> bool {
        self.library.has_file(files::name(path).as_bytes())
    }

    /// Returns whether the program may use a symbol. A linker also exports the program's own definition of each such
    /// symbol, which then takes the place of the library's.
    pub fn offers(&self, name: &[u8], is_function: bool) -> bool {
        match self.library.origin(name) {
            Origin::Api => true,
            // The standard's variables and `type_info`s must be one in a process. Its functions come with the compiler.
            Origin::Toolchain => !is_function || self.is_asked_for(name),
            Origin::Folded => self.is_asked_for(name),
        }
    }

    fn is_asked_for(&self, name: &[u8]) -> bool {
        let is_start = |start: &String| {
            outermost_name(name).get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start.as_bytes()))
        };
        self.borrowed.iter().any(is_start) || self.imported.binary_search_by(|other| other[..].cmp(name)).is_ok()
    }
}
