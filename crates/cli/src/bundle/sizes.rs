//! Says what takes the room in a bundle, and which option would leave it out.

use super::contents::{Contents, shipped};
use super::manifest::Manifest;
use super::omission::Omission;
use super::{Member, strip};
use serde_json::{Value, json};
use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use tensorlink_inspect::SharedObject;
use tensorlink_locate::files::{name, stem_of};
use tensorlink_locate::{Backend, cuda};

pub struct Row {
    name: String,
    pub bytes: u64,
    option: Option<String>,
}

impl Row {
    pub fn json(&self) -> Value {
        json!({"name": self.name, "bytes": self.bytes, "option": self.option})
    }
}

type Label = (String, Option<String>);

/// Returns rows that together have every byte of the bundle, the largest first.
pub fn of(members: &[Member], omission: &Omission, contents: &Contents, manifest: &Manifest) -> Vec<Row> {
    let mut sizes = BTreeMap::<Label, u64>::new();
    let (mut rest, labels) = (manifest.bytes(), Labels::new(members, omission));
    for (path, object) in contents.objects() {
        let size = manifest.size_of(path);
        let label = if contents.programs.iter().any(|name| name == path) {
            ("programs".into(), None)
        } else {
            labels.of(object)
        };
        let tables = if manifest.is_stripped { 0 } else { strip::removable_bytes(object).min(size) };
        *sizes.entry(("symbol tables".into(), Some("--strip".into()))).or_default() += tables;
        *sizes.entry(label).or_default() += size - tables;
        rest -= size;
    }
    *sizes.entry((OTHER.into(), None)).or_default() += rest;

    let rows = sizes.into_iter().filter(|(_, bytes)| *bytes > 0);
    let mut rows: Vec<_> = rows.map(|((name, option), bytes)| Row { name, bytes, option }).collect();
    rows.sort_by_key(|row| std::cmp::Reverse(row.bytes));
    rows
}

/// Returns a line for each row of at least a megabyte.
pub fn table(rows: &[Row]) -> String {
    let line = |Row { name, bytes, option }: &Row| {
        let way = option.as_ref().map(|option| format!("left out by {option}")).unwrap_or_default();
        format!("{:>7} MB  {name:<22}{way}", bytes / 1_000_000).trim_end().to_owned() + "\n"
    };
    rows.iter().filter(|row| row.bytes >= 1_000_000).map(line).collect()
}

const OTHER: &str = "other files";

struct Labels<'a> {
    /// Each option, with the libraries that would still be shipped under it. Those of a single part come first.
    choices: Vec<(String, HashSet<&'a Path>)>,
    has_cuda: bool,
}

impl<'a> Labels<'a> {
    fn new(members: &'a [Member], omission: &Omission) -> Self {
        let kept_under = |omission: Omission| {
            let kept = |member: &'a Member| {
                let reached = shipped(&member.program, &|object| omission.covers(object));
                let objects = reached.into_iter().map(|index| member.program.object(index));
                objects.filter(|object| !omission.covers(object)).map(SharedObject::path).collect::<Vec<_>>()
            };
            members.iter().flat_map(kept).collect()
        };
        let single = omission.offered.iter().map(|part| vec![part]);
        let objects = members.iter().flat_map(|member| member.program.objects());
        let shared =
            objects.map(|object| omission.parts_with(object).collect::<Vec<_>>()).filter(|parts| parts.len() > 1);
        let choices = single.chain(shared).map(|parts| {
            let names: Vec<_> = parts.iter().map(|part| part.name).collect();
            (names.join(","), kept_under(omission.and(parts)))
        });

        let mut backends =
            members.iter().flat_map(|member| &member.linked).filter_map(|one| one.backend(Backend::Cuda));
        Self { choices: choices.collect(), has_cuda: backends.any(|cuda| cuda.registered() == Some(true)) }
    }

    fn of(&self, library: &SharedObject) -> Label {
        if let Some((parts, _)) = self.choices.iter().find(|(_, kept)| !kept.contains(library.path())) {
            return (parts.clone(), Some(format!("--without {parts}")));
        }
        let stem = stem_of(library);
        let is_of_torch = stem.starts_with("torch") || stem.starts_with("c10");
        if self.has_cuda && (cuda::is_nvidias(name(library.path())) || (is_of_torch && stem.contains("cuda"))) {
            return ("the rest of CUDA".into(), Some("a build with TENSORLINK_BACKENDS=cpu".into()));
        }
        let title = match stem {
            _ if is_of_torch => "libtorch",
            _ if stem.starts_with("tensorflow") => "TensorFlow",
            _ if stem.starts_with("mkl") => "MKL",
            _ => OTHER,
        };
        (title.into(), None)
    }
}
