//! What to link of an install, given the user's settings.

use super::cmake_files::{self, Listed};
use super::install::{NEWEST, missing_part};
use super::{Backend, Dependency, Install, groups, layout, locate, torch_sys};
use crate::extras::Extras;
use crate::search::Choice;
use crate::target::Target;
use crate::{Directives, Env, Error, Link, LinkPlan, Result, RuntimePath, files, vars};
use std::path::Path;
use tensorlink_inspect::Format;

/// The name of the link, and so the start of its files' names.
const NAME: &str = "torch";

/// Everything that is decided about linking libtorch in one build.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Recipe {
    /// The install that was chosen.
    pub install: Install,
    /// Its backends that are linked.
    pub backends: Vec<Backend>,
    /// The groups of registrars that are linked; none for shared libraries.
    pub static_groups: Vec<&'static str>,
    /// How they are linked.
    pub plan: LinkPlan,
    /// What the user should know, though the build goes on.
    pub warnings: Vec<String>,
}

impl Recipe {
    /// Locates libtorch, checks it against the settings and plans the link. It writes
    /// nothing, unless it first has to build `LIBTORCH_SOURCE`.
    pub fn from_env(env: &Env) -> Result<Self> {
        let (required, wanted) = (Backend::list(env, vars::REQUIRE, NAME)?, Backend::list(env, vars::BACKENDS, NAME)?);
        let (groups, extras) = (groups::wanted(env)?, Extras::from_env(env, NAME)?);
        let Choice { install, mut warnings } = locate::from_source(env)?.map_or_else(|| locate::choose(env), Ok)?;
        watch(env, &install);
        check_abi(env, &install)?;
        let is_wanted = |backend: &Backend| wanted.is_empty() || wanted.contains(backend) || *backend == Backend::Cpu;
        for backend in required {
            require(env, &install, backend, is_wanted(&backend))?;
        }
        if install.version.series() > NEWEST {
            let (major, minor) = NEWEST;
            warnings.push(format!(
                "libtorch {} is newer than {major}.{minor}, the last tested release; trying it",
                install.version
            ));
        }
        let backends: Vec<_> = install.backends.iter().copied().filter(is_wanted).collect();
        let link = layout::library_dirs(&install.lib_dir).into_iter().fold(Link::new(NAME), Link::search_dir);
        let (link, static_groups) = match install.is_static {
            true => (static_link(link, &install, is_wanted, &groups)?, groups),
            false => (shared_link(env, link, &install, &backends)?, Vec::new()),
        };
        if let Some(path) = extras.first_shared().filter(|_| install.is_static) {
            return Err(second_libtorch(path, &install));
        }
        let mut plan = extras.add_to(link, &install.lib_dir).plan(env)?;
        if let Some(other) = torch_sys::other_choice(env, &install) {
            let message = format!(
                "tensorlink-sys takes the libtorch in {install}, but torch-sys takes {other}. Set LIBTORCH to the absolute path of the folder with lib and include, and unset its other forms"
            );
            // Cargo hides this from most users. The lock file does not say that both are in one program, but a link with -ltorch does.
            plan.refuse(NAME, &message);
            warnings.push(message);
        }
        extras.check_symbols(&plan, &install)?;
        if install.source == vars::LIBTORCH_SOURCE {
            env.unwatch_below(install.root());
        }
        Ok(Self { plan, install, backends, static_groups, warnings })
    }

    /// Emits the plan, the warnings, and what [`Dependency`] reads.
    pub fn emit(&self, env: &Env, directives: &mut Directives) -> Result<()> {
        self.plan.emit(env, directives)?;
        self.warnings.iter().for_each(|warning| directives.push("warning", warning));
        directives.metadata("TORCH_RUNTIME_PATH", RuntimePath::of_link(env, NAME)?);
        Dependency::publish(self, directives)
    }
}

fn shared_link(env: &Env, mut link: Link, install: &Install, backends: &[Backend]) -> Result<Link> {
    let file = |name: &str| install.library(name);
    for backend in install.backends.iter().rev() {
        for (index, path) in backend.libraries().iter().map(|name| file(name)).enumerate() {
            link = match (path.exists(), backends.contains(backend)) {
                (true, true) => link.keep_shared(path),
                (true, false) => link.offer_shared(path),
                (false, true) if index == 0 => {
                    return Err(
                        missing_part(&path, &file("torch")).help("or set TENSORLINK_BACKENDS=cpu to do without it")
                    );
                }
                (false, _) => link,
            };
        }
    }
    if install.uses_glog() {
        // Windows does not look beside a DLL for what that needs.
        let beside = (install.format == Format::Pe).then(|| file("c10").with_file_name(""));
        let graph = Target::from_env(env)?
            .loader(env)?
            .library_path(Vec::from_iter(beside))
            .resolve(&[file("c10").to_string_lossy().into_owned()]);
        let paths = graph.loaded.iter().map(|library| library.object.path());
        link = paths
            .filter(|path| matches!(crate::shared::link_name(path), "glog" | "gflags"))
            .fold(link, Link::keep_shared);
    }
    // cuDNN's parts, NVRTC and others are opened by name. A prefix's own are on PATH while it is active.
    if install.format == Format::Pe && backends.len() > 1 {
        let dlls = files::entries(&install.lib_dir).into_iter().filter(|path| files::name(path).ends_with(".dll"));
        link = dlls.fold(link, Link::opened_later);
    }
    // libtorch.so itself only lists the others, and not even all of them.
    Ok(link.alias("torch"))
}

