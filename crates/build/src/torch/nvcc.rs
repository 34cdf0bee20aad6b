//! Sets up nvcc for a crate's own CUDA kernels, so that they fit libtorch and share its CUDA runtime.

use super::{Backend, Dependency};
use crate::{Directives, Env, Error, Link, Result, Target, files};
use std::path::{Path, PathBuf};
use std::process::Command;
use tensorlink_locate::torch::{build_string, cuda_kernels, search_dirs};
use tensorlink_locate::{Package, cuda, one_line};

/// PyTorch's own setting for the GPUs that extensions are compiled for.
const ARCH_LIST: &str = "TORCH_CUDA_ARCH_LIST";
/// The options of PyTorch's own build. The macros turn off operators of CUDA that clash with those of `c10::Half`.
const FLAGS: [&str; 6] = [
    "--expt-relaxed-constexpr",
    "--expt-extended-lambda",
    "-D__CUDA_NO_HALF_OPERATORS__",
    "-D__CUDA_NO_HALF_CONVERSIONS__",
    "-D__CUDA_NO_HALF2_OPERATORS__",
    "-D__CUDA_NO_BFLOAT16_CONVERSIONS__",
];

pub(super) fn configure(env: &Env, torch: &Dependency, build: &mut cc::Build, cargo: &mut Directives) -> Result<()> {
    let target = Target::from_env(env)?;
    target.require_linux("compiling CUDA code", "set up nvcc yourself")?;
    let (release, packages) = (cuda_release(torch)?, nvidia_packages(&torch.lib_dir));
    let nvcc = find(env, &packages, release)?;
    check_release(&nvcc, release)?;

    // `cc` passes the host's options on rightly only to an nvcc that it finds by itself, on the compiler's PATH.
    let dirs = nvcc
        .parent()
        .map(Path::to_owned)
        .into_iter()
        .chain(std::env::split_paths(env.given("PATH").unwrap_or_default()));
    let path = std::env::join_paths(dirs)
        .map_err(|_| Error::new(format_args!("the path of nvcc has a colon: {}", nvcc.display())))?;
    build.cuda(true).cudart("none").env("PATH", path).flags(FLAGS).flags(architectures(env, torch, &target)?);
    // `Build::std` reaches only the host's compiler, and nvcc reads libtorch's headers too.
    build.flag(format!("-std=c++{}", torch.cxx.standard));
    let headers = packages.iter().map(|package| package.join("include")).filter(|dir| dir.is_dir());
    for dir in torch.cxx.include_dirs.iter().cloned().chain(headers).filter(|dir| dir != Path::new("/usr/include")) {
        if dir.to_string_lossy().contains([',', '"', '$', '`', '\\']) {
            return Err(Error::new("nvcc cannot take a folder of headers with any of , \" $ ` \\ in its path")
                .with("path", dir.display())
                .help("rename the folder, or name a symbolic link to it"));
        }
        build.flag("-isystem").flag(dir);
    }
    build.flags(torch.cxx.defines.iter().map(|define| format!("-D{define}")));

    // A static libtorch has the runtime in its own link.
    if !torch.is_static {
        let link = Link::new(Package::TORCH.name).keep_shared(runtime(env, torch, &target)?).alias("cudart");
        link.plan(env)?.emit(env, cargo)?;
        // GNU ld needs the library after the kernels' archive, and that is where `cc` names the C++ runtime.
        build.cpp_link_stdlib("cudart");
    }
    Ok(())
}

/// Returns the CUDA runtime that libtorch loads. A second one would keep its own state, such as the last error.
fn runtime(env: &Env, torch: &Dependency, target: &Target) -> Result<PathBuf> {
    let c10_cuda = torch.lib_dir.join("libc10_cuda.so");
    let mut loader = target.loader(env)?.library_path(search_dirs(env, &torch.lib_dir));
    let graph = loader.resolve(&[c10_cuda.to_string_lossy().into_owned()]);
    let mut paths = graph.loaded.iter().map(|library| library.object.path());
    paths.find(|path| files::link_name(path).starts_with("cudart")).map(Path::to_owned).ok_or_else(|| {
        Error::new(format_args!("{} loads no libcudart.so for your kernels to share", c10_cuda.display()))
            .help("use a libtorch that has a shared CUDA runtime, as the wheels do")
    })
}

/// Returns the release of CUDA that libtorch was built with.
fn cuda_release(torch: &Dependency) -> Result<(u32, u32)> {
    let in_headers =
        || torch.cxx.include_dirs.iter().find_map(|dir| parse_release(&build_string(dir, "CUDA_VERSION")?));
    let release = cuda::release_of(&torch.variant).or_else(in_headers);
    release.filter(|_| torch.backends.contains(&Backend::Cuda)).ok_or_else(|| {
        Error::new("CUDA code needs a libtorch for NVIDIA's GPUs, and this build links none")
            .with("library", format_args!("{} ({}+{})", torch.lib_dir.display(), torch.version, torch.variant))
            .help("set LIBTORCH to a build for CUDA, and do not leave cuda out of TENSORLINK_BACKENDS")
    })
}

