//! Finds symbols that two archive members define differently.

use super::pool::{Closure, Pool};
use crate::{Error, Result};

/// Refuses a symbol that a linker would report as a duplicate, or would take from whichever archive it met first.
pub(super) fn check(pool: &Pool, linked: &Closure) -> Result<()> {
    for run in pool.repeated() {
        let (first, first_unit) = &run[0];
        for (other, other_unit) in &run[1..] {
            let (a, b) = (&pool.units[*first_unit], &pool.units[*other_unit]);
            let (a_linked, b_linked) = (linked.has(*first_unit), linked.has(*other_unit));
            if !(a_linked || b_linked) || a.member.data == b.member.data {
                continue;
            }
            let is_used = || {
                (0..pool.units.len())
                    .any(|unit| linked.has(unit) && pool.units[unit].symbols.undefined.contains(&first.name))
            };
            // Content is read before relocation, so two wrappers of different functions look the same.
            let differs = first.content != other.content || a.symbols.undefined != b.symbols.undefined;
            let is_ambiguous = || a.member.archive != b.member.archive && differs && is_used();
            if (a_linked && b_linked) || is_ambiguous() {
                let name = String::from_utf8_lossy(first.name);
                return Err(Error::new(format_args!("two members define {name} differently"))
                    .with("one", a.describe())
                    .with("other", b.describe())
                    .help("remove one archive from the install, or hide the symbol in one with `objcopy --localize-symbol`"));
            }
        }
    }
    Ok(())
}