fn static_link(
    link: Link,
    install: &Install,
    is_wanted: impl Fn(&Backend) -> bool,
    groups: &[&'static str],
) -> Result<Link> {
    let listed = Listed::read(&install.lib_dir);
    let owner = |name: &str| Backend::ALL.into_iter().find(|backend| backend.libraries().contains(&name));
    for kernels in Backend::ALL.into_iter().filter(&is_wanted).filter_map(|backend| backend.libraries().first()) {
        let (archive, shared) = (install.library(kernels), install.library(kernels).with_extension("so"));
        if !archive.is_file() && (shared.exists() || listed.whole.iter().any(|name| name == kernels)) {
            let evidence = if shared.exists() {
                format!("only {}", shared.display())
            } else {
                "its name in TorchConfig.cmake".into()
            };
            return Err(Error::new(format_args!(
                "{} is missing, so a static link would lose that backend",
                archive.display()
            ))
            .with("found", evidence)
            .help("use an install that has it, or set TENSORLINK_BACKENDS=cpu to do without"));
        }
    }
    // The package links libc10 plainly, and does not know of a backend that was added after it was written.
    let of_backends = Backend::ALL.iter().rev().flat_map(|backend| backend.libraries()).copied();
    let mut names: Vec<&str> = Vec::new();
    for name in listed.whole.iter().map(String::as_str).chain(of_backends) {
        if !names.contains(&name)
            && install.library(name).is_file()
            && owner(name).is_none_or(|backend| is_wanted(&backend))
        {
            names.push(name);
        }
    }
    let others = listed.plain.iter().filter(|name| owner(name).is_none() && !names.contains(&name.as_str()));
    let link =
        others.filter_map(|name| cmake_files::find(name, &install.lib_dir, install.arch)).fold(link, Link::dependency);
    let link = names.iter().map(|name| install.library(name)).fold(link, Link::keep_archive);
    Ok(link.keep_groups(groups::group_of, groups))
}

/// Cargo compares times, and package managers keep those of files. So folders are
/// watched too, but none that other packages or Python's own caches write to.
fn watch(env: &Env, install: &Install) {
    let root = install.root();
    env.watch_file(install.include_dir.join(layout::API_INCLUDE));
    let is_zip = root.join("build-version").is_file();
    if is_zip || root.join("version.py").is_file() || (install.is_static && !root.starts_with("/usr")) {
        env.watch_file(&install.lib_dir);
    }
    // Cargo sees that a link now points elsewhere only if it watches the link itself.
    if root.is_symlink() && !root.join("version.py").is_file() && !root.join("conda-meta").is_dir() {
        env.watch_file(root);
    }
}

fn second_libtorch(extra: &Path, install: &Install) -> Error {
    Error::new(format_args!("{} would bring a second libtorch", extra.display()))
        .with("reason", "it is a shared library, and the program's libtorch is static")
        .with("library", install)
        .help(format_args!("name an archive of the operators in {}, or link a shared libtorch", vars::EXTRA_LIBS))
}

fn check_abi(env: &Env, install: &Install) -> Result<()> {
    match env.flag(vars::LIBTORCH_CXX11_ABI)? {
        Some(claimed) if claimed != install.cxx11_abi && install.format == Format::Elf => {
            Err(Error::new(format_args!(
                "LIBTORCH_CXX11_ABI={} contradicts {}, which has the {} string ABI: unset it",
                u8::from(claimed),
                install.lib_dir.display(),
                if install.cxx11_abi { "C++11" } else { "pre-C++11" },
            )))
        }
        _ => Ok(()),
    }
}

fn require(env: &Env, install: &Install, backend: Backend, wanted: bool) -> Result<()> {
    if !wanted {
        return Err(Error::new(format_args!("{backend} is both required and left out"))
            .with("required", format_args!("by {}", env.quote(vars::REQUIRE)))
            .with("left out", format_args!("by {}", env.quote(vars::BACKENDS)))
            .help(format_args!("add {} to {}, or unset one of the two", backend.name(), vars::BACKENDS)));
    }
    if install.backends.contains(&backend) {
        return Ok(());
    }
    let others = locate::detected(env).unwrap_or_default();
    Err(backend.lacking(env, install, &install.backends, others.iter().find(|other| other.backends.contains(&backend))))
}
