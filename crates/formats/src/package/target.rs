//! The processor and the GPU that a package's code needs. The code decides, and the metadata only fills in for it:
//! that names the first GPU of the machine that compiled the package, and older releases have none of it.

use super::Metadata;
use super::text::{after, first_word, has};
use crate::{Error, ErrorKind};
use std::fmt::{self, Display};

/// Each instruction set by the name that Inductor gives it, and the compiler's flag that turns it on.
const INSTRUCTIONS: [(&str, &str); 6] = [
    ("AVX2", " -mavx2"),
    ("AVX512", " -mavx512f"),
    ("AVX512_VNNI", " -mavx512vnni"),
    ("AVX512_BF16", " -mavx512bf16"),
    ("AMX_TILE", " -mamx-tile"),
    ("SVE", "+sve"),
];

/// What a package's code for the CPU was built for.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Target {
    /// Python's `sys.platform`, or empty.
    platform: String,
    /// Python's `platform.machine()`, or empty.
    machine: String,
    instructions: Vec<&'static str>,
    /// The length of SVE's vectors. Code for a fixed length gives wrong results with any other.
    sve_bits: Option<u32>,
}

/// The machine that is to run a package.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Host {
    /// The system, as Python's `sys.platform` names it.
    pub platform: &'static str,
    /// The names that Python's `platform.machine()` has for this processor. Empty if they are not known.
    pub machines: &'static [&'static str],
    /// The instruction sets that the processor has, out of `AVX2`, `AVX512`, `AVX512_VNNI`, `AVX512_BF16`, `AMX_TILE` and `SVE`.
    pub instructions: Vec<&'static str>,
    /// The length of SVE's vectors, if the processor has SVE.
    pub sve_bits: Option<u32>,
}

impl Target {
    /// `source` is that of the kernels and the wrapper, which ends with the command that compiled it.
    pub(super) fn read(metadata: &Metadata, source: &str, machine_of_library: Option<&str>) -> Self {
        let value = |key| metadata.get(key).unwrap_or_default();
        let command = after(source, "// Compile cmd").and_then(|rest| rest.trim_ascii_start().lines().next());
        let stated = value("AOTI_CPU_ISA").to_ascii_uppercase();
        let is_stated = |name| stated.split(' ').any(|word| word == name || (name == "SVE" && word.starts_with(name)));

        let mut instructions = Vec::new();
        for (name, flag) in INSTRUCTIONS {
            let is_on = command.map_or_else(|| is_stated(name), |command| has(command, flag));
            // A compiler never uses AMX by itself, so only kernels that name it need it.
            if is_on && (name != "AMX_TILE" || source.is_empty() || has(source, "AMXState")) {
                instructions.push(name);
            }
        }
        let sve_bits = command.and_then(|command| after(command, "-msve-vector-bits=")).or(after(&stated, "SVE"));
        let machine = Some(value("AOTI_MACHINE")).filter(|name| !name.is_empty()).or(machine_of_library);
        Self {
            platform: value("AOTI_PLATFORM").into(),
            machine: machine.unwrap_or_default().into(),
            instructions,
            sve_bits: sve_bits.and_then(|digits| first_word(digits).parse().ok()),
        }
    }

    /// Returns whether the code uses AMX, for which a process on Linux must first ask.
    pub fn uses_amx(&self) -> bool {
        self.instructions.contains(&"AMX_TILE")
    }

    /// Returns the error for a host with another system or another kind of processor.
    pub fn other_system(&self, host: &Host) -> Option<Error> {
        let is_other_platform = !self.platform.is_empty() && self.platform != host.platform;
        let is_other_machine =
            !self.machine.is_empty() && !host.machines.is_empty() && !host.machines.contains(&self.machine.as_str());
        (is_other_platform || is_other_machine).then(|| {
            let platform = if self.platform.is_empty() { host.platform } else { &self.platform };
            let machine = host.machines.first().unwrap_or(&"this processor");
            let cause =
                format!("it was built for {platform} on {}, and this is {} on {machine}", self.machine, host.platform);
            Error::new(ErrorKind::Unsupported, cause).help("compile it on a machine like this one")
        })
    }

    /// Returns the error for a host that lacks some of the instructions.
    pub fn missing_instructions(&self, host: &Host) -> Option<Error> {
        let missing: Vec<_> =
            self.instructions.iter().copied().filter(|name| !host.instructions.contains(name)).collect();
        let cause = match self.sve_bits.zip(host.sve_bits) {
            _ if !missing.is_empty() => {
                let present =
                    if host.instructions.is_empty() { "none of them".into() } else { host.instructions.join(" ") };
                format!("it needs the instructions {}, and this processor has {present}", missing.join(" "))
            }
            Some((needed, present)) if needed != present => {
                format!("it needs the instructions of SVE with {needed} bits, and this processor has {present}")
            }
            _ => return None,
        };
        let advice = match self.instructions.contains(&"SVE") {
            true => "compile it on a machine like this one",
            false => "compile it here; or for AVX2, with the options cpp.simdlen=256 and cpp.march=\"x86-64-v3\"",
        };
        Some(Error::new(ErrorKind::Unsupported, cause).help(advice))
    }
}

/// The GPUs that a compiled CUDA kernel runs on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Cubin {
    /// The compute capability, such as 90.
    pub capability: u32,
    /// Whether it uses features of exactly that architecture, as the `a` of `sm_90a` says.
    pub is_exact: bool,
}

impl Cubin {
    /// Reads a cubin's ELF header, whose flags have moved between NVIDIA's ABI versions 7 and 8.
    pub fn read(bytes: &[u8]) -> Option<Self> {
        const EM_CUDA: [u8; 2] = [190, 0];
        const ACCELERATORS_IN_ABI_7: u32 = 0x800;
        let header: &[u8; 52] = bytes.first_chunk()?;
        if !header.starts_with(b"\x7fELF\x02\x01") || header[18..20] != EM_CUDA {
            return None;
        }

        let flags = u32::from_le_bytes(*header.last_chunk()?);
        match header[8] {
            7 => Some(Self { capability: flags & 0xff, is_exact: flags & ACCELERATORS_IN_ABI_7 != 0 }),
            8 => {
                // Only the assembler's command line, which is kept in a note, has the suffix.
                let capability = flags >> 8 & 0xff;
                let option = format!("-arch sm_{capability}a");
                Some(Self { capability, is_exact: bytes.windows(option.len()).any(|part| part == option.as_bytes()) })
            }
            _ => None,
        }
    }

    /// A cubin runs on GPUs of its own generation, from its own minor release on.
    pub fn runs_on(self, capability: u32) -> bool {
        let is_later_minor = capability / 10 == self.capability / 10 && capability > self.capability;
        capability == self.capability || (is_later_minor && !self.is_exact)
    }
}

impl Display for Cubin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sm_{}{}", self.capability, if self.is_exact { "a" } else { "" })
    }
}
