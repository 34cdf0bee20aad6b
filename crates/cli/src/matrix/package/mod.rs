//! The `matrix` command, which runs the link matrix on the user's own package.

mod flags;
mod shipped;
mod target;

use super::axes::{Linker, Lto, Opt};
use super::{Files, Place, Report, Toolchain, Verdict, linker_of, run_all, select, set_profile};
use crate::output::{Output, shown, status};
use crate::verify::{self, Requirement};
use crate::{Error, Result, config, process};
use cargo_config2::Config;
use flags::Flags;
use serde_json::{Value, json};
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::time::Duration;
use target::{Choice, Target};
use tensorlink_inspect::Format;
use tensorlink_locate::{Backend, Env, one_line};

/// Build your package at every opt-level, LTO mode and linker, and check that each build keeps its backends
///
/// Each cell is checked as by `verify --run`, with an empty LD_LIBRARY_PATH. It fails if it does not build or start,
/// or has dropped a backend of its install. The project's own choice of a linker is set aside. If it sets
/// TENSORLINK_RUNTIME_PATH, each cell gets the libraries of its install where that mode looks for them.
#[derive(clap::Args)]
#[command(after_help = "Example: cargo tensorlink matrix --require cuda --junit matrix.xml")]
pub struct Args {
    /// Run only the cells whose name contains one of these, such as O3, fat or Oz-fat-mold
    filters: Vec<String>,
    /// Print the cells' names, and build nothing
    #[arg(long)]
    list: bool,
    /// Require just these backends [default: the CPU, and all that the install has]
    #[arg(long, value_name = "BACKENDS", value_parser = Requirement::list)]
    require: Vec<Vec<Requirement>>,
    /// The LD_LIBRARY_PATH that the program will have
    #[arg(long, value_name = "DIRS", default_value = "", hide_default_value = true)]
    library_path: OsString,
    /// Also run each build, with the arguments after --. It must exit with 0 within ten minutes
    #[arg(long)]
    exec: bool,
    /// Count a cell that is skipped, such as for a missing linker, as a failure
    #[arg(long)]
    no_skips: bool,
    #[command(flatten)]
    files: Files,
    /// Arguments for --exec
    #[arg(last = true, requires = "exec")]
    arguments: Vec<OsString>,
    #[command(flatten)]
    choice: Choice,
}

const EXEC_LIMIT: Duration = Duration::from_secs(600);

type Cell = (Opt, Lto, Linker);

struct Run<'a> {
    args: &'a Args,
    target: Target,
    toolchain: Toolchain,
    flags: Flags,
    /// The variables of the project's `[env]` that take effect.
    vars: Vec<(String, OsString)>,
    /// A separate target folder, so that the user's own builds are left alone.
    dir: PathBuf,
    /// The profile that was built last.
    profile: Mutex<Option<(Opt, Lto)>>,
    installs: Mutex<Vec<(String, Value)>>,
}

