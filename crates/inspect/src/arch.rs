use std::fmt;

/// A processor architecture, identified by the machine number, word size and byte order of its ELF headers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Arch {
    machine: u16,
    is_64: bool,
    big_endian: bool,
}

const fn arch(machine: u16, is_64: bool, big_endian: bool) -> Arch {
    Arch { machine, is_64, big_endian }
}

/// The known architectures, each with the first component of its Rust target triple.
const KNOWN: [(&str, Arch); 9] = [
    ("x86_64", arch(62, true, false)),
    ("aarch64", arch(183, true, false)),
    ("powerpc64le", arch(21, true, false)),
    ("powerpc64", arch(21, true, true)),
    ("s390x", arch(22, true, true)),
    ("riscv64", arch(243, true, false)),
    ("loongarch64", arch(258, true, false)),
    ("i686", arch(3, false, false)),
    ("arm", arch(40, false, false)),
];

const HOST: &str =
    if cfg!(all(target_arch = "powerpc64", target_endian = "little")) { "powerpc64le" } else { std::env::consts::ARCH };

impl Arch {
    /// Returns the architecture of a Rust target triple such as `x86_64-unknown-linux-gnu`, if it is a known one.
    pub fn from_triple(triple: &str) -> Option<Self> {
        KNOWN.iter().find(|(name, _)| triple.starts_with(name)).map(|(_, arch)| *arch)
    }

    /// Returns the architecture of the ELF file that starts with these bytes, or `None` if they are no ELF header.
    pub fn from_elf(data: &[u8]) -> Option<Self> {
        let header = data.get(..20).filter(|header| header.starts_with(b"\x7fELF"))?;
        let big_endian = header[5] == 2;
        let machine = [header[18], header[19]];
        let machine = if big_endian { u16::from_be_bytes(machine) } else { u16::from_le_bytes(machine) };
        Some(arch(machine, header[4] == 2, big_endian))
    }

    /// Returns whether the current process runs on this architecture.
    pub fn is_host(self) -> bool {
        Some(self) == Self::from_triple(HOST)
    }

    /// Returns whether pointers have 64 bits.
    pub fn is_64(self) -> bool {
        self.is_64
    }

    /// Returns the name of Debian's multiarch library folder, such as `x86_64-linux-gnu`.
    pub fn multiarch(self) -> String {
        format!("{self}-linux-gnu")
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match KNOWN.iter().find(|(_, arch)| arch == self) {
            Some((name, _)) => f.write_str(name),
            None => write!(f, "ELF machine {} ({}-bit)", self.machine, if self.is_64 { 64 } else { 32 }),
        }
    }
}
