//! Which cells there are.

use crate::axes::*;
use crate::cell::Cell;
use crate::{controls, pairwise};

/// Every cell with its control, those of shared libtorch first.
pub fn cells() -> Vec<Cell> {
    let mut cells = product(Library::Shared, Lto::ALL, Linker::LINUX);
    cells.extend(pairwise(Library::Shared));
    cells.extend(beside(Library::Shared, Neighbour::OpenBlas, Linker::LINUX));
    cells.extend(beside(Library::Shared, Neighbour::Miniz, Linker::LINUX));
    let grid = product(Library::Shared, &[Lto::Off], Linker::LINUX);
    cells.extend(grid.into_iter().map(|cell| Cell {
        section: Section::Control,
        control: Some(Control::Plain),
        ..cell
    }));

    // Each of these compiles the loader anew, and the linker has little to do with it.
    cells.extend(product(Library::Loaded, &[Lto::Off, Lto::Fat], &[Linker::RustLld]));
    let last = cells[cells.len() - 1];
    cells.extend(Linker::LINUX[1..].iter().map(|&linker| Cell { linker, ..last }));

    cells.extend(product(Library::Stable, &[Lto::Off, Lto::Fat], Linker::LINUX));

    cells.extend(slice(Library::Slice, Opt::ALL));
    cells.extend(slice(Library::SliceOpenBlas, &[Opt::O3]));
    cells.extend(slice(Library::SliceCuda, Opt::ALL));
    cells.extend(slice(Library::SliceStaticMkl, &[Opt::O3]));
    cells.extend(product(Library::Static, &[Lto::Off, Lto::Fat], &[Linker::RustLld]));
    cells.extend(pairwise(Library::Static));
    cells.extend(Task::ALL.iter().map(|task| Cell { task: Some(*task), ..Cell::new(Library::Static, Section::Task) }));
    cells.extend(listed(product(Library::Static, &[Lto::Off], &[Linker::RustLld])));
    for task in [Task::Inference, Task::TorchScript] {
        let cell = Cell { task: Some(task), ..Cell::new(Library::Static, Section::Listed) };
        cells.extend(Linker::LINUX.iter().map(|&linker| Cell { linker, ..cell }));
    }
    cells.extend(beside(Library::Static, Neighbour::Miniz, Linker::LINUX));
    cells.extend(beside(Library::Static, Neighbour::OpenBlas, &[Linker::RustLld]));
    cells.extend(beside(Library::Static, Neighbour::OpenSsl, &[Linker::RustLld]));
    let control = Cell { control: Some(Control::Plain), ..Cell::new(Library::Static, Section::Control) };
    cells.extend(Linker::LINUX[1..].iter().map(|&linker| Cell { linker, ..control }));

    cells.extend(tensorflow());
    cells.extend([Library::Windows, Library::WindowsStandIn, Library::MacOs].into_iter().flat_map(bare));
    cells.extend([Library::Arm, Library::ArmCuda].into_iter().flat_map(arm));
    controls::added_to(cells)
}

/// Returns a slice's cells at these opt-levels, with each linker, without a list of operators and with one.
fn slice(library: Library, opts: &[Opt]) -> impl Iterator<Item = Cell> {
    let mut cells = product(library, &[Lto::Off], Linker::LINUX);
    cells.retain(|cell| opts.contains(&cell.opt));
    cells.clone().into_iter().chain(listed(cells))
}

/// Returns the same cells with a list of operators.
fn listed(cells: Vec<Cell>) -> impl Iterator<Item = Cell> {
    cells.into_iter().map(|cell| Cell { section: Section::Listed, ..cell })
}

/// Returns the cells that have a neighbour, in both orders.
fn beside(library: Library, neighbour: Neighbour, linkers: &[Linker]) -> Vec<Cell> {
    let base = Cell::new(library, Section::Neighbour);
    let orders = Order::ALL.iter().map(|&order| Cell { neighbour: Some((neighbour, order)), ..base });
    orders.flat_map(|cell| linkers.iter().map(move |&linker| Cell { linker, ..cell })).collect()
}

fn tensorflow() -> Vec<Cell> {
    let mut cells = product(Library::TensorFlow, &[Lto::Off, Lto::Fat], Linker::LINUX);
    let task = Cell::new(Library::TensorFlow, Section::Task);
    let with_each_linker = |cell: Cell| Linker::LINUX.iter().map(move |&linker| Cell { linker, ..cell });
    cells.extend([Mode::Origin, Mode::System].into_iter().flat_map(|mode| with_each_linker(Cell { mode, ..task })));
    cells.extend(Job::ALL.iter().flat_map(|&job| with_each_linker(Cell { job: Some(job), ..task })));
    cells.extend(beside(Library::TensorFlow, Neighbour::OpenSsl, Linker::LINUX));
    cells.extend(product(Library::TensorFlowGpu, &[Lto::Fat], &[Linker::RustLld]));
    cells
}

