//! Chooses which program or library of the user's package the cells build.

use crate::{Error, Result, process};
use serde_json::Value;
use std::path::PathBuf;
use std::process::Command;

#[derive(clap::Args)]
#[command(next_help_heading = "What to build")]
pub struct Choice {
    /// The package [default: the one in this folder, or the workspace's only one with a program]
    #[arg(short, long, value_name = "NAME")]
    package: Option<String>,
    /// This program [default: the only one, or else the package's cdylib]
    #[arg(long, value_name = "NAME", group = "kind")]
    bin: Option<String>,
    /// This example
    #[arg(long, value_name = "NAME", group = "kind")]
    example: Option<String>,
    /// This integration test
    #[arg(long, value_name = "NAME", group = "kind")]
    test: Option<String>,
    /// The package's cdylib
    #[arg(long, group = "kind")]
    lib: bool,
    /// Features to turn on
    #[arg(short = 'F', long, value_name = "FEATURES")]
    features: Vec<String>,
    /// Turn on every feature
    #[arg(long)]
    all_features: bool,
    /// Turn off the default features
    #[arg(long)]
    no_default_features: bool,
    /// Fail if Cargo.lock would change
    #[arg(long)]
    locked: bool,
    /// The Cargo.toml to use
    #[arg(long, value_name = "FILE")]
    manifest_path: Option<PathBuf>,
}

pub struct Target {
    pub name: String,
    pub is_library: bool,
    /// The arguments that select this target. Both cargo and `cargo tensorlink matrix` accept them.
    pub arguments: Vec<String>,
    /// The workspace's target folder.
    pub target_dir: PathBuf,
}

fn list<'a>(value: &'a Value, key: &str) -> impl Iterator<Item = &'a Value> + Clone + use<'a> {
    value[key].as_array().into_iter().flatten()
}

fn name(value: &Value) -> &str {
    value["name"].as_str().unwrap_or_default()
}

impl Choice {
    fn manifest(&self) -> Option<String> {
        self.manifest_path.as_ref().map(|path| format!("--manifest-path={}", path.display()))
    }

    pub fn resolve(&self) -> Result<Target> {
        let said = process::stdout(
            process::cargo().args(["metadata", "--no-deps", "--format-version=1"]).args(self.manifest()),
        )
        .map_err(|error| error.help("run this in a package's folder, or give --manifest-path"))?;
        let metadata: Value = serde_json::from_str(&said)
            .map_err(|error| Error::new("cannot read cargo's metadata").with("reason", error))?;
        let is_chosen = |package: &&Value| match &self.package {
            Some(wanted) => name(package) == wanted,
            None => list(&metadata, "workspace_default_members").any(|id| *id == package["id"]),
        };
        let packages = list(&metadata, "packages").filter(is_chosen);
        let all = packages.flat_map(|package| list(package, "targets").map(move |target| (package, target)));
        let of_kind =
            |kind: &'static str| all.clone().filter(move |(_, target)| list(target, "kind").any(|own| own == kind));
        let (kind, wanted) = match (&self.example, &self.test) {
            (Some(example), _) => ("example", Some(example)),
            (_, Some(test)) => ("test", Some(test)),
            _ if self.lib || (self.bin.is_none() && of_kind("bin").next().is_none()) => ("cdylib", None),
            _ => ("bin", self.bin.as_ref()),
        };
        let found: Vec<_> =
            of_kind(kind).filter(|(_, target)| wanted.is_none_or(|wanted| name(target) == wanted)).collect();
        let [(package, target)] = found[..] else {
            let options = ["bin", "example", "test"].into_iter().flat_map(|kind| {
                of_kind(kind).map(move |(package, target)| format!("-p {} --{kind} {}", name(package), name(target)))
            });
            let error = Error::new(if found.is_empty() {
                "there is no such program or cdylib to link"
            } else {
                "there are several programs"
            });
            return Err(options
                .take(12)
                .fold(error, |error, option| error.with("choice", option))
                .help("name one; a library needs an example or a test"));
        };

        let is_library = list(target, "crate_types").any(|own| own == "cdylib");
        let mut arguments = vec![format!("--package={}", name(package))];
        arguments.push(if kind == "cdylib" { "--lib".into() } else { format!("--{kind}={}", name(target)) });
        arguments.extend(self.features.iter().map(|features| format!("--features={features}")).chain(self.manifest()));
        let switches = [
            (self.all_features, "--all-features"),
            (self.no_default_features, "--no-default-features"),
            (self.locked, "--locked"),
        ];
        arguments.extend(switches.into_iter().filter(|(is_on, _)| *is_on).map(|(_, switch)| switch.to_owned()));
        let target_dir = metadata["target_directory"].as_str().unwrap_or("target").into();
        Ok(Target { name: name(target).to_owned(), is_library, arguments, target_dir })
    }
}

impl Target {
    /// Runs a cargo command that builds the target with JSON messages, and returns the path of the linked file.
    pub fn build(&self, cargo: &mut Command) -> Result<PathBuf> {
        let said = process::stdout(cargo)?;
        let messages = said.lines().rev().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let mut own = messages.filter(|message| name(&message["target"]) == self.name);
        let file = own.find_map(|message| {
            let library = list(&message, "filenames").filter_map(Value::as_str).find(|file| file.ends_with(".so"));
            if self.is_library { library } else { message["executable"].as_str() }.map(PathBuf::from)
        });
        file.ok_or_else(|| Error::new(format_args!("cargo linked no file for {}", self.name)))
    }
}
