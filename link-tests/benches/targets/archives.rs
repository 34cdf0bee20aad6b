use crate::measure::{self, best_of, row};
use cargo_tensorlink::matrix::Toolchain;
use link_tests::axes::{Control, Library, Section, Task};
use link_tests::cell::Cell;
use link_tests::compile;
use link_tests::workspace::{Slot, reset_dir};
use link_tests::{Result, process, provision};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;
use tensorlink_build::Env;
use tensorlink_build::torch::{Install, Recipe};

pub fn all() -> Result<()> {
    let install = provision::read(&provision::archives()??)?;
    let plan = best_of(5, || measure::code(|| Recipe::from_env(&Env::from_iter([("LIBTORCH", install.root())]))))?;
    let mut nm = Command::new("sh");
    nm.args(["-c", "nm --no-sort \"$0\" >/dev/null 2>&1"]).arg(install.lib_dir.join("libtorch_cpu.a"));
    let nm = best_of(2, || measure::command(&nm))?;
    row("Read the archives and plan, CPU time", "s", plan.cpu_seconds, ("`nm`", nm.cpu_seconds), 0.6);
    row("Its private memory", "MB", plan.megabytes, ("`nm`", nm.megabytes), 0.5);

    // One program, which runs a convolution, a matrix product and a softmax, linked in three ways.
    let cell = Cell { task: Some(Task::Inference), strip: true, ..Cell::new(Library::Static, Section::Task) };
    let whole = Cell { control: Some(Control::Whole), ..cell };
    let links = [
        Link::new(&cell, "all", "", &install)?,
        Link::new(&cell, "inference", "", &install)?,
        Link::new(&whole, "all", "", &install)?,
    ];
    // Alternate between the three, so that a busy period on the machine affects them equally.
    let mut seconds = [f64::MAX; 3];
    for _ in 0..9 {
        for (link, best) in links.iter().zip(&mut seconds) {
            *best = best.min(measure::command(&Command::new(&link.script))?.seconds);
        }
    }
    let whole_size = ("`--whole-archive`", links[2].megabytes()?);
    for (index, (groups, size_limit)) in [("all", 1.), ("inference", 0.55)].into_iter().enumerate() {
        row(&format!("Stripped size with `{groups}`"), "MB", links[index].megabytes()?, whole_size, size_limit);
        row(&format!("Link time with `{groups}`"), "s", seconds[index], ("`--whole-archive`", seconds[2]), 1.);
    }
    let with_ops = Link::new(&cell, "inference", "ops", &install)?;
    row("Stripped size with `inference` and the feature `ops`", "MB", with_ops.megabytes()?, whole_size, 0.6);
    links.iter().chain([&with_ops]).try_for_each(Link::remove)
}

/// A finished build whose last step can be run again.
pub struct Link {
    script: PathBuf,
    build_dir: PathBuf,
    _slot: Slot,
}

impl Link {
    pub fn new(cell: &Cell, groups: &str, features: &str, install: &Install) -> Result<Self> {
        let (slot, toolchain) = (Slot::acquire()?, Toolchain::find()?);
        let build_dir = slot.target_dir().join(&toolchain.host);
        reset_dir(&build_dir)?;
        let [recorder, script, program] = ["record", "link", "program"].map(|name| build_dir.join(name));
        let record = "#!/bin/bash\nhere=$(dirname \"$0\")\n\
                      { echo '#!/bin/bash'; printf '%q ' env \"PATH=$PATH\" cc \"$@\" -o \"$here/program\"; } >\"$here/link\"\n\
                      chmod +x \"$here/link\"\nexec cc \"$@\"\n";
        fs::write(&recorder, record)?;
        fs::set_permissions(&recorder, fs::Permissions::from_mode(0o755))?;
        let mut cargo = compile::cargo(cell, features, install, &slot, &toolchain)?;
        cargo
            .env("TENSORLINK_STATIC_KEEP", groups)
            .args(["-Csave-temps", "-Clinker-flavor=gcc"])
            .arg(format!("-Clinker={}", recorder.display()));
        process::stdout(&mut cargo)?;
        process::stdout(&mut Command::new(&script))?;
        let seen = link_tests::judge::Observation::of(Command::new(program).env("LD_LIBRARY_PATH", &install.lib_dir))?;
        seen.expect(&[("convolution", "8 12 20 24")])?;
        Ok(Self { script, build_dir, _slot: slot })
    }

    pub fn program(&self) -> PathBuf {
        self.build_dir.join("program")
    }

    pub fn megabytes(&self) -> Result<f64> {
        Ok(self.program().metadata()?.len() as f64 / 1e6)
    }

    pub fn remove(&self) -> Result<()> {
        reset_dir(&self.build_dir)
    }
}
