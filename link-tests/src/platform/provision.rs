//! The wheels and the toolchain for other platforms, installed into the cache on first use.

use crate::axes::Library;
use crate::provision::{PINNED_WHEEL, cached, fingerprint, pip};
use crate::workspace::{fixture, link_entries};
use crate::{Result, process, symlink};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tensorlink_build::Env;
use tensorlink_build::torch::{self, Install};
use tensorlink_locate::files::{entries, name};

/// The one release for which conda-forge has the standard library of each of the three targets.
const RUST: &str = "1.94";
/// Later wheels for Arm are builds for CUDA.
const ARM_CPU_WHEEL: &str = "2.8.0";

pub fn install(library: Library) -> Result<Install> {
    let dir = match library {
        Library::Arm => wheel("torch", ARM_CPU_WHEEL, "manylinux_2_28_aarch64", false)?,
        Library::ArmCuda => wheel("torch", PINNED_WHEEL, "manylinux_2_28_aarch64", true)?,
        Library::MacOs => wheel("torch", PINNED_WHEEL, "macosx_14_0_arm64", false)?,
        Library::WindowsStandIn => with_stand_in_cuda(&install(Library::Windows)?)?,
        _ => wheel("torch", PINNED_WHEEL, "win_amd64", false)?,
    };
    let target = library.target().ok_or("that library is for this machine")?;
    Ok(torch::locate(&Env::from_iter([("LIBTORCH", dir), ("TARGET", target.into())]))?)
}

/// Installs a package from pip's index, with its dependencies if `has_needs` is set.
pub fn wheel(package: &str, version: &str, platform: &str, has_needs: bool) -> Result<PathBuf> {
    cached(&format!("platforms/{package}-{version}-{platform}"), |dir| {
        eprintln!("installing {package} {version} for {platform}");
        let mut pip = pip(dir);
        pip.args(["--only-binary=:all:", "--python-version=3.11", "--platform", platform]);
        match has_needs {
            // NVIDIA's packages have older tags.
            true => pip.args(
                ["_2_27", "_2_25", "_2_24", "_2_18", "2014"].map(|tag| format!("--platform=manylinux{tag}_aarch64")),
            ),
            false => pip.arg("--no-deps"),
        };
        Ok(process::show(pip.arg(format!("{package}=={version}")))?)
    })
}

pub(crate) fn conda() -> Result<PathBuf> {
    let found = ["micromamba", "mamba", "conda"].iter().find_map(|name| which::which(name).ok());
    Ok(found.ok_or("there is no micromamba, mamba or conda to install its packages with")?)
}

/// Installs packages from conda-forge, with their dependencies if `has_needs` is set.
pub fn from_conda(folder: &str, platform: Option<&str>, packages: &[String], has_needs: bool) -> Result<PathBuf> {
    cached(&format!("platforms/{folder}"), |dir| {
        eprintln!("installing {}", packages.join(", "));
        fs::remove_dir(dir)?;
        let mut conda = Command::new(conda()?);
        conda.args(["create", "--yes", "--quiet", "--override-channels", "--channel=conda-forge"]);
        conda.args((!has_needs).then_some("--no-deps")).arg("--prefix");
        process::stdout(conda.arg(dir).args(packages).envs(platform.map(|platform| ("CONDA_SUBDIR", platform))))?;
        // No test uses the documents, the editor's helper or the sanitizers' runtimes.
        let _ = fs::remove_dir_all(dir.join("share"));
        let _ = fs::remove_file(dir.join("bin/rust-analyzer"));
        let libraries = entries(&dir.join("lib/rustlib")).into_iter().flat_map(|target| entries(&target.join("lib")));
        libraries.filter(|file| name(file).starts_with("librustc-stable_rt.")).try_for_each(fs::remove_file)?;
        // Rust has LLVM twice: for the compiler, and for its own linker.
        for copy in entries(&dir.join(format!("lib/rustlib/{}-unknown-linux-gnu/lib", std::env::consts::ARCH))) {
            let original = dir.join("lib").join(name(&copy));
            if original.is_file() {
                fs::remove_file(&copy)?;
                symlink(original, copy)?;
            }
        }
        Ok(())
    })
}

