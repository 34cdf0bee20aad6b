//! The record that a program keeps of the libtorch that it was built against.
//!
//! In format 1 it is a C string of lines, each a key, a space and a value. The first line is `tensorlink-record 1`. Readers
//! skip the keys that they do not know. The shim does not read the text: the build generates its C++ from the same fields.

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
    /// The oldest release that the program runs on, if it calls only the stable ABI. Every later release then fits too.
    pub oldest: Option<Version>,
    /// The variant, such as `cpu` or `cu132`.
    pub variant: String,
    /// The backends that the install had.
    pub installed: Vec<Backend>,
    /// The backends that were linked. `TENSORLINK_BACKENDS` left out the others.
    pub linked: Vec<Backend>,
    /// The libraries that the program opens at its start if they are there, as paths from libtorch's folder.
    pub opens: Vec<PathBuf>,
    /// A message for each backend that will lack a file when it opens that after the start.
    pub lacks: Vec<String>,
    /// The GPUs that a linked CUDA has kernels for, if they are known.
    pub gpus: Option<Gpus>,
    /// The number of operators in a static link with `TENSORLINK_STATIC_OPS`.
    pub operator_count: Option<usize>,
}

/// Which GPUs an install can use.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Gpus {
    /// The architectures that it has kernels for, in words.
    pub kernels: String,
    /// Those that cannot run its kernels.
    pub unsupported: Vec<UnsupportedGpus>,
}

/// A range of compute capabilities, such as 50 to 74, with the advice for such a GPU.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct UnsupportedGpus {
    /// The least compute capability.
    pub first: u32,
    /// The greatest compute capability.
    pub last: u32,
    /// Which build to install instead.
    pub advice: String,
}

impl Gpus {
    /// Works out which GPUs cannot run an install's kernels.
    pub fn of(kernels: &Kernels, arch: Arch) -> Self {
        /// No GPU is near this compute capability yet.
        const LAST: u32 = 299;
        let mut unsupported: Vec<UnsupportedGpus> = Vec::new();
        for number in (0..=LAST).filter(|number| !kernels.run_on(Capability(*number))) {
            let advice = Capability(number).build_advice(&Package::TORCH, arch);
            match unsupported.last_mut() {
                Some(range) if range.last + 1 == number && range.advice == advice => range.last = number,
                _ => unsupported.push(UnsupportedGpus { first: number, last: number, advice }),
            }
        }
        Self { kernels: kernels.to_string(), unsupported }
    }
}

impl UnsupportedGpus {
    fn parse(value: &str) -> Option<Self> {
        let (first, rest) = value.split_once(' ')?;
        let (last, advice) = rest.split_once(' ')?;
        Some(Self { first: first.parse().ok()?, last: last.parse().ok()?, advice: advice.to_owned() })
    }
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
    /// Reads the record in a program or library, if it has one.
    pub fn of(object: &SharedObject) -> Option<Self> {
        let text = text_in(object)?;
        let values = |key: &'static str| text.lines().filter_map(move |line| line.strip_prefix(key)?.strip_prefix(' '));
        let backends = |key| Some(values(key).next()?.split(',').filter_map(Backend::named).collect());
        Some(Self {
            version: Version::parse(values("version").next()?)?,
            oldest: values("oldest").find_map(Version::parse),
            variant: values("variant").next()?.to_owned(),
            installed: backends("installed")?,
            linked: backends("linked")?,
            opens: values("opens").map(PathBuf::from).collect(),
            lacks: values("lacks").map(str::to_owned).collect(),
            gpus: values("kernels").next().map(|kernels| Gpus {
                kernels: kernels.to_owned(),
                unsupported: values("unfit").filter_map(UnsupportedGpus::parse).collect(),
            }),
            operator_count: values("operators").find_map(|count| count.parse().ok()),
        })
    }
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = |backends: &[Backend]| backends.iter().map(|backend| backend.name()).collect::<Vec<_>>().join(",");
        writeln!(f, "{}version {}\nvariant {}", heading(), self.version, one_line(&self.variant))?;
        writeln!(f, "installed {}\nlinked {}", names(&self.installed), names(&self.linked))?;
        if let Some(oldest) = self.oldest {
            writeln!(f, "oldest {oldest}")?;
        }
        for path in &self.opens {
            writeln!(f, "opens {}", one_line(&path.to_string_lossy()))?;
        }
        for message in &self.lacks {
            writeln!(f, "lacks {}", one_line(message))?;
        }
        if let Some(gpus) = &self.gpus {
            writeln!(f, "kernels {}", gpus.kernels)?;
            for UnsupportedGpus { first, last, advice } in &gpus.unsupported {
                writeln!(f, "unfit {first} {last} {advice}")?;
            }
        }
        self.operator_count.map_or(Ok(()), |count| writeln!(f, "operators {count}"))
    }
}

/// The starts of the mangled names of functions, of const methods, of vtables and of type infos in a namespace.
const CHECKED_KINDS: [&str; 4] = ["_ZN", "_ZNK", "_ZTVN", "_ZTIN"];
const CHECKED_NAMESPACES: [&str; 4] = ["2at", "3c10", "5torch", "6caffe2"];

/// Returns whether a program with a record imports this symbol of libtorch weakly, and checks at its start that it is there.
pub fn is_checked_import(name: &[u8]) -> bool {
    let mut scopes = CHECKED_KINDS.iter().filter_map(|kind| name.strip_prefix(kind.as_bytes()));
    scopes.any(|scope| CHECKED_NAMESPACES.iter().any(|namespace| scope.starts_with(namespace.as_bytes())))
}

/// Returns the starts of the names that pass [`is_checked_import`], for the shim's own check.
pub fn checked_import_prefixes() -> Vec<String> {
    CHECKED_KINDS.iter().flat_map(|kind| CHECKED_NAMESPACES.map(|namespace| format!("{kind}{namespace}"))).collect()
}
