//! Links the plug-ins that `TENSORLINK_EXTRA_LIBS` names: libraries that register operators with a host library.

use super::{Exports, Link, LinkPlan};
use crate::files::{link_name, soname};
use crate::{Env, Error, Result, Target};
use std::fmt::Display;
use std::io::Read;
use std::path::{Path, PathBuf};
use tensorlink_inspect::SharedObject;
use tensorlink_inspect::archive::Archive;
use tensorlink_locate::vars;
use tensorlink_symbols::Library;

const MAX_COUNT: usize = 256;

/// The facts about the host library that a recipe hands in.
pub(crate) struct Host {
    /// The host's own names.
    pub library: &'static Library,
    /// The `-l` name of the library that every plug-in needs, and that a process must have only once.
    pub core: &'static str,
    /// The prefixes of the file names of the host's libraries.
    pub prefixes: &'static [&'static str],
    /// The function that loads a plug-in at run time, which messages recommend.
    pub loader: &'static str,
}

#[derive(Default)]
pub(crate) struct Extras {
    pub shared: Vec<SharedObject>,
    archives: Vec<PathBuf>,
}

impl Extras {
    pub fn from_env(env: &Env, host: &Host) -> Result<Self> {
        let paths = env.paths(vars::EXTRA_LIBS)?;
        if !paths.is_empty() {
            let instead = format!("unset it, and load the library with {}", host.loader);
            Target::from_env(env)?.require_linux(vars::EXTRA_LIBS, &instead)?;
        }
        if paths.len() > MAX_COUNT {
            let cause = format!("{} names {} libraries, and the limit is {MAX_COUNT}", vars::EXTRA_LIBS, paths.len());
            return Err(Error::new(cause));
        }
        let (mut extras, mut seen) = (Self::default(), Vec::new());
        for path in paths {
            let real = path.canonicalize().ok();
            if !seen.contains(&real) {
                extras.add(path, host).map_err(|error| error.via(env.describe(vars::EXTRA_LIBS)))?;
                seen.push(real);
            }
        }
        Ok(extras)
    }

    /// Keeps only the plug-ins whose imported symbols pass `is_wanted`.
    pub fn retain(&mut self, is_wanted: impl Fn(Vec<&[u8]>) -> bool) {
        self.shared.retain(|object| is_wanted(object.imports().unwrap_or_default()));
        // An archive that cannot be read is kept, so that the plan reports it.
        self.archives.retain(|path| Archive::open(path).map_or(true, |archive| is_wanted(imports(&archive))));
    }

    fn add(&mut self, path: PathBuf, host: &Host) -> Result<()> {
        match &magic(&path)?[..] {
            b"!<arch>\n" | b"!<thin>\n" => self.archives.push(path),
            [0x7f, b'E', b'L', b'F', ..] => {
                let library = SharedObject::open(path)?;
                let is_twin =
                    |other: &&SharedObject| soname(other) == soname(&library) || other.bytes() == library.bytes();
                if let Some(twin) = self.shared.iter().find(is_twin) {
                    return Err(Error::new("one operator library is named twice, which would abort the program")
                        .with("first", twin.path().display())
                        .with("second", library.path().display())
                        .help(format_args!(
                            "name one of them; if they only share their name, load the other with {}",
                            host.loader
                        )));
                }
                self.shared.push(library);
            }
            _ => return Err(not_a_library(&path)),
        }
        Ok(())
    }

    /// Returns the symbols that a link of the host offers. Fails if a setting is wrong.
    pub fn exports(&self, env: &Env, host: &Host) -> Result<Exports> {
        let mut imported = Vec::new();
        for path in &self.archives {
            imported.extend(imports(&Archive::open(path)?).into_iter().map(<[u8]>::to_vec));
        }
        Exports::from_env(env, host.library, imported)
    }

    /// Adds the plug-ins to a link, with the host's libraries in `lib_dir` that they need. If one of those were not
    /// linked by its path, the loader could take it from another install.
    pub fn add_to(&self, link: Link, host: &Host, lib_dir: &Path) -> Link {
        let needed = self.shared.iter().flat_map(SharedObject::needed);
        let own = needed
            .filter(|name| host.prefixes.iter().any(|start| name.starts_with(start)))
            .map(|name| lib_dir.join(name));
        let link = own.filter(|path| path.exists()).fold(link, Link::keep_shared);
        let shared = self.shared.iter().map(SharedObject::path);
        let link = shared.fold(link, |link, path| link.keep_shared(path).search_dir(path.with_file_name("")));
        self.archives.iter().fold(link, |link, path| link.keep_ungrouped_archive(path))
    }

    /// Fails if a plug-in was built for another release than `install`. The linker sees only pins, and would not notice.
    pub fn check_symbols(&self, plan: &LinkPlan, host: &Host, install: &dyn Display) -> Result<()> {
        let cores: Vec<_> =
            plan.loaded().iter().map(SharedObject::path).filter(|path| link_name(path) == host.core).collect();
        if let ([_, ..], [first, second, ..]) = (&self.shared[..], &cores[..]) {
            return Err(Error::new(format_args!(
                "a library in {} would bring a second {}",
                vars::EXTRA_LIBS,
                host.library.title
            ))
            .with("first", first.display())
            .with("second", second.display())
            .help(format_args!("use a build of it for {install}")));
        }
        for library in &self.shared {
            let mut open = library.imports()?;
            open.sort_unstable();
            for other in plan.loaded() {
                let defined = other.defined_among(&open)?;
                open.retain(|name| defined.binary_search(name).is_err());
            }
            // A library that this machine lacks may define any C name.
            if let Some(name) = open.iter().find(|name| !plan.shared.has_unseen_libraries || name.starts_with(b"_Z")) {
                return Err(Error::new(format_args!(
                    "{} does not fit this {}",
                    library.path().display(),
                    host.library.title
                ))
                .with("needs", format_args!("{}, which no linked library has", String::from_utf8_lossy(name)))
                .with("library", install)
                .help("use a build of it for this release, and one that does not need Python"));
            }
        }
        Ok(())
    }
}

fn imports(archive: &Archive) -> Vec<&[u8]> {
    let symbols = archive.members().filter_map(|member| member.object().ok()??.symbols().ok());
    symbols.flat_map(|symbols| symbols.undefined).collect()
}

/// Returns the first bytes of a regular file.
fn magic(path: &Path) -> Result<Vec<u8>> {
    if !path.metadata().map_err(Error::io("read", path))?.is_file() {
        return Err(not_a_library(path));
    }
    let mut bytes = Vec::new();
    std::fs::File::open(path).and_then(|file| file.take(8).read_to_end(&mut bytes)).map_err(Error::io("read", path))?;
    Ok(bytes)
}

fn not_a_library(path: &Path) -> Error {
    Error::new(format_args!("{} is neither a shared library nor an archive", path.display()))
        .help("name the .so or .a file that has the operators; a file that lists such paths goes after an @")
}
