//! Chooses the parts to leave out from the operators that the programs call. In doubt, it keeps them all.

use super::Member;
use super::omission::{direct_call, imports_of, users};
use crate::finding::Finding;
use crate::{Error, Result, ops};
use std::io::Write;
use std::path::{Path, PathBuf};
use tensorlink_build::torch::{PARTS, parts_of_operator};
use tensorlink_formats::{Archive, Kind, Model, Source};
use tensorlink_inspect::SharedObject;

/// What the operators of one file may use.
#[derive(Default)]
struct Uses {
    parts: Vec<&'static str>,
    /// The operators or functions of which nothing is known.
    doubts: Vec<String>,
}

impl Uses {
    fn add(&mut self, name: &str, parts: Option<&[&'static str]>) {
        match parts {
            Some(parts) => self.parts.extend(parts),
            None => self.doubts.push(name.to_owned()),
        }
    }
}

/// Returns the names of the parts that neither the files' operators nor the programs themselves use.
pub fn unused_parts(files: &[PathBuf], members: &[Member], findings: &mut Vec<Finding>) -> Result<Vec<&'static str>> {
    let mut unused: Vec<_> = PARTS.iter().collect();
    for file in files {
        let uses = of_package(file)?.map_or_else(|| of_list(file), Ok)?;
        unused.retain(|part| uses.doubts.is_empty() && !uses.parts.contains(&part.name));
        if !uses.doubts.is_empty() {
            let error =
                Error::new(format_args!("every part was kept, since it is not known what {} needs", file.display()))
                    .with_each("unknown", uses.doubts.iter().take(5))
                    .help("choose the parts yourself, with --without");
            findings.push(Finding::warning("part-kept", error));
        }
    }

    let imports = users(members).map(imports_of).collect::<Result<Vec<_>>>()?.concat();
    let is_imported = |sign: &&str| imports.iter().any(|name| memchr::memmem::find(name, sign.as_bytes()).is_some());
    let mut names = Vec::new();
    for part in unused {
        if !part.signs.iter().any(is_imported) && direct_call(part, members)?.is_none() {
            names.push(part.name);
        }
    }
    Ok(names)
}

fn of_list(file: &Path) -> Result<Uses> {
    let list = ops::read(file)?;
    let mut uses = Uses::default();
    for operator in &list.operators {
        let name = operator.strip_prefix("aten::").and_then(|rest| rest.split('.').next());
        uses.add(operator, name.and_then(parts_of_operator));
    }
    // The other groups bring kinds of tensors, with which any operator may take another way.
    for group in
        list.groups.iter().filter(|group| !["inference", "jit", "autograd", "autocast"].contains(&group.as_str()))
    {
        uses.add(&format!("group:{group}"), None);
    }
    Ok(uses)
}

/// Returns `None` unless the file is a package.
fn of_package(file: &Path) -> Result<Option<Uses>> {
    let Ok(source) = Source::open(file) else { return Ok(None) };
    let Ok(Model { kind: Kind::Package, archive: Some(archive), .. }) = Model::identify(&source) else {
        return Ok(None);
    };
    let mut uses = Uses::default();
    let libraries: Vec<_> = archive.members().filter(|(name, _)| name.ends_with(b".so")).collect();
    if libraries.is_empty() {
        uses.add("a package with no compiled library", None);
    }
    for (_, member) in libraries {
        let copy = unpack(&archive, member).map_err(|error| error.with("file", file.display()))?;
        let library = SharedObject::open(copy.path())?;
        for import in imports_of(&library)? {
            let import = String::from_utf8_lossy(import);
            uses.add(&import, parts_of_import(&import));
        }
    }
    Ok(Some(uses))
}

fn unpack(archive: &Archive, member: tensorlink_formats::Member) -> Result<tempfile::NamedTempFile> {
    let mut copy = tempfile::NamedTempFile::new().map_err(Error::io("write", &std::env::temp_dir()))?;
    let path = copy.path().to_owned();
    let mut write =
        |bytes: &[u8]| copy.write_all(bytes).map_err(|error| tensorlink_formats::Error::io("write", &path, &error));
    archive.copy(member, &mut write).map_err(Error::new)?;
    Ok(copy)
}

/// A package calls an operator on a GPU as `aoti_torch_cuda_NAME`, and any that has no such function through a proxy.
fn parts_of_import(import: &str) -> Option<&'static [&'static str]> {
    const UNKNOWN: [&str; 8] = [
        "aoti_torch_proxy_executor",
        "aoti_torch_call_dispatcher",
        "torch_call_dispatcher",
        "aoti_torch_aten_",
        "_ZN2at",
        "_ZNK2at",
        "_ZN3c10",
        "_ZN5torch",
    ];
    if let Some(function) = import.strip_prefix("aoti_torch_cuda_").filter(|function| *function != "guard_set_index") {
        let mut names = ["", "_out", "_Tensor", "_Scalar", "_v2"]
            .into_iter()
            .filter_map(|overload| function.strip_suffix(overload));
        return names.find_map(parts_of_operator);
    }
    let mut starts = UNKNOWN.iter().chain(PARTS.iter().flat_map(|part| part.prefixes));
    if starts.any(|start| import.starts_with(start)) { None } else { Some(&[]) }
}

#[cfg(test)]
mod tests {
    use super::parts_of_import;

    #[test]
    fn an_import_of_a_package_names_its_parts_or_leaves_a_doubt() {
        let known: [(&str, &[&str]); 5] = [
            ("aoti_torch_cuda_addmm_out", &[]),
            ("aoti_torch_cuda_convolution", &["cudnn"]),
            ("aoti_torch_cuda__fft_r2c", &["fft"]),
            ("aoti_torch_cpu__fft_r2c", &[]),
            ("malloc", &[]),
        ];
        known.iter().for_each(|(import, parts)| assert_eq!(parts_of_import(import), Some(*parts), "{import}"));
        for import in ["aoti_torch_cuda_add_relu", "aoti_torch_proxy_executor_call_function", "cufftPlan1d"] {
            assert_eq!(parts_of_import(import), None, "{import}");
        }
    }
}
