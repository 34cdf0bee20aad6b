//! Formats the result of verifying one file as text or JSON.

use super::facts::{BackendFacts, Linked};
use super::program::{Program, folder};
use crate::bundle::left_out;
use crate::finding::{self, Finding};
use crate::framework::Framework;
use crate::output::{BAD, FAINT, GOOD, STRONG, WARN, paint, shown};
use serde_json::{Value, json};
use std::path::PathBuf;
use tensorlink_inspect::Format;
use tensorlink_inspect::loader::Rule;
use tensorlink_locate::Backend;
use tensorlink_locate::{files::name, one_line};

pub struct Report {
    pub program: Program,
    pub linked: Vec<Linked>,
    /// The libraries and other files that are opened after the start.
    pub opened: Vec<PathBuf>,
    pub findings: Vec<Finding>,
}

fn rule_word(rule: Rule, format: Format) -> &'static str {
    match rule {
        Rule::Path => "path",
        Rule::Rpath => "RPATH",
        Rule::LibraryPath => format.path_variable(),
        Rule::ProgramDir => "beside the program",
        Rule::WorkingDir => "current folder",
        Rule::Runpath => "RUNPATH",
        Rule::Cache => "ld.so.cache",
        Rule::DefaultDir => "default",
        Rule::Interpreter => "interpreter",
        _ => "given",
    }
}

fn state_word(state: Option<bool>) -> &'static str {
    state.map_or("unknown", |state| if state { "yes" } else { "no" })
}

impl Report {
    pub fn passes(&self) -> bool {
        finding::passes(&self.findings)
    }

    pub fn library(&self, library: Framework) -> Option<&Linked> {
        self.linked.iter().find(|one| one.library == library)
    }

    /// Returns the report as text. With `verbose` it has the dependency tree, which with `all` includes system libraries.
    pub fn text(&self, verbose: bool, all: bool) -> String {
        let mut text = paint(STRONG, shown(&self.program.path)) + "\n";
        if verbose {
            self.branches(0, "", all, &mut text);
            text.extend((!self.opened.is_empty()).then_some("\nopened later\n"));
            text.extend(self.opened.iter().map(|path| {
                format!(
                    "  {} {}\n",
                    one_line(name(path)),
                    paint(FAINT, format_args!("in {}", shown(&self.plain(folder(path)))))
                )
            }));
        } else {
            let count = (1..self.program.graph.loaded.len()).filter(|index| !self.program.is_system(*index)).count();
            let later =
                if self.opened.is_empty() { String::new() } else { format!(", and {} later", self.opened.len()) };
            let noun = if count == 1 { "library" } else { "libraries" };
            text += &(paint(FAINT, format_args!("  loads {count} {noun} at its start{later}; --verbose lists them"))
                + "\n");
        }
        if all && !self.program.graph.assumed.is_empty() {
            let names = one_line(&self.program.graph.assumed.join(", "));
            text += &format!("\n{} is taken to have: {names}\n", self.program.format());
        }
        text.extend(self.linked.iter().map(summary));
        let without = left_out::of(&self.program);
        if !without.is_empty() {
            text +=
                &format!("\nIts bundle was made without these parts, on purpose: {}\n", one_line(&without.join(", ")));
        }
        if self.linked.is_empty() {
            text += "\nIt shows no link to libtorch or TensorFlow.\n";
        }
        text + &finding::text(&self.findings)
    }

    /// Appends the subtree of libraries that were first needed by the library at `parent`.
    fn branches(&self, parent: usize, indent: &str, all: bool, text: &mut String) {
        /// Deeper branches are not indented further.
        const MAX_INDENT: usize = 200;
        let graph = &self.program.graph;
        let children = graph.loaded.iter().enumerate().filter(|(_, library)| library.needed_by == Some(parent));
        let children = children.filter(|(index, _)| all || !self.program.is_system(*index));
        let loaded = children.map(|(index, library)| {
            let path = library.object.path();
            let place =
                format!("in {} ({})", shown(&self.plain(folder(path))), rule_word(library.rule, self.program.format()));
            (Some(index), format!("{} {}", one_line(name(path)), paint(FAINT, place)))
        });
        let missing = graph.missing.iter().filter(|missing| missing.needed_by == Some(parent));
        let missing = missing.map(|missing| (None, format!("{} {}", one_line(&missing.name), paint(BAD, "missing"))));
        let lines: Vec<_> = loaded.chain(missing).collect();
        for (at, (index, line)) in lines.iter().enumerate() {
            let (fork, below) = if at + 1 == lines.len() { ("└── ", "    ") } else { ("├── ", "│   ") };
            *text += &format!("{indent}{fork}{line}\n");
            if let Some(index) = index {
                let below = if indent.len() < MAX_INDENT { below } else { "" };
                self.branches(*index, &format!("{indent}{below}"), all, text);
            }
        }
    }