fn bare(library: Library) -> Vec<Cell> {
    let linkers: &[_] = if library == Library::MacOs { &[Linker::RustLld, Linker::Ld64] } else { &[Linker::RustLld] };
    let mut cells = product(library, Lto::ALL, &[Linker::RustLld]);
    let task = Cell::new(library, Section::Task);
    let mut controls = cells.clone();
    if library == Library::MacOs {
        // Without dead-stripping, Apple's linker drops no dylib, so a control would lose nothing.
        controls.iter_mut().for_each(|cell| cell.twist = Some(Twist::DeadStrip));
        cells.extend(&controls);
        cells.extend([Mode::Origin, Mode::System].map(|mode| Cell { mode, twist: Some(Twist::DeadStrip), ..task }));
    }
    cells.push(Cell { twist: Some(Twist::ShimAnchors), ..task });
    controls.retain(|cell| cell.lto != Lto::Thin);
    cells.extend(controls.into_iter().map(|cell| Cell {
        section: Section::Control,
        control: Some(Control::C10),
        ..cell
    }));
    cells.into_iter().flat_map(|cell| linkers.iter().map(move |&linker| Cell { linker, ..cell })).collect()
}

/// Returns a few cells for Arm. Each takes seconds to start, and the shared cells already cover every linker.
fn arm(library: Library) -> Vec<Cell> {
    let task = Cell::new(library, Section::Task);
    if library == Library::ArmCuda {
        let mut cells = product(library, &[Lto::Fat], &[Linker::RustLld]);
        cells.push(Cell { section: Section::Control, control: Some(Control::Plain), ..task });
        return cells;
    }
    let mut cells = product(library, &[Lto::Off, Lto::Fat], &[Linker::RustLld, Linker::Bfd]);
    cells.extend([
        Cell { mode: Mode::Origin, ..task },
        Cell { mode: Mode::System, ..task },
        Cell { linker: Linker::Gold, ..task },
    ]);
    cells
}

fn product(library: Library, ltos: &[Lto], linkers: &[Linker]) -> Vec<Cell> {
    let base = Cell::new(library, Section::Product);
    let profiles = Opt::ALL.iter().flat_map(|&opt| ltos.iter().map(move |&lto| Cell { opt, lto, ..base }));
    profiles.flat_map(|cell| linkers.iter().map(move |&linker| Cell { linker, ..cell })).collect()
}

fn pairwise(library: Library) -> Vec<Cell> {
    // Static links are slow, and the product section covers every opt-level, so here the opt-levels only rotate.
    let opts = if library == Library::Shared { Opt::ALL.len() } else { 1 };
    let sizes = [
        Consumer::ALL.len(),
        opts,
        Linker::LINUX.len(),
        Lto::ALL.len(),
        Mode::ALL.len(),
        Compiler::ALL.len(),
        2,
        2,
        2,
        2,
    ];
    let cell = |row: &[usize]| Cell {
        consumer: Consumer::ALL[row[0]],
        opt: Opt::ALL[row[1]],
        linker: Linker::LINUX[row[2]],
        lto: Lto::ALL[row[3]],
        mode: Mode::ALL[row[4]],
        compiler: Compiler::ALL[row[5]],
        panic_abort: row[6] == 1,
        strip: row[7] == 1,
        one_codegen_unit: row[8] == 1,
        no_pie: row[9] == 1,
        ..Cell::new(library, Section::Pairwise)
    };
    let cells = pairwise::cover(&sizes, |row| cell(row).is_possible()).into_iter().map(|row| cell(&row));
    cells.zip(Opt::ALL.iter().cycle()).map(|(cell, &opt)| if opts == 1 { Cell { opt, ..cell } } else { cell }).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    #[test]
    fn names_are_unique_and_the_shared_product_is_full() {
        let cells = super::cells();
        let names: BTreeSet<_> = cells.iter().map(|cell| cell.name()).collect();
        assert_eq!(names.len(), cells.len());
        assert_eq!(names.iter().filter(|name| name.starts_with("shared/product/")).count(), 6 * 3 * 4);
    }
}
