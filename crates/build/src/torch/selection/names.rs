//! Finds what each name of a list stands for.

use super::kernels;
use crate::link::Code;
use crate::{Error, Result};
use std::collections::{BTreeMap, BTreeSet};
use tensorlink_locate::torch::Operator;

/// A name in any other namespace is taken to be the program's own, unless it is one of these namespaces' with one slip.
const SPACES: [&str; 3] = ["aten", "prim", "quantized"];
/// The most wrong names that one error shows.
const MAX_SHOWN: usize = 5;

#[derive(Default)]
pub(super) struct Resolved {
    /// The positions of ATen's operators in the catalog.
    pub operators: BTreeSet<usize>,
    /// The registrars that name a listed operator which the catalog lacks, such as `quantized::linear` or `aten::len`.
    pub registrars: BTreeSet<usize>,
}

/// Returns the entries for a name. Without an overload it stands for all of them, and `default` is the unnamed one.
fn matches<'m, T>(known: &'m BTreeMap<String, T>, name: &str) -> Vec<&'m T> {
    let name = &name.to_lowercase();
    match name.strip_suffix(".default") {
        Some(unnamed) => Vec::from_iter(known.get(unnamed)),
        None => known
            .get(name)
            .into_iter()
            .chain(known.range(format!("{name}.")..format!("{name}/")).map(|entry| entry.1))
            .collect(),
    }
}

/// Looks up `names`. `by_hand` has the registrars that PyTorch did not generate.
pub(super) fn resolve(names: &[String], catalog: &[Operator], code: &Code, by_hand: &[usize]) -> Result<Resolved> {
    let mut generated = BTreeMap::<_, Vec<_>>::new();
    for (index, operator) in catalog.iter().enumerate() {
        generated.entry(format!("aten::{}", operator.name.to_lowercase())).or_default().push(index);
    }
    let (mut resolved, mut rest) = (Resolved::default(), Vec::new());
    for name in names {
        let found: Vec<usize> = matches(&generated, name).into_iter().flatten().copied().collect();
        check_defined(&found, catalog, code)?;
        rest.extend(found.is_empty().then_some(name));
        resolved.operators.extend(found);
    }
    if rest.is_empty() {
        return Ok(resolved);
    }
    let written = written_names(code, by_hand);
    let spelt = || {
        let generated = catalog.iter().map(|operator| format!("aten::{}", operator.name));
        generated.chain(written.values().map(|(name, _)| name.clone()))
    };
    let mut wrong = Vec::new();
    for name in rest {
        let found = matches(&written, name);
        resolved.registrars.extend(found.iter().flat_map(|(_, registrars)| registrars));
        // An overload that only TorchScript has, such as `aten::to.prim_Device`, calls the others.
        let base = name.split('.').next().unwrap_or_default();
        resolved.operators.extend(matches(&generated, base).into_iter().flatten());
        let (space, rest) = name.split_once("::").unwrap_or_default();
        let is_meant = |known: &&str| {
            let meant = format!("{known}::{rest}");
            let exists = !matches(&generated, &meant).is_empty() || !matches(&written, &meant).is_empty();
            strsim::osa_distance(known, &space.to_lowercase()) <= usize::from(exists)
        };
        wrong.extend((found.is_empty() && SPACES.iter().any(is_meant)).then_some(name));
    }
    let Some(first) = wrong.first() else { return Ok(resolved) };
    let cause = match wrong.len() {
        1 => format!("this libtorch has no operator {first}"),
        count => format!("this libtorch lacks {count} of the listed operators"),
    };
    let suggestion = |name: &&String| {
        let cut = |known: String| {
            if name.contains('.') { known } else { known.split('.').next().unwrap_or_default().to_owned() }
        };
        let nearest = spelt().map(cut).min_by_key(|known| strsim::osa_distance(known, name));
        format!("to {name} is {}", nearest.unwrap_or_default())
    };
    Err(Error::new(cause)
        .with_each("nearest", wrong.iter().take(MAX_SHOWN).map(suggestion))
        .help("correct the list; or, if it is of a model or a run, make that with the release that you link"))
}

/// Fails if the archives define none of the overloads that one name stands for.
fn check_defined(overloads: &[usize], catalog: &[Operator], code: &Code) -> Result<()> {
    let Some(first) = overloads.first() else { return Ok(()) };
    for overload in overloads {
        if kernels::parameters(code, &catalog[*overload])?.is_some() {
            return Ok(());
        }
    }
    Err(kernels::not_found(&catalog[*first], "the headers declare it, and no member defines it"))
}

/// Returns the operators' names in the constants of these registrars. Each is found by its lower-case form, and has its
/// own spelling and the registrars that name it.
fn written_names(code: &Code, registrars: &[usize]) -> BTreeMap<String, (String, Vec<usize>)> {
    let mut found = BTreeMap::<_, (_, Vec<_>)>::new();
    for &registrar in registrars {
        // This member writes its schemas without the namespace.
        let is_of_aten = code.registrars()[registrar].name.starts_with("RegisterSchema");
        for text in code.strings(registrar) {
            let length = text.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"_:.".contains(byte)).count();
            let name = match (str::from_utf8(&text[..length]), text.get(length)) {
                (Ok(name), None | Some(b'(')) if name.matches("::").count() == 1 => name.to_owned(),
                (Ok(name), Some(b'(')) if is_of_aten => format!("aten::{name}"),
                _ => continue,
            };
            found.entry(name.to_lowercase()).or_insert_with(|| (name, Vec::new())).1.push(registrar);
        }
    }
    found
}
