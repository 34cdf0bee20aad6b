use std::fmt;

/// A format of programs and libraries, which implies an operating system. It displays as that system's name.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// ELF, the format of Linux.
    #[default]
    Elf,
    /// PE, the format of Windows.
    Pe,
    /// Mach-O, the format of macOS.
    MachO,
}

impl Format {
    /// The format of the system that this code runs on.
    pub const HOST: Self = if cfg!(windows) {
        Self::Pe
    } else if cfg!(target_vendor = "apple") {
        Self::MachO
    } else {
        Self::Elf
    };

    /// Returns the format of a Rust target triple, or `None` unless it is for Linux, Windows with MSVC, or macOS.
    pub fn from_triple(triple: &str) -> Option<Self> {
        let marks = [("-linux-", Self::Elf), ("-windows-msvc", Self::Pe), ("-apple-darwin", Self::MachO)];
        marks.into_iter().find_map(|(mark, format)| triple.contains(mark).then_some(format))
    }

    /// Returns the format of the file that starts with these bytes.
    pub fn of(data: &[u8]) -> Option<Self> {
        match data {
            [0x7f, b'E', b'L', b'F', ..] => Some(Self::Elf),
            [b'M', b'Z', ..] => Some(Self::Pe),
            [0xce | 0xcf, 0xfa, 0xed, 0xfe, ..] | [0xca, 0xfe, 0xba, 0xbe, ..] => Some(Self::MachO),
            _ => None,
        }
    }

    /// Returns the usual Rust target triple for this system and an architecture.
    pub fn triple(self, arch: impl fmt::Display) -> String {
        format!("{arch}-{}", self.pick("unknown-linux-gnu", "pc-windows-msvc", "apple-darwin"))
    }

    /// Returns the file name of the shared library `name`: `libfoo.so`, `foo.dll` or `libfoo.dylib`.
    pub fn library_file(self, name: &str) -> String {
        format!("{}{name}.{}", self.pick("lib", "", "lib"), self.pick("so", "dll", "dylib"))
    }

    /// Returns the name of the environment variable that lists folders for the loader to search.
    pub fn path_variable(self) -> &'static str {
        self.pick("LD_LIBRARY_PATH", "PATH", "DYLD_LIBRARY_PATH")
    }

    fn pick(self, elf: &'static str, pe: &'static str, mach_o: &'static str) -> &'static str {
        [elf, pe, mach_o][self as usize]
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.pick("Linux", "Windows", "macOS"))
    }
}