/// Reads the start of a text such as `13.2, V13.2.86`.
fn parse_release(text: &str) -> Option<(u32, u32)> {
    let mut numbers = text.split(|letter: char| !letter.is_ascii_digit()).map(str::parse);
    Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
}

/// Returns the folders of NVIDIA's packages that pip installed beside a wheel of torch.
fn nvidia_packages(lib_dir: &Path) -> Vec<PathBuf> {
    lib_dir.ancestors().nth(2).map(|site_packages| files::entries(&site_packages.join("nvidia"))).unwrap_or_default()
}

fn find(env: &Env, packages: &[PathBuf], (major, minor): (u32, u32)) -> Result<PathBuf> {
    let install = match major {
        13.. => format!("run `pip install 'cuda-toolkit[nvcc,cccl]=={major}.{minor}.*'` where torch is installed"),
        _ => format!("install the toolkit of CUDA {major}.{minor}"),
    };
    if let Some(name) = env.text("NVCC")? {
        return env.which(&name).ok_or_else(|| Error::new(format_args!("NVCC names no program: {name}")));
    }
    for setting in ["CUDA_HOME", "CUDA_PATH"] {
        if let Some(nvcc) = env.path(setting)?.map(|home| home.join("bin/nvcc")) {
            let absent = Error::new(format_args!("there is no {}", nvcc.display())).with("from", env.describe(setting));
            return if nvcc.is_file() { Ok(nvcc) } else { Err(absent.help("name the top folder of the toolkit")) };
        }
    }
    let of_pip = packages.iter().map(|package| package.join("bin/nvcc"));
    let mut candidates = of_pip.chain(env.which("nvcc")).chain(["/usr/local/cuda/bin/nvcc".into()]);
    candidates.find(|nvcc| nvcc.is_file()).ok_or_else(|| {
        Error::new("nvcc was not found")
            .with("searched", "pip's packages beside torch, PATH and /usr/local/cuda")
            .help(install)
            .help("or set CUDA_HOME to a toolkit")
    })
}

/// CUDA's runtime serves the code of any toolkit with the same major number.
fn check_release(nvcc: &Path, (major, minor): (u32, u32)) -> Result<()> {
    let output = Command::new(nvcc).arg("--version").output().map_err(Error::io("run", nvcc))?;
    let said = String::from_utf8_lossy(&output.stdout);
    match said.split_once("release ").and_then(|(_, rest)| parse_release(rest)) {
        Some((own, _)) if own == major => Ok(()),
        Some((own_major, own_minor)) => Err(Error::new(format_args!(
            "this nvcc is of CUDA {own_major}.{own_minor}, and libtorch was built with CUDA {major}.{minor}"
        ))
        .with("nvcc", nvcc.display())
        .help(format_args!("set CUDA_HOME to a toolkit of CUDA {major}"))),
        None => Err(Error::new(format_args!("{} does not state its release", nvcc.display()))
            .with("it said", one_line(said.lines().next().unwrap_or_default()))),
    }
}

/// Returns the options for the GPUs of `TORCH_CUDA_ARCH_LIST`, or else for those that libtorch has kernels for.
fn architectures(env: &Env, torch: &Dependency, target: &Target) -> Result<Vec<String>> {
    let help = format!("set {ARCH_LIST} to compute capabilities, as in \"8.0;9.0+PTX\"");
    let codes = match env.text(ARCH_LIST)? {
        Some(list) => parse_list(&list).ok_or_else(|| {
            Error::new(format_args!("{ARCH_LIST} is not a list of GPUs")).with("value", &list).help(&help)
        })?,
        None => cuda_kernels(&torch.lib_dir, target.format, &torch.variant)
            .ok_or_else(|| Error::new("this libtorch does not say which GPUs it has kernels for").help(&help))?
            .codes(),
    };
    let option = |code: &String| {
        let number = code.split_once('_').map_or("", |(_, number)| number);
        format!("-gencode=arch=compute_{number},code={code}")
    };
    Ok(codes.iter().map(option).collect())
}

/// Turns `8.0;9.0a+PTX` into `sm_80`, `sm_90a` and `compute_90a`.
fn parse_list(list: &str) -> Option<Vec<String>> {
    let mut codes = Vec::new();
    for entry in list.to_lowercase().split([';', ',', ' ']).filter(|entry| !entry.is_empty()) {
        let capability = entry.strip_suffix("+ptx").unwrap_or(entry);
        let (major, minor) = capability.split_once('.')?;
        let is_minor = matches!(minor.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'9', b'a' | b'f']);
        let major: u8 = major.parse().ok().filter(|_| is_minor)?;
        codes.push(format!("sm_{major}{minor}"));
        codes.extend((capability != entry).then(|| format!("compute_{major}{minor}")));
    }
    (!codes.is_empty()).then_some(codes)
}

#[cfg(test)]
mod tests {
    use super::parse_list;

    #[test]
    fn a_list_of_gpus_is_read_as_pytorch_writes_it() {
        assert_eq!(parse_list("8.0; 9.0a+PTX 12.0").unwrap(), ["sm_80", "sm_90a", "compute_90a", "sm_120"]);
        for wrong in [";", "80", "Ampere", "8.0 -G", "8.10"] {
            assert_eq!(parse_list(wrong), None, "{wrong}");
        }
    }
}
