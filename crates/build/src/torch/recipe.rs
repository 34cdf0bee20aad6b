//! Decides what to link of a libtorch, given the user's settings.

use super::install::NEWEST;
use super::wishes::Wishes;
use super::{Backend, Dependency, Install, stable, torch_sys};
use crate::{Directives, Env, Error, Format, Link, LinkPlan, Result, RuntimePath, Target, Version, files, settings};
use std::path::PathBuf;
use tensorlink_locate::torch::{self, library_names};
use tensorlink_locate::{Package, vars};

/// The name of the link, which starts the names of its files.
const NAME: &str = Package::TORCH.name;
/// Functions that every release has. With these as its anchors, a program whose libtorch was replaced gets far enough to
/// say so.
const LASTING_ANCHORS: [&str; 4] = [
    "_ZN2at3cpu3sinERKNS_6TensorE",
    "_ZN2at4cuda3sinERKNS_6TensorE",
    "_ZN3c104cuda12device_countEv",
    "_ZN3c106detail14torchCheckFailEPKcS2_jS2_",
];

/// Everything that is decided about linking libtorch in one build.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Recipe {
    /// The install that was chosen.
    pub install: Install,
    /// The install's backends that are linked.
    pub backends: Vec<Backend>,
    /// The groups of registrars that are linked. A shared link has none.
    pub static_groups: Vec<&'static str>,
    /// ATen's operators that are linked, if `TENSORLINK_STATIC_OPS` limits them. A shared link has all.
    pub static_operators: Option<Vec<String>>,
    /// The plan for linking the install.
    pub plan: LinkPlan,
    /// The warnings about the choice of the install.
    pub warnings: Vec<String>,
}

impl Recipe {
    /// Locates libtorch and plans the link. It writes nothing, unless it must first build `LIBTORCH_SOURCE`. Fails if a
    /// setting is wrong, if no install is found, or if the install lacks a required backend or a library that it needs.
    #[cfg(feature = "torch")]
    pub fn from_env(env: &Env) -> Result<Self> {
        Self::with_callers(env, &|_| None)
    }

    /// Works like [`from_env`](Self::from_env), for a crate with C++ of its own, which `callers` returns. A link with a
    /// list of operators compiles that code, and keeps the parts of libtorch that it needs.
    #[cfg(feature = "torch")]
    pub fn with_callers(env: &Env, callers: &dyn Fn(&Install) -> Option<crate::Shim>) -> Result<Self> {
        Self::planned_by(env, &|wishes, link, install| match install.is_static {
            true => super::static_link::plan(env, wishes, link, install, callers),
            false => Self::plan_shared(env, wishes, link, install),
        })
    }

    /// Locates libtorch and plans the link of a program that calls the stable ABI of the release `oldest`. It also fails
    /// if the install is older or static. Unless the program `has_cxx` too, it is given no C++ runtime.
    pub fn for_stable_abi(env: &Env, oldest: Version, has_cxx: bool) -> Result<Self> {
        Self::planned_by(env, &|wishes, link, install| {
            stable::check(env, &install, oldest)?;
            let link = if has_cxx { link } else { link.c_api(stable::anchors(&LASTING_ANCHORS)) };
            Self::plan_shared(env, wishes, link, install)
        })
    }

