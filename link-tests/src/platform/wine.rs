//! A Windows for tests: Wine, with Microsoft's own C++ runtime, Rust for Windows, and a STAND-IN for the SDK.

use super::bare::llvm_tool;
use super::provision::from_conda;
use crate::workspace::fixture;
use crate::{Result, process};
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tensorlink_locate::files::{entries, name};

/// The one release that conda-forge has for Windows, and that builds these crates.
const RUST: &str = "1.93";
/// The DLLs whose import libraries a program with `std` is linked with.
const DLLS: [&str; 10] =
    ["kernel32", "ntdll", "userenv", "ws2_32", "dbghelp", "advapi32", "ole32", "oleaut32", "ucrtbase", "vcruntime140"];

pub struct Wine {
    prefix: PathBuf,
    rust: PathBuf,
    /// The folder for the linker's `LIB`.
    pub sdk: PathBuf,
}

impl Wine {
    /// Sets it up in an empty folder.
    pub fn new(dir: &Path) -> Result<Self> {
        let packages = ["rust", "rust-std-x86_64-pc-windows-msvc"].map(|package| format!("{package}={RUST}"));
        let rust = from_conda(&format!("windows-rust-{RUST}"), Some("win-64"), &packages, false)?.join("Library/bin");
        let wine = Self { prefix: dir.join("wine"), rust, sdk: dir.join("sdk") };
        process::capture(&mut wine.command("wineboot"))?;
        let system = wine.prefix.join("drive_c/windows/system32");
        let runtime = from_conda("vc14_runtime", Some("win-64"), &["vc14_runtime".into()], false)?;
        for dll in entries(&runtime).iter().filter(|path| name(path).ends_with(".dll")) {
            fs::copy(dll, system.join(name(dll)))?;
        }
        wine.make_sdk(&system)?;
        Ok(wine)
    }

    /// Starts a program for Windows, with only Rust on `PATH`.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut wine = Command::new("wine");
        wine.env_clear().envs(["PATH", "HOME"].iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        wine.env("LC_ALL", "C.UTF-8").env("WINEPREFIX", &self.prefix).env("WINEDEBUG", "-all");
        wine.env("WINEDLLOVERRIDES", "msvcp140,vcruntime140,vcruntime140_1=n;mscoree,mshtml=");
        wine.env("WINEPATH", path(&self.rust)).env("LIB", path(&self.sdk)).arg(program);
        wine
    }

    fn make_sdk(&self, system: &Path) -> Result<()> {
        fs::create_dir(&self.sdk)?;
        let run = |program: &str, arguments: &[&str]| -> Result<String> {
            Ok(process::stdout(Command::new(llvm_tool(program)?).args(arguments).current_dir(&self.sdk))?)
        };
        for dll in DLLS {
            let file = format!("{dll}.dll");
            let listing = run("llvm-readobj", &["--coff-exports", &system.join(&file).to_string_lossy()])?;
            let names = listing.lines().filter_map(|line| line.strip_prefix("  Name: "));
            let names: Vec<_> = names.filter(|name| !name.contains(['?', '@'])).collect();
            fs::write(self.sdk.join("exports.def"), format!("EXPORTS\n{}\n", names.join("\n")))?;
            run("llvm-dlltool", &["-mi386:x86-64", "-dexports.def", "-D", &file, "-l", &format!("{dll}.lib")])?;
        }
        fs::copy(fixture("c/stand_in_crt.c"), self.sdk.join("crt.c"))?;
        run("clang", &["--target=x86_64-pc-windows-msvc", "-c", "crt.c", "-o", "crt.obj"])?;
        run("llvm-lib", &["/out:msvcrt.lib", "crt.obj"])?;
        fs::write(self.sdk.join("legacy_stdio_definitions.lib"), "!<arch>\n")?;
        // Rust takes random numbers from this DLL, which older releases of Wine lack.
        let random = system.join("bcryptprimitives.dll");
        if !random.exists() {
            let (export, out) =
                ("/export:ProcessPrng=advapi32.SystemFunction036", format!("/out:{}", random.display()));
            run("lld-link", &["/dll", "/noentry", "/machine:x64", "/nodefaultlib", export, &out, "kernel32.lib"])?;
        }
        Ok(())
    }
}

/// An absolute path of this machine, as programs under Wine know it.
pub fn path(path: &Path) -> String {
    format!("Z:{}", path.display()).replace('/', "\\")
}
