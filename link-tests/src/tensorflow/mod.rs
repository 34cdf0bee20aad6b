//! Builds, runs and judges the TensorFlow cells.

pub mod provision;

use crate::axes::*;
use crate::cell::{Cell, Verdict};
use crate::compile::set_profile;
use crate::judge::Observation;
use crate::workspace::{Slot, reset_dir};
use crate::{Result, inspect, process, verdict};
use cargo_tensorlink::matrix::Toolchain;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tensorlink_build::tensorflow::{Backend, Install};
use tensorlink_inspect::SharedObject;

pub fn check(cell: &Cell, install: &Install, slot: &Slot, toolchain: &Toolchain) -> Result<Verdict> {
    let run = Run { cell, install, slot, toolchain };
    reset_dir(&slot.run_dir())?;
    reset_dir(&run.build_dir())?;
    let shadow = (cell.job == Some(Job::Shadowed)).then(|| run.shadow()).transpose()?;
    if let Some(shadow) = shadow.as_ref().filter(|_| cell.control.is_none()) {
        let mut test = run.cargo("test")?;
        run.judge(&Observation::of(
            test.args(["--test", "observe", "--", "--nocapture"]).env("LD_LIBRARY_PATH", shadow),
        )?)?;
    }
    let program = run.build()?;
    run.inspect(&program)?;

    let mut command = Command::new(&program);
    command.env_clear().args(cell.job.map(Job::word)).current_dir(slot.run_dir());
    let is_bare = cell.mode == Mode::System;
    let library_path = shadow.as_deref().or(is_bare.then_some(&install.lib_dir));
    command.envs(library_path.map(|dir| ("LD_LIBRARY_PATH", dir)));
    crate::symlink(&install.lib_dir, slot.run_dir().join("tensorflow"))?;
    if cell.job == Some(Job::ToTorch) {
        // libtorch always comes first in the link. Preloading TensorFlow reverses the symbol lookup order.
        let name = install.libraries[0].file_name().unwrap_or_default();
        command.env("LD_PRELOAD", Path::new("tensorflow").join(name));
    }
    let seen = Observation::of(&mut command)?;
    verdict::of_tensorflow(&program, library_path, &seen)?;
    match (cell.control, shadow) {
        (None, _) => run.judge(&seen).map(|()| Verdict::Passed),
        (Some(_), Some(shadow)) if loaded(&seen).starts_with(&shadow) => Ok(Verdict::Lost("its own TensorFlow".into())),
        (Some(_), Some(_)) => Err("the other TensorFlow was not loaded".into()),
        (Some(_), None) => seen
            .expect(&[("sum", "[11.0, 22.0]"), ("triple", "not found")])
            .map(|()| Verdict::Lost("the custom operation".into())),
    }
}

fn loaded(seen: &Observation) -> PathBuf {
    seen.facts().get("path").unwrap_or(&"").into()
}

struct Run<'a> {
    cell: &'a Cell,
    install: &'a Install,
    slot: &'a Slot,
    toolchain: &'a Toolchain,
}

