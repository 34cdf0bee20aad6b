//! Builds, runs and judges the cells whose program also has a library that the tensor library has folded in.

use crate::axes::*;
use crate::cell::{Cell, Verdict};
use crate::compile::set_profile;
use crate::judge::Observation;
use crate::platform::provision::from_conda;
use crate::provision::cached;
use crate::runner::Subject;
use crate::siblings::Siblings;
use crate::workspace::{Slot, reset_dir};
use crate::{Result, inspect, process, python, symlink, tools};
use cargo_tensorlink::matrix::Toolchain;
use cargo_tensorlink::verify::{self, Options};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tensorlink_inspect::SharedObject;

/// The facts of a program in which libtorch works.
pub const TORCH_WORKS: [(&str, &str); 2] = [("zip", "sound"), ("bmm", "110592")];
/// The facts of a program in which TensorFlow works.
pub const TENSORFLOW_WORKS: [(&str, &str); 2] = [("session", "true"), ("sum", "[11.0, 22.0]")];

impl Neighbour {
    /// Returns the facts of a program in which this neighbour answers its calls itself.
    pub fn facts(self) -> [(&'static str, &'static str); 2] {
        match self {
            Self::OpenSsl => [("openssl.file", "libssl"), ("openssl.secure", "true")],
            Self::OpenBlas => [("openblas.file", "libopenblas"), ("openblas.dot", "11")],
            Self::Miniz => [("miniz.version", "10.0.2"), ("miniz.reads", "1")],
        }
    }
}

/// Returns a folder with conda-forge's OpenBLAS, and an archive of miniz 2.0 whose symbols have the default visibility.
pub fn libraries() -> Result<PathBuf> {
    let packages = ["libopenblas=0.3.34=pthreads*", "libgfortran5"].map(String::from);
    let conda = from_conda("openblas", None, &packages, false)?;
    cached("platforms/neighbours-1", |dir| {
        for name in ["libopenblas.so.0", "libgfortran.so.5"] {
            symlink(conda.join("lib").join(name), dir.join(name))?;
        }
        symlink("libopenblas.so.0", dir.join("libopenblas.so"))?;
        let source = tools::download_crate("miniz-sys", "0.1.12")?.join("miniz.c");
        process::stdout(Command::new("cc").args(["-w", "-fPIC", "-c"]).arg(source).current_dir(dir))?;
        process::stdout(Command::new("ar").args(["rcs", "libminiz.a", "miniz.o"]).current_dir(dir))?;
        Ok(())
    })
}

pub fn check(
    cell: &Cell,
    install: &Subject,
    slot: &Slot,
    toolchain: &Toolchain,
    siblings: &Siblings,
) -> Result<Verdict> {
    let (neighbour, _) = cell.neighbour.ok_or("the cell has no neighbour")?;
    reset_dir(&slot.run_dir())?;
    let program = match siblings.take(cell, &slot.run_dir()) {
        Some(program) => program,
        None => build(cell, install, slot, toolchain, siblings)?,
    };
    let file = SharedObject::open(&program)?;
    inspect::check_linker(cell, &file)?;

    let (lib_dir, works) = match install {
        Subject::Torch(install) => (&install.lib_dir, TORCH_WORKS),
        Subject::TensorFlow(install) => (&install.lib_dir, TENSORFLOW_WORKS),
    };
    let library_path = std::env::join_paths([libraries()?].iter().chain(cell.control.map(|_| lib_dir)))?;
    let mut command = Command::new(&program);
    command.env_clear().env("LD_LIBRARY_PATH", &library_path).env("MODEL", python::model()?);
    let output = process::capture(&mut command)?;
    let seen = Observation::from(String::from_utf8_lossy(&output.stdout).into_owned());
    let report = verify::file(&program, &Options { library_path: Some(library_path), ..Options::default() })?;
    let is_reported = report.findings.iter().any(|finding| finding.code == "captured-symbol");

    if cell.control.is_some() {
        if !is_reported && !cell.is_static() {
            return Err(format!("verify finds no capture:\n{}", report.text(true, false)).into());
        }
        return Ok(judge_control(cell, neighbour, &seen));
    }
    seen.expect(&[neighbour.facts(), works].concat())?;
    if !output.status.success() {
        return Err(format!("it ended with {}:\n{}", output.status, process::tail(&output.stderr)).into());
    }
    if file.defines(b"mz_zip_reader_init_mem")? {
        return Err("the program exports its miniz".into());
    }
    if !report.passes() {
        return Err(format!("verify finds a fault that is not there:\n{}", report.text(true, false)).into());
    }
    Ok(Verdict::Passed)
}

/// A control has lost if the neighbour's calls reach another file, or if the tensor library's work through it goes wrong.
fn judge_control(cell: &Cell, neighbour: Neighbour, seen: &Observation) -> Verdict {
    let [(key, expected), _] = neighbour.facts();
    let through_it = match neighbour {
        Neighbour::Miniz => &TORCH_WORKS[..1],
        Neighbour::OpenBlas => &TORCH_WORKS[1..],
        Neighbour::OpenSsl => &[],
    };
    match seen.facts().get(key) {
        None => Verdict::Failed(format!("{} did not start", cell.name())),
        Some(found) if *found != expected => Verdict::Lost("the program's own copy".into()),
        Some(_) if seen.expect(through_it).is_err() => Verdict::Lost("the tensor library's own copy".into()),
        Some(_) => Verdict::Survived("each side reached its own copy".into()),
    }
}

/// Builds the program into the run folder, and deletes the build's own files.
fn build(cell: &Cell, install: &Subject, slot: &Slot, toolchain: &Toolchain, siblings: &Siblings) -> Result<PathBuf> {
    let (neighbour, order) = cell.neighbour.ok_or("the cell has no neighbour")?;
    let build_dir = slot.target_dir().join(&toolchain.host);
    reset_dir(&build_dir)?;
    let mut cargo = slot.cargo("rustc")?;
    let library = name_install(&mut cargo, install);
    let plain = if cell.control.is_some() { "plain-" } else { "" };
    cargo.args(["--release", "--target", &toolchain.host, "-p", "neighbours", "--bin", order.word()]);
    cargo.arg(format!("--features=neighbour-sys/{},tensor-work/{plain}{library}", neighbour.word()));
    cargo.env("NEIGHBOUR_DIR", libraries()?).env("CXX", cell.compiler.word());
    set_profile(&mut cargo, cell);
    cargo.arg("--").args(toolchain.linker_args(cell.linker).iter().map(|argument| format!("-Clink-arg={argument}")));
    siblings.link_too(cell, &mut cargo, toolchain);
    process::stdout(&mut cargo)?;

    let program = slot.run_dir().join("program");
    fs::rename(build_dir.join("release").join(order.word()), &program)?;
    fs::remove_dir_all(&build_dir)?;
    Ok(program)
}

/// Makes a build take this install, and returns the name of its feature.
fn name_install(cargo: &mut Command, install: &Subject) -> &'static str {
    let (feature, settings): (_, &[(&str, &Path)]) = match install {
        Subject::Torch(install) => {
            ("torch", &[("LIBTORCH_LIB", &install.lib_dir), ("LIBTORCH_INCLUDE", &install.include_dir)])
        }
        Subject::TensorFlow(install) => ("tensorflow", &[("TENSORFLOW_DIR", &install.lib_dir)]),
    };
    cargo.envs(settings.iter().copied());
    feature
}
