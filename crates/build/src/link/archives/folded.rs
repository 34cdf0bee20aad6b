//! Renames the C code that is folded into a library's archives, such as a zip library.
//!
//! A static link has one definition for each name. If the program had the same code from elsewhere, both sides would get
//! whichever copy the linker met first.

use super::pool::Pool;
use crate::link::exports::Exports;

/// The symbols that get new names, and the members that mention them.
#[derive(Debug, Clone, Default)]
pub(super) struct Renaming {
    /// The old names, sorted.
    pub names: Vec<Vec<u8>>,
    /// The units that define one of the names or refer to one.
    pub units: Vec<usize>,
}

/// This starts each new name.
const PREFIX: &[u8] = b"tensorlink_folded_";

impl Renaming {
    /// Chooses among the definitions of the first `own_units` units, which are the ones that can be copied.
    pub fn plan(pool: &Pool, own_units: usize, exports: &Exports) -> Self {
        let (own, others) = pool.units.split_at(own_units);
        // LTO bitcode cannot be changed, and its references cannot be read.
        if own.iter().any(|unit| unit.is_opaque()) {
            return Self::default();
        }
        let covered = own.iter().filter(|unit| exports.covers(unit.member.archive));
        let defined = covered.flat_map(|unit| &unit.symbols.defined).map(|definition| definition.name);
        // C++ code is left alone, because inline code in other objects may name it.
        let mut names: Vec<_> =
            defined.filter(|name| !matches!(name, [b'_', ..]) && !exports.offers(name, true)).collect();
        names.retain(|name| !others.iter().any(|unit| unit.symbols.undefined.contains(name)));
        names.sort_unstable();
        names.dedup();

        let is_renamed = |name: &[u8]| !matches!(name, [b'_', ..]) && names.binary_search(&name).is_ok();
        let mentions = |unit: &usize| {
            let symbols = &own[*unit].symbols;
            symbols.undefined.iter().any(|name| is_renamed(name))
                || symbols.defined.iter().any(|definition| is_renamed(definition.name))
        };
        let units = (0..own_units).filter(|unit| !names.is_empty() && mentions(unit)).collect();
        Self { names: names.into_iter().map(<[u8]>::to_vec).collect(), units }
    }

    /// Returns the new name of a symbol, if it gets one.
    pub fn new_name(&self, name: &[u8]) -> Option<Vec<u8>> {
        self.names.binary_search_by(|old| old[..].cmp(name)).ok().map(|_| [PREFIX, name].concat())
    }
}
