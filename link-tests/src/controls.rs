//! Pairs each cell with its control, and finds the cells for which no control lost a backend.

use crate::axes::*;
use crate::cell::{Cell, Verdict};

/// The control that shows what this cell would lose without tensorlink-sys, at its opt-level and with its linker.
pub fn of(cell: &Cell) -> Cell {
    let (library, base) = (cell.library, Cell::new(cell.library, Section::Control));
    let plain = Cell { opt: cell.opt, linker: cell.linker, control: Some(Control::Plain), ..base };
    // Against shared libtorch the plain link can keep CUDA by accident, but a program that calls only c10 cannot.
    let c10 = Cell { control: Some(Control::C10), ..plain };
    match cell.neighbour {
        // With the other order, the linker gives OpenSSL every import of the program.
        Some((Neighbour::OpenSsl, _)) if !cell.is_static() => {
            return Cell { neighbour: Some((Neighbour::OpenSsl, Order::First)), ..plain };
        }
        // The static install has neither MKL nor TLS, so those two have nothing to clash with there.
        Some((neighbour, _)) if neighbour == Neighbour::Miniz || !cell.is_static() => {
            return Cell { neighbour: cell.neighbour, ..plain };
        }
        _ => {}
    }
    match library {
        _ if cell.is_static() && cell.section == Section::Product => {
            Cell { lto: cell.lto, compiler: cell.compiler, ..plain }
        }
        // bfd keeps the CUDA library in the plain link of this program.
        Library::Stable if cell.linker == Linker::Bfd => c10,
        Library::Static | Library::Loaded | Library::Stable => plain,
        Library::Slice | Library::SliceOpenBlas | Library::SliceCuda | Library::SliceStaticMkl => plain,
        Library::TensorFlow | Library::TensorFlowGpu => {
            let own_job = cell.job.filter(|job| matches!(job, Job::Shadowed | Job::Archive));
            Cell { job: own_job.or(Some(Job::CustomOp)), ..plain }
        }
        // Without dead-stripping, Apple's linker drops no dylib.
        Library::MacOs => Cell { twist: Some(Twist::DeadStrip), ..c10 },
        Library::Shared if cell.section == Section::Product => Cell { compiler: cell.compiler, ..c10 },
        Library::Shared | Library::Arm | Library::ArmCuda | Library::Windows | Library::WindowsStandIn => c10,
    }
}

/// These cells, and the control of each. A library's controls follow its other cells, in the order of a table.
pub fn added_to(mut cells: Vec<Cell>) -> Vec<Cell> {
    let controls: Vec<_> = cells.iter().filter(|cell| cell.control.is_none()).map(of).collect();
    for control in controls {
        if !cells.contains(&control) {
            cells.push(control);
        }
    }
    let libraries: Vec<_> = cells.iter().map(|cell| cell.library).collect();
    cells.sort_by_cached_key(|cell| {
        let row = cell.control.map(|control| (control, cell.job, cell.neighbour, cell.opt, cell.lto, cell.linker));
        (libraries.iter().position(|library| *library == cell.library), row)
    });
    cells
}

/// Returns the cells that passed although their control did not run or lost nothing.
pub fn lacking<'a>(run: &[(&'a Cell, &Verdict)]) -> Vec<&'a Cell> {
    let is_lost =
        |control: Cell| run.iter().any(|(cell, verdict)| **cell == control && matches!(verdict, Verdict::Lost(_)));
    run.iter()
        .filter(|(cell, verdict)| **verdict == Verdict::Passed && !is_lost(of(cell)))
        .map(|(cell, _)| *cell)
        .collect()
}

/// Returns the reasons why a run proves nothing: each opt-level and linker at which every control survived and,
/// if controls are required, each passing cell whose own control lost nothing.
pub fn unproven(run: &[(&Cell, &Verdict)], are_required: bool) -> Vec<String> {
    let place = |cell: &Cell| (cell.library, cell.opt, cell.linker);
    let is_proven =
        |cell| run.iter().any(|(other, verdict)| matches!(verdict, Verdict::Lost(_)) && place(other) == place(cell));
    let survivors = run.iter().filter(|(cell, verdict)| matches!(verdict, Verdict::Survived(_)) && !is_proven(cell));
    let mut reasons: Vec<_> = survivors
        .map(|(cell, _)| format!("no control failed at {} with {}", cell.opt.word(), cell.linker.word()))
        .collect();
    let without_control = lacking(run).into_iter().filter(|_| are_required);
    reasons.extend(
        without_control.map(|cell| format!("{} proves nothing unless {} is lost", cell.name(), of(cell).name())),
    );
    reasons
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::matrix;

    fn named(name: &str) -> Cell {
        matrix::cells().into_iter().find(|cell| cell.name() == name).unwrap()
    }

    #[test]
    fn each_static_opt_level_cell_has_a_control_of_its_own() {
        let chosen = matrix::cells().into_iter().filter(|cell| cell.name().starts_with("static/product/"));
        let controls = added_to(chosen.collect()).into_iter().filter(|cell| cell.control.is_some());
        assert_eq!(controls.count(), 12);
    }

    #[test]
    fn a_cell_is_unproven_unless_its_own_control_lost() {
        let (cell, lost) = (named("static/product/O2-fat-lld"), Verdict::Lost("guard.cpu".into()));
        let (own, other) = (named("static/control/plain-O2-fat-lld"), named("static/control/plain-O3-off-lld"));
        let reasons = |control: &[(&Cell, &Verdict)]| unproven(&[&[(&cell, &Verdict::Passed)], control].concat(), true);
        let expected = ["static/product/O2-fat-lld proves nothing unless static/control/plain-O2-fat-lld is lost"];
        assert_eq!(reasons(&[]), expected);
        assert_eq!(reasons(&[(&other, &lost)]), expected);
        assert_eq!(reasons(&[(&own, &Verdict::Skipped("no linker".into()))]), expected);
        assert!(reasons(&[(&own, &lost)]).is_empty());
        assert!(unproven(&[(&cell, &Verdict::Passed)], false).is_empty());
    }

    #[test]
    fn a_survivor_needs_another_control_that_lost() {
        let (plain, c10) = (named("shared/control/plain-O1-off-bfd"), named("shared/control/c10-O1-off-bfd"));
        let (survived, lost) = (Verdict::Survived(String::new()), Verdict::Lost(String::new()));
        assert_eq!(unproven(&[(&plain, &survived)], false), ["no control failed at O1 with bfd"]);
        assert!(unproven(&[(&plain, &survived), (&c10, &lost)], false).is_empty());
    }
}
