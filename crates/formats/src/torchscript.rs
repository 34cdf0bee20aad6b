//! Finds the operators in the source code that a TorchScript file holds.

use crate::{Archive, Error, ErrorKind, Result};
use std::collections::BTreeSet;

/// The most code and pickled structure that is read from one file. Large models have a few megabytes.
const MAX_CODE_SIZE: u64 = 256 << 20;

/// Text in a file's code or pickles that stands for operators which the code does not name.
const SIGNS: [(&str, [&str; 2]); 3] = [
    ("amp.autocast_mode.autocast", ["_autocast_to_reduced_precision", "_autocast_to_full_precision"]),
    ("_rebuild_sparse_tensor", ["_sparse_coo_tensor_unsafe", "_sparse_csr_tensor_unsafe"]),
    ("_rebuild_qtensor", ["_empty_affine_quantized", "_empty_per_channel_affine_quantized"]),
];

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
