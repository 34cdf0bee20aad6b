//! The `fetch` command, which installs a library into the user's cache. Builds search that cache last.

mod archive;
mod package;
mod wheel_data;

use crate::fingerprint::fingerprint;
use crate::framework::{Framework, Install};
use crate::output::{Output, shown};
use crate::staging::Staging;
use crate::{Error, Result, interrupt};
use serde_json::{Value, json};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use tensorlink_locate::Env;
use tensorlink_locate::{files::entries, one_line, search::Fetched};

/// Install libtorch or TensorFlow into a cache of yours, where builds find it
///
/// It uses your own pip or conda, with their configured mirrors, or an official archive that you have downloaded.
/// The cache is TENSORLINK_FETCH_DIR, or else tensorlink/installs in XDG_CACHE_HOME or ~/.cache. Builds look there last.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  cargo tensorlink fetch torch --version 2.15.0 --variant cuda
  cargo tensorlink fetch torch --from ~/Downloads/libtorch-shared-with-deps-2.15.0+cpu.zip
  cargo tensorlink fetch --list")]
pub struct Args {
    /// The library to install
    #[arg(required_unless_present_any = ["list", "remove"], ignore_case = true)]
    library: Option<Framework>,
    /// The release, such as 2.15.0 or 2.15 [default: one that is cached, or else the newest]
    #[arg(long, value_parser = release, requires = "library")]
    version: Option<String>,
    /// cpu, cuda, or a build of PyTorch's own index such as cu128 [default: whichever the package is]
    #[arg(long, value_parser = variant, requires = "library")]
    variant: Option<String>,
    /// The package manager [default: conda for a CPU build of torch, if you have it; or else pip]
    #[arg(long, requires = "library", ignore_case = true)]
    via: Option<Via>,
    /// Unpack this zip, wheel or .tar.gz, and download nothing
    #[arg(long, value_name = "FILE", requires = "library", conflicts_with_all = ["via", "arguments"])]
    from: Option<PathBuf>,
    /// List what the cache holds
    #[arg(long, conflicts_with_all = ["library", "remove"])]
    list: bool,
    /// Remove an install, by the name that --list gives it
    #[arg(long, value_name = "NAME", conflicts_with = "library")]
    remove: Vec<String>,
    /// More arguments for pip or conda
    #[arg(last = true, requires = "library")]
    arguments: Vec<OsString>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Via {
    Pip,
    Conda,
}

#[derive(Debug, Clone)]
pub enum Source {
    /// A package manager (`None` for the default), and extra arguments for it.
    Package(Option<Via>, Vec<OsString>),
    Archive(PathBuf),
}

#[derive(Debug, Clone)]
pub struct Request {
    pub library: Framework,
    pub version: Option<String>,
    pub variant: Option<String>,
    pub source: Source,
}

/// Parses a release of two or three numbers, such as `2.15` or `2.15.0`.
pub fn release(text: &str) -> std::result::Result<String, String> {
    let text = text.trim().trim_start_matches(['v', '=']);
    let parts: Vec<_> =
        text.split('.').map(|part| part.parse::<u32>().ok().filter(|_| !part.starts_with('+'))).collect();
    match parts[..] {
        [Some(major), Some(minor)] => Ok(format!("{major}.{minor}")),
        [Some(major), Some(minor), Some(patch)] => Ok(format!("{major}.{minor}.{patch}")),
        _ => Err("give a release such as 2.15.0 or 2.15, and a variant with --variant".into()),
    }
}

fn variant(text: &str) -> std::result::Result<String, String> {
    let text = text.trim().to_lowercase();
    let is_numbered = |start| {
        text.strip_prefix(start).is_some_and(|rest: &str| {
            !rest.is_empty() && rest.len() < 8 && rest.chars().all(|c| c.is_ascii_digit() || c == '.')
        })
    };
    match text.as_str() {
        "gpu" => Ok("cuda".into()),
        "cpu" | "cuda" | "xpu" => Ok(text),
        _ if is_numbered("cu") || is_numbered("rocm") => Ok(text),
        _ => Err("use cpu, cuda, or the name of a build such as cu128, rocm6.4 or xpu".into()),
    }
}

impl Source {
    fn word(&self) -> Option<&'static str> {
        match self {
            Self::Package(via, _) => via.map(|via| ["pip", "conda"][via as usize]),
            Self::Archive(_) => Some("archive"),
        }
    }
}

impl Request {
    fn is_met_by(&self, version: &str, variant: &str) -> bool {
        let is_variant = |wanted: &String| wanted == variant || (wanted == "cuda" && variant.starts_with("cu"));
        self.version.as_ref().is_none_or(|wanted| format!("{version}.").starts_with(&format!("{wanted}.")))
            && self.variant.as_ref().is_none_or(is_variant)
    }

