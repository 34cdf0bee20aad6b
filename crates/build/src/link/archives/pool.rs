//! The members of a link's archives, and which of them defines each name.

use crate::Result;
use tensorlink_inspect::archive::{Archive, Definition, Member, ObjectFile, Symbols};

/// One archive member, with its symbols.
pub(super) struct Unit<'a> {
    pub member: Member<'a>,
    pub object: Option<ObjectFile<'a>>,
    pub symbols: Symbols<'a>,
}

impl Unit<'_> {
    /// Returns whether the member has only LTO bitcode, so that its initializers cannot be read.
    pub fn is_opaque(&self) -> bool {
        self.member.is_bitcode() || self.symbols.is_gcc_lto
    }

    /// Returns the member's name for messages, such as `/opt/lib/libfoo.a(bar.o)`.
    pub fn describe(&self) -> String {
        format!("{}({})", self.member.archive.display(), self.member.name)
    }
}

#[derive(Default)]
pub(super) struct Pool<'a> {
    pub units: Vec<Unit<'a>>,
    /// The strong definitions with their units, sorted by name and then by unit. Build scripts are unoptimised, and
    /// there a binary search is several times faster than hashing long names.
    definitions: Vec<(Definition<'a>, usize)>,
}

impl<'a> Pool<'a> {
    pub fn add(&mut self, archives: impl IntoIterator<Item = &'a Archive>) -> Result<()> {
        for member in archives.into_iter().flat_map(Archive::members) {
            let object = member.object()?;
            let symbols = object.as_ref().map(ObjectFile::symbols).transpose()?.unwrap_or_default();
            self.definitions.extend(symbols.defined.iter().map(|definition| (*definition, self.units.len())));
            self.units.push(Unit { member, object, symbols });
        }
        self.definitions.sort_by(|a, b| a.0.name.cmp(b.0.name));
        Ok(())
    }

    /// Returns the first strong definition of `name`, with its unit.
    pub fn definition(&self, name: &[u8]) -> Option<(Definition<'a>, usize)> {
        self.definition_from(name).filter(|(definition, _)| definition.name == name)
    }

    /// Returns the first strong definition whose name does not sort before `name`, with its unit.
    pub fn definition_from(&self, name: &[u8]) -> Option<(Definition<'a>, usize)> {
        self.definitions.get(self.definitions.partition_point(|(definition, _)| definition.name < name)).copied()
    }

    /// Returns the first unit with a strong definition of `name`.
    pub fn definer(&self, name: &[u8]) -> Option<usize> {
        self.definition(name).map(|(_, unit)| unit)
    }

    /// Returns the definitions of each name that more than one unit defines.
    pub fn repeated(&self) -> impl Iterator<Item = &[(Definition<'a>, usize)]> {
        self.definitions.chunk_by(|a, b| a.0.name == b.0.name).filter(|run| run.len() > 1)
    }

    /// Takes out of sorted `names` those that an eligible unit defines in any way, as it defines explicit template
    /// instances weakly. Returns each with the first such unit.
    pub fn take_defined<'n>(
        &self,
        names: &mut Vec<&'n [u8]>,
        is_eligible: &dyn Fn(usize) -> bool,
    ) -> Vec<(&'n [u8], usize)> {
        let (definers, mut defined) = (self.first_definers(names, is_eligible), Vec::new());
        for (name, definer) in std::mem::take(names).into_iter().zip(definers) {
            match definer {
                Some(unit) => defined.push((name, unit)),
                None => names.push(name),
            }
        }
        defined
    }

    fn first_definers(&self, names: &[&[u8]], is_eligible: &dyn Fn(usize) -> bool) -> Vec<Option<usize>> {
        let mut lengths = vec![false; names.iter().map(|name| name.len() + 1).max().unwrap_or(0)];
        names.iter().for_each(|name| lengths[name.len()] = true);
        let mut definers = vec![None; names.len()];
        for (index, unit) in self.units.iter().enumerate().filter(|(index, _)| !names.is_empty() && is_eligible(*index))
        {
            let Some(object) = &unit.object else { continue };
            object.each_defined_name(|name| {
                if name.len() < lengths.len()
                    && lengths[name.len()]
                    && let Ok(at) = names.binary_search(&name)
                {
                    definers[at].get_or_insert(index);
                }
            });
        }
        definers
    }
}

/// The units that a linker takes when it follows the references of some starting units.
#[derive(Clone, Default)]
pub(super) struct Closure<'a> {
    linked: Vec<bool>,
    /// Each reference that no strong definition meets, with the unit that makes it.
    pub open: Vec<(&'a [u8], usize)>,
}

impl<'a> Closure<'a> {
    pub fn has(&self, unit: usize) -> bool {
        self.linked.get(unit) == Some(&true)
    }

    /// Takes in these units, and tries the open references again, since the pool may have grown.
    pub fn extend(&mut self, pool: &Pool<'a>, units: impl IntoIterator<Item = usize>) {
        self.linked.resize(pool.units.len(), false);
        let mut pending: Vec<_> = units.into_iter().collect();
        self.open.retain(|(name, _)| pool.definer(name).map(|unit| pending.push(unit)).is_none());
        while let Some(unit) = pending.pop() {
            if std::mem::replace(&mut self.linked[unit], true) {
                continue;
            }
            for name in &pool.units[unit].symbols.undefined {
                match pool.definer(name) {
                    Some(definer) => pending.push(definer),
                    None => self.open.push((name, unit)),
                }
            }
        }
    }
}
