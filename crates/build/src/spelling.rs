//! Refuses settings whose names are misspelt. Such a setting would be ignored, and a check that it asks for would be off.

use crate::{Env, Error, Result, RuntimePath};
use tensorlink_locate::{Package, vars};

const PREFIX: &str = "TENSORLINK_";

/// Fails if a variable's name nearly is that of a setting, or if `TENSORLINK_RUNTIME_PATH` nearly names a library.
///
/// Users have variables and links of their own, so a name that is far from every known one is let through.
pub fn check_spelling(env: &Env) -> Result<()> {
    // Cargo watches variables only by name. These are the likeliest slips, so that they also stop a second build.
    for setting in vars::OWN {
        let without_last_word = setting.rsplit_once('_').map(|(start, _)| start).filter(|start| start.contains('_'));
        let slips = [Some(&*format!("{setting}S")), Some(&setting[..setting.len() - 1]), without_last_word];
        slips.into_iter().flatten().for_each(|slip| env.watch_var(slip));
    }
    for name in env.names() {
        if let Some(meant) = meant_setting(name).filter(|_| env.given(name).is_some()) {
            return Err(Error::new(format_args!("{name} is not a setting")).help(format_args!("write {meant}")));
        }
    }
    for Package { name, .. } in [Package::TORCH, Package::TENSORFLOW] {
        let mut words = RuntimePath::all(env, name)?.into_iter().filter_map(|(word, _)| word);
        if let Some(word) = words.find(|word| is_slip_for(name, &word.to_lowercase())) {
            let cause = format!("{} names an unknown library, {word:?}", vars::RUNTIME_PATH);
            return Err(Error::new(cause).help(format_args!("write {name}")));
        }
    }
    Ok(())
}

/// Returns the setting that a variable was probably meant to be, unless it is a setting.
fn meant_setting(name: &str) -> Option<String> {
    let plain = name.to_uppercase().replace('-', "_");
    // What comes before is a target's prefix, or the `DEP_` of cargo.
    let (target, own) = plain.split_at(plain.find("TENSOR")?);
    let is_ours = own.split_once('_').is_some_and(|(first, _)| strsim::osa_distance(first, "TENSORLINK") <= 2);
    let is_for_target = target.is_empty() || target.matches('_').count() >= 3;
    let is_setting = name == plain && vars::OWN.contains(&own);
    if !(is_ours || own.starts_with("TENSOR_LINK_")) || !is_for_target || target.starts_with("DEP_") || is_setting {
        return None;
    }
    let words = own.strip_prefix("TENSOR_LINK_").or(own.split_once('_').map(|(_, rest)| rest))?;
    let words = words.strip_prefix("SYS_").unwrap_or(words);
    // These are likelier to say where a user keeps this project.
    if matches!(words, "PATH" | "DIR" | "TCH") {
        return None;
    }
    let distance = |setting: &str| {
        let known = &setting[PREFIX.len()..];
        let lacks_a_word = known.split_once('_').is_some_and(|(first, last)| words == first || words == last);
        let has_a_word_more = words.strip_prefix(known).is_some_and(|rest| rest.starts_with('_'));
        let limit = if known.len() > 6 { 2 } else { 1 };
        let edits = Some(strsim::osa_distance(words, known)).filter(|edits| *edits <= limit);
        edits.or((lacks_a_word || has_a_word_more).then_some(3))
    };
    let (_, nearest) = vars::OWN.into_iter().filter_map(|setting| Some((distance(setting)?, setting))).min()?;
    Some(format!("{target}{nearest}"))
}

/// Returns whether a word in lower case is a slip for the name of a library's link, or another name for that library.
fn is_slip_for(link: &str, word: &str) -> bool {
    let word = word.strip_prefix("lib").unwrap_or(word);
    let mut letters = link.chars();
    let is_abbreviation = word.len() > 1 && word.starts_with('t') && word.chars().all(|own| letters.any(|c| c == own));
    let is_swapped =
        word.len() == link.len() && strsim::osa_distance(word, link) < strsim::levenshtein(word, link).min(2);
    let other_names =
        [link[1..].to_owned(), format!("py{link}"), format!("{link}_sys"), format!("{link}_cpu"), format!("{link}_cc")];
    word != link && (is_abbreviation || is_swapped || other_names.iter().any(|name| name == word))
}
