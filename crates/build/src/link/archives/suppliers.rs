//! Chooses the libraries that define what the archives' members need, and then what those libraries need.

use super::choice;
use super::pool::{Closure, Pool, Unit};
use super::third_party::{self, Candidates, Supplier, Tier};
use crate::{Error, Result};
use std::fmt::Display;
use tensorlink_inspect::archive::Archive;

/// The libraries that were taken.
pub(super) struct Found<'a> {
    pub libraries: Vec<&'a Supplier>,
    /// The sorted names that members need, and that nothing defines.
    pub unmet: Vec<&'a [u8]>,
}

/// Takes libraries until none defines a missing symbol. The members of each archive that it takes join `pool`, and those
/// that are needed join `linked`.
pub(super) fn find<'a>(
    scanned: &[Archive],
    candidates: &'a Candidates,
    pool: &mut Pool<'a>,
    linked: &mut Closure<'a>,
    warnings: &mut Vec<String>,
) -> Result<Found<'a>> {
    let own_units = pool.units.len();
    let is_opaque = pool.units.iter().any(Unit::is_opaque);
    let (chosen, open, seen) = Default::default();
    let mut search = Search { candidates, pool, linked, warnings, own_units, chosen, open, seen };
    search.follow_members()?;
    if is_opaque {
        // The symbols that bitcode defines are in its archive's index, and must not be sought elsewhere.
        for archive in scanned {
            search.close(&third_party::indexed(archive, &search.open));
        }
        // The needs of bitcode cannot be read, so it gets every library that the install names.
        candidates.tier(Tier::Named)?.iter().try_for_each(|library| search.take(library))?;
    }

    while let Some(library) = search.next_for_members()? {
        search.take(library)?;
    }
    while let Some(library) = search.next_for_shared_libraries()? {
        search.chosen.push(library);
    }
    Ok(Found { libraries: search.chosen, unmet: if is_opaque { Vec::new() } else { search.open } })
}

/// Returns the error for a symbol that nothing defines.
pub(super) fn undefined(name: &[u8], user: impl Display) -> Error {
    Error::new(format_args!("no library defines {}", String::from_utf8_lossy(name)))
        .with("needed", format_args!("by {user}"))
        .with("searched", "the libraries that the install names or holds, LD_LIBRARY_PATH and the system's")
        .help("install the library that has it, or put it in the install's lib folder")
}

struct Search<'a, 's> {
    candidates: &'a Candidates<'a>,
    pool: &'s mut Pool<'a>,
    linked: &'s mut Closure<'a>,
    warnings: &'s mut Vec<String>,
    /// The number of units of the scanned archives. They come first in the pool, and are all in `linked`.
    own_units: usize,
    chosen: Vec<&'a Supplier>,
    /// The sorted names that linked members need, and that no chosen library defines.
    open: Vec<&'a [u8]>,
    /// The sorted names that have been considered for `open`.
    seen: Vec<&'a [u8]>,
}

impl<'a> Search<'a, '_> {
    fn next_for_members(&mut self) -> Result<Option<&'a Supplier>> {
        for tier in Tier::ALL {
            match tier {
                Tier::Named => {}
                // This reads every symbol table, so it waits until the named libraries have nothing more to give.
                Tier::InFolders => drop(self.pool.take_defined(&mut self.open, &|_| true)),
                Tier::System => self.open.retain(|name| !third_party::is_built_in(name)),
            }
            if let Some(library) = choose(self.candidates, tier, &|_| true, &self.open, self.warnings)? {
                return Ok(Some(library));
            }
        }
        Ok(None)
    }

    /// Some shared libraries, such as MKL's, leave it to the program to link what they need. An archive cannot serve
    /// them, because the program does not export its code.
    fn next_for_shared_libraries(&mut self) -> Result<Option<&'a Supplier>> {
        let imports = self.candidates.unmet_imports(&self.chosen)?;
        let Some((first, user)) = imports.first() else { return Ok(None) };
        let names: Vec<&[u8]> = imports.iter().map(|(name, _)| name.as_slice()).collect();
        let is_new =
            |library: &Supplier| library.is_shared() && self.chosen.iter().all(|known| known.path() != library.path());
        for tier in Tier::ALL {
            if let Some(library) = choose(self.candidates, tier, &is_new, &names, self.warnings)? {
                return Ok(Some(library));
            }
        }
        Err(undefined(first, user.display()))
    }

    fn take(&mut self, library: &'a Supplier) -> Result<()> {
        let supplied = library.supplies(&self.open);
        if self.chosen.iter().all(|known| known.path() != library.path()) {
            self.chosen.push(library);
            if let Supplier::Archive(archive) = library {
                self.pool.add([archive])?;
                self.follow_members()?;
            }
        }
        self.close(&supplied);
        Ok(())
    }

    /// Links the members of the pool that define open names, strongly or weakly, and opens the names that those need.
    fn follow_members(&mut self) -> Result<()> {
        let mut weak_definers = Vec::new();
        loop {
            self.linked.extend(self.pool, weak_definers);
            self.open.retain(|name| self.pool.definer(name).is_none());
            self.open_new_names()?;

            let defined = self.pool.take_defined(&mut self.open, &|unit| unit >= self.own_units);
            weak_definers = defined.into_iter().map(|(_, unit)| unit).collect();
            if weak_definers.is_empty() {
                break;
            }
        }

        for library in self.chosen.clone().into_iter().filter(|library| library.is_shared()) {
            self.close(&library.supplies(&self.open));
        }
        Ok(())
    }

    fn open_new_names(&mut self) -> Result<()> {
        let mut names: Vec<_> = self.linked.open.iter().map(|(name, _)| *name).collect();
        names.retain(|name| self.seen.binary_search(name).is_err());
        names.sort_unstable();
        names.dedup();
        self.seen.extend(&names);
        self.seen.sort_unstable();

        self.candidates.drop_built_in(&mut names)?;
        self.open.extend(names);
        self.open.sort_unstable();
        Ok(())
    }

    /// Takes the sorted `names` out of the open ones.
    fn close(&mut self, names: &[&[u8]]) {
        self.open.retain(|name| names.binary_search(name).is_err());
    }
}

/// Returns a library of one tier that defines some of the sorted `names`.
fn choose<'a>(
    candidates: &'a Candidates,
    tier: Tier,
    is_eligible: &dyn Fn(&Supplier) -> bool,
    names: &[&[u8]],
    warnings: &mut Vec<String>,
) -> Result<Option<&'a Supplier>> {
    if names.is_empty() {
        return Ok(None);
    }
    if tier == Tier::System {
        candidates.refuse_reserved(names)?;
    }
    let offers = choice::offers(candidates.tier(tier)?, is_eligible, names);
    let offer = if tier == Tier::Named { choice::largest(&offers) } else { choice::indispensable(&offers)? };
    let Some(offer) = offer else { return Ok(None) };
    if tier == Tier::System {
        let (path, name) = (offer.library.path().display(), String::from_utf8_lossy(offer.names[0]));
        warnings.push(format!("linking {path} for {name}, though the install does not name it"));
    }
    Ok(Some(offer.library))
}
