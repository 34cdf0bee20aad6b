//! Finds the operators in the source code that a TorchScript file holds. Nothing in the file is run.

use crate::{Error, Result};
use std::collections::BTreeSet;
use std::fmt::Display;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;
use tensorlink_build::torch::OperatorList;
use zip::ZipArchive;
use zip::result::ZipResult;

/// The most code and pickled structure that is read from one file. Large models have a few megabytes.
const MAX_CODE_SIZE: u64 = 256 << 20;

/// Text in a file's code or pickles that stands for operators which the code does not name.
const SIGNS: [(&str, [&str; 2]); 3] = [
    ("amp.autocast_mode.autocast", ["_autocast_to_reduced_precision", "_autocast_to_full_precision"]),
    ("_rebuild_sparse_tensor", ["_sparse_coo_tensor_unsafe", "_sparse_csr_tensor_unsafe"]),
    ("_rebuild_qtensor", ["_empty_affine_quantized", "_empty_per_channel_affine_quantized"]),
];
/// TorchScript's own operators that compute gradients.
const OF_AUTOGRAD: [&str; 2] = ["aten::backward", "aten::grad"];

type Archive = ZipArchive<BufReader<File>>;

/// Fails if the file cannot be opened. The inner result says whether it is a zip archive.
pub(super) fn open(path: &Path) -> Result<ZipResult<Archive>> {
    if !path.metadata().map_err(Error::io("read", path))?.is_file() {
        return Err(Error::new(format_args!("{} is not a regular file", path.display())));
    }
    Ok(ZipArchive::new(BufReader::new(File::open(path).map_err(Error::io("read", path))?)))
}

pub(super) fn refused(path: &Path, reason: impl Display) -> Error {
    Error::new(format_args!("{} is not a TorchScript file", path.display()))
        .with("reason", reason)
        .help("save the model with torch.jit.save, or record a run with `cargo tensorlink ops -- PROGRAM`")
}

pub(super) fn operators(mut archive: Archive, path: &Path) -> Result<OperatorList> {
    let (mut operators, mut room, mut has_code) = (BTreeSet::new(), MAX_CODE_SIZE, false);
    for index in 0..archive.len() {
        let entry = archive.by_index(index).map_err(|error| refused(path, error))?;
        let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
        let part = name.split('/').nth(1).unwrap_or_default();
        let is_code = part == "code" && name.ends_with(".py");
        if !is_code && !matches!(part, "data.pkl" | "constants.pkl") {
            continue;
        }
        room = room.checked_sub(entry.size()).ok_or_else(|| {
            Error::new(format_args!("{} has more code than the limit of {} MiB", path.display(), MAX_CODE_SIZE >> 20))
        })?;
        let (size, mut code) = (entry.size(), Vec::new());
        entry.take(size + 1).read_to_end(&mut code).map_err(|error| refused(path, format_args!("{name}: {error}")))?;
        let code = String::from_utf8_lossy(&code);
        let implied = SIGNS.iter().filter(|(sign, _)| code.contains(sign)).flat_map(|(_, names)| names);
        operators.extend(implied.map(|name| format!("aten::{name}")));
        operators.extend(if is_code { called_in(&code) } else { Vec::new() });
        has_code |= is_code;
    }
    if !has_code {
        return Err(refused(path, "it has no code, as a checkpoint or a .pt2 package has none"));
    }
    let autograd = OF_AUTOGRAD.iter().any(|name| operators.contains(*name)).then_some("autograd");
    let groups = ["jit"].into_iter().chain(autograd).map(str::to_owned).collect();
    Ok(OperatorList { operators: operators.into_iter().collect(), groups })
}

/// Returns the operators that saved code calls. PyTorch writes `torch.NAME(` for ATen's, and `ops.SPACE.NAME(` for
/// others. It writes no overload, and escapes every quote in a string.
fn called_in(code: &str) -> Vec<String> {
    let (mut names, mut start, mut letters) = (Vec::new(), 0, code.char_indices());
    while let Some((at, letter)) = letters.next() {
        if letter.is_alphanumeric() || letter == '_' || letter == '.' {
            continue;
        }
        if letter == '(' {
            match code[start..at].split('.').collect::<Vec<_>>()[..] {
                ["torch", name] | ["torch", "autograd", name] | ["ops", "prim", name @ "abs"] => {
                    names.push(format!("aten::{name}"))
                }
                // The interpreter runs many of these itself, and the group `jit` has all the others.
                ["ops", "prim", _] => {}
                ["ops", space, name] => names.push(format!("{space}::{name}")),
                _ => {}
            }
        }
        start = at + letter.len_utf8();
        while let Some((_, inside)) = if letter == '"' { letters.next() } else { None } {
            match inside {
                '\\' => drop(letters.next()),
                '"' => break,
                _ => {}
            }
        }
    }
    names
}

#[cfg(test)]
mod tests {
    #[test]
    fn calls_are_found_and_types_and_strings_are_not() {
        let code = r#"
  def forward(self: __torch__.torch.nn.Linear, x: torch.Tensor) -> Tensor:
    é = __torch__.torch.relu(ops.prim.dtype(x), "torch.sin(\" torch.cos(", self.torch.abs(x))
    return torch.add_(ops.quantized.linear(é), torch.__is__(x, None))"#;
        assert_eq!(super::called_in(code), ["aten::add_", "quantized::linear", "aten::__is__"]);
    }
}
