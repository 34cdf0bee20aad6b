//! Makes one file of bindings from the surveys of all releases, and marks each function with its first release.

use crate::Result;
use crate::survey::EXPORT;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

const BLOCK: &str = "unsafe extern \"C\" {\n";
/// Parts of the names of the functions that only the builds for these devices export. The surveys are of CUDA wheels.
const OTHER_DEVICES: [&str; 3] = ["_mps_", "_xpu_", "_sycl_"];
/// The type of a kernel, which reports an error by throwing.
const KERNEL: &str = "\"C\" fn(arg1: *mut StableIValue";

struct Release {
    version: String,
    types: String,
    /// The name and the declaration of each function, in the order of the headers.
    functions: Vec<(String, String)>,
}

impl Release {
    /// Reads a survey. Fails if the release declares a function that it does not export, or the reverse.
    fn read(path: &Path) -> Result<Self> {
        let version = path.file_stem().and_then(|stem| stem.to_str()).ok_or("a survey has no name")?.to_owned();
        let survey = std::fs::read_to_string(path)?;
        let mut exports: HashSet<_> = survey.lines().filter_map(|line| line.strip_prefix(EXPORT)).collect();
        let code: String = survey.split_inclusive('\n').filter(|line| !line.starts_with(EXPORT)).collect();

        let mut blocks = code.split(BLOCK);
        let (mut types, mut functions) = (blocks.next().unwrap_or_default().to_owned(), Vec::new());
        for block in blocks {
            let (function, rest) = block.split_once("\n}\n").ok_or("a block has no end")?;
            types += rest;
            let name = function.trim().strip_prefix("pub fn ").and_then(|rest| rest.split('(').next());
            let name = name.ok_or_else(|| format!("{version} has a function without C linkage: {function}"))?;
            if !exports.remove(name) && !OTHER_DEVICES.iter().any(|part| name.contains(part)) {
                return Err(format!("{version} declares {name}, and does not export it").into());
            }
            functions.push((name.to_owned(), function.to_owned()));
        }
        match exports.iter().next() {
            Some(name) => Err(format!("{version} exports {name}, and none of its headers declares it").into()),
            None if functions.is_empty() => Err(format!("the survey of {version} has no function").into()),
            None => Ok(Self { version, types, functions }),
        }
    }

    fn series(&self) -> &str {
        self.version.rsplit_once('.').map_or(&self.version, |(series, _)| series)
    }

    fn declaration(&self, name: &str) -> Option<&str> {
        self.functions.iter().find(|(own, _)| own == name).map(|(_, declaration)| declaration.as_str())
    }

    /// Fails unless the next release has each function of this one, with the same types.
    fn check_kept_by(&self, next: &Self) -> Result<()> {
        let is_kept = |(name, declaration): &&(String, String)| {
            next.declaration(name).is_some_and(|later| signature(later) == signature(declaration))
        };
        match self.functions.iter().find(|function| !is_kept(function)) {
            Some((name, _)) => Err(format!("{} has removed or changed {name}", next.version).into()),
            None => Ok(()),
        }
    }
}

/// Returns the words of a declaration without the names of its parameters.
fn signature(declaration: &str) -> Vec<&str> {
    let words = declaration.split([' ', '\n', ',', '(', ')']);
    words.filter(|word| !word.is_empty() && !word.ends_with(':')).collect()
}

pub fn bindings(surveys: &[PathBuf]) -> Result<String> {
    let releases = surveys.iter().map(|path| Release::read(path)).collect::<Result<Vec<_>>>()?;
    releases.windows(2).try_for_each(|pair| pair[0].check_kept_by(&pair[1]))?;
    let newest = releases.last().ok_or("there is no survey")?;

    let mut functions = String::new();
    for (name, declaration) in &newest.functions {
        let first = releases.iter().position(|release| release.declaration(name).is_some()).unwrap_or_default();
        let series = releases[first].series();
        functions += &match first {
            0 => format!("    /// In libtorch {series} or earlier.\n"),
            // rustc shows the line of the condition to whoever calls a function that is left out.
            _ => format!(
                "    /// Since libtorch {series}.\n    \
                 #[cfg(oldest_torch_at_least = \"{series}\")] // Set TENSORLINK_OLDEST_TORCH={series} to call this.\n"
            ),
        };
        functions += &format!("{declaration}\n");
    }
    let functions = functions.replace(KERNEL, &KERNEL.replace("\"C\"", "\"C-unwind\""));
    // bindgen cannot give a template the alignment of its argument, so `src/stable/scalars.rs` has each instance.
    let functions =
        functions.replace("c10_complex<f32>", "c10_complex64").replace("c10_complex<f64>", "c10_complex128");
    let types: String = newest.types.trim().lines().map(|line| format!("    {line}\n")).collect();
    Ok(format!(
        "// Generated by ci/sweep-stable from the headers of PyTorch {} to {}. Do not edit.\n\
         // Those are copyright Facebook, Inc. and PyTorch's other contributors, under the BSD 3-Clause licence.\n\n\
         #[allow(missing_docs, non_camel_case_types)]\nmod types {{\n{types}}}\npub use types::*;\n\nfunctions! {{\n{functions}}}\n",
        releases[0].version, newest.version,
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Merges stand-in surveys, each of which has one export and one declaration.
    fn merged(releases: &[(&str, &str)]) -> std::result::Result<String, String> {
        let dir = tempfile::tempdir().unwrap();
        let write = |(index, (export, function)): (usize, &(&str, &str))| {
            let path = dir.path().join(format!("2.1{index}.0.survey"));
            std::fs::write(&path, format!("{EXPORT}{export}\n{BLOCK}    pub fn {function};\n}}\n")).unwrap();
            path
        };
        bindings(&releases.iter().enumerate().map(write).collect::<Vec<_>>()).map_err(|error| error.to_string())
    }

    #[test]
    fn a_release_that_breaks_the_abi_is_refused() {
        let first = ("torch_a", "torch_a(x: i32)");
        assert!(merged(&[first, ("torch_a", "torch_a(renamed: i32)")]).unwrap().contains("2.10 or earlier"));
        for (second, cause) in [
            (("torch_a", "torch_a(x: i64)"), "2.11.0 has removed or changed torch_a"),
            (("torch_b", "torch_b(x: i32)"), "2.11.0 has removed or changed torch_a"),
            (("torch_b", "torch_a(x: i32)"), "does not export it"),
            (("torch_b", "torch_mps_a(x: i32)"), "none of its headers declares it"),
        ] {
            assert!(merged(&[first, second]).unwrap_err().contains(cause), "{cause}");
        }
    }
}
