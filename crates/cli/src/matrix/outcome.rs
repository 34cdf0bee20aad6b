//! Selects cells, runs them, and records their outcomes.

use super::axes::Linker;
use crate::output::{BAD, GOOD, WARN, paint, status};
use crate::{Error, Result};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

/// A cell's position in the report's tables.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Place {
    /// The name of the table, such as `shared/product`.
    pub group: String,
    /// The name of the row, such as `O3-fat`.
    pub row: String,
    pub linker: Linker,
    /// Whether the cell is a control: a build that is expected to lose a backend.
    pub is_control: bool,
}

impl Place {
    /// Returns the cell's full name, such as `shared/product/O3-fat-mold`.
    pub fn name(&self) -> String {
        format!("{}/{}-{}", self.group, self.row, self.linker.word())
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    /// A control lost a backend, as expected. The text says what was lost.
    Lost(String),
    /// A control kept its backends by accident, and so proves nothing.
    Survived(String),
    Skipped(String),
    Failed(String),
}

impl Verdict {
    /// Returns the word for the verdict in tables and JSON.
    pub fn word(&self) -> &'static str {
        match self {
            Self::Passed => "ok",
            Self::Lost(_) => "lost",
            Self::Survived(_) => "survived",
            Self::Skipped(_) => "skipped",
            Self::Failed(_) => "FAILED",
        }
    }

    /// Returns the verdict's word, coloured and padded to the width of a table column.
    pub fn in_column(&self) -> String {
        let style = match self {
            Self::Passed | Self::Lost(_) => GOOD,
            Self::Failed(_) => BAD,
            Self::Survived(_) | Self::Skipped(_) => WARN,
        };
        paint(style, self.word()) + &" ".repeat(10 - self.word().len())
    }

    pub fn detail(&self) -> &str {
        match self {
            Self::Passed => "",
            Self::Lost(text) | Self::Survived(text) | Self::Skipped(text) | Self::Failed(text) => text,
        }
    }
}

#[derive(Debug, Clone)]
pub struct Outcome {
    pub place: Place,
    pub verdict: Verdict,
    pub time: Duration,
    /// The command that runs this cell again.
    pub repeat: String,
}

/// Keeps the cells whose name contains a filter, or equals one if `exact` is set. Keeps all if there are no filters.
pub fn select<C>(mut cells: Vec<C>, name: impl Fn(&C) -> String, filters: &[String], exact: bool) -> Result<Vec<C>> {
    let matches = |cell: &C, filter: &String| if exact { name(cell) == *filter } else { name(cell).contains(filter) };
    if let Some(filter) = filters.iter().find(|filter| !cells.iter().any(|cell| matches(cell, filter))) {
        return Err(Error::new(format_args!("no cell matches {filter:?}")).help("--list names them all"));
    }
    cells.retain(|cell| filters.is_empty() || filters.iter().any(|filter| matches(cell, filter)));
    Ok(cells)
}

/// Runs cells on `jobs` threads, reporting each as it ends. `run` returns a cell's place, verdict and repeat command.
pub fn run_all<C: Sync>(cells: &[C], jobs: usize, run: impl Fn(&C) -> (Place, Verdict, String) + Sync) -> Vec<Outcome> {
    let (next, outcomes) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
    let work = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        for index in indices.take_while(|index| *index < cells.len()) {
            let start = Instant::now();
            let (place, verdict, repeat) = run(&cells[index]);
            let (time, mut outcomes) =
                (start.elapsed(), outcomes.lock().unwrap_or_else(|poisoned| poisoned.into_inner()));
            status(format_args!(
                "[{:>3}/{}] {:<8} {} ({:.1} s)",
                outcomes.len() + 1,
                cells.len(),
                verdict.word(),
                place.name(),
                time.as_secs_f64()
            ));
            outcomes.push((index, Outcome { place, verdict, time, repeat }));
        }
    };
    std::thread::scope(|scope| (0..jobs).for_each(|_| drop(scope.spawn(work))));
    let mut outcomes = outcomes.into_inner().unwrap_or_else(|poisoned| poisoned.into_inner());
    outcomes.sort_by_key(|(index, _)| *index);
    outcomes.into_iter().map(|(_, outcome)| outcome).collect()
}
