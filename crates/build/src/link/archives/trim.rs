//! Chooses the members that are changed on their way into the link, so that the linker can drop more of them.
//!
//! A linker takes a member for any reference to it, even one from code that it drops later, and then keeps all that the
//! member's initializers lead to. So a small program needs those initializers removed.

use super::pool::{Closure, Pool};
use super::{Code, Registrar};
use crate::Result;
use tensorlink_inspect::archive::{Edited, Member};

/// A function that reads the archives' code, and returns the fate of each registrar. It starts the walk at all the code
/// that it knows the program to need, apart from the kept initializers.
pub(crate) type Choose<'c> = &'c mut dyn FnMut(&mut Code) -> Result<Vec<Fate>>;

/// What becomes of a registrar.
#[derive(Debug, Clone)]
pub(crate) enum Fate {
    /// It is forced into the link.
    Kept,
    /// Its initializers are removed, unless needed code uses a variable that they set up. If other code of the program
    /// uses one, the link fails with this text.
    Dropped { complaint: String },
    /// Its initializers are removed, and code of the recipe does their work.
    Replaced,
}

/// A member that is changed in the copy.
#[derive(Debug, Clone)]
pub(super) struct Trimmed {
    pub unit: usize,
    removal: Option<Removal>,
}

/// The removal of a member's initializers.
#[derive(Debug, Clone, Default)]
struct Removal {
    /// The sections of the variables that are no longer set up.
    variables: Vec<usize>,
    complaint: String,
}

impl Trimmed {
    pub fn copy_of(&self, member: &Member) -> tensorlink_inspect::Result<Vec<u8>> {
        let Some(object) = member.object()? else { return Ok(member.data.to_vec()) };
        let sections = object.sections();
        let mut copy = Edited::new(&sections);
        copy.tie_exception_tables()?;
        if let Some(Removal { variables, complaint }) = &self.removal {
            copy.remove_initializers(variables, complaint)?;
        }
        Ok(copy.into_bytes())
    }
}

/// Marks the registrars that `choose` keeps. Returns every member that the kept and the replaced ones lead to.
pub(super) fn plan(pool: &Pool, registrars: &mut [(Registrar, usize)], choose: Choose) -> Result<Vec<Trimmed>> {
    let mut code = Code::new(pool, registrars);
    let fates = choose(&mut code)?;
    let units: Vec<_> = registrars.iter().map(|(_, unit)| *unit).collect();
    let forced = units.iter().zip(&fates).filter(|(_, fate)| matches!(fate, Fate::Kept | Fate::Replaced));
    let mut linked = Closure::default();
    linked.extend(pool, forced.map(|(unit, _)| *unit));

    let (mut removals, mut undecided) = (vec![None; pool.units.len()], Vec::new());
    for (registrar, (&unit, fate)) in units.iter().zip(&fates).enumerate().filter(|(_, (unit, _))| linked.has(**unit)) {
        match fate {
            Fate::Replaced => removals[unit] = Some(Removal::default()),
            Fate::Dropped { complaint } => match private_variables(pool, unit)? {
                Some(variables) => undecided.push((registrar, Removal { variables, complaint: complaint.clone() })),
                None => code.start_at_initializers(registrar),
            },
            Fate::Kept => code.start_at_initializers(registrar),
        }
    }
    // An initializer that stays may lead to the variables of another.
    loop {
        code.walk_all()?;
        let is_needed = |(registrar, removal): &mut (usize, Removal)| {
            removal.variables.iter().any(|section| code.has_reached(*registrar, *section))
        };
        let needed: Vec<_> = undecided.extract_if(.., is_needed).collect();
        if needed.is_empty() {
            break;
        }
        needed.iter().for_each(|(registrar, _)| code.start_at_initializers(*registrar));
    }
    undecided.into_iter().for_each(|(registrar, removal)| removals[units[registrar]] = Some(removal));
    registrars.iter_mut().zip(fates).for_each(|((registrar, _), fate)| registrar.kept = matches!(fate, Fate::Kept));
    let removals = removals.into_iter().enumerate().filter(|(unit, _)| linked.has(*unit));
    Ok(removals.map(|(unit, removal)| Trimmed { unit, removal }).collect())
}

/// Returns the variables that a member's initializers set up, or `None` if another member names one of them. Such a
/// reference could not be turned into a complaint.
fn private_variables(pool: &Pool, unit: usize) -> Result<Option<Vec<usize>>> {
    let Some(object) = &pool.units[unit].object else { return Ok(None) };
    let variables = object.sections().initialized_variables()?;
    let mut public = pool.units[unit].symbols.defined.iter().filter(|symbol| variables.contains(&symbol.section));
    let is_named = public.any(|symbol| pool.units.iter().any(|other| other.symbols.undefined.contains(&symbol.name)));
    Ok((!is_named).then_some(variables))
}
