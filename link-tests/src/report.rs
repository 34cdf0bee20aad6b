//! Outcomes as a table, as JSON and as JUnit XML.

use crate::Result;
use crate::axes::*;
use crate::cell::{Outcome, Verdict};
use crate::runner::{Subject, unproven};
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use serde_json::json;
use std::collections::BTreeMap;
use std::fmt::Write;
use tensorlink_build::torch::{Backend, Install};

pub struct Report {
    pub installs: Vec<(Library, Subject)>,
    pub outcomes: Vec<Outcome>,
}

impl Report {
    fn count(&self, test: impl Fn(&Verdict) -> bool) -> usize {
        self.outcomes.iter().filter(|outcome| test(&outcome.verdict)).count()
    }

    /// Cells that held, and controls that failed as they should.
    pub fn passed(&self) -> usize {
        self.count(|verdict| matches!(verdict, Verdict::Passed | Verdict::Lost(_)))
    }

    pub fn failed(&self) -> usize {
        self.count(|verdict| matches!(verdict, Verdict::Failed(_))) + unproven(&self.outcomes).len()
    }

    pub fn skipped(&self) -> usize {
        self.count(|verdict| matches!(verdict, Verdict::Skipped(_)))
    }

    fn groups(&self) -> impl Iterator<Item = &[Outcome]> {
        self.outcomes.chunk_by(|a, b| a.cell.group() == b.cell.group())
    }

    /// A grid for each group, then the failures and the totals.
    pub fn table(&self, colour: bool) -> String {
        let word = |verdict: &Verdict| {
            let code = match verdict {
                Verdict::Passed | Verdict::Lost(_) => 32,
                Verdict::Failed(_) => 31,
                Verdict::Survived(_) | Verdict::Skipped(_) => 33,
            };
            if colour {
                format!("\x1b[{code}m{:<10}\x1b[0m", verdict.word())
            } else {
                format!("{:<10}", verdict.word())
            }
        };
        let mut text = String::new();
        for (library, install) in &self.installs {
            let (name, label, dir, remark) = match install {
                Subject::Torch(install) => ("libtorch", install.label(), install.root(), remark(*library, install)),
                Subject::TensorFlow(install) => ("TensorFlow", install.label(), &*install.lib_dir, ""),
            };
            let _ = writeln!(text, "{}: {name} {label} in {}{remark}", library.word(), dir.display());
        }
        for group in self.groups() {
            let width = group
                .iter()
                .map(|outcome| outcome.cell.row().len() + 2)
                .max()
                .unwrap_or(0)
                .max(group[0].cell.group().len())
                + 2;
            let columns: String = Linker::ALL.iter().map(|linker| format!("{:<10}", linker.word())).collect();
            let _ = writeln!(text, "\n{:<width$}{}", group[0].cell.group(), columns.trim_end());
            for row in group.chunk_by(|a, b| a.cell.row() == b.cell.row()) {
                let under = |linker: &Linker| {
                    row.iter().find(|outcome| outcome.cell.linker == *linker).map(|outcome| word(&outcome.verdict))
                };
                let words: String =
                    Linker::ALL.iter().map(|linker| under(linker).unwrap_or_else(|| format!("{:<10}", "."))).collect();
                let _ = writeln!(text, "{:<width$}{}", format!("  {}", row[0].cell.row()), words.trim_end());
            }
        }
        text + &self.notes()
    }

    fn notes(&self) -> String {
        let mut text = String::from("\n");
        let mut reasons: BTreeMap<_, usize> = BTreeMap::new();
        for Outcome { cell, verdict, repeat, .. } in &self.outcomes {
            match verdict {
                Verdict::Passed => {}
                Verdict::Failed(why) => {
                    text += &format!("FAILED {}\n  {}\n  repeat: {repeat}\n\n", cell.name(), why.replace('\n', "\n  "))
                }
                other => *reasons.entry((other.word(), other.detail())).or_default() += 1,
            }
        }
        for ((word, detail), count) in reasons {
            let meaning = match word {
                "lost" => "controls lost, as they should",
                "survived" => "controls survived by accident",
                _ => "cells were skipped",
            };
            let _ = writeln!(text, "{count} {meaning}: {detail}");
        }
        text.extend(unproven(&self.outcomes).iter().map(|line| format!("FAILED: {line}\n")));
        text + &format!("{} passed, {} failed, {} skipped\n", self.passed(), self.failed(), self.skipped())
    }

    pub fn json(&self) -> String {
        let install = |(library, install): &(Library, Subject)| match install {
            Subject::TensorFlow(install) => {
                json!({"library": library.word(), "version": install.label(), "path": install.lib_dir.to_string_lossy()})
            }
            Subject::Torch(install) => json!({
                "library": library.word(),
                "version": install.label(),
                "string_abi": if install.cxx11_abi { "C++11" } else { "pre-C++11" },
                "cxx_standard": install.cxx_settings().standard,
                "path": install.root().to_string_lossy(),
            }),
        };
        let cell = |Outcome { cell, verdict, time, repeat }: &Outcome| {
            json!({
                "name": cell.name(),
                "control": cell.control.is_some(),
                "verdict": verdict.word().to_lowercase(),
                "detail": verdict.detail(),
                "seconds": time.as_secs_f64(),
                "repeat": repeat,
            })
        };
        let report = json!({
            "format": 1,
            "installs": self.installs.iter().map(install).collect::<Vec<_>>(),
            "cells": self.outcomes.iter().map(cell).collect::<Vec<_>>(),
            "unproven": unproven(&self.outcomes),
            "passed": self.passed(),
            "failed": self.failed(),
            "skipped": self.skipped(),
        });
        format!("{report:#}\n")
    }

    pub fn junit(&self) -> Result<String> {
        let mut report = quick_junit::Report::new("link-tests");
        for group in self.groups() {
            let mut suite = TestSuite::new(group[0].cell.group());
            suite.add_property(("format", "1"));
            for outcome in group {
                let is_unproven =
                    !unproven(&self.outcomes).is_empty() && matches!(outcome.verdict, Verdict::Survived(_));
                let mut status = match outcome.verdict {
                    Verdict::Passed | Verdict::Lost(_) => TestCaseStatus::success(),
                    Verdict::Skipped(_) | Verdict::Survived(_) if !is_unproven => TestCaseStatus::skipped(),
                    _ => TestCaseStatus::non_success(NonSuccessKind::Failure),
                };
                status.set_message(outcome.verdict.detail()).set_description(format!("repeat: {}", outcome.repeat));
                let mut case = TestCase::new(outcome.cell.name(), status);
                case.set_time(outcome.time).set_classname(outcome.cell.group());
                suite.add_test_case(case);
            }
            report.add_test_suite(suite);
        }
        Ok(report.to_string()?)
    }
}

fn remark(library: Library, install: &Install) -> &'static str {
    match library {
        Library::Shared if !install.backends.contains(&Backend::Cuda) => " (no CUDA: only the CPU is checked)",
        Library::Static => " (real archives with the real CUDA guard, but no CUDA hooks or kernels)",
        Library::StandIn => " (the same, with a STAND-IN for the CUDA hooks and kernels)",
        _ => "",
    }
}
