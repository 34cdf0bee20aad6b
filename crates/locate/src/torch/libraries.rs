//! The one reader of a folder of libtorch's libraries. Builds and running programs both use it.

use super::{layout, metadata};
use crate::cuda::Kernels;
use crate::search::Findable;
use crate::{Backend, Env, Error, Package, Result, Target, Version, files};
use std::path::{Path, PathBuf};
use tensorlink_inspect::archive::Archive;
use tensorlink_inspect::{Arch, Format, SharedObject};

/// Every libc10 has this function, which takes a `std::string`. The rest of its mangled name tells the string ABI.
const ABI_WITNESS: &[u8] = b"_ZN3c106detail14torchCheckFailEPKcS2_jRK";
/// MPS has no library of its own, so it is recognised by the function `at::mps::is_available()`.
const MPS_WITNESS: &[u8] = b"_ZN2at3mps12is_availableEv";

/// Returns the `-l` names of a backend's libraries, each before those that it needs.
/// The first has the kernels, and a release may lack the others.
pub fn library_names(backend: Backend) -> &'static [&'static str] {
    match backend {
        Backend::Cpu => &["torch_cpu", "c10"],
        Backend::Cuda => &["torch_cuda", "torch_cuda_cu", "torch_cuda_cpp", "c10_cuda"],
        Backend::Rocm => &["torch_hip", "c10_hip"],
        Backend::Xpu => &["torch_xpu", "c10_xpu"],
        Backend::Mps => &[],
    }
}

/// The libraries of one libtorch, which may have no headers. A search for this type finds only shared ones for Linux.
#[derive(Debug)]
#[non_exhaustive]
pub struct Libraries {
    /// The folder that holds the libraries.
    pub lib_dir: PathBuf,
    /// The shared library `torch_cpu`, or `None` if the libraries are static archives.
    pub main: Option<SharedObject>,
    /// The release, if the SONAME or a file beside the libraries states it.
    pub version: Option<Version>,
    /// The variant, such as `cpu` or `cu132`.
    pub variant: String,
    /// Whether the libraries use the C++11 `std::string`.
    pub cxx11_abi: bool,
    /// The backends that the libraries have kernels for.
    pub backends: Vec<Backend>,
}

impl Libraries {
    /// Reads the libraries that `file` finds by their `-l` names. A backend whose file is `expected` counts, even if absent.
    pub(super) fn open(
        target: &Target,
        file: &dyn Fn(&str) -> PathBuf,
        lib_dir: &Path,
        expected: &[String],
    ) -> Result<Self> {
        let is_static = file("torch_cpu").extension().is_some_and(|extension| extension == "a");
        let main = (!is_static).then(|| target.open(&file("torch_cpu"))).transpose()?;
        let is_expected =
            |path: &Path| expected.iter().any(|name| files::name(name.as_ref()).starts_with(files::name(path)));
        let has = |backend: &Backend| match library_names(*backend).first().map(|name| file(name)) {
            Some(path) => path.exists() || is_expected(&path),
            None => main.as_ref().is_some_and(|main| main.defines(MPS_WITNESS).unwrap_or(false)),
        };
        let backends: Vec<_> = Backend::ALL.iter().copied().filter(has).collect();

        let c10 = file("c10");
        if !c10.exists() {
            return Err(Error::new(format_args!("{} is missing", files::name(&c10)))
                .with("needed", format_args!("by {}", file("torch_cpu").display()))
                .help("install libtorch again"));
        }
        let cxx11_abi = if is_static {
            let archive = Archive::open(&c10)?;
            archive.arch().map_or(Ok(()), |arch| target.check(&c10, arch))?;
            is_cxx11_abi(&c10, archive.index()?.into_iter().find_map(|name| name.strip_prefix(ABI_WITNESS)))?
        } else {
            let c10 = target.open(&c10)?;
            check_not_debug(&c10)?;
            target.format != Format::Elf || has_cxx11_abi(&c10)?
        };
        let (label, by_soname) = (metadata::stated_label(lib_dir), main.as_ref().and_then(soname_version));
        let stated = label.as_deref().and_then(Version::parse);
        Ok(Self {
            lib_dir: lib_dir.to_owned(),
            version: stated.filter(|stated| by_soname.is_none_or(|own| own.series() == stated.series())).or(by_soname),
            variant: variant(&backends, label.as_deref(), layout::own_include_dir(lib_dir).as_deref()),
            main,
            cxx11_abi,
            backends,
        })
    }
}

