//! Checks the torch-sys that another crate, such as tch, brings into the project.

use super::project::Project;
use crate::finding::Finding;
use crate::{Error, process};
use serde_json::Value;
use std::collections::VecDeque;
use std::path::Path;
use tensorlink_build::torch::{self, Install};
use tensorlink_locate::{Version, text, vars};

/// The project's torch-sys.
struct TorchSys {
    /// The crates that lead to it, such as `rust-bert 0.23.0`, from the project's own dependency to torch-sys itself.
    chain: Vec<String>,
    /// The one release of libtorch that it is made for.
    libtorch: Option<Version>,
    features: Vec<String>,
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

impl TorchSys {
    /// Asks cargo, which with `--frozen` downloads nothing, and so knows nothing of a project that was never built.
    fn of(project: &Project) -> Option<Self> {
        let mut cargo = process::cargo();
        cargo.args(["metadata", "--frozen", "--format-version=1", "--filter-platform", &project.target]);
        let metadata: Value = serde_json::from_str(&process::stdout(&mut cargo).ok()?).ok()?;
        let by_id = |items: &'static str, id: &Value| list(metadata.pointer(items)?).find(|item| item["id"] == *id);

        let mut paths: VecDeque<_> = list(&metadata["workspace_default_members"]).map(|id| vec![id]).collect();
        let mut seen = Vec::new();
        while let Some(path) = paths.pop_front() {
            let id = *path.last()?;
            let (package, node) = (by_id("/packages", id)?, by_id("/resolve/nodes", id)?);
            if package["name"] == "torch-sys" {
                let label = |id: &&Value| {
                    let package = by_id("/packages", id)?;
                    Some(format!("{} {}", package["name"].as_str()?, package["version"].as_str()?))
                };
                let script =
                    text::read(&Path::new(package["manifest_path"].as_str()?).with_file_name("build.rs")).ok()?;
                return Some(Self {
                    chain: path[1..].iter().filter_map(label).collect(),
                    libtorch: script
                        .split_once("const TORCH_VERSION: &str = \"")
                        .and_then(|(_, rest)| Version::parse(rest)),
                    features: list(&node["features"]).filter_map(Value::as_str).map(str::to_owned).collect(),
                });
            }
            for next in list(&node["dependencies"]) {
                if !seen.contains(&next) {
                    seen.push(next);
                    paths.push_back([&path[..], &[next]].concat());
                }
            }
        }
        None
    }

    fn has(&self, feature: &str) -> bool {
        self.features.iter().any(|own| own == feature)
    }
}

/// Returns what keeps the project's torch-sys from being built against `install`, the libtorch that a build takes.
pub fn check(project: &Project, install: Option<&Install>) -> Vec<Finding> {
    let Some(found) = TorchSys::of(project).filter(|found| !found.has("doc-only") && !found.chain.is_empty()) else {
        return Vec::new();
    };
    let (env, brought) = (project.env(), format!("by {}", found.chain.join(", which needs ")));
    let (culprit, own) = (&found.chain[0], &found.chain[found.chain.len() - 1]);
    let mut findings = Vec::new();

    let misfit = found.libtorch.zip(install).filter(|(wanted, install)| wanted.series() != install.version.series());
    let fetch = found.libtorch.map(|wanted| format!("run `cargo tensorlink fetch torch --version {wanted}`, and set LIBTORCH to the folder torch in that install"));
    if let Some((wanted, install)) = misfit {
        let error = Error::new(format_args!(
            "{own} compiles only against libtorch {wanted}, but the install is {}",
            install.version
        ))
        .with("brought", &brought)
        .with("library", install)
        .help(fetch.as_deref().unwrap_or_default())
        .help(format_args!(
            "or use a release of {} that is made for libtorch {}",
            culprit.split(' ').next().unwrap_or_default(),
            install.version
        ));
        // With this setting the user says that the two are known to work together.
        findings.push(Finding {
            is_error: !env.is_set("LIBTORCH_BYPASS_VERSION_CHECK"),
            ..Finding::error("torch-sys-version", error)
        });
    }

    let is_told = env.is_set(vars::LIBTORCH)
        || env.is_set(vars::LIBTORCH_USE_PYTORCH)
        || Path::new("/usr/lib/libtorch.so").exists();
    let advice = match install.filter(|_| misfit.is_none()) {
        Some(install) => format!("set LIBTORCH to {}, under [env] in .cargo/config.toml", install.root().display()),
        None => fetch.unwrap_or_else(|| "set LIBTORCH to the folder of an install".to_owned()),
    };
    if found.has("download-libtorch") && !is_told {
        let release = found.libtorch.map(|version| format!(" {version}")).unwrap_or_default();
        let error = Error::new(format_args!("{own} will download a libtorch{release} of its own"))
            .with("reason", "a crate turns on its feature `download-libtorch`, and LIBTORCH is not set");
        findings.push(Finding::error("torch-sys-downloads", error.with("brought", brought).help(advice)));
    } else if let Some(other) = install.and_then(|install| torch::torch_sys_choice(&env, install)) {
        let error =
            Error::new(format_args!("{own} takes another libtorch, so the link will fail")).with("it takes", other);
        findings.push(Finding::error("torch-sys-install", error.with("brought", brought).help(advice)));
    }
    findings
}