impl Run<'_> {
    fn build_dir(&self) -> PathBuf {
        self.slot.target_dir().join(&self.toolchain.host)
    }

    /// Makes a second install of the same real libraries, so that a program that loads it can start and report that.
    fn shadow(&self) -> Result<PathBuf> {
        let dir = self.slot.run_dir().join("other");
        crate::workspace::link_entries(&self.install.lib_dir, &dir)?;
        for library in &self.install.libraries {
            let (real, object) = (library.canonicalize()?, SharedObject::open(library)?);
            let copy = dir.join(object.soname().unwrap_or_default());
            fs::remove_file(&copy)?;
            fs::hard_link(&real, &copy).or_else(|_| fs::copy(&real, &copy).map(drop))?;
        }
        Ok(dir)
    }

    /// The operator library of the cell's job.
    fn extra(&self) -> Result<Option<PathBuf>> {
        let name = match self.cell.job {
            Some(Job::CustomOp) => "libtriple.so",
            Some(Job::Archive) => "libtriple.a",
            _ => return Ok(None),
        };
        Ok(Some(provision::custom_op(self.install)?.join(name)))
    }

    fn has_torch(&self) -> bool {
        matches!(self.cell.job, Some(Job::FromTorch | Job::ToTorch))
    }

    fn cargo(&self, subcommand: &str) -> Result<Command> {
        let (cell, mut cargo) = (self.cell, self.slot.cargo(subcommand)?);
        cargo.args(["--release", "--target", &self.toolchain.host, "-p", "tf-app"]);
        set_profile(&mut cargo, cell);
        let mode = match cell.mode {
            // A plain link has bare names in DT_NEEDED.
            _ if cell.control.is_some() && cell.job == Some(Job::Shadowed) => "system",
            Mode::Origin => "tensorflow:origin:tensorflow",
            other => other.word(),
        };
        cargo.env("TENSORFLOW_DIR", &self.install.lib_dir).env("TENSORLINK_RUNTIME_PATH", mode);
        if self.has_torch() {
            cargo.args(["--features", "torch"]).env("TENSORLINK_REQUIRE", "torch:cuda");
            cargo.env("LIBTORCH", crate::provision::wheel(crate::provision::PINNED_WHEEL)?);
        }
        let mut arguments = self.toolchain.linker_args(cell.linker);
        match self.extra()? {
            Some(extra) if cell.control.is_some() => arguments.push(extra.display().to_string()),
            extra => drop(cargo.envs(extra.map(|extra| ("TENSORLINK_EXTRA_LIBS", extra)))),
        }
        let flags: Vec<_> = arguments.iter().map(|argument| format!("-Clink-arg={argument}")).collect();
        cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
        Ok(cargo)
    }

    /// Builds the program into the run folder, and deletes the build's own files.
    fn build(&self) -> Result<PathBuf> {
        process::stdout(&mut self.cargo("build")?)?;
        let program = self.slot.run_dir().join("tf-app");
        fs::rename(self.build_dir().join("release/tf-app"), &program)?;
        fs::remove_dir_all(self.build_dir())?;
        Ok(program)
    }

    fn inspect(&self, program: &Path) -> Result<()> {
        let file = SharedObject::open(program)?;
        inspect::check_linker(self.cell, &file)?;
        let start = match self.cell.mode {
            Mode::Absolute => self.install.lib_dir.join("libtensorflow"),
            Mode::Origin => "$ORIGIN/tensorflow/libtensorflow".into(),
            Mode::System => "libtensorflow".into(),
        };
        let count = file.needed().iter().filter(|needed| needed.starts_with(&*start.to_string_lossy())).count();
        if self.cell.control.is_none() && count != self.install.libraries.len() {
            return Err(
                format!("the file needs {}, and not each {}*", file.needed().join(", "), start.display()).into()
            );
        }
        Ok(())
    }

    fn judge(&self, seen: &Observation) -> Result<()> {
        let has_gpu = self.install.backends.contains(&Backend::Cuda);
        if self.cell.library == Library::TensorFlowGpu && !has_gpu {
            return Err("the GPU wheel was taken for a CPU build".into());
        }
        let mut expected = vec![("session", "true"), ("kernels.CPU", "true"), ("sum", "[11.0, 22.0]")];
        expected.push(("kernels.GPU", if has_gpu { "true" } else { "false" }));
        expected.push(("triple", if self.extra()?.is_some() { "[3.0, 6.0]" } else { "not found" }));
        if self.has_torch() {
            expected.extend([("handed", "[2.0, 4.0]"), ("same_memory", "true"), ("torch.cuda", "true")]);
        }
        seen.expect(&expected)?;
        let (loaded, wanted) = (self.slot.run_dir().join(loaded(seen)), &self.install.libraries[0]);
        if loaded.canonicalize().ok() != Some(wanted.canonicalize()?) {
            return Err(
                format!("it runs the TensorFlow in {}, not that in {}", loaded.display(), wanted.display()).into()
            );
        }
        Ok(())
    }
}
