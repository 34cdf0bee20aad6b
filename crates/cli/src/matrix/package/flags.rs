//! Separates the project's choice of a linker from its other flags, so that each cell can make its own choice.

use crate::process;
use std::path::PathBuf;
use std::process::Command;

/// The project's `rustflags`, without its choice of a linker.
pub struct Flags {
    /// The flags for rustc, with each option of `-C` joined to it.
    pub rustflags: Vec<String>,
    /// The C compiler that links.
    driver: PathBuf,
}

impl Flags {
    pub fn new(given: &[String], linker: Option<PathBuf>) -> Self {
        let mut rustflags = Vec::new();
        let mut words = given.iter().map(String::as_str);
        while let Some(word) = words.next() {
            let option = match word {
                "-C" | "--codegen" => words.next(),
                _ => word.strip_prefix("-C").or_else(|| word.strip_prefix("--codegen=")),
            };
            let Some((name, value)) = option.and_then(|option| option.split_once('=')) else {
                rustflags.push(option.map_or_else(|| word.to_owned(), |option| format!("-C{option}")));
                continue;
            };
            let arguments = match name.replace('_', "-").as_str() {
                "link-arg" => vec![value],
                "link-args" => value.split_whitespace().collect(),
                "linker-features" => continue,
                _ => {
                    rustflags.push(format!("-C{name}={value}"));
                    continue;
                }
            };
            let kept = arguments.into_iter().filter(|argument| !chooses_linker(argument));
            rustflags.extend(kept.map(|argument| format!("-Clink-arg={argument}")));
        }
        let by_flag = rustflags.iter().rev().find_map(|flag| flag.strip_prefix("-Clinker=")).map(PathBuf::from);
        Self { driver: by_flag.or(linker).unwrap_or_else(|| "cc".into()), rustflags }
    }

    /// Returns why the linker that `choice` selects refuses the project's link arguments, if another of `all` takes them.
    pub fn refusal(&self, choice: &[String], mut all: impl Iterator<Item = Vec<String>>) -> Option<String> {
        let arguments: Vec<_> = self.rustflags.iter().filter_map(|flag| flag.strip_prefix("-Clink-arg=")).collect();
        let dir = tempfile::tempdir().ok().filter(|_| !arguments.is_empty())?;
        let source = dir.path().join("empty.c");
        std::fs::write(&source, "int main(void) { return 0; }\n").ok()?;
        let link = |choice: &[String]| {
            let mut link = Command::new(&self.driver);
            link.arg(&source).arg("-o").arg(dir.path().join("empty")).args(choice).args(&arguments);
            process::capture(&mut link).ok()
        };
        let refusal = link(choice).filter(|output| !output.status.success())?;
        // Arguments that no linker takes for an empty program, such as a library of the project, are left to the real link.
        all.find(|other| link(other).is_some_and(|output| output.status.success()))?;
        String::from_utf8_lossy(&refusal.stderr).lines().next().map(str::to_owned)
    }
}

/// Returns whether an argument of a C compiler selects a linker, by its name, its path or the folder of its `ld`.
fn chooses_linker(argument: &str) -> bool {
    argument.starts_with("-fuse-ld=")
        || argument.starts_with("--ld-path=")
        || argument.strip_prefix("-B").is_some_and(|dir| PathBuf::from(dir).join("ld").exists())
}
