//! Cuts pieces out of generated source code.

/// Returns the text after the first `marker`.
pub fn after<'a>(text: &'a str, marker: &str) -> Option<&'a str> {
    cut(text, marker).map(|(_, rest)| rest)
}

/// Returns the text between the first `start` and the next `end`.
pub fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    cut(after(text, start)?, end).map(|(inside, _)| inside)
}

/// Works like `str::split_once`. One copy of the search serves every caller, which keeps the build short.
#[inline(never)]
pub fn cut<'a>(text: &'a str, marker: &str) -> Option<(&'a str, &'a str)> {
    text.split_once(marker)
}

pub fn has(text: &str, part: &str) -> bool {
    cut(text, part).is_some()
}

/// Returns the identifier with which the text starts.
pub fn first_word(text: &str) -> &str {
    let length = text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count();
    &text[..length]
}

/// Splits the text after an opening bracket at its outermost commas, up to the closing bracket. Returns the parts, and
/// the text after that bracket.
pub fn split_list(text: &str) -> Option<(Vec<&str>, &str)> {
    let mut parts = Vec::new();
    let mut start = 0;
    let mut depth = 0usize;
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'(' | b'{' | b'[' => depth += 1,
            b')' | b'}' | b']' if depth > 0 => depth -= 1,
            b',' | b')' | b'}' | b']' if depth == 0 => {
                let part = text[start..at].trim_ascii();
                if !part.is_empty() {
                    parts.push(part);
                }
                if byte != b',' {
                    return Some((parts, &text[at + 1..]));
                }
                start = at + 1;
            }
            _ => {}
        }
    }
    None
}
