//! Reads `TENSORLINK_RUNTIME_PATH`, and turns it into the name by which a program needs each library.

use crate::cargo::path_text;
use crate::{Env, Error, Result, files};
use std::fmt;
use std::path::Path;
use tensorlink_inspect::{Format, SharedObject};
use tensorlink_locate::{text::unquote, vars};

/// Where a program looks for its shared libraries when it starts.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum RuntimePath {
    /// The program looks at the paths that the libraries have at build time.
    #[default]
    Absolute,
    /// The program looks in this folder, relative to its own. An empty name stands for its own folder.
    Origin(String),
    /// The system's loader searches for the libraries by their bare names.
    System,
    /// The program looks in this absolute folder of the machine that runs it.
    At(String),
}

impl RuntimePath {
    /// Reads the general mode in `TENSORLINK_RUNTIME_PATH`, and ignores the modes for single links. Fails for a bad value.
    pub fn from_env(env: &Env) -> Result<Self> {
        Self::of_link(env, "")
    }

    /// Returns the mode for the link of this name: its own, as in `system, codecs:origin:lib`, or else the general one.
    pub(crate) fn of_link(env: &Env, link: &str) -> Result<Self> {
        let modes = Self::all(env, link)?;
        let own = modes.iter().find(|(name, _)| name.as_deref().is_some_and(|name| is_named(link, name)));
        Ok(own.or(modes.iter().find(|(name, _)| name.is_none())).map(|(_, mode)| mode.clone()).unwrap_or_default())
    }

    /// Returns every mode of the setting, each with the link that it names, as the link `own` reads them.
    pub(crate) fn all(env: &Env, own: &str) -> Result<Vec<(Option<String>, Self)>> {
        let setting = env.text(vars::RUNTIME_PATH)?.unwrap_or_default();
        by_link(&setting, own)
            .into_iter()
            .map(|(name, mode)| Ok((name.map(str::to_owned), Self::parse(mode)?)))
            .collect()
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

    /// Returns the name by which a program will need this library.
    pub(crate) fn needed_name(&self, library: &SharedObject) -> Result<String> {
        let (path, format, soname) = (library.path(), library.format(), files::soname(library));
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

/// Splits a setting such as `system, codecs:origin:lib` into modes, each with the link that it names, if any.
///
/// A comma, semicolon or space may also be part of a folder's name. It ends a mode only before `<own>:`, before
/// `<any name>:<mode>`, or, after a mode for one link, before a general mode.
fn by_link<'a>(setting: &'a str, own: &str) -> Vec<(Option<&'a str>, &'a str)> {
    let is_separator = |c: char| c == ',' || c == ';' || c.is_whitespace();
    let is_mode = |text: &str| {
        let word = text.split(is_separator).next().unwrap_or_default().to_lowercase();
        word == "absolute" || word == "system" || word.starts_with("origin:") || word.starts_with("absolute:")
    };
    let named = |text: &'a str| {
        let (name, mode) = text.split_once(':').map(|(name, mode)| (name.trim(), mode.trim_start()))?;
        let is_name = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let is_origin = mode.split(is_separator).next().is_some_and(|word| word.eq_ignore_ascii_case("origin"));
        (is_name && !is_mode(&format!("{name}:")) && (is_named(own, name) || is_mode(mode) || is_origin))
            .then_some((name, mode))
    };
    let (mut parts, mut rest) = (Vec::new(), setting);
    while !rest.is_empty() {
        let (link, mode) = named(rest).map_or((None, rest), |(name, mode)| (Some(name), mode));
        let after = |at: usize| mode[at..].trim_start_matches(is_separator);
        let ends = |at: &usize| named(after(*at)).is_some() || (link.is_some() && is_mode(after(*at)));
        let end = mode.match_indices(is_separator).map(|(at, _)| at).find(ends).unwrap_or(mode.len());
        parts.push((link, &mode[..end]));
        rest = after(end);
    }
    parts
}

/// Returns whether `word` names a link. The word may have `lib` in front, and letters of any case.
fn is_named(link: &str, word: &str) -> bool {
    word.eq_ignore_ascii_case(link) || word.eq_ignore_ascii_case(&format!("lib{link}"))
}

/// Returns a path as text. Fails if it has a token such as `$LIB`, which the loader replaces and which has no escape.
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
