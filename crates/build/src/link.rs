//! From a wish list of libraries to a plan, and from the plan to files and directives.

use crate::shared::{self, Pin, anchor};
use crate::target::Target;
use crate::text::path_text;
use crate::{Directives, Env, Error, Result, files};
use std::path::{Path, PathBuf};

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
}

/// How a [`Link`] will be made. Nothing has been written yet.
#[derive(Debug, Clone)]
pub struct LinkPlan {
    name: String,
    pins: Vec<Pin>,
    aliases: Vec<String>,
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
        if let Some(path) = self.kept.iter().chain(&self.offered).find(|path| !path.is_absolute()) {
            return Err(Error::new(format_args!("{} is not an absolute path", path.display())));
        }
        if Target::from_env(env)?.crt_static && !self.kept.is_empty() {
            let error = Error::new("+crt-static makes a program that cannot load shared libraries");
            let error = self.kept.iter().fold(error, |error, path| error.with("shared", path.display()));
            return Err(error.help("build with -C target-feature=-crt-static, or provide these as archives"));
        }
        let mut warnings = Vec::new();
        let pins = shared::plan(env, &self.kept, &self.offered, &self.search_dirs, &mut warnings)?;
        Ok(LinkPlan { name: self.name.clone(), pins, aliases: self.aliases.clone(), warnings })
    }
}

impl LinkPlan {
    /// The shared libraries, kept ones first.
    pub fn pins(&self) -> &[Pin] {
        &self.pins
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
    /// The crate must include `<name>-anchors.rs`. `<name>-link.rsp` is a response
    /// file for a C compiler that links a Rust staticlib; dependents get its path
    /// as `DEP_<links>_<NAME>_LINK_ARGS`.
    pub fn emit(&self, env: &Env, directives: &mut Directives) -> Result<()> {
        let out_dir = env.out_dir()?;
        let dir = out_dir.join(format!("{}-link", self.name));
        files::reset_dir(&dir)?;
        files::write(&out_dir.join(format!("{}-anchors.rs", self.name)), anchor::rust_source(&self.anchors()))?;
        directives.link_search(&dir)?;
        let mut c_args = vec![format!("-L{}", path_text(&dir)?)];

        let pins = self.write_pins(&dir)?;
        c_args.push("-Wl,--push-state,--no-as-needed".to_owned());
        for name in &pins {
            directives.push("rustc-link-lib", format_args!("dylib={name}"));
            c_args.push(format!("-l{name}"));
        }
        c_args.push("-Wl,--pop-state".to_owned());
        directives.push("rustc-link-lib", "dylib=stdc++");
        c_args.extend(["-lstdc++", "-lutil", "-lrt", "-lpthread", "-lm", "-ldl"].map(String::from));

        let response_file = out_dir.join(format!("{}-link.rsp", self.name));
        files::write(&response_file, response_text(&c_args))?;
        directives.metadata(&format!("{}_LINK_ARGS", self.name.to_uppercase()), path_text(&response_file)?);
        self.warnings.iter().for_each(|warning| directives.push("warning", warning));
        Ok(())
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

/// Arguments as gcc and clang read them from `@file`.
fn response_text(args: &[String]) -> String {
    let escape = |c: char| (c.is_whitespace() || "\\'\"".contains(c)).then_some('\\').into_iter().chain([c]);
    args.iter().flat_map(|arg| arg.chars().flat_map(escape).chain(['\n'])).collect()
}
