//! Cells that differ only in their linker. rustc gives them the same objects, so one build links for all.

use crate::axes::Consumer;
use crate::cell::Cell;
use crate::workspace::{cache, fixture};
use crate::{Result, provision};
use cargo_tensorlink::matrix::Toolchain;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

/// The cells of a run, and the programs that have been linked ahead for them.
pub struct Siblings {
    cells: Vec<Cell>,
    dir: TempDir,
}

impl Siblings {
    pub fn among(cells: &[Cell]) -> Result<Self> {
        let work = cache()?.join("work");
        fs::create_dir_all(&work)?;
        // The other consumers are linked in more than one step, and the other targets by another compiler.
        let can_share = |cell: &&Cell| cell.consumer == Consumer::Middle && cell.library.target().is_none();
        Ok(Self { cells: cells.iter().filter(can_share).copied().collect(), dir: tempfile::tempdir_in(work)? })
    }

    /// The cells that run after this one, and have its objects.
    fn after(&self, cell: &Cell) -> impl Iterator<Item = &Cell> {
        self.cells.iter().filter(|other| other.linker > cell.linker && Cell { linker: cell.linker, ..**other } == *cell)
    }

    fn program(&self, cell: &Cell) -> PathBuf {
        self.dir.path().join(provision::fingerprint(&cell.name()))
    }

    /// Makes a cell's `cargo rustc ... --` link its siblings' programs too.
    pub fn link_too(&self, cell: &Cell, cargo: &mut Command, toolchain: &Toolchain) {
        let line = |other: &Cell| {
            let mut line = self.program(other).into_os_string();
            line.push(format!("\t{}", toolchain.linker_args(other.linker).join("\t")));
            line
        };
        let lines: Vec<_> = self.after(cell).map(line).collect();
        if !lines.is_empty() {
            let mut linker = OsString::from("-Clinker=");
            linker.push(fixture("link-again"));
            cargo.arg(linker).env("LINK_AGAIN", lines.join("\n".as_ref()));
        }
    }

    /// Moves a cell's program into `dir`, if an earlier cell has linked it.
    pub fn take(&self, cell: &Cell, dir: &Path) -> Option<PathBuf> {
        let program = dir.join("program");
        fs::rename(self.program(cell), &program).ok().map(|()| program)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_linker_may_differ() {
        let cells = crate::matrix::cells();
        let siblings = Siblings::among(&cells).unwrap();
        let after = |name: &str| {
            let cell = cells.iter().find(|cell| cell.name() == name).unwrap();
            siblings.after(cell).map(Cell::name).collect::<Vec<_>>()
        };
        assert_eq!(after("shared/product/O2-fat-bfd"), ["shared/product/O2-fat-gold", "shared/product/O2-fat-mold"]);
        assert_eq!(after("shared/control/c10-O3-off-gold"), ["shared/control/c10-O3-off-mold"]);
        assert!(after("aarch64/product/O3-off-lld").is_empty());
    }
}
