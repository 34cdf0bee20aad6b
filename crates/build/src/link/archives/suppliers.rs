//! Chooses the libraries that define what the archives' members need.

use super::pool::{Closure, Pool, Unit};
use super::third_party::{self, Candidates, SYSTEM_TIER, Supplier};
use crate::files::link_name;
use crate::{Error, Result};
use tensorlink_inspect::archive::Archive;

/// Takes libraries until none defines a missing symbol. Returns them, and the sorted names that nothing defines.
pub(super) fn find<'a>(
    scanned: &[Archive],
    candidates: &'a Candidates,
    pool: &mut Pool<'a>,
    linked: &mut Closure<'a>,
    warnings: &mut Vec<String>,
) -> Result<(Vec<&'a Supplier>, Vec<&'a [u8]>)> {
    let mut chosen: Vec<&Supplier> = Vec::new();
    let mut open = new_names(candidates, linked, 0)?;
    let is_opaque = pool.units.iter().any(Unit::is_opaque);
    // The needs of LTO bitcode cannot be read, so it gets every library that the install names, and no symbol is missed.
    let mut assumed = candidates.tier(0)?.iter().filter(|_| is_opaque);
    // The symbols that bitcode defines are in its archive's index, and must not be sought elsewhere.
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
            refuse_a_guess(library, &supplied, candidates.tier(tier)?)?;
            let name = String::from_utf8_lossy(supplied[0]);
            warnings
                .push(format!("linking {} for {name}, though the install does not name it", library.path().display()));
        }
        chosen.push(library);
        if let Supplier::Archive(archive) = library {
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

/// Fails if another library of the system would serve as well as `chosen`. Two such libraries may still differ, as BLAS
/// libraries do in the width of their integers, and the wrong one would give wrong results.
fn refuse_a_guess(chosen: &Supplier, supplied: &[&[u8]], system: &[Supplier]) -> Result<()> {
    let real = |library: &Supplier| library.path().canonicalize().ok();
    let is_equal = |other: &&Supplier| {
        link_name(other.path()) != link_name(chosen.path())
            && other.supplies(supplied).len() == supplied.len()
            && real(other) != real(chosen)
    };
    let others: Vec<_> = system.iter().filter(is_equal).take(4).collect();
    if others.is_empty() {
        return Ok(());
    }
    let name = String::from_utf8_lossy(supplied[0]);
    Err(Error::new(format_args!("several libraries define {name}, and the install names none of them"))
        .with_each("library", [chosen].into_iter().chain(others).map(|library| library.path().display()))
        .help("put a link to the one that the archives were built with into the install's lib folder"))
}

/// Returns the sorted names that units from `first_unit` on need, and that the compiler does not bring.
fn new_names<'a>(candidates: &Candidates, linked: &Closure<'a>, first_unit: usize) -> Result<Vec<&'a [u8]>> {
    let mut names: Vec<_> = linked.open.iter().filter(|(_, unit)| *unit >= first_unit).map(|(name, _)| *name).collect();
    names.sort_unstable();
    names.dedup();
    candidates.drop_built_in(&mut names)?;
    Ok(names)
}
