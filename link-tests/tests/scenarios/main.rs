//! What goes wrong for users, each as a whole cargo build on a real libtorch.

mod adapter;
mod adapter_api;
mod adapter_suites;
mod adapter_users;
mod blas;
mod cli;
mod debian;
mod dlopened;
mod editors;
mod examples;
mod extras;
mod first_run;
mod full_static;
mod gpus;
mod hosts;
mod installs;
mod loading;
mod mutation;
mod neighbours;
mod operator_lists;
mod other_tools;
mod packages;
mod packaging;
mod platforms;
mod rebuilds;
mod replaced;
mod replay;
mod service;
mod settings;
mod simulated;
mod slim;
mod source;
mod stable;
mod tch;
mod tensorflow;
mod toolchain;
mod user_package;

use link_tests::judge::Observation;
use link_tests::workspace::{Slot, link_entries};
use link_tests::{process, provision};
use std::ffi::OsStr;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use user_package::Package;

const HAS_CUDA: [(&str, &str); 4] =
    [("guard.cuda", "true"), ("hooks.cuda", "true"), ("kernels.cuda", "true"), ("sum", "11 22 33")];

/// The `torch` folder of the pinned CUDA wheel.
fn wheel() -> PathBuf {
    provision::wheel(provision::PINNED_WHEEL).unwrap().join("torch")
}

fn conda() -> PathBuf {
    provision::conda().unwrap()
}

/// A copy of the wheel's folder as links, which a test may change, without the NVIDIA packages beside it.
fn linked_copy(to: &Path) -> PathBuf {
    let torch = to.join("torch");
    link_entries(&wheel().join("lib"), &torch.join("lib")).unwrap();
    for part in ["include", "version.py"] {
        symlink(wheel().join(part), torch.join(part)).unwrap();
    }
    torch
}

/// Release builds of the fixtures, one after another in the same target folder.
struct Project {
    slot: Slot,
    vars: Vec<(String, std::ffi::OsString)>,
}

impl Project {
    fn new(libtorch: &Path) -> Self {
        Self { slot: Slot::acquire().unwrap(), vars: vec![("LIBTORCH".into(), libtorch.into())] }
    }

    fn set(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.vars.push((name.into(), value.as_ref().into()));
        self
    }

    fn cargo(&self, subcommand: &str) -> Command {
        let mut cargo = self.slot.cargo(subcommand).unwrap();
        cargo.envs(self.vars.iter().cloned());
        cargo
    }

    /// What cargo printed: `Ok` if the build succeeded.
    fn try_build(&self, args: &[&str]) -> Result<String, String> {
        let output = process::capture(self.cargo("build").arg("--release").args(args)).unwrap();
        let text = String::from_utf8_lossy(&output.stderr).into_owned();
        if output.status.success() { Ok(text) } else { Err(text) }
    }

    /// Builds a package, and returns the command that starts its program in an empty environment.
    fn build(&self, package: &str) -> Command {
        self.try_build(&["-p", package]).unwrap_or_else(|text| panic!("{text}"));
        alone(&self.slot.target_dir().join("release").join(package))
    }

    /// Checks that a build fails with a short message that has these parts.
    #[track_caller]
    fn assert_refused(&self, parts: &[&str]) {
        let text = self.try_build(&["-p", "direct"]).expect_err("the build succeeded");
        let message = text.split_once("--- stderr\n").unwrap_or_else(|| panic!("{text}")).1;
        assert!(message.lines().count() <= 14 && !text.contains("panicked") && !text.contains("--- stdout"), "{text}");
        for part in parts {
            assert!(message.contains(part), "no {part:?} in:\n{text}");
        }
    }
}

fn alone(program: &Path) -> Command {
    let mut command = Command::new(program);
    command.env_clear();
    command
}

#[track_caller]
fn assert_facts(command: &mut Command, facts: &[(&str, &str)]) {
    Observation::of(command).and_then(|seen| seen.expect(facts)).unwrap_or_else(|error| panic!("{error}"));
}

static CLI: LazyLock<PathBuf> = LazyLock::new(|| link_tests::tools::cli("dev").unwrap());

fn tensorlink(args: &[&str]) -> Command {
    let mut command = Command::new(&*CLI);
    command.args(args).env_remove("LD_LIBRARY_PATH");
    command
}

/// Checks a command's exit code, and that it printed these parts.
#[track_caller]
fn assert_says(mut command: Command, code: i32, parts: &[&str]) {
    let output = process::capture(&mut command).unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert_eq!(output.status.code(), Some(code), "{said}");
    parts.iter().for_each(|part| assert!(said.contains(part), "no {part:?} in:\n{said}"));
}

/// Checks that the system's loader refuses to start a program, for the lack of a library whose name has this part.
#[track_caller]
fn assert_lacks_library(command: Command, part: &str) {
    assert_says(command, 127, &["error while loading shared libraries", part, "cannot open shared object file"]);
}

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}
