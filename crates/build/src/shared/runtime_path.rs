use crate::text::{path_text, unquote};
use crate::{Env, Error, Result, files, vars};
use std::fmt;
use std::path::Path;
use tensorlink_inspect::{Format, SharedObject};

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
    /// In this absolute folder, on the machine that runs it.
    At(String),
}

impl RuntimePath {
    /// Reads `TENSORLINK_RUNTIME_PATH`, but for the modes that are for one library alone.
    pub fn from_env(env: &Env) -> Result<Self> {
        Self::of_link(env, "")
    }

    /// The mode for a link of this name: its own, as in `system, torch:origin:lib`, or else the general one.
    pub(crate) fn of_link(env: &Env, link: &str) -> Result<Self> {
        let setting = env.text(vars::RUNTIME_PATH)?.unwrap_or_default();
        let modes = by_library(&setting).into_iter().map(|(library, mode)| Ok((library, Self::parse(mode)?)));
        let modes = modes.collect::<Result<Vec<_>>>()?;
        let own = |name| modes.iter().find(|(library, _)| *library == name).map(|(_, mode)| mode.clone());
        Ok(own(link).or_else(|| own("")).unwrap_or_default())
    }

    fn parse(value: &str) -> Result<Self> {
        let invalid = |reason: &str| {
            Error::new(format_args!("{}={value} {reason}", vars::RUNTIME_PATH)).help(
                "use absolute, system, or origin:<folder> with a folder relative to the program, such as origin:lib; or absolute:<folder>",
            )
        };
        let (mode, folder) =
            value.split_once(':').map_or((value, None), |(mode, folder)| (mode, Some(unquote(folder))));
        match (mode.trim().to_lowercase().as_str(), folder) {
            ("absolute", None) => Ok(Self::Absolute),
            ("absolute", Some(folder)) if folder.starts_with('/') => {
                let parts = folder.split('/').filter(|part| !matches!(*part, "" | "."));
                Ok(Self::At(literal(Path::new(&format!("/{}", parts.collect::<Vec<_>>().join("/"))))?.to_owned()))
            }
            ("absolute", Some(_)) => Err(invalid("names a folder that does not start with /")),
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

    /// The name by which a program will need this library.
    pub(crate) fn needed_name(&self, library: &SharedObject) -> Result<String> {
        let (path, format, soname) = (library.path(), library.format(), super::soname(library));
        let (origin, file) = match format {
            Format::Pe => return self.check_for_windows().map(|()| soname.to_owned()),
            Format::MachO => ("@loader_path", path_text(Path::new(files::name(path)))?),
            _ => ("$ORIGIN", literal(Path::new(soname))?),
        };
        Ok(match self {
            Self::Absolute if format == Format::Elf => literal(path)?.to_owned(),
            Self::Absolute => path_text(path)?.to_owned(),
            Self::Origin(folder) if folder.is_empty() => format!("{origin}/{file}"),
            Self::Origin(folder) => format!("{origin}/{folder}/{file}"),
            Self::At(folder) => format!("{}/{file}", folder.trim_end_matches('/')),
            Self::System => path_text(Path::new(soname))?.to_owned(),
        })
    }

    fn check_for_windows(&self) -> Result<()> {
        if !matches!(self, Self::Origin(folder) | Self::At(folder) if !folder.is_empty()) {
            return Ok(());
        }
        Err(Error::new(format_args!("{}={self} is not supported on Windows", vars::RUNTIME_PATH))
            .with("reason", "a program finds a DLL by its name alone, beside itself or on PATH")
            .help(
                "unset it, or set it for other targets only; `cargo tensorlink bundle` puts the DLLs beside a program",
            ))
    }
}

impl fmt::Display for RuntimePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Absolute => f.write_str("absolute"),
            Self::Origin(folder) => write!(f, "origin:{}", if folder.is_empty() { "." } else { folder }),
            Self::At(folder) => write!(f, "absolute:{folder}"),
            Self::System => f.write_str("system"),
        }
    }
}

/// Splits a setting at each comma, semicolon or space that a library's name follows, or after a named part a mode.
/// Any other may be part of a folder's name.
fn by_library(setting: &str) -> Vec<(&'static str, &str)> {
    let is_separator = |c: char| c == ',' || c == ';' || c.is_whitespace();
    let named = |text: &str| vars::library(text.split_once(':')?.0.trim());
    let is_mode = |text: &str| {
        let word = text.split(is_separator).next().unwrap_or_default().to_lowercase();
        word == "absolute" || word == "system" || word.starts_with("origin:") || word.starts_with("absolute:")
    };
    let (mut parts, mut rest) = (Vec::new(), setting);
    while !rest.is_empty() {
        let library = named(rest);
        let mode = rest.split_once(':').filter(|_| library.is_some()).map_or(rest, |(_, mode)| mode.trim_start());
        let after = |at: usize| mode[at..].trim_start_matches(is_separator);
        let ends = |at: &usize| named(after(*at)).is_some() || (library.is_some() && is_mode(after(*at)));
        let end = mode.match_indices(is_separator).map(|(at, _)| at).find(ends).unwrap_or(mode.len());
        parts.push((library.unwrap_or_default(), &mode[..end]));
        rest = after(end);
    }
    parts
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
