//! Reads values and small text files in the forms in which people really type and save them.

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
pub fn unquote(value: &str) -> &str {
    let value = value.trim_matches(is_blank);
    let quotes = [('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’')];
    let inner = quotes.iter().find_map(|&(open, close)| value.strip_prefix(open)?.strip_suffix(close));
    inner.map_or(value, str::trim)
}

/// Returns the distinct words of a list, as they are spelt. Commas, semicolons and spaces all separate words.
pub fn words(list: &str) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    list.split(|c: char| c == ',' || c == ';' || c.is_whitespace())
        .map(|word| word.trim_matches(|c| "[]\"'“”‘’".contains(c)).to_owned())
        .filter(|word| !word.is_empty() && seen.insert(word.to_lowercase()))
        .collect()
}

/// Reads a text file in UTF-8, or in UTF-16 with a byte-order mark, and turns its line ends into `\n`.
/// Fails unless it is a readable regular file of at most 1 MiB.
pub fn read(path: &Path) -> Result<String> {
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
    let (text, encoding, _) = encoding_rs::UTF_8.decode(&bytes);
    // `echo >>` appends a lone byte to a UTF-16 file, which must not become a character.
    let whole = text.strip_suffix('\u{fffd}').filter(|_| encoding != encoding_rs::UTF_8 && bytes.len() % 2 == 1);
    Ok(whole.unwrap_or(&text).trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}

/// Returns the lines of a list file, without blank lines and comments. `# tensorlink-list 1` states the format.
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

/// Returns the distinct words of a list file. Fails if it cannot be read, or has a later format.
pub fn read_list(path: &Path) -> Result<Vec<String>> {
    let lines = read_lines(path)?;
    Ok(words(&lines.iter().filter_map(|line| line.split('#').next()).collect::<Vec<_>>().join("\n")))
}
