//! The record that a program keeps of the libtorch that it was built against.
//!
//! In format 1 it is a C string of lines, each a key, a space and a value. The first line is `tensorlink-record 1`. Readers
//! skip the keys that they do not know. The shim reads the lines `opens`, `lacks`, `kernels` and `unfit`.

use crate::cuda::{Capability, Kernels};
use crate::{Backend, Package, Version, one_line};
use std::borrow::Cow;
use std::fmt;
use std::path::PathBuf;
use tensorlink_inspect::{Arch, SharedObject};

/// What a program knows of its own build.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Record {
    /// The release of libtorch.
    pub version: Version,
    /// The variant, such as `cpu` or `cu132`.
    pub variant: String,
    /// The backends that the install had.
    pub installed: Vec<Backend>,
    /// The backends that were linked. `TENSORLINK_BACKENDS` left out the others.
    pub linked: Vec<Backend>,
    /// The libraries that the program opens at its start if they are there, as paths from libtorch's folder.
    pub opens: Vec<PathBuf>,
}

/// Returns the first line. It is put together when it is needed, so that a tool which searches for it does not contain it.
fn heading() -> String {
    format!("tensorlink-record {}\n", std::hint::black_box(1))
}

/// Returns the text of the record in a program or library.
fn text_in(object: &SharedObject) -> Option<Cow<'_, str>> {
    Some(String::from_utf8_lossy(object.constant_from(heading().as_bytes()).ok()??))
}

impl Record {
    /// Returns the line that says how many operators a static link with `TENSORLINK_STATIC_OPS` has.
    pub fn operators_line(count: usize) -> String {
        format!("operators {count}\n")
    }

    /// Returns the number in the line of [`operators_line`](Self::operators_line), if a file's record has it.
    pub fn operator_count(object: &SharedObject) -> Option<usize> {
        text_in(object)?.lines().find_map(|line| line.strip_prefix("operators ")?.parse().ok())
    }

    /// Reads the record in a program or library, if it has one.
    pub fn of(object: &SharedObject) -> Option<Self> {
        let text = text_in(object)?;
        let values = |key: &'static str| text.lines().filter_map(move |line| line.strip_prefix(key)?.strip_prefix(' '));
        let backends = |key| Some(values(key).next()?.split(',').filter_map(Backend::named).collect());
        Some(Self {
            version: Version::parse(values("version").next()?)?,
            variant: values("variant").next()?.to_owned(),
            installed: backends("installed")?,
            linked: backends("linked")?,
            opens: values("opens").map(PathBuf::from).collect(),
        })
    }
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = |backends: &[Backend]| backends.iter().map(|backend| backend.name()).collect::<Vec<_>>().join(",");
        writeln!(f, "{}version {}\nvariant {}", heading(), self.version, one_line(&self.variant))?;
        writeln!(f, "installed {}\nlinked {}", names(&self.installed), names(&self.linked))?;
        self.opens.iter().try_for_each(|path| writeln!(f, "opens {}", one_line(&path.to_string_lossy())))
    }
}

/// Returns the lines of a record that say which files a backend will not find when it opens them after the start.
pub fn lacks_lines(messages: impl Iterator<Item = String>) -> String {
    messages.map(|message| format!("lacks {}\n", one_line(&message))).collect()
}

/// Returns the lines of a record that name the GPU architectures of an install. Each `unfit` line has the first and the
/// last of a range of compute capabilities that cannot run them, and the advice for such a GPU.
pub fn gpu_lines(kernels: &Kernels, arch: Arch) -> String {
    /// No GPU is near this compute capability yet.
    const LAST: u32 = 299;
    let advice = |number| {
        Some(Capability(number)).filter(|gpu| !kernels.run_on(*gpu)).map(|gpu| gpu.fitting_build(&Package::TORCH, arch))
    };
    let all: Vec<_> = (0..=LAST).map(|number| (number, advice(number))).collect();
    let ranges = all.chunk_by(|a, b| a.1 == b.1);
    let lines =
        ranges.filter_map(|range| Some(format!("unfit {} {} {}\n", range[0].0, range.last()?.0, range[0].1.as_ref()?)));
    format!("kernels {kernels}\n{}", lines.collect::<String>())
}

/// Returns whether a program with a record imports this symbol of libtorch weakly, and checks at its start that it is there.
/// `csrc/torch/start.cpp` has the same rule.
pub fn is_checked_import(name: &[u8]) -> bool {
    let name = str::from_utf8(name).unwrap_or_default();
    let scope = ["_ZNK", "_ZN", "_ZTVN", "_ZTIN"].iter().find_map(|start| name.strip_prefix(start));
    scope.is_some_and(|scope| ["2at", "3c10", "5torch", "6caffe2"].iter().any(|space| scope.starts_with(space)))
}
