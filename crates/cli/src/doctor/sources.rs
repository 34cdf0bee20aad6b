//! Finds the names that the source of a cargo target uses.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Source {
    /// Every identifier in the target's files.
    pub names: HashSet<String>,
    /// Each doctest's file, with its identifiers.
    pub doctests: Vec<(PathBuf, HashSet<String>)>,
    visited: HashSet<PathBuf>,
}

impl Source {
    /// Reads a target's root file, and the modules and includes that it leads to.
    pub fn of(root: &Path) -> Self {
        let mut source = Self::default();
        source.read(root, &root.with_file_name(""));
        source
    }

    /// `modules` is the folder of the file's submodules.
    fn read(&mut self, file: &Path, modules: &Path) {
        let Some(text) = file.canonicalize().ok().filter(|real| self.visited.insert(real.clone())).and_then(text_of)
        else {
            return;
        };
        self.walk(text.parse().unwrap_or_default(), file, modules);

        let docs = text
            .lines()
            .filter_map(|line| line.trim_start().strip_prefix("///").or(line.trim_start().strip_prefix("//!")));
        let docs = docs.collect::<Vec<_>>().join("\n");
        for block in docs.split("```").skip(1).step_by(2) {
            let (info, code) = block.split_once('\n').unwrap_or_default();
            let is_linked =
                |word: &str| matches!(word.trim(), "" | "rust" | "should_panic") || word.trim().starts_with("edition");
            if info.split(',').all(is_linked) {
                let words = code.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
                self.doctests.push((file.to_owned(), words.map(str::to_owned).collect()));
            }
        }
    }

    fn walk(&mut self, tokens: TokenStream, file: &Path, modules: &Path) {
        let tokens: Vec<_> = tokens.into_iter().collect();
        for (index, token) in tokens.iter().enumerate() {
            let word_before = |distance: usize| index.checked_sub(distance).map(|at| tokens[at].to_string());
            match token {
                TokenTree::Ident(name) => self.names.extend([name.to_string()]),
                TokenTree::Group(body) if body.delimiter() == Delimiter::Brace && is_word(&tokens, index, 2, "mod") => {
                    self.walk(body.stream(), file, &modules.join(word_before(1).unwrap_or_default()));
                }
                TokenTree::Group(group) => self.walk(group.stream(), file, modules),
                TokenTree::Punct(end) if end.as_char() == ';' && is_word(&tokens, index, 2, "mod") => {
                    let folder = modules.join(word_before(1).unwrap_or_default());
                    self.read(&folder.with_extension("rs"), &folder);
                    self.read(&folder.join("mod.rs"), &folder);
                }
                // This is the file of a `#[path]` attribute or of an `include!`.
                TokenTree::Literal(literal) if literal.to_string().ends_with(".rs\"") => {
                    let other = file.with_file_name(literal.to_string().trim_matches('"'));
                    self.read(&other, &other.with_file_name(""));
                }
                _ => {}
            }
        }
    }
}

/// Returns whether the token that stands `distance` before `index` is this word.
fn is_word(tokens: &[TokenTree], index: usize, distance: usize, word: &str) -> bool {
    index.checked_sub(distance).is_some_and(|at| matches!(&tokens[at], TokenTree::Ident(name) if name == word))
}

fn text_of(file: PathBuf) -> Option<String> {
    tensorlink_locate::text::read(&file).ok()
}