pub fn run(args: &Args) -> Result<Output> {
    if Format::HOST != Format::Elf {
        return Err(Error::new(format_args!(
            "`matrix` is not supported on {}: it tries the linkers of Linux",
            Format::HOST
        ))
        .help("build each profile that you ship, and check it with `cargo tensorlink verify --require`"));
    }
    let target = args.choice.resolve()?;
    let profiles = Opt::ALL.iter().flat_map(|opt| Lto::ALL.iter().map(move |lto| (*opt, *lto)));
    let cells = profiles.flat_map(|(opt, lto)| Linker::LINUX.iter().map(move |linker| (opt, lto, *linker))).collect();
    // Filter without the program's name, or a filter such as "fat" could match every cell.
    let cells = select(cells, |cell| place("", cell).name(), &args.filters, false)?;
    if args.list {
        let names: Vec<_> = cells.iter().map(short_name).collect();
        return Ok(Output::new(names.join("\n") + "\n", json!({"names": names}), true));
    }
    if args.exec && target.is_library {
        return Err(Error::new("--exec cannot run a library").help("name an example or a test that uses it"));
    }
    args.files.check()?;
    let dir = target.target_dir.join("tensorlink-matrix");
    let _lock = lock(&dir)?;
    let (toolchain, config) = (Toolchain::find()?, Config::load().map_err(config::unreadable)?);
    let rustflags = config.rustflags(&*toolchain.host).map_err(config::unreadable)?.unwrap_or_default().flags;
    let flags = Flags::new(&rustflags, config.linker(&*toolchain.host).map_err(config::unreadable)?);
    let run = Run {
        args,
        target,
        toolchain,
        flags,
        vars: config::applied_env(&config),
        dir,
        profile: Mutex::default(),
        installs: Mutex::default(),
    };
    status(format_args!(
        "building {} in {} cells; each opt-level and LTO mode compiles its dependencies anew",
        run.target.name,
        cells.len()
    ));
    // Run one cell at a time: cargo uses every core, and cells of one profile differ only in the link step.
    let outcomes = run_all(&cells, 1, |cell| {
        let verdict = match run.toolchain.obstacle(cell.2) {
            Some(reason) => Verdict::Skipped(reason),
            None => run.check(cell).unwrap_or_else(|error| Verdict::Failed(error.to_string())),
        };
        (place(&run.target.name, cell), verdict, run.repeat(cell))
    });
    let mut report = Report {
        title: run.target.name,
        installs: run.installs.into_inner().unwrap_or_default(),
        outcomes,
        unproven: Vec::new(),
    };
    if report.skipped() == cells.len() || (args.no_skips && report.skipped() > 0) {
        report.unproven.push(
            if args.no_skips { "cells were skipped, and --no-skips is set" } else { "every cell was skipped" }.into(),
        );
    }
    args.files.write(&report)?;
    Ok(Output::new(report.table(), report.json(), report.failed() == 0))
}

fn place(group: &str, (opt, lto, linker): &Cell) -> Place {
    Place { group: group.to_owned(), row: format!("{}-{}", opt.word(), lto.word()), linker: *linker, is_control: false }
}

fn short_name(cell: &Cell) -> String {
    place("", cell).name().split_off(1)
}

fn lock(dir: &Path) -> Result<File> {
    let file =
        fs::create_dir_all(dir).and_then(|()| File::create(dir.join("lock"))).map_err(Error::io("write to", dir))?;
    if file.try_lock().is_err() {
        status("waiting for another matrix in this workspace");
        file.lock().map_err(Error::io("lock", dir))?;
    }
    Ok(file)
}

