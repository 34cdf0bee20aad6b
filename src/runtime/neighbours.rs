//! Decides whether an install can be opened beside the libraries that this process has already.

use super::system;
use std::path::PathBuf;
use tensorlink_locate::files::{link_name, soname};
use tensorlink_locate::inspect::SharedObject;
use tensorlink_locate::inspect::loader::Graph;
use tensorlink_locate::{Error, Result, clashes, stack};
use tensorlink_symbols::each_clash;

/// Fails if the libraries of `graph` cannot be opened in a process that has the `loaded` ones.
pub fn check(loaded: &[PathBuf], graph: &Graph) -> Result<()> {
    // The program comes first, and the loader has no name for it.
    let paths = ["/proc/self/exe".into()].into_iter().chain(loaded.iter().skip(1).cloned());
    let present: Vec<_> = paths.filter_map(|path: PathBuf| SharedObject::open(path).ok()).collect();
    let is_new = |object: &&SharedObject| !present.iter().any(|old| old.is(object) || soname(old) == soname(object));
    let new: Vec<_> = graph.loaded.iter().map(|library| &*library.object).filter(is_new).collect();

    check_stack(&present, &new)?;
    check_releases(&present, &new)?;
    check_variables(&present, &new)
}

fn check_stack(present: &[SharedObject], new: &[&SharedObject]) -> Result<()> {
    let Some(library) = new.iter().find(|library| library.needs_executable_stack()) else { return Ok(()) };
    let is_refused = present.iter().any(|old| soname(old) == "libc.so.6" && stack::is_refused_by(old));
    if is_refused && !system::has_executable_stack() {
        // The list of installs that were passed over has one line for each, which must hold the cure too.
        return Err(Error::new(stack::refusal(library).with_advice()));
    }
    Ok(())
}

/// Refuses another release of a library that the process has, such as protobuf, if the two would share variables.
fn check_releases(present: &[SharedObject], new: &[&SharedObject]) -> Result<()> {
    for new in new {
        for old in present.iter().filter(|old| link_name(old.path()) == link_name(new.path())) {
            let symbols = old.symbols()?;
            if new.find_export(|export| (export.unique && symbols.defines(export.name)).then_some(()))?.is_some() {
                let cause = format!("it needs {}, which would share its variables with another release", soname(new));
                return Err(Error::new(cause).with("loaded", old.path().display()));
            }
        }
    }
    Ok(())
}

/// Refuses an install whose static initializers would use the variables of another copy of its folded-in code.
fn check_variables(present: &[SharedObject], new: &[&SharedObject]) -> Result<()> {
    let files: Vec<_> = present.iter().chain(new.iter().copied()).collect();
    let mut shared = None;
    each_clash(&clashes::tables(files.iter().copied()), present.len(), &mut |clash| {
        if clash.user >= present.len() && clash.shares_a_variable() {
            shared.get_or_insert(clash);
        }
    });
    let Some(clash) = shared else { return Ok(()) };
    let (name, other) = (clash.definition.name.escape_ascii(), files[clash.rival].path().display());
    Err(Error::new(format_args!(
        "it would share the variable {name} with {other}; link that library statically, or link {} too",
        clash.library.title
    )))
}
