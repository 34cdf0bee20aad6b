//! Plans the link of static archives. Their registrars are forced in, and the other members are linked as usual.

mod choice;
mod code;
mod conflict;
mod folded;
mod instruction_sets;
mod pool;
mod registrar;
mod suppliers;
mod third_party;
mod trim;
mod write;

pub(crate) use code::Code;
pub(crate) use instruction_sets::InstructionSetOf;
pub use registrar::Registrar;
pub(crate) use trim::{Choose, Fate};
pub(super) use write::write_single;

use super::Exports;
use crate::{Env, Error, Result, Target};
use folded::Renaming;
use instruction_sets::Separation;
use pool::{Closure, Pool};
use std::path::PathBuf;
use std::sync::Arc;
use suppliers::Found;
use tensorlink_inspect::archive::Archive;
use third_party::Candidates;
use trim::Trimmed;

/// The rule that says which registrars are wanted.
#[derive(Debug, Clone)]
pub(crate) struct Groups {
    pub group_of: fn(&Registrar) -> &'static str,
    pub wanted: Vec<&'static str>,
}

/// The static archives that a [`Link`](crate::Link) asks for.
#[derive(Debug, Clone, Default)]
pub(crate) struct Request {
    /// The archives that are scanned for registrars.
    pub scanned: Vec<PathBuf>,
    /// The scanned archives that keep every registrar, whatever its group.
    pub ungrouped: Vec<PathBuf>,
    /// Libraries that the scanned archives may need.
    pub dependencies: Vec<PathBuf>,
    /// Symbols that no library of the system may supply unless it is named, each with the error for a link that needs it.
    pub reserved: Vec<(&'static str, Error)>,
    pub groups: Option<Groups>,
    /// The symbols that the archives offer, if not all.
    pub exports: Option<Exports>,
    /// The rule for members that only newer processors can run, if there are any.
    pub instruction_set_of: Option<InstructionSetOf>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct StaticPlan {
    scanned: Arc<Vec<Archive>>,
    /// The scanned archives, then the third-party archives that they need.
    pub archives: Vec<PathBuf>,
    /// The shared libraries that the archives need, and those that these need without naming them.
    pub shared: Vec<PathBuf>,
    pub registrars: Vec<Registrar>,
    /// For each member of the scanned archives, whether it goes into the archive that is linked whole.
    forced: Vec<bool>,
    /// The members that are changed in the copy, so that the linker can drop more.
    trimmed: Vec<Trimmed>,
    /// The folded-in symbols, which have other names in every copy.
    renaming: Renaming,
    /// The members for newer processors, whose inline functions have other names in every copy.
    separation: Separation,
    /// Whether the other members are copied too, so that the linker need not read the scanned archives.
    copies_rest: bool,
}

impl StaticPlan {
    /// Returns the libraries that were chosen to supply the scanned archives.
    pub fn suppliers(&self) -> impl Iterator<Item = &PathBuf> {
        self.archives[self.scanned.len()..].iter().chain(&self.shared)
    }
}

pub(crate) fn plan(
    env: &Env,
    request: &Request,
    dirs: &[PathBuf],
    choose: Option<Choose>,
    warnings: &mut Vec<String>,
) -> Result<StaticPlan> {
    if request.scanned.is_empty() {
        return Ok(StaticPlan::default());
    }
    let target = Target::from_env(env)?;
    let scanned = Arc::new(request.scanned.iter().map(Archive::open).collect::<std::result::Result<Vec<_>, _>>()?);
    for archive in scanned.iter() {
        archive.arch().map_or(Ok(()), |arch| target.check(archive.path(), arch))?;
        archive.files().for_each(|file| env.watch_file(file));
    }
    let candidates = Candidates::new(env, &target, request, dirs)?;
    let mut pool = Pool::default();
    pool.add(scanned.iter())?;
    let own_units = pool.units.len();

    let mut registrars = registrar::find(&pool)?;
    if let Some(groups) = &request.groups {
        for (registrar, unit) in registrars.iter_mut().filter(|(found, _)| !request.ungrouped.contains(&found.archive))
        {
            registrar.group = (groups.group_of)(registrar);
            registrar.kept = groups.wanted.contains(&registrar.group) || pool.units[*unit].is_opaque();
        }
    }
    let trimmed = choose.map(|choose| trim::plan(&pool, &mut registrars, choose)).transpose()?.unwrap_or_default();
    let kept = registrars.iter().filter(|(registrar, _)| registrar.kept).map(|(_, unit)| *unit);
    // A trimmed copy is linked whole, so that the linker never takes the original.
    let kept: Vec<_> = kept.chain(trimmed.iter().map(|member| member.unit)).collect();
    let mut certain = Closure::default();
    certain.extend(&pool, kept.iter().copied());
    // The program may call any other member too, so libraries are chosen for all of them.
    let mut possible = certain.clone();
    possible.extend(&pool, 0..own_units);
    let separation = request.instruction_set_of.map(|rule| Separation::plan(&pool, own_units, &possible, rule));

    let Found { libraries, unmet } = suppliers::find(&scanned, &candidates, &mut pool, &mut possible, warnings)?;
    certain.extend(&pool, []);
    conflict::check(&pool, &certain)?;
    if let Some((name, unit)) = certain.open.iter().find(|(name, _)| unmet.binary_search(name).is_ok()) {
        return Err(suppliers::undefined(name, pool.units[*unit].describe()));
    }

    let copies_rest = is_rest_small(&pool, own_units, &certain);
    let forced =
        (0..own_units).map(|unit| if copies_rest { certain.has(unit) } else { kept.contains(&unit) }).collect();
    let mut plan = StaticPlan {
        scanned: Arc::clone(&scanned),
        archives: request.scanned.clone(),
        shared: Vec::new(),
        registrars: registrars.into_iter().map(|(registrar, _)| registrar).collect(),
        forced,
        trimmed,
        renaming: request.exports.as_ref().map(|only| Renaming::plan(&pool, own_units, only)).unwrap_or_default(),
        separation: separation.unwrap_or_default(),
        copies_rest,
    };
    for library in libraries {
        env.watch_file(library.path());
        let list = if library.is_shared() { &mut plan.shared } else { &mut plan.archives };
        list.push(library.path().to_owned());
    }
    Ok(plan)
}

/// Returns whether the registrars lead to nearly all the code. A linker would then read most symbols twice, in the
/// copied members and in the original archives, so the few other members get an archive of their own.
fn is_rest_small(pool: &Pool, own_units: usize, linked: &Closure) -> bool {
    let size = |is_linked| {
        let units = (0..own_units).filter(|unit| linked.has(*unit) == is_linked);
        units.map(|unit| pool.units[unit].member.data.len()).sum::<usize>()
    };
    size(false) < (size(true) / 4).min(write::MAX_INDEXED_SIZE)
}