impl Run<'_> {
    /// Returns the environment of the project's build scripts.
    fn env(&self) -> Env {
        let env = Env::process().with(("TARGET", self.toolchain.host.clone().into()));
        self.vars.iter().fold(env, |env, (name, value)| env.with((name, value.clone())))
    }

    fn build(&self, &(opt, lto, linker): &Cell) -> Result<PathBuf> {
        // Delete the last profile's files, which cargo would keep. With --target, build scripts are stored elsewhere.
        if self.profile.lock().is_ok_and(|mut last| last.replace((opt, lto)).is_some_and(|last| last != (opt, lto))) {
            let _ = fs::remove_dir_all(self.dir.join(&self.toolchain.host));
        }
        let mut cargo = process::cargo();
        cargo.args([
            "rustc",
            "--release",
            "--quiet",
            "--color=never",
            "--message-format=json-render-diagnostics",
            "--target",
            &self.toolchain.host,
        ]);
        cargo.arg("--target-dir").arg(&self.dir).args(&self.target.arguments).arg("--");
        cargo.args(self.toolchain.linker_args(linker).iter().map(|argument| format!("-Clink-arg={argument}")));
        cargo.env("CARGO_ENCODED_RUSTFLAGS", self.flags.rustflags.join("\x1f"));
        if std::env::var_os("TENSORLINK_CACHE_DIR").is_none() {
            cargo.env("TENSORLINK_CACHE_DIR", self.dir.join("cache"));
        }
        set_profile(&mut cargo, opt, lto);
        self.target.build(&mut cargo)
    }

    fn check(&self, cell: &Cell) -> Result<Verdict> {
        let all = Linker::LINUX.iter().map(|linker| self.toolchain.linker_args(*linker));
        if let Some(said) = self.flags.refusal(&self.toolchain.linker_args(cell.2), all) {
            return Ok(Verdict::Skipped(format!(
                "{} does not take the project's link arguments: {said}",
                cell.2.word()
            )));
        }
        let args = self.args;
        let shipped::Setting { file, library_path, elsewhere } =
            shipped::arrange(&self.build(cell)?, &args.library_path, &self.env(), &self.dir.join("shipped"))?;
        let cpu = vec![Requirement { library: None, backend: Backend::Cpu }];
        let require = args.require.iter().cloned().chain([cpu]).collect();
        let report = verify::file(
            &file,
            &verify::Options {
                require,
                library_path: Some(library_path.clone()),
                run: elsewhere.is_none(),
                is_unpinned: elsewhere.is_some(),
                ..Default::default()
            },
        )?;
        self.note(&report);
        let linker = linker_of(report.program.file())?;
        if linker != cell.2 {
            let reason = "a build script or a wrapper of the linker makes that choice";
            return Ok(Verdict::Skipped(format!(
                "it was linked by {}, not {}: {reason}",
                linker.word(),
                cell.2.word()
            )));
        }
        let is_fault = |finding: &&crate::finding::Finding| {
            finding.is_error || (args.require.is_empty() && matches!(finding.code, "dropped" | "built-without"))
        };
        let faults: Vec<_> =
            report.findings.iter().filter(is_fault).map(|finding| finding.message.to_string()).collect();
        if !faults.is_empty() {
            return Ok(Verdict::Failed(faults.join("\n")));
        }
        if args.exec {
            if let Some(pin) = elsewhere {
                return Ok(Verdict::Skipped(format!("its files pass, but it cannot be run here: it needs {pin}")));
            }
            process::within(
                EXEC_LIMIT,
                Command::new(&file).args(&args.arguments).env("LD_LIBRARY_PATH", library_path),
            )?;
        }
        Ok(Verdict::Passed)
    }

    /// Records the installs that a cell loads, for the report.
    fn note(&self, report: &verify::Report) {
        let Ok(mut installs) = self.installs.lock() else { return };
        for one in &report.linked {
            let path = one.path.as_deref().filter(|_| !one.is_static);
            let place = path.map_or_else(
                || if one.is_static { "linked statically" } else { "missing" }.into(),
                |path| format!("in {}", shown(path)),
            );
            let line = format!("{} {} {place}", one.library.title(), one_line(one.version.as_deref().unwrap_or("?")));
            let install = (
                line,
                json!({"library": one.library.word(), "version": one.version, "path": path.map(Path::to_string_lossy)}),
            );
            if !installs.contains(&install) {
                installs.push(install);
            }
        }
    }

    fn repeat(&self, cell: &Cell) -> String {
        let args = self.args;
        let mut words = [
            vec!["cargo".into(), "tensorlink".into(), "matrix".into(), short_name(cell)],
            self.target.arguments.clone(),
        ]
        .concat();
        for Requirement { library, backend } in args.require.concat() {
            words.extend([
                "--require".into(),
                library.map(|library| format!("{}:", library.word())).unwrap_or_default() + backend.name(),
            ]);
        }
        words
            .extend((!args.library_path.is_empty()).then(|| format!("--library-path={}", args.library_path.display())));
        words.extend(args.exec.then(|| ["--exec".into(), "--".into()]).into_iter().flatten());
        words.extend(args.arguments.iter().map(|argument| argument.to_string_lossy().into_owned()));
        let quoted = words.iter().map(|word| {
            match word.chars().all(|c| c.is_ascii_alphanumeric() || "-_=/.,:".contains(c)) && !word.is_empty() {
                true => word.clone(),
                false => shlex::try_quote(word).unwrap_or_default().into_owned(),
            }
        });
        one_line(&quoted.collect::<Vec<_>>().join(" "))
    }
}
