//! Decides which libraries a bundle leaves out.

use super::Member;
use super::stub::Stub;
use crate::finding::Finding;
use crate::framework::Framework;
use crate::{Error, Result};
use std::rc::Rc;
use tensorlink_build::{Part, tensorflow, torch};
use tensorlink_inspect::{Format, SharedObject};
use tensorlink_locate::cuda;
use tensorlink_locate::files::{name, stem_of};

/// Parses the value of `--without`.
pub fn parse(text: &str) -> std::result::Result<Vec<&'static str>, String> {
    let all: Vec<_> = torch::PARTS.iter().map(|part| part.name).collect();
    let mut names = Vec::new();
    for word in tensorlink_locate::text::words(text) {
        match all.iter().find(|name| name.eq_ignore_ascii_case(&word)) {
            Some(name) => names.push(*name),
            None if word.eq_ignore_ascii_case("all") => names.extend(&all),
            None => return Err(format!("{word:?} is not a part: use {}, or all", all.join(", "))),
        }
    }
    if names.is_empty() { Err(format!("name some of {}, or all", all.join(", "))) } else { Ok(names) }
}

#[derive(Clone)]
pub struct Omission {
    /// The parts that the bundle's libraries can do without.
    pub offered: &'static [Part],
    names: Vec<&'static str>,
}

impl Omission {
    /// Fails if a program could not be told in an orderly way that it lacks one of the `unwanted` parts.
    pub fn of(unwanted: &[&'static str], members: &[Member], findings: &mut Vec<Finding>) -> Result<Self> {
        let (offered, obstacle) = offer(members);
        let (names, mut kept): (Vec<_>, Vec<_>) =
            unwanted.iter().copied().partition(|name| offered.iter().any(|part| part.name == *name));
        kept.dedup();
        if !kept.is_empty() {
            let error = Error::new(format_args!("these parts were kept: {}", kept.join(", "))).with("reason", obstacle);
            findings.push(Finding::warning("part-kept", error));
        }
        for part in offered.iter().filter(|part| names.contains(&part.name)) {
            if let Some((caller, function)) = direct_call(part, members)? {
                return Err(Error::new(format_args!("{} cannot be left out, since {caller} calls it", part.name))
                    .with("function", function)
                    .help(format_args!("take {} out of --without", part.name)));
            }
        }
        Ok(Self { offered, names })
    }

    /// Returns the same choice with further parts left out.
    pub fn and(&self, parts: impl IntoIterator<Item = &'static Part>) -> Self {
        Self { names: self.names.iter().copied().chain(parts.into_iter().map(|part| part.name)).collect(), ..*self }
    }

    pub fn has(&self, part: &Part) -> bool {
        self.names.contains(&part.name)
    }

    /// Returns the parts that have a library.
    pub fn parts_with(&self, object: &SharedObject) -> impl Iterator<Item = &'static Part> + Clone {
        self.offered.iter().filter(move |part| part.libraries.contains(&stem_of(object)))
    }

    /// Returns whether a library is left out, which it is only with all the parts that have it.
    pub fn covers(&self, object: &SharedObject) -> bool {
        self.parts_with(object).count() > 0 && self.parts_with(object).all(|part| self.has(part))
    }

    /// Returns the parts with which a library is left out. It is empty for one that is shipped.
    pub fn parts_covering(&self, object: &SharedObject) -> impl Iterator<Item = &'static Part> {
        self.parts_with(object).filter(move |_| self.covers(object))
    }

    /// Returns what takes the place of a library, if it is left out.
    pub fn stub_for(&self, object: &Rc<SharedObject>, members: &[Member]) -> Result<Option<Stub>> {
        let Some(part) = self.parts_covering(object).next() else { return Ok(None) };
        let callers = members.iter().flat_map(|member| member.program.objects()).filter(|other| !self.covers(other));
        Stub::plan(object.clone(), part, &callers.collect::<Vec<_>>()).map(Some)
    }
}

/// Returns the parts that can be left out, and why the others cannot.
fn offer(members: &[Member]) -> (&'static [Part], &'static str) {
    let objects = || members.iter().flat_map(|member| member.program.objects());
    let mut linked = members.iter().flat_map(|member| &member.linked);
    let is_tensorflow_for_gpus = |object: &SharedObject| {
        stem_of(object).starts_with("tensorflow") && object.has_section(".nv_fatbin").unwrap_or(true)
    };
    if members[0].program.format() != Format::Elf {
        (&[], "parts can be left out only on Linux")
    } else if objects().any(is_tensorflow_for_gpus) {
        (tensorflow::PARTS, "without one of them, TensorFlow would ignore its GPUs in silence, or end the process")
    } else if linked.any(|one| one.library == Framework::Torch && one.is_static) {
        (&[], "parts can be left out only of a shared libtorch")
    } else {
        (torch::PARTS, "")
    }
}

/// Returns the files that are neither of libtorch or TensorFlow nor of what those two load.
pub fn users(members: &[Member]) -> impl Iterator<Item = &SharedObject> {
    const OWN: [&str; 7] =
        ["c10", "c10_cuda", "torch", "torch_cpu", "torch_cuda", "torch_cuda_linalg", "torch_nvshmem"];
    let is_own = |object: &SharedObject| {
        OWN.contains(&stem_of(object))
            || stem_of(object).starts_with("tensorflow")
            || cuda::is_nvidias(name(object.path()))
    };
    members.iter().flat_map(move |member| {
        let program = &member.program;
        let reached = program.objects().zip(program.reached_from(is_own)).enumerate();
        reached.filter(|(index, (_, is_reached))| *index == 0 || !is_reached).map(|(_, (object, _))| object)
    })
}

/// Returns the names of all that a file imports, weakly too.
pub fn imports_of(object: &SharedObject) -> Result<Vec<&[u8]>> {
    let symbols = object.symbols()?;
    Ok(symbols.imports()?.iter().chain(&symbols.weak_imports()?).map(|import| import.name()).collect())
}

/// Returns a file of the user's that itself calls a part, and the function. It might not survive a stub's exception.
pub fn direct_call<'a>(part: &Part, members: &'a [Member]) -> Result<Option<(&'a str, String)>> {
    for user in users(members) {
        let is_of_part = |import: &&[u8]| part.prefixes.iter().any(|prefix| import.starts_with(prefix.as_bytes()));
        if let Some(function) = imports_of(user)?.into_iter().find(is_of_part) {
            return Ok(Some((name(user.path()), String::from_utf8_lossy(function).into_owned())));
        }
    }
    Ok(None)
}
