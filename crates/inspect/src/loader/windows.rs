//! The search for a DLL, as Microsoft documents it for unpackaged programs in safe search mode.
//!
//! Manifests, redirection and the list of known DLLs are not read.

use super::{Graph, Loader, Rule};
use std::path::{Path, PathBuf};

/// The DLLs that come with Windows 10 and later, limited to those that Rust programs and tensor libraries import.
const SYSTEM: &str = "advapi32 bcrypt bcryptprimitives cfgmgr32 combase comctl32 comdlg32 crypt32 d3d11 d3d12 dbghelp dnsapi \
    dwmapi dxgi gdi32 imagehlp imm32 iphlpapi kernel32 kernelbase msvcrt mswsock ncrypt netapi32 ntdll ole32 oleaut32 opengl32 pdh \
    powrprof propsys psapi rpcrt4 secur32 setupapi shell32 shlwapi ucrtbase user32 userenv uxtheme version winhttp wininet winmm \
    wintrust ws2_32 wsock32";

pub(super) fn is_system(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let is_api_set = name.starts_with("api-ms-") || name.starts_with("ext-ms-");
    is_api_set || SYSTEM.split(' ').any(|known| name.strip_suffix(".dll") == Some(known))
}

/// Returns whether a DLL is in the Visual C++ Redistributable, which most machines have but Windows does not include.
pub fn is_redistributable(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ["vcruntime140", "msvcp140", "vcomp140", "concrt140"].iter().any(|start| name.starts_with(start))
}

/// Returns the file that Windows would open for a path, ignoring the case of the file name.
pub(super) fn any_case(path: &Path) -> Option<PathBuf> {
    if path.exists() {
        return Some(path.to_owned());
    }
    let (name, entries) = (path.file_name()?, path.parent()?.read_dir().ok()?);
    entries.flatten().find(|entry| entry.file_name().eq_ignore_ascii_case(name)).map(|entry| entry.path())
}

impl Loader {
    /// Returns `System32` and the Windows folder, if the host or the image has them.
    pub(super) fn windows_dirs(&self) -> Vec<PathBuf> {
        let own = std::env::var_os("SystemRoot").filter(|_| cfg!(windows)).map(PathBuf::from);
        let windows = if self.root.is_image() { Some(self.root.join("/Windows")) } else { own };
        windows.into_iter().filter(|dir| dir.is_dir()).flat_map(|dir| [dir.join("System32"), dir]).collect()
    }

    /// Returns the search folders, which are the same for every DLL of a process and exclude the importer's own folder.
    pub(super) fn dll_dirs(&self, graph: &Graph) -> Vec<(Rule, PathBuf)> {
        let start = graph.loaded.first().filter(|first| first.rule == Rule::Start);
        let beside = start.and_then(|start| start.object.path().parent()).map(|dir| (Rule::ProgramDir, dir.to_owned()));
        let system = self.windows_dirs().into_iter().map(|dir| (Rule::DefaultDir, dir));
        let current = self.process.working_dir.clone().map(|dir| (Rule::WorkingDir, dir));
        let listed = self.library_path.iter().map(|dir| (Rule::LibraryPath, dir.clone()));
        beside.into_iter().chain(system).chain(current).chain(listed).collect()
    }

    pub(super) fn dll_candidates(&self, graph: &Graph, name: &str) -> Vec<(Rule, PathBuf)> {
        if Path::new(name).is_absolute() {
            return vec![(Rule::Path, name.into())];
        }
        self.dll_dirs(graph).into_iter().map(|(rule, dir)| (rule, dir.join(name))).collect()
    }
}
