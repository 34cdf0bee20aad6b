//! Finds the calls that reach the wrong copy of the code that is folded into libtorch or TensorFlow.

use super::loading::readable;
use super::program::Program;
use crate::finding::Finding;
use crate::{Error, Result};
use std::collections::{BTreeMap, BTreeSet};
use tensorlink_locate::clashes;
use tensorlink_symbols::{Clash, REBINDS_SECTION, each_clash, each_misbound_import};

/// The maximum number of findings.
const MAX_SHOWN: usize = 6;

/// What can be done about a capture.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cure {
    /// The start-up code of tensorlink-sys would mend it.
    Rebind,
    /// The linker chose the wrong copy.
    Relink,
    /// Static initializers share a variable before a shared library can mend it.
    Separate,
}

pub fn check(program: &Program) -> Result<Vec<Finding>> {
    let tables = clashes::tables(program.objects());
    if tables.is_empty() {
        return Ok(Vec::new());
    }
    // The start-up code of a file mends that file and those that load after it.
    let mut rebinder = None;
    for (index, object) in program.objects().enumerate() {
        if rebinder.is_none() && object.has_section(REBINDS_SECTION)? {
            rebinder = Some(index);
        }
    }
    let is_early = rebinder == Some(0) && program.file().has_section(".preinit_array")?;

    let mut groups = BTreeMap::<_, BTreeSet<&[u8]>>::new();
    let mut note = |cure, clash: Clash<'_>, name| {
        groups.entry((clash.user, clash.rival, clash.owner, cure)).or_default().insert(name);
    };
    each_clash(&tables, 0, &mut |clash| {
        if !clash.is_captured || clash.definition.has_vague_linkage() {
            return;
        }
        if rebinder.is_none_or(|first| clash.user < first) {
            note(Cure::Rebind, clash, clash.definition.name);
        } else if !is_early && clash.shares_a_variable() {
            note(Cure::Separate, clash, clash.definition.name);
        }
    });
    each_misbound_import(&tables, &mut |clash| note(Cure::Relink, clash, clash.definition.name));

    let finding = |((user, rival, owner, cure), names): ((usize, usize, usize, Cure), BTreeSet<&[u8]>)| {
        let path = |index| program.object(index).path().display();
        let what =
            if names.len() == 1 { "1 symbol reaches".to_owned() } else { format!("{} symbols reach", names.len()) };
        let error = Error::new(format_args!("{what} another library's copy of the same code"))
            .with_each("symbol", names.iter().take(3).map(|name| readable(name)))
            .with("used", format_args!("by {}", path(user)))
            .with("meant", path(owner))
            .with("reaches", path(rival))
            .help(match cure {
                Cure::Rebind => "link through tensorlink-sys, which keeps the two copies apart",
                Cure::Relink => "link through tensorlink-sys, and leave these symbols out of TENSORLINK_BORROW",
                Cure::Separate => "link the other library statically, from its archive",
            });
        Finding::error("captured-symbol", error)
    };
    Ok(groups.into_iter().take(MAX_SHOWN).map(finding).collect())
}