/// The prefix of a Rust that has the three targets.
pub fn rust() -> Result<PathBuf> {
    let targets = [Library::Arm, Library::Windows, Library::MacOs].map(|library| library.target().unwrap_or_default());
    let packages = targets.map(|target| format!("rust-std-{target}={RUST}"));
    let own = [format!("rust={RUST}"), format!("rust-std-{}-unknown-linux-gnu={RUST}", std::env::consts::ARCH)];
    from_conda(&format!("rust-{RUST}"), None, &[&packages[..], &own].concat(), false)
}

/// Returns Apple's own linker, which conda-forge builds for Linux.
pub fn ld64() -> Result<PathBuf> {
    let prefix = from_conda("ld64", None, &["ld64_osx-arm64=956.6".into()], true)?;
    Ok(prefix.join("bin/arm64-apple-darwin20.0.0-ld"))
}

/// Returns the sysroot for qemu: the libraries of Debian's cross toolchain, zlib, and a `/proc/cpuinfo`.
pub fn arm_root() -> Result<PathBuf> {
    let zlib = from_conda("zlib-aarch64", Some("linux-aarch64"), &["libzlib".into()], false)?;
    let processors = fs::read_to_string("/proc/cpuinfo")?.lines().filter(|line| line.starts_with("processor")).count();
    cached(&format!("platforms/root-aarch64-{processors}"), |dir| {
        link_entries("/usr/aarch64-linux-gnu/lib".as_ref(), &dir.join("lib"))?;
        symlink(zlib.join("lib/libz.so.1"), dir.join("lib/libz.so.1"))?;
        // Older releases of qemu expose the host's /proc/cpuinfo, which crashes newer releases of libtorch.
        let neoverse_n1 = "Features\t: fp asimd\nCPU implementer\t: 0x41\nCPU architecture: 8\n\
                           CPU variant\t: 0x4\nCPU part\t: 0xd0c\nCPU revision\t: 1\n";
        let text: String = (0..processors).map(|index| format!("processor\t: {index}\n{neoverse_n1}\n")).collect();
        fs::create_dir(dir.join("proc"))?;
        Ok(fs::write(dir.join("proc/cpuinfo"), text)?)
    })
}

/// Returns the CPU wheel for Windows, plus STAND-INS for the CUDA DLLs. PyPI has no CUDA wheel for Windows.
fn with_stand_in_cuda(real: &Install) -> Result<PathBuf> {
    let source = fixture("c/stand_in_dlls.cpp");
    cached(&format!("work/windows-stand-in-{}", fingerprint(&(fs::read(&source)?, &real.lib_dir))), |dir| {
        let lib = dir.join("lib");
        link_entries(&real.lib_dir, &lib)?;
        symlink(&real.include_dir, dir.join("include"))?;
        fs::write(dir.join("build-version"), format!("{}+cu130\n", real.version))?;
        dll(&source, &lib, "cudnn_ops64_9", &[])?;
        dll(&source, &lib, "cudart64_13", &[])?;
        dll(&source, &lib, "c10_cuda", &["cudart64_13.lib", "c10.lib"])?;
        dll(&source, &lib, "torch_cuda", &["c10_cuda.lib", "torch_cpu.lib"])?;
        // The real wheel has no import libraries for NVIDIA's DLLs.
        let mut theirs =
            entries(&lib).into_iter().filter(|path| name(path).starts_with("cud") && name(path).ends_with(".lib"));
        Ok(theirs.try_for_each(fs::remove_file)?)
    })
}

/// Builds `<name>.dll` from the part of `source` for that name.
fn dll(source: &Path, dir: &Path, name: &str, imports: &[&str]) -> Result<()> {
    let object = dir.with_file_name(format!("{name}.obj"));
    let mut clang = Command::new("clang");
    clang
        .args(["--target=x86_64-pc-windows-msvc", "-O1", "-c", &format!("-DIS_{name}")])
        .arg(source)
        .arg("-o")
        .arg(&object);
    process::stdout(&mut clang)?;
    let mut link = Command::new("lld-link");
    link.args(["/dll", "/entry:enter", "/nodefaultlib", &format!("/out:{name}.dll")]).arg(object).args(imports);
    Ok(process::stdout(link.current_dir(dir)).map(drop)?)
}
