//! What to link of an install, given the user's settings.

use super::install::TESTED;
use super::{Backend, Dependency, Install, locate};
use crate::extras::Extras;
use crate::search::Choice;
use crate::{Directives, Env, Error, Link, LinkPlan, Result, torch, vars};
use tensorlink_inspect::Format;

/// The name of the link, and so the start of its files' names.
const NAME: &str = "tensorflow";

/// Everything that is decided about linking TensorFlow in one build.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Recipe {
    /// The install that was chosen.
    pub install: Install,
    /// How it is linked.
    pub plan: LinkPlan,
    /// What the user should know, though the build goes on.
    pub warnings: Vec<String>,
}

impl Recipe {
    /// Locates TensorFlow, checks it against the settings and plans the link. It writes nothing.
    pub fn from_env(env: &Env) -> Result<Self> {
        let (required, extras) = (Backend::list(env, vars::REQUIRE, NAME)?, Extras::from_env(env, NAME)?);
        let Choice { install, mut warnings } = locate::choose(env)?;
        if let Some(backend) = required.into_iter().find(|backend| !install.backends.contains(backend)) {
            let others = locate::detected(env).unwrap_or_default();
            let other = others.iter().find(|other| other.backends.contains(&backend));
            return Err(backend.lacking(env, &install, &install.backends, other));
        }
        let [oldest, newest] = TESTED;
        if !(oldest..=newest).contains(&install.version.series()) {
            warnings.push(format!(
                "TensorFlow {} is outside the tested releases, {}.{} to {}.{}; trying it",
                install.version, oldest.0, oldest.1, newest.0, newest.1
            ));
        }
        // Cargo compares times, and package managers keep those of files. This changes when a wheel is replaced.
        if let Some(headers) = install.include_dir.as_ref() {
            env.watch_file(headers.join("tensorflow/c"));
        }
        // Every release has TF_NewSession, TF_NewStatus and their like, and libtorch has none of them.
        let link = Link::new(NAME).c_api("TF_NewS").alias(NAME).search_dir(&install.lib_dir);
        let plan = extras.add_to(install.libraries.iter().fold(link, Link::keep_shared), &install.lib_dir).plan(env)?;
        extras.check_symbols(&plan, &install)?;
        Ok(Self { install, plan, warnings })
    }

    /// Refuses a libtorch with which this TensorFlow would crash before `main`.
    pub fn check_beside(&self, _env: &Env, torch: &torch::Recipe) -> Result<()> {
        // Both have logging flags under plain C names, of different types. A wheel of TensorFlow exports none.
        const FLAGS: [&[u8]; 2] = [b"FLAGS_minloglevel", b"FLAGS_v"];
        let definer = |plan: &LinkPlan| {
            // Only in ELF do two libraries share a variable by its name.
            let mut objects = plan
                .loaded()
                .loaded
                .iter()
                .map(|library| &library.object)
                .filter(|object| object.format() == Format::Elf);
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

    /// Emits the plan, the warnings, and what [`Dependency`] reads.
    pub fn emit(&self, env: &Env, directives: &mut Directives) -> Result<()> {
        self.plan.emit(env, directives)?;
        self.warnings.iter().for_each(|warning| directives.push("warning", warning));
        Dependency::publish(&self.install, directives)
    }
}
