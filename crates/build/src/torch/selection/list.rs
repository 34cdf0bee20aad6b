//! Reads `TENSORLINK_STATIC_OPS`: a list of words, or a YAML file of PyTorch's selective build.

use crate::{Env, Error, Result};
use granit_parser::{Event, Parser};
use std::path::Path;
use tensorlink_locate::{text, vars};

/// What starts a word that names a group of registrars, as in `group:jit`.
const GROUP: &str = "group:";
/// This is several times the number of libtorch's operators.
const MAX_COUNT: usize = 20_000;

/// What the user asked for. Case does not matter.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct OperatorList {
    /// Names such as `aten::add.Tensor`. A name without an overload stands for all overloads.
    pub operators: Vec<String>,
    /// The groups of registrars that words such as `group:jit` name.
    pub groups: Vec<String>,
}

impl OperatorList {
    /// Returns `None` if the setting is unset. Fails if its file cannot be read, or if it lists nothing.
    pub(in crate::torch) fn from_env(env: &Env) -> Result<Option<Self>> {
        let Some(value) = env.text(vars::STATIC_OPS)? else { return Ok(None) };
        let list = match env.list_file(vars::STATIC_OPS)? {
            Some(file) => Self::read(&file).map(|mut list| {
                // PyTorch's YAML names no groups, and is made for TorchScript models.
                list.groups.extend((is_yaml(&file) && env.is_set("CARGO_FEATURE_JIT")).then(|| "jit".to_owned()));
                list
            }),
            None => Self::of_words(text::words(&value)),
        };
        list.map(Some).map_err(|error| error.via(env.describe(vars::STATIC_OPS)))
    }

    /// Reads a list file, or a YAML file if its name ends in `.yaml` or `.yml`.
    pub fn read(path: &Path) -> Result<Self> {
        let list = Self::of_words(if is_yaml(path) { yaml_words(path)? } else { text::read_list(path)? });
        list.map_err(|error| error.with("file", path.display()))
    }

    fn of_words(words: Vec<String>) -> Result<Self> {
        if words.is_empty() {
            return Err(
                Error::new("the list of operators is empty").help("make one with `cargo tensorlink ops MODEL.pt`")
            );
        }
        if words.len() > MAX_COUNT {
            return Err(Error::new(format_args!("the list has {} names, and the limit is {MAX_COUNT}", words.len())));
        }
        let mut list = Self::default();
        for word in words {
            match word.to_lowercase().strip_prefix(GROUP).filter(|group| is_word(group)) {
                Some(group) => list.groups.push(group.to_owned()),
                None => list.operators.push(qualified(&word)?),
            }
        }
        Ok(list)
    }
}

fn is_yaml(path: &Path) -> bool {
    path.extension().is_some_and(|end| end.eq_ignore_ascii_case("yaml") || end.eq_ignore_ascii_case("yml"))
}

fn is_word(text: &str) -> bool {
    (1..=200).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// Returns a name with its namespace. Python's spellings, `aten.add.Tensor` and `torch.ops.aten.add`, are accepted too.
fn qualified(word: &str) -> Result<String> {
    let name = match word.strip_prefix("torch.ops.").or(word.starts_with("aten.").then_some(word)) {
        Some(dotted) => dotted.replacen('.', "::", 1),
        None if word.contains("::") => word.to_owned(),
        None => format!("aten::{word}"),
    };
    let (space, rest) = name.split_once("::").unwrap_or_default();
    if is_word(space) && rest.splitn(2, '.').all(is_word) {
        return Ok(name);
    }
    let help = match word {
        _ if word == "-" || word == "---" || (word.ends_with(':') && !word.ends_with("::")) => {
            "give a YAML file the extension .yaml"
        }
        _ if word.contains(['/', '\\']) => "write @ before the path of a file",
        _ => "write names as in aten::add or aten::add.Tensor",
    };
    Err(Error::new(format_args!("{:?} is not an operator's name", word.chars().take(80).collect::<String>()))
        .help(help))
}

/// Returns the words for the YAML forms of PyTorch's `torchgen/selective_build`: a sequence of names, or a mapping with
/// `operators`. Its model tracer writes `root_operators` and `traced_operators` instead.
///
/// The file is read as events, so that aliases, which PyTorch writes for repeated `debug_info`, are never expanded.
fn yaml_words(path: &Path) -> Result<Vec<String>> {
    let text = text::read(path)?;
    let refused = |reason: &dyn std::fmt::Display| {
        Error::new(format_args!("{} is not a list of operators in PyTorch's YAML", path.display()))
            .with("reason", reason)
    };
    let mut words = Vec::new();
    // One entry for each open collection: `None` for a sequence, or a mapping's key whose value is being read, if any.
    let mut open: Vec<Option<Option<String>>> = Vec::new();
    for event in Parser::new_from_str(&text) {
        let event = event.map_err(|error| refused(&error))?.0;
        let keys: Vec<_> = open.iter().take(4).map(|entry| entry.as_ref().map(Option::as_deref)).collect();
        match (&event, &keys[..]) {
            (Event::Scalar { value: name, .. }, [None])
            | (
                Event::Scalar { value: name, .. },
                [Some(Some("operators" | "root_operators" | "traced_operators")), None | Some(None)],
            ) => {
                words.push(name.to_string());
            }
            (Event::Scalar { value, .. }, [.., Some(Some(key))]) => {
                match (*key, value.eq_ignore_ascii_case("true"), keys.len()) {
                    ("include_all_operators", true, 1) => {
                        return Err(
                            refused(&"it has include_all_operators").help(format_args!("unset {}", vars::STATIC_OPS))
                        );
                    }
                    ("is_used_for_training", true, 3) => words.push(format!("{GROUP}autograd")),
                    _ => {}
                }
            }
            _ => {}
        }
        match event {
            Event::SequenceStart { .. } => open.push(None),
            Event::MappingStart { .. } => open.push(Some(None)),
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } | Event::Scalar { .. } | Event::Alias { .. } => {
                if matches!(event, Event::SequenceEnd { .. } | Event::MappingEnd { .. }) {
                    open.pop();
                }
                if let Some(Some(key)) = open.last_mut() {
                    let text = if let Event::Scalar { value, .. } = event { value.into_owned() } else { String::new() };
                    *key = key.is_none().then_some(text);
                }
            }
            _ => {}
        }
    }
    words.sort_unstable();
    words.dedup();
    Ok(words)
}
