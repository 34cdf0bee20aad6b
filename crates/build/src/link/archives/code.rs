//! A view of the scanned archives for a recipe that chooses among their functions.

use super::Registrar;
use super::pool::Pool;
use crate::Result;
use std::collections::BTreeSet;
use tensorlink_inspect::archive::{Definition, Reference, Sections};

/// The registrars of a link, which the methods name by position, and a walk through the references of all members.
pub(crate) struct Code<'a> {
    pool: &'a Pool<'a>,
    registrars: &'a [(Registrar, usize)],
    /// For each unit that has been entered, its sections, and which of them the walk has reached.
    entered: Vec<Option<(Sections<'a>, Vec<bool>)>>,
    /// Sections that are reached but not yet read, each with its unit.
    pending: Vec<(usize, usize)>,
    /// Sections at which a walk stopped, each with its unit.
    beyond: Vec<(usize, usize)>,
    /// Names that have no strong definition, and that have not yet been sought among the weak ones.
    unresolved: Vec<&'a [u8]>,
    /// Every name that has been in `unresolved`.
    sought: BTreeSet<&'a [u8]>,
}

impl<'a> Code<'a> {
    pub(super) fn new(pool: &'a Pool<'a>, registrars: &'a [(Registrar, usize)]) -> Self {
        let entered = pool.units.iter().map(|_| None).collect();
        Self {
            pool,
            registrars,
            entered,
            pending: Vec::new(),
            beyond: Vec::new(),
            unresolved: Vec::new(),
            sought: BTreeSet::new(),
        }
    }

    pub fn registrars(&self) -> Vec<&'a Registrar> {
        self.registrars.iter().map(|(registrar, _)| registrar).collect()
    }

    /// Returns the strong definitions of a registrar. LTO bitcode has none.
    pub fn definitions(&self, registrar: usize) -> &'a [Definition<'a>] {
        &self.pool.units[self.registrars[registrar].1].symbols.defined
    }

    /// Returns the first name with a strong definition that starts with `start`.
    pub fn name_starting_with(&self, start: &[u8]) -> Option<&'a [u8]> {
        self.pool.definition_from(start).map(|(definition, _)| definition.name).filter(|name| name.starts_with(start))
    }

    /// Returns the string constants of a registrar.
    pub fn strings(&self, registrar: usize) -> impl Iterator<Item = &'a [u8]> {
        let object = &self.pool.units[self.registrars[registrar].1].object;
        object.iter().flat_map(|object| object.constants()).flat_map(|strings| strings.split(|byte| *byte == 0))
    }

    /// Returns each section of a registrar with its name.
    pub fn sections(&mut self, registrar: usize) -> Vec<(usize, &'a [u8])> {
        let Some((sections, _)) = self.enter(self.registrars[registrar].1) else { return Vec::new() };
        (0..sections.count()).map(|section| (section, sections.name(section))).collect()
    }

    /// Has the walk go on from a section of a registrar.
    pub fn start_at(&mut self, registrar: usize, section: usize) {
        self.reach(self.registrars[registrar].1, section);
    }

    /// Has the walk go on from the static initializers of a registrar.
    pub fn start_at_initializers(&mut self, registrar: usize) {
        let lists = self.enter(self.registrars[registrar].1).map(|(sections, _)| sections.initializers());
        lists.into_iter().flatten().for_each(|list| self.start_at(registrar, list));
    }

    /// Returns whether the walk has reached a section of a registrar.
    pub(super) fn has_reached(&self, registrar: usize, section: usize) -> bool {
        self.entered[self.registrars[registrar].1].as_ref().is_some_and(|(_, reached)| reached[section])
    }

    /// Has the walk go on from a symbol that a member defines strongly.
    pub fn start_at_symbol(&mut self, name: &[u8]) {
        self.pool.definition(name).inspect(|(definition, unit)| self.reach(*unit, definition.section));
    }

    fn follow(&mut self, name: &'a [u8]) {
        match self.pool.definition(name) {
            Some((definition, unit)) => self.reach(unit, definition.section),
            None if self.sought.insert(name) => self.unresolved.push(name),
            None => {}
        }
    }

    /// Follows all references, including those at which earlier walks stopped.
    pub(super) fn walk_all(&mut self) -> Result<()> {
        self.pending.append(&mut self.beyond);
        self.walk(&|_| false).map(drop)
    }

    /// Follows references until it reaches nothing new. It stops at each section whose name passes `is_border`, and
    /// returns the names of those that no earlier walk has reached.
    pub fn walk(&mut self, is_border: &dyn Fn(&[u8]) -> bool) -> Result<Vec<&'a [u8]>> {
        let (mut met, mut references) = (Vec::new(), Vec::new());
        loop {
            // Each search for weak definitions reads every symbol table, so it waits until there is no other work.
            if self.pending.is_empty() && met.is_empty() {
                self.reach_weak_definitions();
            }
            let Some((unit, section)) = self.pending.pop() else { return Ok(met) };
            let Some((sections, _)) = &self.entered[unit] else { continue };
            if is_border(sections.name(section)) {
                met.push(sections.name(section));
                self.beyond.push((unit, section));
                continue;
            }
            sections.each_reference(section, |reference| references.push(reference))?;
            for reference in references.drain(..) {
                match reference {
                    Reference::Section(section) => self.reach(unit, section),
                    Reference::Symbol(name) => self.follow(name),
                }
            }
        }
    }

    fn reach_weak_definitions(&mut self) {
        let mut names = std::mem::take(&mut self.unresolved);
        names.sort_unstable();
        for (name, unit) in self.pool.take_defined(&mut names, &|_| true) {
            if let Some(section) = self.enter(unit).and_then(|(sections, _)| sections.defining(name)) {
                self.reach(unit, section);
            }
        }
    }

    fn enter(&mut self, unit: usize) -> Option<&mut (Sections<'a>, Vec<bool>)> {
        if self.entered[unit].is_none() {
            let sections = self.pool.units[unit].object.as_ref()?.sections();
            let reached = vec![false; sections.count()];
            self.entered[unit] = Some((sections, reached));
        }
        self.entered[unit].as_mut()
    }

    fn reach(&mut self, unit: usize, section: usize) {
        if let Some((_, reached)) = self.enter(unit)
            && !std::mem::replace(&mut reached[section], true)
        {
            self.pending.push((unit, section));
        }
    }
}
