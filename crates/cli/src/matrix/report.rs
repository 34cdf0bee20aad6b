//! Formats the outcomes as a text table, Markdown, JSON or JUnit XML.

use super::axes::Linker;
use super::{Outcome, Verdict};
use crate::{Error, Result};
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Report {
    pub title: String,
    /// The installs that were linked, each described as a line of text and as JSON.
    pub installs: Vec<(String, Value)>,
    pub outcomes: Vec<Outcome>,
    /// The reasons why the run as a whole proves nothing. Each counts as a failure.
    pub unproven: Vec<String>,
}

/// Where reports go, besides the terminal.
#[derive(clap::Args)]
pub struct Files {
    /// Also write the outcomes as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Also write the outcomes as Markdown
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
}

impl Files {
    /// Checks that the report files can be written, so that a bad path does not waste a whole run.
    pub fn check(&self) -> Result<()> {
        let open =
            |path: &PathBuf| File::options().append(true).create(true).open(path).map_err(Error::io("write", path));
        self.junit.iter().chain(&self.markdown).try_for_each(|path| open(path).map(drop))
    }

    pub fn write(&self, report: &Report) -> Result<()> {
        let write = |path: &Path, text: String| {
            File::create(path).and_then(|mut file| file.write_all(text.as_bytes())).map_err(Error::io("write", path))
        };
        self.junit.iter().try_for_each(|path| write(path, report.junit()?))?;
        self.markdown.iter().try_for_each(|path| write(path, report.markdown()))
    }
}

/// Returns the linkers of a group's table: those for Linux, and any other that the group has.
fn columns(group: &[Outcome]) -> impl Iterator<Item = &Linker> {
    let is_used = |linker: &Linker| group.iter().any(|outcome| outcome.place.linker == *linker);
    Linker::ALL.iter().filter(move |linker| Linker::LINUX.contains(linker) || is_used(linker))
}

/// Returns the rows of a group, each with one verdict per linker.
fn rows(group: &[Outcome]) -> impl Iterator<Item = (&str, Vec<Option<&Verdict>>)> {
    group.chunk_by(|a, b| a.place.row == b.place.row).map(|row| {
        let under = |linker: &Linker| {
            row.iter().find(|outcome| outcome.place.linker == *linker).map(|outcome| &outcome.verdict)
        };
        (row[0].place.row.as_str(), columns(group).map(under).collect())
    })
}

impl Report {
    fn count(&self, test: impl Fn(&Verdict) -> bool) -> usize {
        self.outcomes.iter().filter(|outcome| test(&outcome.verdict)).count()
    }

    /// Counts the cells that passed, including the controls that lost a backend as expected.
    pub fn passed(&self) -> usize {
        self.count(|verdict| matches!(verdict, Verdict::Passed | Verdict::Lost(_)))
    }

    pub fn failed(&self) -> usize {
        self.count(|verdict| matches!(verdict, Verdict::Failed(_))) + self.unproven.len()
    }

    pub fn skipped(&self) -> usize {
        self.count(|verdict| matches!(verdict, Verdict::Skipped(_)))
    }

    fn groups(&self) -> impl Iterator<Item = &[Outcome]> {
        self.outcomes.chunk_by(|a, b| a.place.group == b.place.group)
    }

    /// Returns a table for each group, followed by the failures and the totals.
    pub fn table(&self) -> String {
        let word = |verdict: Option<&Verdict>| verdict.map_or_else(|| format!("{:<10}", "."), Verdict::in_column);
        let mut text: String = self.installs.iter().map(|(line, _)| format!("{line}\n")).collect();
        for group in self.groups() {
            let name = &group[0].place.group;
            let width = rows(group).map(|(row, _)| row.len() + 2).max().unwrap_or(0).max(name.len()) + 2;
            let heads: String = columns(group).map(|linker| format!("{:<10}", linker.word())).collect();
            text += &format!("\n{name:<width$}{}\n", heads.trim_end());
            for (row, verdicts) in rows(group) {
                text += &format!(
                    "{:<width$}{}\n",
                    format!("  {row}"),
                    verdicts.into_iter().map(word).collect::<String>().trim_end()
                );
            }
        }
        format!("{text}\n{}", self.summary())
    }

    /// Returns the reasons why cells failed, were skipped or lost a backend, followed by the totals.
    pub fn summary(&self) -> String {
        format!("{}{}\n", self.notes(), self.totals())
    }

