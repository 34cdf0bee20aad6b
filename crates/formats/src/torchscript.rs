//! Reads a TorchScript file without running it: the operators in its source code, and its extra files.

use crate::{Archive, Error, ErrorKind, Model, Result};
use std::collections::BTreeSet;

/// The most code and pickled structure that is read from one file. Large models have a few megabytes.
const MAX_CODE_SIZE: u64 = 256 << 20;

/// Text in a file's code or pickles that stands for operators which the code does not name.
const SIGNS: [(&str, [&str; 2]); 3] = [
    ("amp.autocast_mode.autocast", ["_autocast_to_reduced_precision", "_autocast_to_full_precision"]),
    ("_rebuild_sparse_tensor", ["_sparse_coo_tensor_unsafe", "_sparse_csr_tensor_unsafe"]),
    ("_rebuild_qtensor", ["_empty_affine_quantized", "_empty_per_channel_affine_quantized"]),
];

/// The most that the extra files of one module may hold together.
const MAX_EXTRA_SIZE: u64 = 1 << 30;

/// Returns the name and the content of each file that `torch.jit.save` got in `_extra_files`.
pub fn extra_files(model: &Model) -> Result<Vec<(String, Vec<u8>)>> {
    let unsupported = |cause: &str| Error::new(ErrorKind::Unsupported, format!("{} {cause}", model.source.name()));
    let Some(archive) = &model.archive else {
        return Err(unsupported("is a flatbuffer, whose extra files are not read").help("save it with torch.jit.save"));
    };
    let mut files = Vec::new();
    let mut room = MAX_EXTRA_SIZE;
    for (path, member) in archive.members() {
        let path = String::from_utf8_lossy(path);
        let Some(name) = path.split_once('/').and_then(|(_, below)| below.strip_prefix("extra/")) else { continue };
        room = room.checked_sub(member.size()?).ok_or_else(|| unsupported("has more than 1 GiB of extra files"))?;
        files.push((name.to_owned(), archive.read(member)?));
    }
    Ok(files)
}

/// Fails with the cause unless an extra file can have this name, which becomes a path in the zip file.
pub fn check_extra_name(name: &str) -> std::result::Result<(), String> {
    let is_plain = |part: &str| !matches!(part, "" | "." | "..") && !part.contains(['\\', '\0']);
    if name.len() <= 255 && name.split('/').all(is_plain) {
        return Ok(());
    }
    Err(format!("{name:?} cannot name an extra file: use a relative path of up to 255 bytes, such as config.json"))
}

/// Returns the operators that a module calls, without their overloads. Fails with [`ErrorKind::Unsupported`] if the
/// file has too much code, and with [`ErrorKind::File`] if it has none.
pub fn operators(archive: &Archive) -> Result<BTreeSet<String>> {
    let mut operators = BTreeSet::new();
    let mut room = MAX_CODE_SIZE;
    let mut has_code = false;
    for (name, member) in archive.members() {
        let part = name.split(|byte| *byte == b'/').nth(1).unwrap_or_default();
        let is_code = part == b"code" && name.ends_with(b".py");
        if !is_code && !matches!(part, b"data.pkl" | b"constants.pkl") {
            continue;
        }
        room = room.checked_sub(member.size()?).ok_or_else(|| {
            Error::new(ErrorKind::Unsupported, format!("has more code than the limit of {} MiB", MAX_CODE_SIZE >> 20))
        })?;

        let content = archive.read(member)?;
        let code = String::from_utf8_lossy(&content);
        let implied = SIGNS.iter().filter(|(sign, _)| code.contains(sign)).flat_map(|(_, names)| names);
        operators.extend(implied.map(|name| format!("aten::{name}")));
        if is_code {
            operators.extend(called_in(&code));
            has_code = true;
        }
    }
    if !has_code {
        return Err(Error::file("it has no code, as a checkpoint or an AOTInductor package has none"));
    }
    Ok(operators)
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
