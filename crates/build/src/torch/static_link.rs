//! Decides what to link of a static libtorch.

use super::cmake_files::{self, Listed};
use super::wishes::Wishes;
use super::{Backend, Install, OperatorList, Recipe, built_with, groups, math_libraries, selection};
use crate::{Env, Error, Link, Result, Shim, Target, settings};
use tensorlink_locate::torch::library_names;

/// Returns a crate's own C++, if it is known.
pub(super) type Callers<'a> = &'a dyn Fn(&Install) -> Option<Shim>;

/// What the user's settings keep of the archives.
pub(super) struct Kept {
    groups: Vec<&'static str>,
    list: Option<OperatorList>,
}

impl Kept {
    pub fn read(env: &Env) -> Result<Self> {
        Ok(Self { groups: groups::wanted(env)?, list: OperatorList::from_env(env)? })
    }
}

/// Adds the archives of a static install to `link`, and plans it.
pub(super) fn plan(env: &Env, wishes: &Wishes, link: Link, install: Install, callers: Callers) -> Result<Recipe> {
    let Kept { groups, list } = &wishes.kept;
    let link = add_archives(env, link, &install, |backend| wishes.wants(*backend), groups)?;
    let link = wishes.extras.add_to(link, &settings::TORCH, &install.lib_dir);
    let (plan, static_groups, static_operators) = match list {
        None => (link.plan(env)?, groups.clone(), None),
        Some(list) => {
            let groups = groups::with_list(env, list)?;
            let request = selection::Request { list, groups: &groups, install: &install, callers };
            let (plan, operators) = request.plan(env, &link)?;
            (plan, groups, Some(operators))
        }
    };
    let backends = wishes.backends_of(&install);
    Ok(Recipe { plan, install, backends, static_groups, static_operators, warnings: Vec::new() })
}

fn add_archives(
    env: &Env,
    link: Link,
    install: &Install,
    is_wanted: impl Fn(&Backend) -> bool,
    groups: &[&'static str],
) -> Result<Link> {
    let listed = Listed::read(&install.lib_dir);
    let owner = |name: &str| Backend::ALL.iter().copied().find(|backend| library_names(*backend).contains(&name));
    for kernels in Backend::ALL.iter().copied().filter(&is_wanted).filter_map(|backend| library_names(backend).first())
    {
        let (archive, shared) = (install.library(kernels), install.library(kernels).with_extension("so"));
        if !archive.is_file() && (shared.exists() || listed.whole.iter().any(|name| name == kernels)) {
            let only_shared = shared.exists().then(|| format!("only {}", shared.display()));
            let cause = format!("{} is missing, so a static link would lose that backend", archive.display());
            return Err(Error::new(cause)
                .with("found", only_shared.unwrap_or_else(|| "its name in TorchConfig.cmake".into()))
                .help("use an install that has it, or set TENSORLINK_BACKENDS=cpu to do without"));
        }
    }
    // The CMake package does not link libc10 whole, and does not list a backend that was added to the install later.
    let of_backends = Backend::ALL.iter().rev().flat_map(|backend| library_names(*backend)).copied();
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
    let root = Target::from_env(env)?.root(env)?;
    let link = others.filter_map(|name| cmake_files::find(name, install, &root)).fold(link, Link::dependency);
    let link = math_libraries::add(env, link, install, install.built_with())?;
    let link = names.iter().map(|name| install.library(name)).fold(link, Link::keep_archive);
    Ok(link.keep_groups(groups::group_of, groups).separate_instruction_sets(built_with::instruction_set_of))
}
