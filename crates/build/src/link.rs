//! From a wish list of libraries to a plan, and from the plan to files and directives.

use crate::archives::{self, Groups, Registrar, StaticPlan};
use crate::inputs::{self, Input};
use crate::shared::{self, Pin, anchor};
use crate::target::Target;
use crate::text::path_text;
use crate::{Directives, Env, Error, Result, files};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use tensorlink_inspect::loader::{Graph, Loader};

/// The C++ libraries that a crate wants linked.
///
/// ```no_run
/// # fn main() -> std::process::ExitCode {
/// tensorlink_build::run(|env, cargo| {
///     let link = tensorlink_build::Link::new("codecs").keep_shared("/opt/codecs/lib/libcodecs.so");
///     link.plan(env)?.emit(env, cargo)
/// })
/// # }
/// ```
///
/// The crate then has `include!(concat!(env!("OUT_DIR"), "/codecs-anchors.rs"));`.
#[derive(Debug, Clone)]
pub struct Link {
    name: String,
    kept: Vec<PathBuf>,
    offered: Vec<PathBuf>,
    aliases: Vec<String>,
    search_dirs: Vec<PathBuf>,
    archives: archives::Request,
    c_prefix: Option<&'static str>,
}

/// How a [`Link`] will be made. Nothing has been written yet.
#[derive(Debug, Clone)]
pub struct LinkPlan {
    name: String,
    pins: Vec<Pin>,
    statics: StaticPlan,
    aliases: Vec<String>,
    /// A name that no other crate may link, and why.
    refused: Option<(String, String)>,
    needs_cxx_runtime: bool,
    warnings: Vec<String>,
}

impl Link {
    /// An empty link. `name`, of letters, digits and `_`, starts the name of each file that it writes.
    pub fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            kept: Vec::new(),
            offered: Vec::new(),
            aliases: Vec::new(),
            search_dirs: Vec::new(),
            archives: archives::Request::default(),
            c_prefix: None,
        }
    }

    /// Adds a shared library, by its absolute path, that loads even if nothing calls it.
    pub fn keep_shared(mut self, path: impl Into<PathBuf>) -> Self {
        self.kept.push(path.into());
        self
    }

    /// Adds a shared library that is not linked, but is pinned if another crate links it by name.
    pub fn offer_shared(mut self, path: impl Into<PathBuf>) -> Self {
        self.offered.push(path.into());
        self
    }

    /// Adds a static archive, by its absolute path, whose registrars are linked even if nothing calls them.
    pub fn keep_archive(mut self, path: impl Into<PathBuf>) -> Self {
        self.archives.scanned.push(path.into());
        self
    }

    /// The same, for an archive to which `keep_groups` does not apply.
    pub(crate) fn keep_ungrouped_archive(mut self, path: &Path) -> Self {
        self.archives.ungrouped.push(path.to_owned());
        self.keep_archive(path)
    }

    /// Adds an archive or a shared library that is linked as usual, if the kept archives need its symbols.
    pub fn dependency(mut self, path: impl Into<PathBuf>) -> Self {
        self.archives.dependencies.push(path.into());
        self
    }

    /// Keeps only the registrars that `group_of` puts in one of the `wanted` groups.
    pub fn keep_groups(mut self, group_of: fn(&Registrar) -> &'static str, wanted: &[&'static str]) -> Self {
        self.archives.groups = Some(Groups { group_of, wanted: wanted.to_vec() });
        self
    }

    /// Says that the program calls only C functions, and so needs no C++ runtime of its own.
    /// The anchors then start with `prefix`, where they can.
    pub(crate) fn c_api(mut self, prefix: &'static str) -> Self {
        self.c_prefix = Some(prefix);
        self
    }

    /// Makes another crate's `-l<name>` stand for all the kept libraries.
    pub fn alias(mut self, name: &str) -> Self {
        self.aliases.push(name.to_owned());
        self
    }

    /// Adds a folder in which to look for needed libraries that the loader would miss.
    pub fn search_dir(mut self, dir: impl Into<PathBuf>) -> Self {
        self.search_dirs.push(dir.into());
        self
    }

    /// Reads the libraries and checks that a program will start with them.
    pub fn plan(&self, env: &Env) -> Result<LinkPlan> {
        for name in self.aliases.iter().chain([&self.name]) {
            if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
                return Err(Error::new(format_args!("{name:?} cannot name a link")).help("use letters, digits and _"));
            }
        }
        let paths = [&self.kept, &self.offered, &self.archives.scanned, &self.archives.dependencies];
        if let Some(path) = paths.into_iter().flatten().find(|path| !path.is_absolute()) {
            return Err(Error::new(format_args!("{} is not an absolute path", path.display())));
        }
        let mut warnings = Vec::new();
        let mut request = self.archives.clone();
        request.dependencies.extend(self.kept.iter().cloned());
        let statics = archives::plan(env, &request, &self.search_dirs, &mut warnings)?;
        let mut seen = HashSet::new();
        let mut is_new = |path: &&PathBuf| seen.insert(path.canonicalize().unwrap_or_else(|_| path.into()));
        let kept: Vec<_> = self.kept.iter().chain(&statics.shared).filter(&mut is_new).cloned().collect();
        let offered: Vec<_> = self.offered.iter().filter(is_new).cloned().collect();
        if Target::from_env(env)?.crt_static && !kept.is_empty() {
            let error =
                Error::new("+crt-static makes a program that cannot load libraries, but these exist only shared");
            let error = kept.iter().fold(error, |error, path| error.with("shared", path.display()));
            return Err(error.help("build with -C target-feature=-crt-static, or provide these as archives"));
        }
        // Any other C name may be of a library that was linked in, such as MKL, which the program may have elsewhere.
        let anchor_prefix = self.c_prefix.unwrap_or("_ZN");
        let needs_cxx_runtime = self.c_prefix.is_none() || !statics.archives.is_empty();
        let pins = shared::plan(env, &self.name, anchor_prefix, &kept, &offered, &self.search_dirs, &mut warnings)?;
        Ok(LinkPlan {
            name: self.name.clone(),
            pins,
            statics,
            aliases: self.aliases.clone(),
            refused: None,
            needs_cxx_runtime,
            warnings,
        })
    }
}

