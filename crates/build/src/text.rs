//! Values and small files as people really type and save them.

use crate::{Error, Result};
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// The largest list file or file of package metadata that is read.
const MAX_FILE_SIZE: u64 = 1 << 20;

fn is_blank(c: char) -> bool {
    c.is_whitespace() || c == '\u{feff}'
}

/// Drops the spaces, byte-order mark and quotes around a value.
pub(crate) fn unquote(value: &str) -> &str {
    let value = value.trim_matches(is_blank);
    let quotes = [('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’')];
    let inner = quotes.iter().find_map(|&(open, close)| value.strip_prefix(open)?.strip_suffix(close));
    inner.map_or(value, str::trim)
}

/// The words of a list, in lower case and each once. Commas, semicolons and spaces all separate.
pub(crate) fn words(list: &str) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    list.split(|c: char| c == ',' || c == ';' || c.is_whitespace())
        .map(|word| word.trim_matches(|c| "[]\"'“”‘’".contains(c)).to_lowercase())
        .filter(|word| !word.is_empty() && seen.insert(word.clone()))
        .collect()
}

/// Reads a small text file in UTF-8 or UTF-16, and gives it plain line ends.
pub(crate) fn read(path: &Path) -> Result<String> {
    if !path.metadata().map_err(Error::io("read", path))?.is_file() {
        return Err(Error::new(format_args!("{} is not a regular file", path.display())));
    }
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_FILE_SIZE + 1).read_to_end(&mut bytes))
        .map_err(Error::io("read", path))?;
    if bytes.len() as u64 > MAX_FILE_SIZE {
        return Err(Error::new(format_args!("{} is larger than the limit of 1 MiB", path.display())));
    }
    let utf16 = |unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&bytes.as_chunks().0.iter().map(|pair| unit(*pair)).collect::<Vec<_>>())
    };
    let text = match bytes[..] {
        [0xff, 0xfe, ..] => utf16(u16::from_le_bytes),
        [0xfe, 0xff, ..] => utf16(u16::from_be_bytes),
        _ => String::from_utf8_lossy(&bytes).into_owned(),
    };
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}

/// The lines of a list file, but for blank ones and comments. One comment may be `# tensorlink-list 1`.
pub(crate) fn read_lines(path: &Path) -> Result<Vec<String>> {
    let text = read(path)?;
    let formats = text.lines().filter_map(|line| line.split_once('#')?.1.trim().strip_prefix("tensorlink-list"));
    if let Some(format) = formats.map(str::trim).find(|format| *format != "1") {
        return Err(Error::new(format_args!("{} is a list of format {format}", path.display()))
            .help("this release reads format 1: update tensorlink-sys"));
    }
    let lines = text.lines().map(|line| line.trim_matches(is_blank));
    Ok(lines.filter(|line| !line.is_empty() && !line.starts_with('#')).map(str::to_owned).collect())
}

/// The words of a list file.
pub(crate) fn read_list(path: &Path) -> Result<Vec<String>> {
    let lines = read_lines(path)?;
    Ok(words(&lines.iter().filter_map(|line| line.split('#').next()).collect::<Vec<_>>().join("\n")))
}

/// A path as text that fits on one line of a cargo directive or a report.
pub(crate) fn path_text(path: &Path) -> Result<&str> {
    path.to_str().filter(|text| !text.contains(char::is_control) && text.trim() == *text).ok_or_else(|| {
        Error::new("this path cannot be handed to cargo")
            .with("path", format_args!("{path:?}"))
            .with("reason", "it has a control character, a space at its end, or bytes that are not UTF-8")
            .help("rename the folder, or name a symbolic link to it")
    })
}