    /// Returns a folder's path without the `..` components that a search path can leave in it.
    fn plain(&self, dir: PathBuf) -> PathBuf {
        let has_dots = dir.components().any(|part| part == std::path::Component::ParentDir);
        self.program.root.real(&dir).filter(|_| has_dots).unwrap_or_else(|| dir.components().collect())
    }

    pub fn json(&self) -> Value {
        let (program, graph) = (&self.program, &self.program.graph);
        let path = |index: Option<usize>| index.map(|index| program.object(index).path().to_string_lossy());
        let loaded = graph.loaded.iter().skip(1).map(|library| {
            json!({
                "name": library.names.first(),
                "path": library.object.path().to_string_lossy(),
                "rule": rule_word(library.rule, program.format()),
                "needed_by": path(library.needed_by),
            })
        });
        let missing = graph.missing.iter().map(
            |missing| json!({"name": missing.name, "path": null, "rule": null, "needed_by": path(missing.needed_by)}),
        );
        json!({
            "file": program.path.to_string_lossy(),
            "system": program.format().to_string(),
            "ok": self.passes(),
            "loads": loaded.chain(missing).collect::<Value>(),
            "opened_later": self.opened.iter().map(|path| path.to_string_lossy()).collect::<Value>(),
            "assumed": graph.assumed,
            "without": left_out::of(program),
            "libraries": self.linked.iter().map(linked_json).collect::<Value>(),
            "findings": finding::json(&self.findings),
        })
    }
}

fn summary(one: &Linked) -> String {
    let title =
        format!("{} {}", one.library.title(), one_line(one.version.as_deref().unwrap_or("of an unknown release")));
    let place = one.path.as_deref().map_or_else(|| "missing".to_owned(), shown);
    let mut text =
        format!("\n{}, {}: {place}\n", paint(STRONG, title), if one.is_static { "static" } else { "shared" });
    if let Some((dir, version)) = &one.built_against {
        text += &format!("  built with the headers in {} ({version})\n", shown(dir));
    }
    if let Some(count) = one.operator_count {
        text += &format!("  built with a list of operators: it has {count} of ATen's\n");
    }
    let is_of_interest = |facts: &&BackendFacts| {
        facts.backend <= Backend::Cuda
            || facts.is_left_out
            || !facts.reasons.is_empty()
            || !facts.parts_that_are(Some(true)).is_empty()
    };
    for facts in one.backends.iter().filter(is_of_interest) {
        if facts.is_left_out {
            text += &format!("  {:<5} left out by TENSORLINK_BACKENDS\n", facts.backend.name());
            continue;
        }
        let verdict = match facts.registered() {
            Some(true) => paint(GOOD, "registered    "),
            Some(false) if facts.reasons.is_empty() => "not registered".to_owned(),
            Some(false) => paint(BAD, "not registered"),
            None => paint(WARN, "unknown       "),
        };
        let parts: Vec<_> = facts.parts.iter().map(|(part, state)| format!("{part} {}", state_word(*state))).collect();
        let live = if facts.is_live { "; seen running" } else { "" };
        text += &format!("  {:<5} {verdict}  {}\n", facts.backend.name(), paint(FAINT, parts.join(", ") + live));
    }
    text
}

fn linked_json(one: &Linked) -> Value {
    let backend = |facts: &BackendFacts| {
        let mut value = json!({"name": facts.backend.name(), "registered": state_word(facts.registered()), "live": facts.is_live, "left_out": facts.is_left_out});
        facts.parts.iter().for_each(|(part, state)| value[part] = state_word(*state).into());
        value
    };
    json!({
        "name": one.library.word(),
        "path": one.path.as_ref().map(|path| path.to_string_lossy()),
        "version": one.version,
        "static": one.is_static,
        "operators": one.operator_count,
        "built_against": one.built_against.as_ref().map(|(dir, version)| json!({"headers": dir.to_string_lossy(), "version": version})),
        "backends": one.backends.iter().map(backend).collect::<Value>(),
    })
}