impl LinkPlan {
    /// The static archives: the kept ones, then those that they need.
    pub fn archives(&self) -> &[PathBuf] {
        &self.statics.archives
    }

    /// The registrars of the kept archives, in link order, whether their group is wanted or not.
    pub fn registrars(&self) -> &[Registrar] {
        &self.statics.registrars
    }

    /// The shared libraries, kept ones first.
    pub fn pins(&self) -> &[Pin] {
        &self.pins
    }

    /// Makes a link fail with this message if another crate adds `-l<name>` to it.
    pub(crate) fn refuse(&mut self, name: &str, message: &str) {
        self.refused = Some((name.to_owned(), message.to_owned()));
    }

    /// All that a program with this link loads.
    pub(crate) fn loaded(&self, env: &Env) -> Result<Graph> {
        let kept =
            self.pins.iter().filter(|pin| pin.anchor().is_some()).map(|pin| pin.path().to_string_lossy().into_owned());
        Ok(Loader::new(Target::from_env(env)?.arch)
            .resolve(&kept.chain(["libstdc++.so.6".to_owned()]).collect::<Vec<_>>()))
    }

    /// What the user should know, though the build goes on.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The anchors as C++, for an object that the shim refers to. When a C
    /// program links a Rust staticlib, the object with the Rust anchors is never pulled.
    pub fn cxx_anchors(&self) -> String {
        anchor::cxx_source(&self.anchors())
    }

