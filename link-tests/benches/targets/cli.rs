//! `cargo tensorlink`, as `cargo install` builds it.

use crate::measure::{self, best_of, row};
use link_tests::workspace::Slot;
use link_tests::{Result, process, provision, tensorflow, tools};
use std::process::Command;

pub fn all() -> Result<()> {
    let (slot, wheel, cli) = (Slot::acquire()?, provision::wheel(provision::PINNED_WHEEL)?, tools::cli("release")?);
    process::stdout(slot.cargo("build")?.args(["--release", "-p", "direct"]).env("LIBTORCH", &wheel))?;
    let program = slot.target_dir().join("release/direct");
    let ms = |command: &mut Command| {
        Ok::<_, Box<dyn std::error::Error + Send + Sync>>(best_of(7, || measure::command(command))?.seconds * 1000.)
    };

    let verify = ms(Command::new(&cli).args(["verify", "--require=cuda"]).arg(&program))?;
    row(
        "`verify` on a program with the CUDA wheel",
        "ms",
        verify,
        ("`ldd -r`", ms(Command::new("ldd").arg("-r").arg(&program))?),
        1.,
    );
    let heap = measure::code(|| cargo_tensorlink::verify::file(&program, &Default::default()))?.megabytes;
    row("Its private memory: the peak of its heap", "MB", heap, ("the target", 100.), 1.);

    let mut doctor = Command::new(&cli);
    doctor.arg("doctor").env("LIBTORCH", &wheel).env("TENSORFLOW_DIR", tensorflow::provision::pinned()?);
    row("`doctor`, with both wheels and Debian's libtorch", "ms", ms(&mut doctor)?, ("the target", 1000.), 1.);
    Ok(())
}