    /// Returns a cached install that meets the request. An archive never matches: its release is not yet known.
    pub fn cached(&self, store: &Path) -> Option<Fetched> {
        let fits = |one: &Fetched| {
            one.library == self.library.word()
                && self.source.word().is_none_or(|via| via == one.via)
                && self.is_met_by(&one.version.to_string(), &one.variant)
        };
        Fetched::list(store).into_iter().find(fits).filter(|_| !matches!(self.source, Source::Archive(_)))
    }

    /// Returns the install, and whether it is new. A new one is checked as a build would, then renamed into `store`.
    pub fn provide(&self, store: &Path, on_start: impl FnOnce()) -> Result<(Fetched, bool)> {
        if let Some(cached) = self.cached(store) {
            return Ok((cached, false));
        }
        let staging = Staging::new(store)?;
        if let Some(cached) = self.cached(store) {
            return Ok((cached, false));
        }
        on_start();
        let dir = staging.dir().join("install");
        let filled = match &self.source {
            Source::Archive(file) => archive::unpack(file, &dir).map(|()| "archive"),
            Source::Package(via, arguments) => package::install(self, *via, arguments, &dir, staging.dir()),
        };
        let via = interrupt::check().and(filled).map_err(|error| error.with("cache", "is as it was"))?;
        let (dir, install) = self.read(dir)?;
        let place = Fetched::place(store, self.library.word(), &install.label(), via);
        if let Source::Archive(file) = &self.source {
            mark_origin(file, &dir, &place)?;
        }
        let is_new = !place.exists();
        if is_new {
            fs::rename(&dir, &place).map_err(Error::io("write", &place))?;
        }
        Ok((Fetched::at(place).ok_or_else(|| Error::new("the install has no release"))?, is_new))
    }

    /// Returns the one install within an unpacked archive, which may wrap it in folders of any name, beside other files.
    fn innermost(&self, dir: &Path, depth: usize) -> Option<PathBuf> {
        const MAX_DEPTH: usize = 4;
        let mut inner = entries(dir);
        inner.retain(|entry| entry.is_dir() && !entry.is_symlink() && !entry.ends_with("__MACOSX"));
        // A wheel's `torch` stays within its folder of packages, where it finds the others.
        let is_wrapper = |dir: &PathBuf| dir.join("lib").is_dir() && !dir.join("version.py").exists();
        if self.library.why_absent(dir).is_none() && !matches!(&inner[..], [only] if is_wrapper(only)) {
            return Some(dir.to_owned());
        }
        let found = inner.iter().filter(|_| depth < MAX_DEPTH).filter_map(|entry| self.innermost(entry, depth + 1));
        <[PathBuf; 1]>::try_from(Vec::from_iter(found)).ok().map(|[only]| only)
    }

    /// Checks that a build would accept the install in `dir`, and that it meets the request.
    fn read(&self, dir: PathBuf) -> Result<(PathBuf, Install)> {
        let plan = |dir: &Path| self.library.plan(&Env::from_iter([(self.library.setting(), dir)]));
        let dir = self.innermost(&dir, 0).unwrap_or(dir);
        let (install, _) = plan(&dir).map_err(|error| {
            let refusal = Error::new(format_args!("that is no usable {}, so nothing was installed", self.library.title()));
            if let Some((_, packages)) = error.evidence().find(|(label, _)| *label == "packages") {
                return refusal
                    .with("reason", "it is whole, but comes without NVIDIA's libraries, as the CUDA zips do from 2.12 on")
                    .with("packages", packages)
                    .help("run `cargo tensorlink fetch torch --variant cuda`, which installs the same libraries with those")
                    .help("or unpack it yourself, and install those with pip's --target set to the folder that holds libtorch");
            }
            let absence = self.library.why_absent(&dir).map(|why| format!("it {why}"));
            refusal
                .with("reason", absence.unwrap_or_else(|| error.cause().replace(&*dir.to_string_lossy(), "it")))
                .help("take a build for this system and processor, with its dependencies")
        })?;
        if !self.is_met_by(&install.version.to_string(), &install.variant) {
            let found = format!("{} {}", self.library.title(), install.label());
            let help =
                "for another variant use --via conda, or point pip at PyTorch's index for it with `-- --index-url URL`";
            return Err(Error::new(format_args!("that is {found}, not what was asked for, so nothing was installed"))
                .help(help));
        }
        Ok((dir, install))
    }
}