    /// Writes the plan's files to `OUT_DIR`, and adds the directives that link them.
    ///
    /// The crate must include `<name>-anchors.rs`. For a C or C++ program, `<name>-link.rsp`
    /// has the same link as a response file, and `<name>-link.cmake` as a CMake target;
    /// dependents get the former's path as `DEP_<links>_<NAME>_LINK_ARGS`.
    /// `<name>-registrars.tsv` says what was kept of the archives, and why.
    pub fn emit(&self, env: &Env, directives: &mut Directives) -> Result<()> {
        let out_dir = env.out_dir()?;
        let file = |suffix: &str| out_dir.join(format!("{}-{suffix}", self.name));
        let dir = file("link");
        files::reset_dir(&dir)?;
        files::write(&file("anchors.rs"), anchor::rust_source(&self.anchors()))?;
        files::write(&file("registrars.tsv"), self.statics.listing())?;

        let mut inputs = self.write_archives(env, &dir)?;
        inputs.extend(self.write_pins(&dir)?.into_iter().map(Input::Pin));
        let cxx_runtime =
            if Target::from_env(env)?.crt_static { Input::Archive("stdc++".into()) } else { Input::System("stdc++") };
        inputs.extend(self.needs_cxx_runtime.then_some(cxx_runtime));
        directives.link_search(&dir)?;
        inputs.iter().for_each(|input| directives.push("rustc-link-lib", input.for_rustc()));

        files::write(&file("link.rsp"), inputs::response_file(path_text(&dir)?, &inputs))?;
        files::write(&file("link.cmake"), inputs::cmake_file(&self.name, &inputs))?;
        directives.metadata(&format!("{}_LINK_ARGS", self.name.to_uppercase()), path_text(&file("link.rsp"))?);
        self.warnings.iter().for_each(|warning| directives.push("warning", warning));
        Ok(())
    }

    fn write_archives(&self, env: &Env, dir: &Path) -> Result<Vec<Input>> {
        if self.archives().is_empty() {
            return Ok(Vec::new());
        }
        let (registrars, group) = (format!("{}_registrars", self.name), format!("{}_archives", self.name));
        self.statics.write_group(env, &dir.join(format!("lib{group}.a")), &dir.join("rest.a"))?;
        self.statics.write_registrars(env, &dir.join(format!("lib{registrars}.a")))?;
        Ok(vec![Input::WholeArchive(registrars), Input::Archive(group)])
    }

    fn anchors(&self) -> Vec<&str> {
        self.pins.iter().filter_map(Pin::anchor).collect()
    }

    /// Writes the pins and their scripts, and gives the `-l` names of the kept ones.
    fn write_pins(&self, dir: &Path) -> Result<Vec<String>> {
        let mut kept = Vec::new();
        for (index, pin) in self.pins.iter().enumerate() {
            let plain = pin.link_name().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            let names = pin.write(dir, &format!("{}_pin{index}_{plain}", self.name), &self.pins)?;
            // The system's libgcc_s.so is a script that also brings libgcc.a. It comes last in any link, after the pin.
            if pin.link_name() != "gcc_s" {
                redirect(dir, pin.link_name(), &names)?;
            }
            if pin.anchor().is_some() {
                kept.extend(names);
            }
        }
        for alias in self.aliases.iter().filter(|_| !kept.is_empty()) {
            redirect(dir, alias, &kept)?;
        }
        if let Some((name, message)) = &self.refused {
            // Every linker says which file it cannot find, and not every one knows ASSERT.
            let file = crate::error::one_line(message).replace('"', "'");
            files::write(&dir.join(format!("lib{name}.a")), format!("INPUT(\"{file}\")\n"))?;
        }
        Ok(kept)
    }
}

/// Writes a linker script by which any crate's `-l<name>` gets these libraries.
///
/// It is named `.a` because `cargo run` puts its folder on `LD_LIBRARY_PATH`, where a `.so` would be loaded.
fn redirect(dir: &Path, name: &str, libraries: &[String]) -> Result<()> {
    let inputs: Vec<_> = libraries.iter().map(|library| format!("-l{library}")).collect();
    files::write(&dir.join(format!("lib{name}.a")), format!("INPUT({})\n", inputs.join(" ")))
}