/// Returns the GPU architectures that the CUDA kernels in `lib_dir` were compiled for, if a shared library states them.
pub fn cuda_kernels(lib_dir: &Path, format: Format, variant: &str) -> Option<Kernels> {
    let file = |name| match format {
        Format::Elf => layout::loadable_file(lib_dir, name),
        _ => layout::library_file(lib_dir, name, format, false),
    };
    let of_library = |name| Kernels::of(&SharedObject::open_any(file(name)).ok()?);
    let kernels = library_names(Backend::Cuda).iter().copied().find_map(of_library)?;
    Some(kernels.with_release(crate::cuda::release_of(variant)))
}

impl Findable for Libraries {
    const PACKAGE: Package = Package::TORCH;

    fn lib_dir(hint: &Path, arch: Arch) -> std::result::Result<PathBuf, &'static str> {
        layout::candidates(hint, arch).into_iter().find(|dir| Self::is_in(dir)).ok_or("has no libtorch_cpu.so")
    }

    fn is_in(dir: &Path) -> bool {
        layout::loadable_file(dir, "torch_cpu").symlink_metadata().is_ok()
    }

    fn include_dir(_: &Path, _: Arch) -> Option<PathBuf> {
        None
    }

    fn read(env: &Env, lib_dir: &Path, _: Option<&Path>, _: &str) -> Result<Self> {
        Self::open(&Target::from_env(env)?, &|name| layout::loadable_file(lib_dir, name), lib_dir, &[])
    }
}

pub(super) fn soname_version(main: &SharedObject) -> Option<Version> {
    Version::parse(main.soname()?.strip_prefix("libtorch_cpu.so.")?)
}

/// Refuses a Debug build. Rust always links MSVC's release runtime, whose strings and containers have another layout.
fn check_not_debug(c10: &SharedObject) -> Result<()> {
    match c10.needed().iter().find(|name| name.eq_ignore_ascii_case("msvcp140d.dll")) {
        Some(runtime) => Err(Error::new("this is a Debug build of libtorch, with which a Rust program would crash")
            .with("found", format_args!("{}, which needs {runtime}", c10.path().display()))
            .help("use the Release build, in cargo's dev profile too")),
        None => Ok(()),
    }
}

fn variant(backends: &[Backend], label: Option<&str>, include_dir: Option<&Path>) -> String {
    let tag = |prefix| {
        label.and_then(|label| Some(label.split_once('+')?.1.to_owned())).filter(|tag| tag.starts_with(prefix))
    };
    let recorded = |name| metadata::build_string(include_dir?, name);
    match backends.get(1) {
        Some(Backend::Cuda) => tag("cu").or_else(|| Some(format!("cu{}", recorded("CUDA_VERSION")?.replace('.', "")))),
        Some(Backend::Rocm) => tag("rocm").or_else(|| Some(format!("rocm{}", recorded("ROCM_VERSION")?))),
        _ => None,
    }
    .unwrap_or_else(|| backends.get(1).unwrap_or(&Backend::Cpu).name().to_owned())
}

pub(super) fn has_cxx11_abi(c10: &SharedObject) -> Result<bool> {
    is_cxx11_abi(c10.path(), c10.find_export(|export| export.name.strip_prefix(ABI_WITNESS))?)
}

fn is_cxx11_abi(c10: &Path, string_type: Option<&[u8]>) -> Result<bool> {
    match string_type {
        Some(b"Ss") => Ok(false),
        Some(mangled) if mangled.starts_with(b"NSt7__cxx11") => Ok(true),
        _ => Err(Error::new(format_args!("{} has neither of libstdc++'s string ABIs", c10.display()))
            .help("use a libtorch that was built with libstdc++; libc++ is not supported")),
    }
}