/// Records the archive's fingerprint in `dir`, and fails if `place` came from another archive.
/// Two archives of the same release and variant can still differ, for example in their string ABI.
fn mark_origin(archive: &Path, dir: &Path, place: &Path) -> Result<()> {
    const FILE: &str = ".tensorlink-archive";
    let (size, sum) = archive.canonicalize().and_then(|real| fingerprint(&real)).map_err(Error::io("read", archive))?;
    let mark = format!("format 1, size {size}, crc32 {sum}\n");
    if place.exists() && fs::read_to_string(place.join(FILE)).ok().as_ref() != Some(&mark) {
        return Err(
            Error::new("the cache has that release and variant already, from another archive").help(removal(place))
        );
    }
    // Remove the file first: the archive may have contained a symbolic link of that name.
    let _ = fs::remove_file(dir.join(FILE));
    fs::write(dir.join(FILE), mark).map_err(Error::io("write to", dir))
}

fn removal(place: &Path) -> String {
    format!("run `cargo tensorlink fetch --remove {}`, and then this again", tensorlink_locate::files::name(place))
}

pub fn run(args: &Args) -> Result<Output> {
    let env = Env::process();
    let store = Fetched::store(&env)?
        .ok_or_else(|| Error::new("there is no home folder for the cache").help("set TENSORLINK_FETCH_DIR"))?;
    let Some(library) = args.library else {
        return if args.list { Ok(list(&store)) } else { remove(&store, &args.remove) };
    };
    let source = args.from.clone().map_or_else(|| Source::Package(args.via, args.arguments.clone()), Source::Archive);
    let request = Request { library, version: args.version.clone(), variant: args.variant.clone(), source };
    let (fetched, is_new) = request.provide(&store, interrupt::catch)?;
    if !is_new && let Err(error) = library.plan(&Env::from_iter([(library.setting(), &fetched.dir)])) {
        return Err(Error::new(format_args!("the cached {} is damaged", fetched.name()))
            .with("reason", error.cause())
            .help(removal(&fetched.dir)));
    }

    let verb = if is_new { "installed" } else { "already have" };
    let mut text = format!("{verb} {} in {}\n", fetched.name(), shown(&fetched.dir));
    let taken = library.locate(&env);
    if !taken.as_ref().is_ok_and(|taken| taken.lib_dir.starts_with(&fetched.dir)) {
        let instead = match &taken {
            Ok(taken) => format!("takes {} from {} first", taken.label(), taken.source),
            Err(error) => format!("stops first: {}", error.cause()),
        };
        let dir = fetched.dir.to_string_lossy();
        let export = format!("export {}={}", library.setting(), shlex::try_quote(&dir).unwrap_or_default());
        let hint = format!("A build in this shell {instead}. To use this one: {export}");
        text += &(one_line(&hint) + "\n");
    }
    Ok(Output::new(text, json!({"install": described(&fetched), "new": is_new}), true))
}

fn described(one: &Fetched) -> Value {
    json!({"name": one.name(), "library": one.library, "version": one.version.to_string(), "variant": one.variant, "via": one.via, "path": one.dir.to_string_lossy()})
}

fn size(path: &Path) -> u64 {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => entries(path).iter().map(|entry| size(entry)).sum(),
        metadata => metadata.map_or(0, |metadata| metadata.len()),
    }
}

fn list(store: &Path) -> Output {
    let all: Vec<_> = Fetched::list(store).into_iter().map(|one| (size(&one.dir), one)).collect();
    let mut text = format!("{} in {}\n", if all.is_empty() { "nothing is" } else { "installs" }, shown(store));
    text.extend(all.iter().map(|(bytes, one)| format!("  {:<36} {:>7} MB\n", one_line(one.name()), bytes / 1_000_000)));
    let entry = |(bytes, one): &(u64, Fetched)| {
        let mut value = described(one);
        value["bytes"] = (*bytes).into();
        value
    };
    Output::new(text, json!({"installs": all.iter().map(entry).collect::<Value>()}), true)
}

fn remove(store: &Path, names: &[String]) -> Result<Output> {
    let mut all = Fetched::list(store);
    let is_named =
        |one: &Fetched, name: &String| one.name() == name.trim().trim_end_matches('/') || one.dir == Path::new(name);
    if let Some(name) = names.iter().find(|name| !all.iter().any(|one| is_named(one, name))) {
        let error = Error::new(format_args!("the cache has no install {name:?}, so nothing was removed"));
        let error = error.with_each("it has", all.iter().map(Fetched::name));
        return Err(error.help("give a name from `cargo tensorlink fetch --list`"));
    }
    all.retain(|one| names.iter().any(|name| is_named(one, name)));
    // A build must never see a half-deleted install, so each one is first moved into the staging folder.
    let staging = Staging::new(store)?;
    for one in &all {
        fs::rename(&one.dir, staging.dir().join(one.name())).map_err(Error::io("remove", &one.dir))?;
    }
    let text = all.iter().map(|one| format!("removed {}\n", one_line(one.name()))).collect();
    Ok(Output::new(text, json!({"removed": all.iter().map(described).collect::<Value>()}), true))
}
