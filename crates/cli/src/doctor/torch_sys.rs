//! Checks the torch-sys that another crate, such as tch, brings into the project.

use super::project::Project;
use crate::finding::Finding;
use crate::{Error, process};
use std::path::{Path, PathBuf};
use tensorlink_build::torch::{self, Install};
use tensorlink_locate::{Version, torch::release_of_torch_sys, vars};

/// The project's torch-sys.
struct TorchSys {
    /// The crates that lead to it, such as `rust-bert 0.23.0`, from the project's own dependency to torch-sys itself.
    chain: Vec<String>,
    /// The one release of libtorch that it is made for.
    libtorch: Option<Version>,
    features: Vec<String>,
}

impl TorchSys {
    /// Asks cargo, which with `--frozen` downloads nothing, and so knows nothing of a project that was never built.
    fn of(project: &Project) -> Option<Self> {
        let mut cargo = process::cargo();
        cargo.args([
            "tree",
            "--frozen",
            "--edges=normal,build",
            "--invert=torch-sys",
            "--prefix=depth",
            "--format= {f} {p}",
        ]);
        let tree = process::stdout(cargo.args(["--target", &project.target])).ok()?;
        // Each line has a depth, the features, a name, a version, and for a local crate its folder in brackets.
        let lines = tree.lines().map(|line| line.splitn(5, ' ').collect::<Vec<_>>());
        let branch: Vec<_> = lines
            .enumerate()
            .take_while(|(depth, words)| words.len() > 3 && words[0] == depth.to_string())
            .map(|(_, words)| words)
            .collect();
        let own = branch.first()?;
        let version = own[3].trim_start_matches('v');
        let local = own.get(4).map(|dir| PathBuf::from(dir.trim_start_matches('(').trim_end_matches(')')));
        let source_dirs = local.into_iter().chain([project.dir.join("vendor/torch-sys")]).collect();
        Some(Self {
            chain: branch
                .iter()
                .rev()
                .skip(1)
                .map(|words| format!("{} {}", words[2], words[3].trim_start_matches('v')))
                .collect(),
            libtorch: Version::parse(version)
                .and_then(|version| release_of_torch_sys(&project.env(), version, source_dirs)),
            features: own[1].split(',').map(str::to_owned).collect(),
        })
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
    let own = &found.chain[found.chain.len() - 1];
    let mut findings = Vec::new();

    let mismatch = found.libtorch.zip(install).filter(|(wanted, install)| wanted.series() != install.version.series());
    let fetch = found.libtorch.map(|wanted| format!("run `cargo tensorlink fetch torch --version {wanted}`, and set LIBTORCH to the folder torch in that install"));
    if let Some((wanted, install)) = mismatch {
        let error = Error::new(format_args!(
            "{own} compiles only against libtorch {wanted}, but the install is {}",
            install.version
        ))
        .with("brought", &brought)
        .with("library", install)
        .help(torch::ADAPTER_ADVICE)
        .help(format_args!("or {}", fetch.as_deref().unwrap_or_default()));
        // With this setting the user says that the two are known to work together.
        findings.push(Finding {
            is_error: !env.is_set("LIBTORCH_BYPASS_VERSION_CHECK"),
            ..Finding::error("torch-sys-version", error)
        });
    }

    let is_told = env.is_set(vars::LIBTORCH)
        || env.is_set(vars::LIBTORCH_USE_PYTORCH)
        || Path::new("/usr/lib/libtorch.so").exists();
    let advice = match install.filter(|_| mismatch.is_none()) {
        Some(install) => format!("set LIBTORCH to {}, under [env] in .cargo/config.toml", install.root().display()),
        None => fetch.unwrap_or_else(|| "set LIBTORCH to the folder of an install".to_owned()),
    };
    let advise =
        |error: Error| error.with("brought", &brought).help(torch::ADAPTER_ADVICE).help(format_args!("or {advice}"));
    if found.has("download-libtorch") && !is_told {
        let release = found.libtorch.map(|version| format!(" {version}")).unwrap_or_default();
        let error = Error::new(format_args!("{own} will download a libtorch{release} of its own"))
            .with("reason", "a crate turns on its feature `download-libtorch`, and LIBTORCH is not set");
        findings.push(Finding::error("torch-sys-downloads", advise(error)));
    } else if let Some(other) = install.and_then(|install| torch::torch_sys_choice(&env, install)) {
        let error =
            Error::new(format_args!("{own} takes another libtorch, so the link will fail")).with("it takes", other);
        findings.push(Finding::error("torch-sys-install", advise(error)));
    }
    findings
}
