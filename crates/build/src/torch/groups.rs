//! The named groups of libtorch's registrars.

use super::OperatorList;
use crate::{Env, Error, Registrar, Result};
use tensorlink_locate::vars;

/// The group that every link has, and that takes each registrar which no other claims.
const BASE: &str = "inference";

/// Parts of the names of operators and functions that serve one kind of tensor, each with that kind's group.
pub(super) const WORDS: [(&str, &str); 3] = [("sparse", "sparse"), ("quantiz", "quantized"), ("nested", "nested")];

/// Returns each word that shows, in a message of libtorch, that a call needs a group, with that group.
pub fn group_words() -> Vec<(String, &'static str)> {
    let mut words = Vec::new();
    for (word, group) in WORDS {
        words.push((word.to_owned(), group));
        words.push((word[..1].to_uppercase() + &word[1..], group));
    }
    words.extend([("'Meta'".to_owned(), "meta"), ("'Lazy'".to_owned(), "lazy")]);
    words
}

struct Group {
    name: &'static str,
    /// The other groups that this group needs, besides the base.
    needs: &'static [&'static str],
    /// Prefixes of the file names of the group's members.
    names: &'static [&'static str],
    /// Parts of the source paths of the group's members.
    paths: &'static [&'static str],
    /// Mangled namespaces, for members that do not record their source path.
    namespaces: &'static [&'static str],
}

/// Where two groups match a member equally, the earlier one gets it.
const GROUPS: [Group; 10] = [
    Group { name: "tracing", needs: &["autograd", "jit"], names: &["TraceType"], paths: &[], namespaces: &[] },
    Group {
        name: "autograd",
        needs: &[],
        names: &["VariableType", "ADInplaceOrViewType"],
        paths: &["torch/csrc/autograd/", "torch/csrc/api/", "torch/csrc/profiler/"],
        namespaces: &["N5torch8autograd", "N5torch2nn", "N5torch5optim"],
    },
    Group {
        name: "lazy",
        needs: &["jit", "meta", "transforms"],
        names: &["RegisterLazy", "RegisterAutogradLazy"],
        paths: &["torch/csrc/lazy/"],
        namespaces: &["N5torch4lazy"],
    },
    Group {
        name: "jit",
        needs: &[],
        names: &["RegisterCodegenUnboxedKernels"],
        paths: &["torch/csrc/jit/", "torch/csrc/inductor/"],
        namespaces: &["N5torch3jit"],
    },
    Group {
        name: "quantized",
        needs: &[],
        names: &["RegisterQuantized"],
        paths: &["native/quantized/", "native/ao_sparse/"],
        namespaces: &[],
    },
    Group { name: "sparse", needs: &[], names: &["RegisterSparse"], paths: &["native/sparse/"], namespaces: &[] },
    Group {
        name: "nested",
        needs: &[],
        names: &["RegisterNestedTensor", "RegisterCompositeImplicitAutogradNestedTensor"],
        paths: &["native/nested/"],
        namespaces: &[],
    },
    Group { name: "meta", needs: &[], names: &["RegisterMeta"], paths: &[], namespaces: &[] },
    Group { name: "autocast", needs: &[], names: &["autocast_mode", "AutocastRNN"], paths: &[], namespaces: &[] },
    Group {
        name: "transforms",
        needs: &["autograd", "meta"],
        names: &["RegisterFunctionalization", "FunctionalizeFallback", "LegacyBatching", "VmapMode", "BatchRules"],
        paths: &["ATen/functorch/"],
        namespaces: &["N2at9functorch"],
    },
];

/// Returns a registrar's group, chosen by its name, or else by its source's folder, or else by the namespace of its code.
pub(super) fn group_of(registrar: &Registrar) -> &'static str {
    let first = |test: &dyn Fn(&Group) -> bool| GROUPS.iter().find(|group| test(group)).map(|group| group.name);
    let by_name = first(&|group| group.names.iter().any(|start| registrar.name.starts_with(start)));
    let by_origin = || match &registrar.source {
        Some(source) => first(&|group| group.paths.iter().any(|part| source.contains(part))),
        None => {
            let symbols = if registrar.defines.is_empty() { &registrar.refers_to } else { &registrar.defines };
            let is_in = |symbol: &String, namespace: &&str| {
                symbol.strip_prefix("_Z").is_some_and(|name| name.starts_with(namespace))
            };
            first(&|group| {
                symbols.iter().any(|symbol| group.namespaces.iter().any(|namespace| is_in(symbol, namespace)))
            })
        }
    };
    by_name.or_else(by_origin).unwrap_or(BASE)
}

/// Returns the groups that `TENSORLINK_STATIC_KEEP` asks for, with those that they need.
pub(super) fn wanted(env: &Env) -> Result<Vec<&'static str>> {
    let words = env.list(vars::STATIC_KEEP)?;
    with_needs(if words.is_empty() { vec!["all".to_owned()] } else { words }, vars::STATIC_KEEP)
}

/// Returns whether these are all the groups.
pub(super) fn is_all(groups: &[&str]) -> bool {
    groups.len() > GROUPS.len()
}

/// Returns the groups of a link with a list of operators. They are only those that a setting or an operator asks for.
pub(super) fn with_list(env: &Env, list: &OperatorList) -> Result<Vec<&'static str>> {
    let mut words = [env.list(vars::STATIC_KEEP)?, list.groups.clone()].concat();
    let is_listed = |word: &str| list.operators.iter().any(|name| name.to_lowercase().contains(word));
    let implied = WORDS.into_iter().chain([("prim::", "jit")]).filter(|(word, _)| is_listed(word));
    words.extend(implied.map(|(_, group)| group.to_owned()));
    with_needs(words, vars::STATIC_OPS)
}

/// Returns the `wanted` groups with those that they need. Fails, naming `setting`, for an unknown one.
fn with_needs(mut wanted: Vec<String>, setting: &str) -> Result<Vec<&'static str>> {
    let all: Vec<_> = [BASE].into_iter().chain(GROUPS.iter().map(|group| group.name)).collect();
    if let Some(unknown) = wanted.iter().find(|word| *word != "all" && !all.contains(&word.as_str())) {
        return Err(Error::new(format_args!("{setting} names an unknown group, {unknown:?}"))
            .help(format_args!("use all, or any of {}", all.join(","))));
    }
    if wanted.iter().any(|word| word == "all") {
        return Ok(all);
    }
    let mut next = 0;
    while let Some(name) = wanted.get(next).cloned() {
        wanted.extend(
            GROUPS.iter().filter(|group| group.name == name).flat_map(|group| group.needs).map(|need| need.to_string()),
        );
        next += 1;
    }
    Ok(all.into_iter().filter(|name| *name == BASE || wanted.iter().any(|word| word == name)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn groups(setting: &str) -> Result<Vec<&'static str>> {
        wanted(&Env::from_iter([(vars::STATIC_KEEP, setting)]))
    }

    #[test]
    fn a_group_brings_what_it_needs() {
        assert_eq!(groups("JIT").unwrap(), ["inference", "jit"]);
        assert_eq!(groups("lazy").unwrap(), ["inference", "autograd", "lazy", "jit", "meta", "transforms"]);
        assert_eq!(groups("").unwrap().len(), GROUPS.len() + 1);
        assert!(groups("jit, autograf").unwrap_err().to_string().contains("\"autograf\""));
    }
}
