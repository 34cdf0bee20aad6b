//! Finds the targets that use tch but do not link `tensorlink-tch`, and so fail with undefined symbols.
//!
//! Rust links only the crates that a target names, and those that they name in turn.

use super::project::Project;
use super::sources::Source;
use crate::finding::Finding;
use crate::{Error, process};
use serde_json::Value;
use std::collections::{HashMap, HashSet};
use std::path::Path;

const ADAPTER: &str = "tensorlink-tch";

/// What naming a crate brings into a link.
#[derive(Clone, Copy, Default)]
struct Brings {
    tch: bool,
    adapter: bool,
}

struct Workspace<'a> {
    metadata: &'a Value,
    /// What the library of each package brings, by the package's ID.
    libraries: HashMap<&'a str, Brings>,
}

/// Asks cargo, which with `--frozen` downloads nothing, and so knows nothing of a project that was never built.
pub fn check(project: &Project) -> Vec<Finding> {
    let mut cargo = process::cargo();
    cargo.args(["metadata", "--frozen", "--format-version=1", "--filter-platform", &project.target]);
    let metadata =
        process::stdout(&mut cargo).ok().and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
    let mut workspace = Workspace { metadata: &metadata, libraries: HashMap::new() };
    if items(&metadata["packages"]).all(|package| package["name"] != ADAPTER) {
        return Vec::new();
    }
    items(&metadata["workspace_members"]).filter_map(|id| workspace.check_package(id.as_str()?, &project.dir)).collect()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn is_library(target: &Value) -> bool {
    items(&target["kind"]).any(|kind| kind == "lib" || kind == "rlib" || kind == "dylib")
}

fn root_of(target: &Value) -> &Path {
    Path::new(target["src_path"].as_str().unwrap_or_default())
}

impl<'a> Workspace<'a> {
    fn package(&self, id: &str) -> &'a Value {
        items(&self.metadata["packages"]).find(|package| package["id"] == id).unwrap_or(&Value::Null)
    }

    /// Returns each crate that a package's targets can name, with the ID of its package.
    fn dependencies(&self, id: &str, with_dev: bool) -> Vec<(&'a str, &'a str)> {
        let node = items(&self.metadata["resolve"]["nodes"]).find(|node| node["id"] == id).unwrap_or(&Value::Null);
        let is_usable = |kind: &Value| kind["kind"].is_null() || (with_dev && kind["kind"] == "dev");
        let usable = items(&node["deps"]).filter(|dependency| items(&dependency["dep_kinds"]).any(is_usable));
        usable.filter_map(|dependency| Some((dependency["name"].as_str()?, dependency["pkg"].as_str()?))).collect()
    }

    fn library(&mut self, id: &'a str) -> Brings {
        if let Some(known) = self.libraries.get(id) {
            return *known;
        }
        let package = self.package(id);
        let mut brings = Brings { tch: package["name"] == "torch-sys", adapter: package["name"] == ADAPTER };
        self.libraries.insert(id, brings);

        let mut dependencies = self.dependencies(id, false);
        dependencies.retain(|(_, other)| {
            matches!(self.library(other), Brings { tch: true, .. } | Brings { adapter: true, .. })
        });
        let target = items(&package["targets"]).find(|target| is_library(target));
        if let Some(target) = target.filter(|_| !dependencies.is_empty() && !brings.adapter) {
            brings = self.brought_by(&Source::of(root_of(target)).names, &dependencies);
            self.libraries.insert(id, brings);
        }
        brings
    }

    fn brought_by(&mut self, names: &HashSet<String>, dependencies: &[(&str, &'a str)]) -> Brings {
        let named = dependencies.iter().filter(|(name, _)| names.contains(*name));
        let each: Vec<_> = named.map(|(_, id)| self.library(id)).collect();
        Brings { tch: each.iter().any(|one| one.tch), adapter: each.iter().any(|one| one.adapter) }
    }

    fn check_package(&mut self, id: &'a str, dir: &Path) -> Option<Finding> {
        let package = self.package(id);
        let mut dependencies = self.dependencies(id, true);
        let own_name =
            dependencies.iter().find(|(_, other)| self.package(other)["name"] == ADAPTER).map(|(name, _)| *name);
        let library = items(&package["targets"]).find(|target| is_library(target));
        let library_name = library.and_then(|target| target["name"].as_str()).map(|name| name.replace('-', "_"));
        dependencies.extend(library_name.as_deref().map(|name| (name, id)));

        let mut failing = Vec::new();
        let shown = |file: &Path| file.strip_prefix(dir).unwrap_or(file).display().to_string();
        for target in items(&package["targets"]).filter(|target| target["kind"][0] != "custom-build") {
            let source = Source::of(root_of(target));
            let mut fails =
                |names| matches!(self.brought_by(names, &dependencies), Brings { tch: true, adapter: false });
            // A library is itself linked only for its unit tests.
            let is_linked = !is_library(target) || (target["test"] == true && source.names.contains("test"));
            if is_linked && fails(&source.names) {
                let kind =
                    if is_library(target) { "unit tests" } else { target["kind"][0].as_str().unwrap_or("target") };
                failing.push(format!("{} ({kind})", shown(root_of(target))));
            }
            for (file, names) in source.doctests.iter().filter(|_| target["doctest"] == true) {
                failing.extend(fails(names).then(|| format!("{} (a doctest)", shown(file))));
            }
        }
        failing.dedup();
        if failing.is_empty() || package["name"] == ADAPTER {
            return None;
        }

        let name = package["name"].as_str().unwrap_or_default();
        let error = Error::new(format_args!("some targets of {name} use tch, but do not link {ADAPTER}"))
            .with_each("target", failing)
            .with("symptom", "undefined symbol: get_and_reset_last_err")
            .with_each("help", own_name.is_none().then(|| format!("add {ADAPTER} to the dependencies of {name}")))
            .help(format_args!("add the line `use {} as _;` to each", own_name.unwrap_or("tensorlink_tch")));
        Some(Finding::warning("tch-unlinked", error))
    }
}