    /// Chooses the install, has `plan` add its libraries to an empty link, and checks the result.
    fn planned_by(env: &Env, plan: &dyn Fn(&Wishes, Link, Install) -> Result<Self>) -> Result<Self> {
        // Every setting is read before the search, so that a wrong one is an error even where no install is found.
        let wishes = Wishes::read(env)?;
        let built_here = from_source(env)?;
        let is_built_here = built_here.is_some();
        let (install, warnings) = choose(env, built_here)?;
        watch(env, &install);
        wishes.check(env, &install)?;

        let exports = wishes.extras.exports(env, &settings::TORCH)?;
        let link = Link::new(NAME).prefer_anchors(&LASTING_ANCHORS).exports(exports);
        let link = torch::search_dirs(env, &install.lib_dir).into_iter().fold(link, Link::search_dir);
        let mut recipe = plan(&wishes, link, install)?;
        recipe.warnings = warnings;
        recipe.check_torch_sys(env)?;
        wishes.extras.check_symbols(&recipe.plan, &settings::TORCH, &recipe.install)?;
        let missing_files = recipe.plan.missing_files();
        missing_files.require(&wishes.required).map_err(|error| error.via(env.quote(vars::REQUIRE)))?;
        recipe.warnings.extend(missing_files.warnings(&recipe.backends));
        if is_built_here {
            env.unwatch_below(recipe.install.root());
        }
        Ok(recipe)
    }

    fn plan_shared(env: &Env, wishes: &Wishes, link: Link, install: Install) -> Result<Self> {
        let backends = wishes.backends_of(&install);
        let link = shared_link(env, link, &install, &backends)?;
        let plan = wishes.extras.add_to(link, &settings::TORCH, &install.lib_dir).plan(env)?;
        Ok(Self { plan, install, backends, static_groups: Vec::new(), static_operators: None, warnings: Vec::new() })
    }

    /// Fails, or makes the link fail, if the project's torch-sys would take another libtorch.
    fn check_torch_sys(&mut self, env: &Env) -> Result<()> {
        let Some(lock) = torch_sys::Lock::read(env) else { return Ok(()) };
        let install = &self.install;
        if let Some(other) = lock.other_choice(env, install) {
            let message = format!(
                "tensorlink-sys takes the libtorch in {install}, but torch-sys takes {other}. Set LIBTORCH to the absolute path of the folder with lib and include, and unset its other forms. Or {}",
                torch_sys::ADAPTER_ADVICE
            );
            // Cargo hides warnings from most users. Cargo.lock cannot tell whether one program has both crates, so on
            // Linux only a link that has torch-sys's -ltorch fails. The other systems' linkers cannot be made to say why.
            if install.format != Format::Elf {
                return Err(Error::new(message));
            }
            self.plan.refuse(NAME, &message);
            self.warnings.push(message);
        }
        self.warnings.extend(lock.other_release(env, install));
        Ok(())
    }

    /// Returns what a program should know about its build, for its own messages and for `cargo tensorlink verify`.
    pub fn record(&self) -> torch::Record {
        let Install { version, variant, lib_dir, backends, format, arch, is_static, .. } = &self.install;
        // The system follows `..` from the real folder, so the way starts there if the library lies outside the link to it.
        let real_dir = lib_dir.canonicalize().unwrap_or_else(|_| lib_dir.clone());
        let way = |path: &PathBuf| {
            Some(files::relative(path, lib_dir))
                .filter(|way| lib_dir.join(way).exists())
                .unwrap_or_else(|| files::relative(path, &real_dir))
        };
        let has_cuda = self.backends.contains(&Backend::Cuda) && !is_static;
        let kernels = has_cuda.then(|| torch::cuda_kernels(lib_dir, *format, variant)).flatten();
        torch::Record {
            version: *version,
            oldest: None,
            variant: variant.clone(),
            installed: backends.clone(),
            linked: self.backends.clone(),
            opens: self.plan.early().iter().map(way).collect(),
            lacks: self.plan.missing_files().warnings(&self.backends),
            gpus: kernels.map(|kernels| torch::Gpus::of(&kernels, *arch)),
            operator_count: self.static_operators.as_ref().map(Vec::len),
        }
    }

    /// Emits the plan, the warnings, and the metadata that [`Dependency`] reads. Fails if a file cannot be written.
    pub fn emit(&self, env: &Env, directives: &mut Directives) -> Result<()> {
        self.plan.emit(env, directives)?;
        self.warnings.iter().for_each(|warning| directives.push("warning", warning));
        directives.metadata("TORCH_RUNTIME_PATH", RuntimePath::of_link(env, NAME)?);
        Dependency::publish(self, directives)
    }
}

