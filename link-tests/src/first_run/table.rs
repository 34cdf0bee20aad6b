//! The first run's outcome, on one screen.

use crate::axes::{Library, Opt};
use crate::cell::Cell;
use cargo_tensorlink::matrix::Report;

/// The installs, a row for each library and for its controls with a column for each opt-level, and the totals.
pub fn table(cells: &[Cell], report: &Report) -> String {
    let installs: String = report.installs.iter().map(|(line, _)| format!("{line}\n")).collect();
    let levels: String = Opt::ALL.iter().map(|opt| format!("{:<10}", opt.word())).collect();
    let mut text =
        format!("{installs}\n{:<18}{}\n", format!("linked by {}", cells[0].linker.word()), levels.trim_end());
    for (cells, outcomes) in cells.chunks(Opt::ALL.len()).zip(report.outcomes.chunks(Opt::ALL.len())) {
        let title = match (cells[0].control, cells[0].library) {
            (Some(_), _) => "  its control",
            (None, Library::Shared) => "shared",
            (None, _) => "static slice",
        };
        let verdicts: String = outcomes.iter().map(|outcome| outcome.verdict.in_column()).collect();
        text += &format!("{title:<18}{}\n", verdicts.trim_end());
    }
    format!(
        "{text}\nok: the backends' guards are in the file and in the running program, which also computes a sum.\n\
         A control is linked the usual way, without tensorlink-sys.\n{}",
        report.summary()
    )
}
