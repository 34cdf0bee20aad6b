//! Reads source files, and splits the lists in them.

use std::fs;
use std::path::Path;

pub fn read(path: &Path) -> Result<String, String> {
    fs::read_to_string(path).map_err(|error| format!("cannot read {}: {error}", path.display()))
}

/// Returns the joined text of the files in `dir` whose names end in `suffix`.
pub fn read_all(dir: &Path, suffix: &str) -> Result<String, String> {
    let entries = fs::read_dir(dir).and_then(|entries| entries.collect::<Result<Vec<_>, _>>());
    let entries = entries.map_err(|error| format!("cannot read {}: {error}", dir.display()))?;
    let mut paths: Vec<_> = entries.iter().map(fs::DirEntry::path).collect();
    paths.sort();
    paths.iter().filter(|path| path.to_string_lossy().ends_with(suffix)).map(|path| read(path)).collect()
}

/// Splits a list at each comma that is outside brackets and quotes. The parts are trimmed, and empty ones are left out.
pub fn items(list: &str) -> Vec<&str> {
    let (mut depth, mut is_quoted) = (0, false);
    let is_separator = |letter| {
        is_quoted ^= matches!(letter, '\'' | '"');
        depth += i32::from(matches!(letter, '(' | '[')) - i32::from(matches!(letter, ')' | ']'));
        letter == ',' && depth == 0 && !is_quoted
    };
    list.split(is_separator).map(str::trim).filter(|item| !item.is_empty()).collect()
}

/// Splits `name(list) -> result` into its three parts. The result is empty if there is no arrow.
pub fn signature(text: &str) -> Option<(&str, Vec<&str>, &str)> {
    let (name, rest) = text.split_once('(')?;
    let mut depth = 1;
    let (list, result) = rest.split_once(|letter| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        depth == 0
    })?;
    Some((name.trim(), items(list), result.trim().trim_start_matches("->").trim()))
}