/// Returns the install to link, with the warnings about that choice.
fn choose(env: &Env, built_here: Option<torch::Install>) -> Result<(Install, Vec<String>)> {
    let (install, mut warnings) = match built_here {
        Some(install) => (install, Vec::new()),
        None => torch::choose(env).map(|choice| (choice.install, choice.warnings))?,
    };
    if install.version.series() > NEWEST {
        let (major, minor) = NEWEST;
        let version = install.version;
        warnings.push(format!("libtorch {version} is newer than {major}.{minor}, the last tested release; trying it"));
    }
    Ok((install.into(), warnings))
}

#[cfg(feature = "source")]
use super::source::install as from_source;

#[cfg(not(feature = "source"))]
fn from_source(env: &Env) -> Result<Option<torch::Install>> {
    let error = Error::new("LIBTORCH_SOURCE is set, but the feature `source` is off")
        .help("turn on that feature of tensorlink-sys, or unset LIBTORCH_SOURCE");
    env.text(vars::LIBTORCH_SOURCE)?.map_or(Ok(None), |_| Err(error))
}

fn shared_link(env: &Env, mut link: Link, install: &Install, backends: &[Backend]) -> Result<Link> {
    let file = |name: &str| install.library(name);
    for backend in install.backends.iter().rev() {
        for (index, path) in library_names(*backend).iter().map(|name| file(name)).enumerate() {
            link = match (path.exists(), backends.contains(backend)) {
                (true, true) => link.keep_shared(path),
                (true, false) => link.offer_shared(path),
                (false, true) if index == 0 => {
                    return Err(Error::new(format_args!("{} is missing", files::name(&path)))
                        .with("needed", format_args!("by {}", file("torch").display()))
                        .help("install libtorch again")
                        .help("or set TENSORLINK_BACKENDS=cpu to do without it"));
                }
                (false, _) => link,
            };
        }
    }
    if torch::uses_glog(&install.include_dir) {
        // Windows does not look beside a DLL for the DLLs that it needs.
        let beside = (install.format == Format::Pe).then(|| file("c10").with_file_name(""));
        let graph = Target::from_env(env)?
            .loader(env)?
            .library_path(Vec::from_iter(beside))
            .resolve(&[file("c10").to_string_lossy().into_owned()]);
        let paths = graph.loaded.iter().map(|library| library.object.path());
        link = paths.filter(|path| matches!(files::link_name(path), "glog" | "gflags")).fold(link, Link::keep_shared);
    }
    // cuDNN's parts, NVRTC and others are opened by name. A conda prefix has its own on PATH while it is active.
    if install.format == Format::Pe && backends.len() > 1 {
        let dlls = files::entries(&install.lib_dir).into_iter().filter(|path| files::name(path).ends_with(".dll"));
        link = dlls.fold(link, Link::dlopened);
    }
    // libtorch.so has no code, and lists only some of the other libraries, so -ltorch stands for all the kept ones.
    Ok(link.alias("torch"))
}

/// Makes cargo notice a replaced install. Package managers keep the times of files, by which cargo sees changes, so
/// folders are watched too. Folders that other packages or Python's caches write to are left out.
fn watch(env: &Env, install: &Install) {
    let root = install.root();
    env.watch_file(install.include_dir.join(torch::API_INCLUDE));
    let is_zip = root.join("build-version").is_file();
    if is_zip || root.join("version.py").is_file() || (install.is_static && !root.starts_with("/usr")) {
        env.watch_file(&install.lib_dir);
    }
    // Cargo sees that a link now points elsewhere only if it watches the link itself.
    if root.is_symlink() && !root.join("version.py").is_file() && !root.join("conda-meta").is_dir() {
        env.watch_file(root);
    }
}
