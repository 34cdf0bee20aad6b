//! Expands entries of `DT_NEEDED`, `DT_RPATH` and `DT_RUNPATH`, with tokens such as `$ORIGIN`, into paths.

use super::Root;
use std::path::{Path, PathBuf};

/// What is known about the process. A build knows none of this, since its program may run anywhere.
#[derive(Debug, Clone, Default)]
pub(super) struct Process {
    /// The value of `$LIB`.
    pub lib: Option<String>,
    pub working_dir: Option<PathBuf>,
    /// The subfolders of `glibc-hwcaps` that the processor supports, best first.
    pub levels: Vec<&'static str>,
}

impl Process {
    /// Expands an entry into a path. Returns `None` if it depends on something unknown, such as `$PLATFORM`.
    pub fn expand(&self, entry: &str, origin: Option<&Path>, root: &Root) -> Option<PathBuf> {
        let (mut text, mut rest) = (String::new(), entry);
        while let Some((before, after)) = rest.split_once('$') {
            text += before;
            let token = |name: &str| {
                let bare = after.strip_prefix(name);
                let bare = bare.filter(|rest| !rest.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_'));
                bare.or_else(|| after.strip_prefix('{')?.strip_prefix(name)?.strip_prefix('}'))
            };
            let (value, after) = match (token("ORIGIN"), token("LIB"), token("PLATFORM")) {
                (Some(after), ..) => (origin?.to_str()?, after),
                (_, Some(after), _) => (self.lib.as_deref()?, after),
                (.., Some(_)) => return None,
                _ => ("$", after),
            };
            text += value;
            rest = after;
        }
        text += rest;
        match Path::new(&text) {
            _ if entry.starts_with('/') => Some(root.join(text)),
            path if path.is_absolute() => Some(text.into()),
            path => Some(self.working_dir.as_ref()?.join(path)),
        }
    }
}

/// Returns the x86-64 microarchitecture levels that this processor supports, best first.
pub(super) fn levels() -> Vec<&'static str> {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::is_x86_feature_detected as has;
        let v2 = has!("sse4.2") && has!("popcnt") && has!("cmpxchg16b");
        let v3 = v2 && has!("avx2") && has!("bmi2") && has!("fma") && has!("movbe");
        let v4 = v3 && has!("avx512f") && has!("avx512bw") && has!("avx512cd") && has!("avx512dq") && has!("avx512vl");
        let levels = [(v4, "x86-64-v4"), (v3, "x86-64-v3"), (v2, "x86-64-v2")];
        levels.into_iter().filter_map(|(has, name)| has.then_some(name)).collect()
    }
    #[cfg(not(target_arch = "x86_64"))]
    Vec::new()
}
