//! Decides between the libraries that define a needed symbol.

use super::third_party::{Supplier, is_built_in};
use crate::files::{link_name, soname};
use crate::{Error, Result};

/// The most libraries that one error lists.
const MAX_SHOWN: usize = 8;

/// A library, with the sorted names that it defines among the needed ones.
pub(super) struct Offer<'l, 'n> {
    pub library: &'l Supplier,
    pub names: Vec<&'n [u8]>,
}

impl Offer<'_, '_> {
    fn has(&self, name: &[u8]) -> bool {
        self.names.binary_search(&name).is_ok()
    }
}

/// Returns the offer of each eligible library that defines some of the sorted `names`. Of a library with several files,
/// the first counts.
pub(super) fn offers<'l, 'n>(
    libraries: &'l [Supplier],
    is_eligible: &dyn Fn(&Supplier) -> bool,
    names: &[&'n [u8]],
) -> Vec<Offer<'l, 'n>> {
    let mut offers: Vec<Offer> = Vec::new();
    for library in libraries.iter().filter(|library| is_eligible(library)) {
        let names = library.supplies(names);
        if !names.is_empty() && !offers.iter().any(|offer| is_same_library(offer.library, library)) {
            offers.push(Offer { library, names });
        }
    }
    offers
}

/// Returns the first offer with the most names. So protobuf wins over protobuf-lite.
pub(super) fn largest<'o, 'l, 'n>(offers: &'o [Offer<'l, 'n>]) -> Option<&'o Offer<'l, 'n>> {
    offers.iter().rev().max_by_key(|offer| offer.names.len())
}

/// Returns an offer with a name that no other has. Fails if each name has several: those libraries may still differ, as
/// BLAS libraries do in the width of their integers, and the wrong one would give wrong results.
pub(super) fn indispensable<'o, 'l, 'n>(offers: &'o [Offer<'l, 'n>]) -> Result<Option<&'o Offer<'l, 'n>>> {
    let definers = |name: &'n [u8]| offers.iter().filter(move |offer| offer.has(name));
    if let Some(offer) = offers.iter().find(|offer| offer.names.iter().any(|name| definers(name).count() == 1)) {
        return Ok(Some(offer));
    }
    let Some(name) = offers.iter().flat_map(|offer| &offer.names).find(|name| !is_built_in(name)) else {
        return Ok(None);
    };
    let text = String::from_utf8_lossy(name);
    Err(Error::new(format_args!("several libraries define {text}, and the install names none of them"))
        .with_each("library", definers(name).take(MAX_SHOWN).map(|offer| offer.library.path().display()))
        .help(
            "have the one that the archives were built with, and no other, in the install's lib folder; a link will do",
        ))
}

fn is_same_library(one: &Supplier, other: &Supplier) -> bool {
    let has_same_name = match (one, other) {
        (Supplier::Shared(one), Supplier::Shared(other)) => soname(one) == soname(other),
        _ => link_name(one.path()) == link_name(other.path()),
    };
    has_same_name || one.path().canonicalize().is_ok_and(|real| other.path().canonicalize().is_ok_and(|it| it == real))
}
