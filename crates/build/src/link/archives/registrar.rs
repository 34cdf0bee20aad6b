//! Finds the archive members whose static initializers register something.

use super::pool::{Pool, Unit};
use crate::Result;
use std::path::PathBuf;
use tensorlink_inspect::archive::Initializer;

/// An archive member that a plain link would drop, though its static initializer does something before `main`.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Registrar {
    /// The archive that holds the member.
    pub archive: PathBuf,
    /// The member's position in its archive, from 0. Names can repeat, and positions cannot.
    pub position: usize,
    /// The member's file name.
    pub name: String,
    /// The path of the member's source file, if one of its string constants has it.
    pub source: Option<String>,
    /// The mangled names that the initializer refers to, nearest first. LTO bitcode has none.
    pub refers_to: Vec<String>,
    /// Some of the mangled names that the member defines.
    pub defines: Vec<String>,
    /// The group that the member is in.
    pub group: &'static str,
    /// Whether the member is forced into the link.
    pub kept: bool,
}

/// How many of a member's definitions a [`Registrar`] lists.
const SAMPLE: usize = 16;

impl Registrar {
    /// Says why the member counts as a registrar.
    pub fn reason(&self) -> String {
        let telling = self.refers_to.iter().find(|name| name.contains("egist") || name.contains("Library"));
        match telling.or(self.refers_to.first()) {
            Some(name) => format!("its initializer refers to {name}"),
            None => "it is LTO bitcode, whose initializers cannot be read".to_owned(),
        }
    }
}

/// Returns the registrars of the pool, each with its unit. A member that two archives hold counts once.
pub(super) fn find(pool: &Pool) -> Result<Vec<(Registrar, usize)>> {
    let mut found: Vec<(Registrar, usize)> = Vec::new();
    for (index, unit) in pool.units.iter().enumerate() {
        let Some(registrar) = read(unit)? else { continue };
        let is_copy = |(_, earlier): &(Registrar, usize)| {
            let earlier = &pool.units[*earlier].member;
            // A whole-archive link would run both of two equal members of one archive.
            earlier.archive != unit.member.archive && earlier.data == unit.member.data
        };
        if !found.iter().any(is_copy) {
            found.push((registrar, index));
        }
    }
    Ok(found)
}

fn read(unit: &Unit) -> Result<Option<Registrar>> {
    let reached = match unit.object.as_ref().map(|object| object.initializer()).transpose()? {
        _ if unit.is_opaque() => Vec::new(),
        Some(Initializer::Reaches(names)) => names,
        _ => return Ok(None),
    };
    let text = |name: &[u8]| String::from_utf8_lossy(name).into_owned();
    Ok(Some(Registrar {
        archive: unit.member.archive.to_owned(),
        position: unit.member.position,
        name: unit.member.name.to_owned(),
        source: unit.object.as_ref().and_then(|object| object.source_path()).map(str::to_owned),
        refers_to: reached.into_iter().map(text).collect(),
        defines: unit.symbols.defined.iter().take(SAMPLE).map(|definition| text(definition.name)).collect(),
        group: "all",
        kept: true,
    }))
}
