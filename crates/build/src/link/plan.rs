//! A planned link, and the files and directives that carry it out.

use super::archives::{Registrar, StaticPlan};
use super::inputs::{self, Input};
use super::preinit;
use super::shared::{Pin, SharedPlan, anchor};
use crate::cargo::path_text;
use crate::{Directives, Env, Format, Result, Target, files};
use std::path::{Path, PathBuf};
use tensorlink_inspect::SharedObject;
use tensorlink_locate::dlopened::MissingFiles;

/// The plan for a [`Link`](crate::Link). Making it writes nothing, and [`emit`](Self::emit) carries it out.
#[derive(Debug, Clone)]
pub struct LinkPlan {
    pub(super) name: String,
    pub(super) shared: SharedPlan,
    pub(super) statics: StaticPlan,
    pub(super) aliases: Vec<String>,
    /// A name that no other crate may link, and the message for one that does.
    pub(super) refused: Option<(String, String)>,
    /// The function that a program calls before any library is initialized.
    pub(super) preinit: Option<String>,
    /// Code that registers in place of the initializers that were removed. It is linked whole.
    #[cfg(feature = "cxx")]
    pub(crate) replacement: Option<crate::Shim>,
    pub(super) needs_cxx_runtime: bool,
    pub(super) warnings: Vec<String>,
}

impl LinkPlan {
    /// Returns the static archives: the kept ones, then those that they need.
    pub fn archives(&self) -> &[PathBuf] {
        &self.statics.archives
    }

    /// Returns the archives and the shared libraries that were chosen for what the kept archives need.
    pub fn suppliers(&self) -> Vec<PathBuf> {
        self.statics.suppliers().cloned().collect()
    }

    /// Returns the registrars of the kept archives, in link order, whether their group is wanted or not.
    pub fn registrars(&self) -> &[Registrar] {
        &self.statics.registrars
    }

    /// Returns the shared libraries, kept ones first.
    pub fn pins(&self) -> &[Pin] {
        &self.shared.pins
    }

    /// Makes the link fail with this message if another crate adds `-l<name>` to it. This works only for ELF.
    pub(crate) fn refuse(&mut self, name: &str, message: &str) {
        self.refused = Some((name.to_owned(), message.to_owned()));
    }

    /// Has a program call this C function before any library is initialized. A shared library does not call it.
    ///
    /// It returns false, and does nothing, unless the link has shared libraries for Linux on x86-64 or AArch64.
    pub fn preinit(&mut self, function: &str) -> bool {
        let is_supported = self.loaded().first().is_some_and(preinit::supports);
        self.preinit = is_supported.then(|| function.to_owned());
        is_supported
    }

    /// Returns every shared library that a program with this link loads.
    pub(crate) fn loaded(&self) -> &[SharedObject] {
        &self.shared.loaded
    }

    /// Returns the libraries that a program should open at its start, if they are there.
    pub(crate) fn early(&self) -> &[PathBuf] {
        &self.shared.early
    }

    /// Returns what the libraries will not find when they open it after the start.
    pub(crate) fn missing_files(&self) -> &MissingFiles {
        &self.shared.missing_files
    }

    /// Returns the warnings that [`emit`](Self::emit) passes to cargo.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Returns the anchors as C++ source, to be compiled into an object that the program refers to. A C program that
    /// links a Rust staticlib needs these, because its linker never takes the object that has the Rust anchors.
    pub fn cxx_anchors(&self) -> String {
        anchor::cxx_source(&self.shared.anchors(), self.shared.format)
    }

    /// Writes the plan's files to `OUT_DIR`, and adds the directives that link them. Fails if one cannot be written.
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
        files::write(&file("anchors.rs"), anchor::rust_source(&self.shared.anchors(), self.shared.format))?;
        files::write(&file("registrars.tsv"), self.statics.listing())?;

        let mut inputs = self.write_archives(env, &dir)?;
        if let (Some(function), Some(like)) = (&self.preinit, self.loaded().first()) {
            inputs.extend(preinit::write(&dir, &self.name, function, like)?);
        }
        inputs.extend(self.shared.write(&dir, &self.name, &self.aliases)?.into_iter().map(Input::Pin));
        let Target { format, crt_static, .. } = Target::from_env(env)?;
        let cxx_runtime = match format {
            // MSVC's objects name their C++ runtime themselves.
            Format::Pe => None,
            Format::MachO => Some(Input::System("c++")),
            _ => Some(if crt_static { Input::Archive("stdc++".into()) } else { Input::System("stdc++") }),
        };
        inputs.extend(cxx_runtime.filter(|_| self.needs_cxx_runtime));
        if let Some((name, message)) = self.refused.as_ref().filter(|_| format == Format::Elf) {
            // The message poses as a file name: every linker names a file that it cannot find, but not all know ASSERT.
            let file = tensorlink_locate::one_line(message).replace('"', "'");
            files::write(&dir.join(format!("lib{name}.a")), format!("INPUT(\"{file}\")\n"))?;
        }
        directives.link_search(&dir)?;
        self.shared.stage_beside_program(env)?;
        inputs.iter().for_each(|input| directives.push("rustc-link-lib", input.for_rustc()));

        let mut arguments = inputs::arguments(&inputs, &self.shared.anchors(), format);
        // Trimmed archives link only if unused code is dropped. rustc asks for that itself, but a C compiler does not.
        #[cfg(feature = "cxx")]
        arguments.extend(self.replacement.is_some().then(|| "-Wl,--gc-sections".to_owned()));
        // A staticlib comes before these arguments, so the linker must know by then that it needs the function.
        arguments.extend(self.preinit.iter().map(|function| format!("-Wl,-u,{function}")));
        files::write(&file("link.rsp"), inputs::response_file(path_text(&dir)?, &arguments, format))?;
        files::write(&file("link.cmake"), inputs::cmake_file(&self.name, &arguments))?;
        directives.metadata(&format!("{}_LINK_ARGS", self.name.to_uppercase()), path_text(&file("link.rsp"))?);
        self.warnings.iter().for_each(|warning| directives.push("warning", warning));
        Ok(())
    }

    fn write_archives(&self, env: &Env, dir: &Path) -> Result<Vec<Input>> {
        if self.archives().is_empty() {
            return Ok(Vec::new());
        }
        let (registrars, group) = (format!("{}_registrars", self.name), format!("{}_archives", self.name));
        self.statics.write_group(env, &dir.join(format!("lib{group}.a")))?;
        self.statics.write_registrars(env, &dir.join(format!("lib{registrars}.a")))?;
        let mut inputs = vec![Input::WholeArchive(registrars)];
        #[cfg(feature = "cxx")]
        if let Some(shim) = &self.replacement {
            let name = format!("{}_replacement", self.name);
            files::link_or_copy(&shim.archive(env)?.0, &dir.join(format!("lib{name}.a")))?;
            inputs.push(Input::WholeArchive(name));
        }
        inputs.push(Input::Archive(group));
        Ok(inputs)
    }
}
