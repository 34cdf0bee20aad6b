//! Finds the string that a function returns by decoding its machine code, if the function does nothing else.

use crate::Arch;

/// The maximum number of bytes of code that are decoded.
const MAX_CODE: usize = 24;

/// Returns the string that the function at `address` returns. `from` maps an address to the bytes that start there.
pub(super) fn string<'a>(arch: Arch, address: u64, from: impl Fn(u64) -> Option<&'a [u8]>) -> Option<&'a [u8]> {
    let code = from(address)?;
    let code = &code[..code.len().min(MAX_CODE)];
    let text = from(match arch {
        _ if Some(arch) == Arch::from_triple("x86_64") => x86_64(code, address)?,
        _ if Some(arch) == Arch::from_triple("aarch64") => aarch64(code, address)?,
        _ => return None,
    })?;
    text.get(..memchr::memchr(0, text)?)
}

/// Decodes `lea rax, [rip + distance]` followed by `ret`, with at most frame pointer handling around it.
fn x86_64(code: &[u8], address: u64) -> Option<u64> {
    const RET: u8 = 0xc3;
    let start = memchr::memmem::find(code, b"\x48\x8d\x05").filter(|start| !code[..*start].contains(&RET))? + 3;
    let (distance, rest) = code[start..].split_first_chunk()?;
    rest.iter().take(5).find(|byte| **byte == RET)?;
    address.checked_add(start as u64 + 4)?.checked_add_signed(i32::from_le_bytes(*distance).into())
}

/// Decodes `adrp x0, page` and `add x0, x0, offset`, or the `adr x0, address` a linker relaxes them to, then `ret`.
fn aarch64(code: &[u8], address: u64) -> Option<u64> {
    let mut x0 = None;
    for (index, word) in code.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).enumerate() {
        let here = address.checked_add(4 * index as u64)?;
        let distance = i64::from(((word << 8) as i32 >> 13 << 2) | (word >> 29 & 3) as i32);
        x0 = match word {
            0xd65f_03c0 => return x0,
            _ if word & 0x9f00_001f == 0x9000_0000 => (here & !0xfff).checked_add_signed(distance << 12),
            _ if word & 0x9f00_001f == 0x1000_0000 => here.checked_add_signed(distance),
            _ if word & 0xffc0_03ff == 0x9100_0000 => x0?.checked_add((word >> 10 & 0xfff).into()),
            // A hint, such as `nop` or `bti`.
            _ if word & 0xffff_f01f == 0xd503_201f => x0,
            _ => return None,
        };
    }
    None
}
