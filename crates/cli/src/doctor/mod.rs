//! The `doctor` command, which reports what is installed and what a build in this folder would do.

mod archives;
mod driver;
mod installs;
mod pkg_config;
mod project;
mod sources;
mod tools;
mod torch_sys;
mod unlinked;

use crate::Result;
use crate::finding::{self, Finding};
use crate::framework::Framework;
use crate::output::{Output, STRONG, paint, shown};
use installs::Survey;
use project::Project;
use serde_json::{Value, json};
use std::path::PathBuf;
use tensorlink_locate::{Target, one_line};

/// List every libtorch and TensorFlow, and say which one a build in this folder would take
///
/// It applies the [env] of .cargo/config.toml, and runs the very code that the build of tensorlink-sys runs. It also
/// checks the compiler, the linker, the GPU and its driver, and the torch-sys that a crate such as tch brings in.
#[derive(clap::Args)]
pub struct Args {
    /// The libraries that must be usable [default: those that this project links, or else any one]
    #[arg(value_name = "LIBRARY", ignore_case = true)]
    libraries: Vec<Framework>,
    /// The target to build for [default: as cargo's configuration says]
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// Write libtorch.pc and tensorflow.pc, for the installs that a build takes, into this folder
    #[arg(long, value_name = "DIR")]
    write_pc: Option<PathBuf>,
}

/// # Safety
///
/// This function changes the process's environment, so no other thread may be running.
pub unsafe fn run(args: &Args) -> Result<Output> {
    // SAFETY: the caller guarantees that no other thread is running.
    let project = unsafe { Project::enter(args.target.as_deref()) }?;
    if args.write_pc.is_some() {
        Target::from_env(&project.env())?
            .require_linux("--write-pc", "link C and C++ with the torch-link.rsp that a build writes")?;
    }
    let wanted = if args.libraries.is_empty() { project.libraries.clone() } else { args.libraries.clone() };
    let libraries = if args.libraries.is_empty() { Framework::ALL.to_vec() } else { args.libraries.clone() };
    let surveys: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = libraries.iter().map(|library| scope.spawn(|| Survey::of(*library, &project))).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });

    let has_any = surveys.iter().any(|survey| survey.outcome.is_ok());
    let mut findings = Vec::new();
    for survey in &surveys {
        let is_needed = if wanted.is_empty() { !has_any || survey.is_named } else { wanted.contains(&survey.library) };
        findings.extend(survey.findings(is_needed));
    }
    let taken: Vec<_> = surveys.iter().filter_map(Survey::taken).collect();
    let used: Vec<_> = surveys
        .iter()
        .filter(|survey| wanted.is_empty() || wanted.contains(&survey.library))
        .filter_map(Survey::taken)
        .collect();
    findings.extend(project.check_pair().err().map(|error| Finding::error("build-fails", error)));
    if libraries.contains(&Framework::Torch) {
        findings.extend(torch_sys::check(&project, taken.iter().find_map(|install| install.torch())));
        findings.extend(unlinked::check(&project));
    }
    let rows = [
        ("target", project.target.clone()),
        ("compiler", tools::compiler(&project, &used, &mut findings)),
        ("linker", tools::linker(&project, &mut findings)),
        ("driver", driver::check(&project, &used, &mut findings)),
    ];
    let written = args.write_pc.as_deref().map(|dir| pkg_config::write(dir, &taken)).transpose()?.unwrap_or_default();

    let mut text: String = surveys.iter().map(|survey| survey.text() + "\n").collect();
    text.extend(
        rows.iter().map(|(name, value)| format!("{} {}\n", paint(STRONG, format_args!("{name:<9}")), one_line(value))),
    );
    if !project.applied.is_empty() {
        text += &format!("{} {}\n", paint(STRONG, "[env]    "), one_line(&project.applied.join(", ")));
    }
    text.extend(written.iter().map(|path| format!("\nwrote {}; put its folder on PKG_CONFIG_PATH\n", shown(path))));
    let mut json = json!({
        "libraries": surveys.iter().map(Survey::json).collect::<Value>(),
        "applied_env": project.applied,
        "written": written.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>(),
        "findings": finding::json(&findings),
    });
    rows.into_iter().for_each(|(name, value)| json[name] = value.into());
    Ok(Output::new(text + &finding::text(&findings), json, finding::passes(&findings)))
}
