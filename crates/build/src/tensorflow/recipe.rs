//! Decides what to link of a TensorFlow, given the user's settings.

use super::{Dependency, Install};
use crate::{Directives, Env, Error, Format, Link, LinkPlan, Result, settings};
use std::collections::BTreeSet;
use tensorlink_inspect::SharedObject;
use tensorlink_locate::search::{self, Choice};
use tensorlink_locate::{Package, vars};

const PACKAGE: &Package = &Package::TENSORFLOW;
/// The oldest and the newest series that have been tested.
const TESTED: [(u32, u32); 2] = [(2, 12), (2, 22)];

/// Everything that is decided about linking TensorFlow in one build.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Recipe {
    /// The install that was chosen.
    pub install: Install,
    /// The plan for linking the install.
    pub plan: LinkPlan,
    /// The warnings about the choice of the install.
    pub warnings: Vec<String>,
    /// The sorted names of the C functions that the install exports.
    functions: Vec<String>,
}

impl Recipe {
    /// Locates TensorFlow and plans the link, and writes nothing. Fails if a setting is wrong, if no install is found, or
    /// if the install lacks a required backend or a library that it needs.
    pub fn from_env(env: &Env) -> Result<Self> {
        let (required, extras) = (settings::backends(env, vars::REQUIRE, PACKAGE)?, settings::extras(env, PACKAGE)?);
        crate::check_spelling(env)?;
        let Choice { install, mut warnings, .. } = tensorlink_locate::tensorflow::choose(env)?;
        if let Some(backend) = required.iter().copied().find(|backend| !install.backends.contains(backend)) {
            let mut others = search::all::<Install>(env, &[])?.into_iter().filter_map(|found| found.install.ok());
            let other = others.find(|other| other.backends.contains(&backend));
            let other = other.as_ref().map(|other| (other as _, other.lib_dir.as_path()));
            return Err(settings::lacking(env, PACKAGE, backend, (&install, &install.backends), other));
        }
        let [oldest, newest] = TESTED;
        if !(oldest..=newest).contains(&install.version.series()) {
            warnings.push(format!(
                "TensorFlow {} is outside the tested releases, {}.{} to {}.{}; trying it",
                install.version, oldest.0, oldest.1, newest.0, newest.1
            ));
        }
        // Package managers keep the times of files, by which cargo sees changes. This folder's time changes with a wheel.
        if let Some(headers) = install.include_dir.as_ref() {
            env.watch_file(headers.join("tensorflow/c"));
        }
        // Every release has TF_NewSession, TF_NewStatus and their like, and libtorch has none of them.
        let functions = Vec::from_iter(functions(&install)?);
        let anchors = functions.iter().filter(|name| name.starts_with("TF_NewS")).cloned().collect();
        let link = Link::new(PACKAGE.name).c_api(anchors).alias(PACKAGE.name);
        let link = link.exports(extras.exports(env, &settings::TENSORFLOW)?);
        let link =
            tensorlink_locate::tensorflow::library_dirs(&install.lib_dir).into_iter().fold(link, Link::search_dir);
        let link = install.libraries.iter().fold(link, Link::keep_shared);
        let plan = extras.add_to(link, &settings::TENSORFLOW, &install.lib_dir).plan(env)?;
        extras.check_symbols(&plan, &settings::TENSORFLOW, &install)?;
        // The usual wheel has GPU kernels and no CUDA libraries, which harms only those who want a GPU.
        plan.missing_files().require(&required).map_err(|error| error.via(env.quote(vars::REQUIRE)))?;
        warnings.extend(plan.missing_files().warnings(&required));
        Ok(Self { install, plan, warnings, functions })
    }

    /// Fails if this TensorFlow and that libtorch, in one program, would crash before `main`.
    #[cfg(feature = "torch-stable")]
    pub fn check_beside(&self, _env: &Env, torch: &crate::torch::Recipe) -> Result<()> {
        // Both libraries may define logging flags with these names but different types. TensorFlow's wheel exports none.
        const FLAGS: [&[u8]; 2] = [b"FLAGS_minloglevel", b"FLAGS_v"];
        let definer = |plan: &LinkPlan| {
            // Only in ELF do two libraries share a variable by its name.
            let mut objects = plan.loaded().iter().filter(|object| object.format() == Format::Elf);
            objects.find(|object| object.defined_among(&FLAGS).is_ok_and(|names| !names.is_empty())).cloned()
        };
        match (definer(&torch.plan), definer(&self.plan)) {
            (Some(first), Some(second)) if first.path() != second.path() => Err(Error::new(
                "this libtorch and this TensorFlow would crash in one program: both define the variable FLAGS_v",
            )
            .with("first", first.path().display())
            .with("second", second.path().display())
            .help("set TENSORFLOW_DIR to a pip wheel of TensorFlow")),
            _ => Ok(()),
        }
    }

    /// Emits the plan, the warnings, and the metadata that [`Dependency`] reads. Fails if a file cannot be written.
    pub fn emit(&self, env: &Env, directives: &mut Directives) -> Result<()> {
        self.plan.emit(env, directives)?;
        self.warnings.iter().for_each(|warning| directives.push("warning", warning));
        Dependency::publish(&self.install, &self.functions, directives)
    }
}

/// Lists the C API in one pass over the exports, of which TensorFlow has hundreds of thousands.
fn functions(install: &Install) -> Result<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    for path in &install.libraries {
        SharedObject::open_any(path)?.find_export(|export| {
            if let [b'T', b'F', b'_' | b'E', ..] = export.name {
                names.insert(String::from_utf8_lossy(export.name).into_owned());
            } else if let Some([_, _, b'T', b'F', b'E', b'_', ..]) = export.name.strip_prefix(b"_ZN10tensorflow") {
                // DLPack's functions have C++ names: two digits of length, then the name.
                let text = String::from_utf8_lossy(&export.name["_ZN10tensorflow".len()..]);
                let name = text.get(..2).and_then(|digits| text.get(2..2 + digits.parse::<usize>().ok()?));
                names.extend(name.filter(|name| name.contains("DL")).map(str::to_owned));
            }
            None::<()>
        })?;
    }
    Ok(names)
}
