use crate::text::{path_text, unquote};
use crate::{Env, Error, Result, vars};
use std::fmt;
use std::path::Path;

/// Where a program looks for its shared libraries when it starts.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum RuntimePath {
    /// At the paths that they have now.
    #[default]
    Absolute,
    /// In this folder, relative to the program's own; empty for that folder itself.
    Origin(String),
    /// Wherever the loader finds their bare names.
    System,
}

impl RuntimePath {
    /// Reads `TENSORLINK_RUNTIME_PATH`.
    pub fn from_env(env: &Env) -> Result<Self> {
        let Some(value) = env.text(vars::RUNTIME_PATH)? else { return Ok(Self::Absolute) };
        let invalid = |reason: &str| {
            Error::new(format_args!("{}={value} {reason}", vars::RUNTIME_PATH)).help(
                "use absolute, system, or origin:<folder> with a folder relative to the program, such as origin:lib",
            )
        };
        let (mode, folder) =
            value.split_once(':').map_or((&*value, None), |(mode, folder)| (mode, Some(unquote(folder))));
        match (mode.trim().to_lowercase().as_str(), folder) {
            ("absolute", None) => Ok(Self::Absolute),
            ("system", None) => Ok(Self::System),
            ("origin", Some(folder)) if folder.starts_with(['/', '~']) => {
                Err(invalid("names a folder that is not relative"))
            }
            ("origin", folder) => {
                let parts =
                    folder.unwrap_or_default().split('/').skip_while(|part| matches!(*part, "$ORIGIN" | "${ORIGIN}"));
                let folder = parts.filter(|part| !matches!(*part, "" | ".")).collect::<Vec<_>>().join("/");
                literal(Path::new(&folder))?;
                Ok(Self::Origin(folder))
            }
            _ => Err(invalid("is not a run-time path mode")),
        }
    }

    /// The `DT_NEEDED` entry for the library at `path`, which others need as `soname`.
    pub(crate) fn needed_name(&self, path: &Path, soname: &str) -> Result<String> {
        let soname = literal(Path::new(soname))?;
        Ok(match self {
            Self::Absolute => literal(path)?.to_owned(),
            Self::Origin(folder) if folder.is_empty() => format!("$ORIGIN/{soname}"),
            Self::Origin(folder) => format!("$ORIGIN/{folder}/{soname}"),
            Self::System => soname.to_owned(),
        })
    }
}

impl fmt::Display for RuntimePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Absolute => f.write_str("absolute"),
            Self::Origin(folder) => write!(f, "origin:{}", if folder.is_empty() { "." } else { folder }),
            Self::System => f.write_str("system"),
        }
    }
}

/// A path that the loader will take letter for letter. It has no way to escape its tokens.
fn literal(path: &Path) -> Result<&str> {
    let text = path_text(path)?;
    let tokens =
        ["ORIGIN", "LIB", "PLATFORM"].into_iter().flat_map(|name| [format!("${name}"), format!("${{{name}}}")]);
    match tokens.into_iter().find(|token| text.contains(token)) {
        None => Ok(text),
        Some(token) => Err(Error::new(format_args!("the loader would replace {token} in this path"))
            .with("path", text)
            .help("rename the folder, or name a symbolic link to it")),
    }
}
