//! The operator libraries of `TENSORLINK_EXTRA_LIBS`.

use crate::search::Library;
use crate::shared::{link_name, soname};
use crate::target::Target;
use crate::{Env, Error, Link, LinkPlan, Result, vars};
use std::io::Read;
use std::path::{Path, PathBuf};
use tensorlink_inspect::SharedObject;
use tensorlink_inspect::archive::Archive;

const MAX_COUNT: usize = 256;

#[derive(Default)]
pub(crate) struct Extras {
    shared: Vec<SharedObject>,
    archives: Vec<PathBuf>,
}

impl Extras {
    /// Those for `torch` or for `tensorflow`. Where the build links both, a file is for the one that it calls.
    pub fn from_env(env: &Env, library: &str) -> Result<Self> {
        let paths = env.paths(vars::EXTRA_LIBS)?;
        if !paths.is_empty() {
            let instead = "unset it, and load the library with tl_library_load or TF_LoadLibrary";
            Target::from_env(env)?.require_linux(vars::EXTRA_LIBS, instead)?;
        }
        if paths.len() > MAX_COUNT {
            return Err(Error::new(format_args!(
                "{} names {} libraries, and the limit is {MAX_COUNT}",
                vars::EXTRA_LIBS,
                paths.len()
            )));
        }
        let (mut extras, mut seen) = (Self::default(), Vec::new());
        for path in paths {
            let real = path.canonicalize().ok();
            if !seen.contains(&real) {
                extras.add(path).map_err(|error| error.via(env.describe(vars::EXTRA_LIBS)))?;
                seen.push(real);
            }
        }
        if ["CARGO_FEATURE_TORCH", "CARGO_FEATURE_TENSORFLOW"].iter().all(|feature| env.given(feature).is_some()) {
            let is_ours =
                |imports: Vec<&[u8]>| imports.iter().any(|name| is_of_tensorflow(name)) == (library == "tensorflow");
            extras.shared.retain(|object| is_ours(object.imports().unwrap_or_default()));
            // One that cannot be read is kept, so that the plan reports it.
            extras.archives.retain(|path| Archive::open(path).map_or(true, |archive| is_ours(imports(&archive))));
        }
        let (other, its_core) =
            if library == "torch" { ("tensorflow", "tensorflow_framework") } else { ("torch", "c10") };
        let needs_other =
            |object: &&SharedObject| object.needed().iter().any(|name| link_name(name.as_ref()) == its_core);
        if let Some(object) = extras.shared.iter().find(needs_other) {
            return Err(Error::new(format_args!(
                "{} is a library for {other}, not for {library}",
                object.path().display()
            ))
            .via(env.quote(vars::EXTRA_LIBS))
            .help(format_args!("turn on the feature `{other}` of tensorlink-sys, or leave the file out")));
        }
        Ok(extras)
    }

    fn add(&mut self, path: PathBuf) -> Result<()> {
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
                        .help("name one of them; if they only share their name, load the other with tl_library_load"));
                }
                self.shared.push(library);
            }
            _ => return Err(not_a_library(&path)),
        }
        Ok(())
    }

    pub fn first_shared(&self) -> Option<&Path> {
        self.shared.first().map(SharedObject::path)
    }

    /// Adds them, and what they need of the install in `lib_dir`. For a name such as `libtorch.so`, which is
    /// not otherwise linked, the loader would take any other install that the system has.
    pub fn add_to(&self, link: Link, lib_dir: &Path) -> Link {
        let needed = self.shared.iter().flat_map(SharedObject::needed);
        let own = needed
            .filter(|name| name.starts_with("libtorch") || name.starts_with("libc10"))
            .map(|name| lib_dir.join(name));
        let link = own.filter(|path| path.exists()).fold(link, Link::keep_shared);
        let shared = self.shared.iter().map(SharedObject::path);
        let link = shared.fold(link, |link, path| link.keep_shared(path).search_dir(path.with_file_name("")));
        self.archives.iter().fold(link, |link, path| link.keep_ungrouped_archive(path))
    }

    /// The linker sees only pins, so a library for another release would otherwise fail when the program starts.
    pub fn check_symbols<L: Library>(&self, plan: &LinkPlan, install: &L) -> Result<()> {
        if self.shared.is_empty() {
            return Ok(());
        }
        let graph = plan.loaded();
        for core in ["c10", "tensorflow_framework"] {
            let paths = graph.loaded.iter().map(|library| library.object.path());
            if let [first, second, ..] = paths.filter(|path| link_name(path) == core).collect::<Vec<_>>()[..] {
                return Err(Error::new(format_args!(
                    "a library in {} would bring a second {}",
                    vars::EXTRA_LIBS,
                    L::NAME
                ))
                .with("first", first.display())
                .with("second", second.display())
                .help(format_args!("use a build of it for {install}")));
            }
        }
        for library in &self.shared {
            let mut open = library.imports()?;
            open.sort_unstable();
            for other in &graph.loaded {
                let defined = other.object.defined_among(&open)?;
                open.retain(|name| defined.binary_search(name).is_err());
            }
            // A driver, which this machine need not have, may define any C name.
            if let Some(name) = open.iter().find(|name| graph.missing.is_empty() || name.starts_with(b"_Z")) {
                return Err(Error::new(format_args!("{} does not fit this {}", library.path().display(), L::NAME))
                    .with("needs", format_args!("{}, which no linked library has", String::from_utf8_lossy(name)))
                    .with("library", install)
                    .help("use a build of it for this release, and one that does not need Python"));
            }
        }
        Ok(())
    }
}

fn is_of_tensorflow(symbol: &[u8]) -> bool {
    [&b"TF_"[..], b"TFE_", b"_ZN10tensorflow"].iter().any(|start| symbol.starts_with(start))
}

fn imports(archive: &Archive) -> Vec<&[u8]> {
    let symbols = archive.members().filter_map(|member| member.object().ok()??.symbols().ok());
    symbols.flat_map(|symbols| symbols.undefined).collect()
}

/// The first bytes of a regular file.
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
