//! The scripts of the folder `python`, which run on the pinned wheels, and what they write.

use crate::provision::{self, cached, fingerprint};
use crate::workspace::{cache, checkout};
use crate::{Result, process};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const PACKAGES: [&str; 6] =
    ["expecttest==0.3.0", "maturin==1.16.0", "numpy==2.4.6", "pillow==13.0.0", "pyyaml==6.0.5", "transformers==5.27.1"];
/// Packages that depend on torch. Installing their dependencies would download torch again.
const PACKAGES_ON_TORCH: [&str; 2] = ["timm==1.0.32", "torchvision==0.29.2"];

/// The folder with the packages that the scripts need besides torch.
pub fn packages() -> Result<PathBuf> {
    cached(&format!("python-{}", fingerprint(&(PACKAGES, PACKAGES_ON_TORCH))), |dir| {
        eprintln!("fetching maturin, NumPy, torchvision, timm and transformers with pip: 260 MB in {}", dir.display());
        process::show(provision::pip(dir).arg("--no-warn-conflicts").args(PACKAGES))?;
        Ok(process::show(provision::pip(dir).arg("--no-deps").args(PACKAGES_ON_TORCH))?)
    })
}

/// Returns maturin, with the environment of a cargo command.
pub fn maturin(cargo: &Command) -> Result<Command> {
    let mut maturin = Command::new(packages()?.join("bin/maturin"));
    for (name, value) in cargo.get_envs() {
        match value {
            Some(value) => maturin.env(name, value),
            None => maturin.env_remove(name),
        };
    }
    Ok(maturin)
}

/// torchvision's library of operators.
pub fn torchvision() -> Result<PathBuf> {
    Ok(packages()?.join("torchvision/_C_stable.so"))
}

fn source(name: &str) -> PathBuf {
    checkout().join("link-tests/python").join(name)
}

/// The function that users export a package with, from the folder `python` of these scripts.
const EXPORTER: &str = "../../python/tensorlink_export.py";

/// The command that runs a script on the pinned wheel. All that Python, PyTorch and the model hub keep goes to the cache.
pub fn script(name: &str) -> Result<Command> {
    script_on(provision::PINNED_WHEEL, name)
}

fn script_on(release: &str, name: &str) -> Result<Command> {
    let mut python = Command::new("python3");
    let path = std::env::join_paths([provision::wheel(release)?, packages()?, checkout().join("python")])?;
    python.arg(source(name)).env("PYTHONPATH", path).env("PYTHONPYCACHEPREFIX", cache()?.join("work/bytecode"));
    python.env("TORCHINDUCTOR_CACHE_DIR", cache()?.join("work/inductor")).env_remove("CXX");
    python.env_remove("PYTHONDONTWRITEBYTECODE").env("HF_HUB_CACHE", cache()?.join("models"));
    Ok(python)
}

/// Returns the folder of a script's output. The script runs once for each version of its source.
pub fn written_by(name: &str, arguments: &[&str]) -> Result<PathBuf> {
    written_with(name, &[], arguments)
}

/// Works like [`written_by`], for a script that imports the other files.
fn written_with(name: &str, imports: &[&str], arguments: &[&str]) -> Result<PathBuf> {
    written_on(provision::PINNED_WHEEL, name, imports, arguments)
}

fn written_on(release: &str, name: &str, imports: &[&str], arguments: &[&str]) -> Result<PathBuf> {
    let sources =
        [name].iter().chain(imports).map(|name| fs::read(source(name))).collect::<std::io::Result<Vec<_>>>()?;
    let key = fingerprint(&(sources, arguments, release, packages()?));
    cached(&format!("work/written-{key}"), |dir| {
        Ok(process::stdout(script_on(release, name)?.arg(dir).args(arguments)).map(drop)?)
    })
}

/// A TorchScript file for the static cells.
pub fn model() -> Result<PathBuf> {
    Ok(written_by("model.py", &[])?.join("model.pt"))
}

/// The files that `tests/files` reads.
pub fn files() -> Result<PathBuf> {
    written_with("files.py", &["checkpoints.py", "packages.py", "small_models.py", "agreement.py", EXPORTER], &[])
}

/// Packages of small models that a release of PyTorch compiled, each with calls and Python's results.
pub fn small_packages(release: &str) -> Result<PathBuf> {
    written_on(release, "small_models.py", &["agreement.py", EXPORTER], &[])
}

/// The package of one published model of `architectures.py`, with calls and Python's results.
pub fn architecture(name: &str) -> Result<PathBuf> {
    written_with("architectures.py", &["agreement.py", EXPORTER], &[name])
}

/// The model folder of the example `embedding-service`, with sentences and Python's embeddings in `expected.json`.
pub fn embeddings() -> Result<PathBuf> {
    written_with("embeddings.py", &["../../examples/embedding-service/export_model.py", EXPORTER], &[])
}

/// A Keras model that the pinned TensorFlow exported, with its inputs and its output.
pub fn saved_model() -> Result<PathBuf> {
    let (name, wheel) = ("saved_model.py", crate::tensorflow::provision::pinned()?);
    cached(&format!("work/written-{}", fingerprint(&(fs::read(source(name))?, &wheel))), |dir| {
        Ok(process::stdout(script(name)?.arg(dir).env("PYTHONPATH", &wheel).env("KERAS_HOME", dir.join("keras")))
            .map(drop)?)
    })
}

/// The largest difference between two `.npy` files.
pub fn difference(first: &Path, second: &Path) -> Result<f64> {
    Ok(process::stdout(script("compare.py")?.args([first, second]))?.trim().parse()?)
}