    fn totals(&self) -> String {
        format!("{} passed, {} failed, {} skipped", self.passed(), self.failed(), self.skipped())
    }

    /// Returns a note for each distinct outcome other than a pass. Cells with the same outcome share a note.
    fn notes(&self) -> String {
        let mut alike: BTreeMap<_, Vec<&Outcome>> = BTreeMap::new();
        for outcome in self.outcomes.iter().filter(|outcome| outcome.verdict != Verdict::Passed) {
            alike.entry((outcome.verdict.word(), outcome.verdict.detail())).or_default().push(outcome);
        }
        let note = |((_, detail), outcomes): ((&str, &str), Vec<&Outcome>)| {
            let (Outcome { place, verdict, repeat, .. }, count) = (outcomes[0], outcomes.len());
            let others = if count > 1 { format!(", and {} more alike", count - 1) } else { String::new() };
            match verdict {
                Verdict::Failed(_) => format!(
                    "FAILED {}{others}\n  {}\n  repeat: {repeat}\n\n",
                    place.name(),
                    detail.replace('\n', "\n  ")
                ),
                Verdict::Lost(_) => format!("{count} controls lost, as they should: {detail}\n"),
                Verdict::Survived(_) => format!("{count} controls survived by accident: {detail}\n"),
                _ => format!("{count} cells were skipped: {detail}\n"),
            }
        };
        alike.into_iter().map(note).chain(self.unproven.iter().map(|line| format!("FAILED: {line}\n"))).collect()
    }

    pub fn markdown(&self) -> String {
        // Markdown interprets nothing in an indented block, so the text needs no escaping.
        let block = |text: &str| text.lines().map(|line| format!("    {line}\n")).collect::<String>();
        let installs: Vec<_> = self.installs.iter().map(|(line, _)| line.as_str()).collect();
        let mut text = format!(
            "<!-- tensorlink matrix, format 1 -->\n## Link matrix\n\n**{}**\n\n{}",
            self.totals(),
            block(&installs.join("\n"))
        );
        for group in self.groups() {
            let heads: String = columns(group).map(|linker| format!(" {} |", linker.word())).collect();
            text +=
                &format!("\n| `{}` |{heads}\n|{}\n", group[0].place.group, "---|".repeat(columns(group).count() + 1));
            for (row, verdicts) in rows(group) {
                let words: String =
                    verdicts.into_iter().map(|verdict| format!(" {} |", verdict.map_or("", Verdict::word))).collect();
                text += &format!("| {row} |{words}\n");
            }
        }
        format!("{text}\n{}", block(self.notes().trim_end()))
    }

    pub fn json(&self) -> Value {
        let cell = |Outcome { place, verdict, time, repeat }: &Outcome| {
            json!({
                "name": place.name(),
                "control": place.is_control,
                "verdict": verdict.word().to_lowercase(),
                "detail": verdict.detail(),
                "seconds": time.as_secs_f64(),
                "repeat": repeat,
            })
        };
        json!({
            "format": 1,
            "installs": self.installs.iter().map(|(_, install)| install).collect::<Vec<_>>(),
            "cells": self.outcomes.iter().map(cell).collect::<Vec<_>>(),
            "unproven": self.unproven,
            "passed": self.passed(),
            "failed": self.failed(),
            "skipped": self.skipped(),
        })
    }

    pub fn junit(&self) -> Result<String> {
        let mut report = quick_junit::Report::new(self.title.as_str());
        for group in self.groups() {
            let mut suite = TestSuite::new(group[0].place.group.as_str());
            suite.add_property(("format", "1"));
            for outcome in group {
                let mut status = match outcome.verdict {
                    Verdict::Passed | Verdict::Lost(_) => TestCaseStatus::success(),
                    Verdict::Skipped(_) => TestCaseStatus::skipped(),
                    Verdict::Survived(_) if self.unproven.is_empty() => TestCaseStatus::skipped(),
                    _ => TestCaseStatus::non_success(NonSuccessKind::Failure),
                };
                status.set_message(outcome.verdict.detail()).set_description(format!("repeat: {}", outcome.repeat));
                let mut case = TestCase::new(outcome.place.name(), status);
                case.set_time(outcome.time).set_classname(outcome.place.group.as_str());
                suite.add_test_case(case);
            }
            report.add_test_suite(suite);
        }
        report.to_string().map_err(|error| Error::new("cannot make the JUnit report").with("reason", error))
    }
}
