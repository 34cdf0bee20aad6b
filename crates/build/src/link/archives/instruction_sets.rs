//! Keeps the inline functions of members for newer processors to those members.
//!
//! A library may compile some files once more for an instruction set such as AVX2, and choose among the copies at run
//! time. Each copy has its own machine code for the inline functions that it uses, under their usual names, and a
//! linker keeps the first of each name that it meets. It takes an archive's members in the order of need, so code for
//! every processor would call a function that only newer ones can run. New names for those functions prevent that.

use super::pool::{Closure, Pool};
use crate::Result;
use tensorlink_inspect::archive::Member;

/// Returns the instruction set that a member with this name was compiled for, unless it is for every processor.
pub(crate) type InstructionSetOf = fn(&str) -> Option<&str>;

#[derive(Debug, Clone, Default)]
pub(super) struct Separation {
    /// The units for newer processors, each with its instruction set.
    pub units: Vec<(usize, String)>,
    /// The sorted names that stay, because another member needs one, and only such a unit defines it.
    pub shared: Vec<Vec<u8>>,
}

impl Separation {
    /// Looks among the first `own_units` units, which are the ones that can be copied. `all` has each of them.
    pub fn plan(pool: &Pool, own_units: usize, all: &Closure, instruction_set_of: InstructionSetOf) -> Self {
        let readable = pool.units[..own_units].iter().enumerate().filter(|(_, unit)| !unit.is_opaque());
        let units: Vec<_> = readable
            .filter_map(|(index, unit)| Some((index, instruction_set_of(unit.member.name)?.to_owned())))
            .collect();
        if units.is_empty() {
            return Self::default();
        }
        let mut needed: Vec<_> = all.open.iter().map(|(name, _)| *name).collect();
        needed.sort_unstable();
        needed.dedup();
        let is_newer = |unit| units.binary_search_by_key(&unit, |(index, _)| *index).is_ok();
        let mut shared: Vec<_> = pool.take_defined(&mut needed, &is_newer).into_iter().map(|(name, _)| name).collect();
        pool.take_defined(&mut shared, &|unit| !is_newer(unit));
        Self { shared: shared.into_iter().map(<[u8]>::to_vec).collect(), units }
    }

    pub fn has(&self, unit: usize) -> bool {
        self.instruction_set(unit).is_some()
    }

    fn instruction_set(&self, unit: usize) -> Option<&str> {
        let at = self.units.binary_search_by_key(&unit, |(index, _)| *index).ok()?;
        Some(&self.units[at].1)
    }

    /// Returns the new names of a unit, whose member this is.
    pub fn of<'a>(&'a self, unit: usize, member: &Member<'a>) -> Result<NewNames<'a>> {
        let Some(instruction_set) = self.instruction_set(unit) else { return Ok(NewNames::default()) };
        let mut groups = member.object()?.map(|object| object.inline_code()).transpose()?.unwrap_or_default();
        groups.retain(|group| {
            !group.names.iter().any(|name| self.shared.binary_search_by(|it| it[..].cmp(name)).is_ok())
        });
        let mut old: Vec<_> = groups.into_iter().flat_map(|group| group.names).collect();
        old.sort_unstable();
        Ok(NewNames { old, instruction_set })
    }
}

/// The symbols of one member that get the name of its instruction set as a suffix, as in `_Z1fv.AVX2`.
#[derive(Default)]
pub(super) struct NewNames<'a> {
    old: Vec<&'a [u8]>,
    instruction_set: &'a str,
}

impl NewNames<'_> {
    pub fn new_name(&self, name: &[u8]) -> Option<Vec<u8>> {
        self.old.binary_search(&name).ok().map(|_| [name, b".", self.instruction_set.as_bytes()].concat())
    }
}
