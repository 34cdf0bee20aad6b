//! Static archives: the registrars are forced in, and the rest is linked as usual.

mod conflict;
mod pool;
mod registrar;
mod third_party;
mod write;

pub use registrar::Registrar;

use crate::target::Target;
use crate::{Env, Error, Result};
use pool::{Closure, Pool};
use std::path::PathBuf;
use std::rc::Rc;
use tensorlink_inspect::archive::Archive;
use third_party::{Candidates, Library, SYSTEM_TIER};

/// Which registrars are wanted.
#[derive(Debug, Clone)]
pub(crate) struct Groups {
    pub group_of: fn(&Registrar) -> &'static str,
    pub wanted: Vec<&'static str>,
}

/// What a [`Link`](crate::Link) wants of archives.
#[derive(Debug, Clone, Default)]
pub(crate) struct Request {
    /// The archives whose registrars count.
    pub scanned: Vec<PathBuf>,
    /// Those of them that keep every registrar, whatever its group.
    pub ungrouped: Vec<PathBuf>,
    /// Libraries that those may need.
    pub dependencies: Vec<PathBuf>,
    pub groups: Option<Groups>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct StaticPlan {
    scanned: Rc<Vec<Archive>>,
    /// Those, then the third-party archives that they need.
    pub archives: Vec<PathBuf>,
    /// The shared libraries that they need.
    pub shared: Vec<PathBuf>,
    pub registrars: Vec<Registrar>,
    /// For each member of the scanned archives, whether it goes into the archive that is linked whole.
    forced: Vec<bool>,
    /// Whether the other members are copied too, so that the linker need not read the scanned archives.
    copies_rest: bool,
}

pub(crate) fn plan(env: &Env, request: &Request, dirs: &[PathBuf], warnings: &mut Vec<String>) -> Result<StaticPlan> {
    if request.scanned.is_empty() {
        return Ok(StaticPlan::default());
    }
    let target = Target::from_env(env)?;
    let scanned = Rc::new(request.scanned.iter().map(Archive::open).collect::<std::result::Result<Vec<_>, _>>()?);
    for archive in scanned.iter() {
        archive.arch().map_or(Ok(()), |arch| target.check(archive.path(), arch))?;
        archive.files().for_each(|file| env.watch_file(file));
    }
    let candidates = Candidates::new(env, &target, &request.scanned, &request.dependencies, dirs);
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
    let mut certain = Closure::default();
    certain.extend(&pool, registrars.iter().filter(|(registrar, _)| registrar.kept).map(|(_, unit)| *unit));
    // The program may call any other member too, so libraries are chosen for all of them.
    let mut possible = certain.clone();
    possible.extend(&pool, 0..own_units);

    let (suppliers, unmet) = find_suppliers(&scanned, &candidates, &mut pool, &mut possible, warnings)?;
    certain.extend(&pool, []);
    conflict::check(&pool, &certain)?;
    if let Some((name, unit)) = certain.open.iter().find(|(name, _)| unmet.binary_search(name).is_ok()) {
        return Err(Error::new(format_args!("no library defines {}", String::from_utf8_lossy(name)))
            .with("needed", format_args!("by {}", pool.units[*unit].describe()))
            .with("searched", "the libraries that the install names or holds, LD_LIBRARY_PATH and the system's")
            .help("install the library that has it, or put it in the install's lib folder"));
    }

    let mut plan =
        StaticPlan { scanned: Rc::clone(&scanned), archives: request.scanned.clone(), ..StaticPlan::default() };
    // A linker reads the symbols of every member that it searches, copied or not. When the registrars lead to most
    // of the code, that would be slower than linking everything whole; so the few other members are set apart.
    let size = |linked| {
        (0..own_units)
            .filter(|unit| certain.has(*unit) == linked)
            .map(|unit| pool.units[unit].member.data.len())
            .sum::<usize>()
    };
    plan.copies_rest = size(false) < (size(true) / 4).min(write::MAX_INDEXED_SIZE);
    let is_kept = |unit| registrars.iter().any(|(registrar, own)| *own == unit && registrar.kept);
    plan.forced = (0..own_units).map(|unit| if plan.copies_rest { certain.has(unit) } else { is_kept(unit) }).collect();
    plan.registrars = registrars.into_iter().map(|(registrar, _)| registrar).collect();
    for library in suppliers {
        env.watch_file(library.path());
        let list = if matches!(library, Library::Shared(_)) { &mut plan.shared } else { &mut plan.archives };
        list.push(library.path().to_owned());
    }
    Ok(plan)
}

/// Takes libraries until none has more to give. Gives them, and the sorted names that nothing defines.
fn find_suppliers<'a>(
    scanned: &[Archive],
    candidates: &'a Candidates,
    pool: &mut Pool<'a>,
    linked: &mut Closure<'a>,
    warnings: &mut Vec<String>,
) -> Result<(Vec<&'a Library>, Vec<&'a [u8]>)> {
    let mut chosen: Vec<&Library> = Vec::new();
    let mut open = new_names(candidates, linked, 0)?;
    let is_opaque = pool.units.iter().any(pool::Unit::is_opaque);
    // What bitcode needs cannot be read, so it gets all that the install names, and nothing is called missing.
    let mut assumed = candidates.tier(0)?.iter().filter(|_| is_opaque);
    // What it defines is in its archive's index, and must not be sought elsewhere.
    for archive in scanned.iter().filter(|_| is_opaque) {
        let defined = third_party::indexed(archive, &open);
        open.retain(|name| defined.binary_search(name).is_err());
    }
    let mut checked_weak = false;
    let mut tier = 0;
    while tier <= SYSTEM_TIER {
        let next = match assumed.next() {
            Some(library) => Some((library, library.supplies(&open))),
            None if open.is_empty() => break,
            None => third_party::best(candidates.tier(tier)?, &open),
        };
        let Some((library, supplied)) = next else {
            if !std::mem::replace(&mut checked_weak, true) {
                pool.drop_defined(&mut open);
            }
            open.retain(|name| tier + 1 < SYSTEM_TIER || !third_party::is_built_in(name));
            tier += 1;
            continue;
        };
        open.retain(|name| supplied.binary_search(name).is_err());
        if chosen.iter().any(|known| known.path() == library.path()) {
            continue;
        }
        if tier == SYSTEM_TIER {
            let name = String::from_utf8_lossy(supplied[0]);
            warnings
                .push(format!("linking {} for {name}, though the install does not name it", library.path().display()));
        }
        chosen.push(library);
        if let Library::Archive(archive) = library {
            let known_units = pool.units.len();
            pool.add([archive])?;
            linked.extend(pool, []);
            open.extend(new_names(candidates, linked, known_units)?);
            open.sort_unstable();
            open.dedup();
            (tier, checked_weak) = (0, false);
        }
    }
    Ok((chosen, if is_opaque { Vec::new() } else { open }))
}

/// The sorted names that units from `first_unit` on need, and that the compiler does not bring.
fn new_names<'a>(candidates: &Candidates, linked: &Closure<'a>, first_unit: usize) -> Result<Vec<&'a [u8]>> {
    let mut names: Vec<_> = linked.open.iter().filter(|(_, unit)| *unit >= first_unit).map(|(name, _)| *name).collect();
    names.sort_unstable();
    names.dedup();
    candidates.drop_built_in(&mut names)?;
    Ok(names)
}
