use crate::measure::{self, Cost, best_of, row};
use link_tests::workspace::{Slot, checkout};
use link_tests::{Result, process, provision};
use std::fs;
use std::path::Path;
use std::process::Command;
use tensorlink_build::Env;
use tensorlink_build::torch::Recipe;

/// Compares finding the wheel through Python and planning its link with the `import torch` that torch-sys runs.
pub fn locate() -> Result<()> {
    let wheel = provision::wheel(provision::PINNED_WHEEL)?;
    let env = || {
        Env::from_iter(
            std::env::vars_os()
                .filter(|(name, _)| name == "PATH" || name == "HOME")
                .chain([("PYTHONPATH".into(), wheel.clone().into())]),
        )
    };
    let ours = best_of(5, || measure::code(|| Recipe::from_env(&env())))?;
    let bytecode = tempfile::tempdir()?;
    let mut python = Command::new("python3");
    python.args(["-c", "import torch"]).env("PYTHONPATH", &wheel).env("PYTHONPYCACHEPREFIX", bytecode.path());
    row(
        "Find libtorch and plan the link",
        "s",
        ours.seconds,
        ("`import torch`", best_of(3, || measure::command(&python))?.seconds),
        0.25,
    );
    Ok(())
}

/// What `TENSORLINK_BACKENDS=cpu` saves at start.
pub fn start() -> Result<()> {
    let (slot, wheel) = (Slot::acquire()?, provision::wheel(provision::PINNED_WHEEL)?);
    let cost = |backends| {
        process::stdout(
            slot.cargo("build")?
                .args(["--release", "-p", "silent"])
                .env("LIBTORCH", &wheel)
                .env("TENSORLINK_BACKENDS", backends),
        )?;
        best_of(7, || measure::command(&Command::new(slot.target_dir().join("release/silent"))))
    };
    let (cpu, all) = (cost("cpu")?, cost("all")?);
    row("Start with `TENSORLINK_BACKENDS=cpu`", "s", cpu.seconds, ("with CUDA", all.seconds), 0.8);
    row("Its resident memory", "MB", cpu.megabytes, ("with CUDA", all.megabytes), 0.4);
    Ok(())
}

/// A clean release build of a program with one dependency, with no cache.
fn clean_build(dependency: &str, main: &str, vars: &[(&str, &Path)]) -> Result<Cost> {
    let (slot, dir) = (Slot::acquire()?, tempfile::tempdir()?);
    fs::create_dir(dir.path().join("src"))?;
    let manifest = format!("[package]\nname = \"app\"\nedition = \"2024\"\n[dependencies]\n{dependency}\n");
    fs::write(dir.path().join("Cargo.toml"), manifest)?;
    fs::write(dir.path().join("src/main.rs"), main)?;
    process::stdout(slot.cargo("fetch")?.current_dir(dir.path()))?;
    let mut cargo = slot.cargo("build")?;
    cargo.arg("--release").current_dir(dir.path()).envs(vars.iter().copied());
    measure::command(cargo.env_remove("TENSORLINK_CACHE_DIR").env_remove("CARGO_TARGET_DIR"))
}

/// The peer finds the install through pkg-config, so it downloads nothing.
pub fn tensorflow() -> Result<()> {
    let (prefix, dir) = (link_tests::tensorflow::provision::conda()?, tempfile::tempdir()?);
    let package =
        format!("Name: tensorflow\nDescription:\nVersion: 2\nLibs: -L{:?} -ltensorflow\n", prefix.join("lib"));
    fs::write(dir.path().join("tensorflow.pc"), package)?;
    let peer = || {
        let main = "use tensorflow_sys as _;\nfn main() {}";
        clean_build("tensorflow-sys = \"=0.24.0\"", main, &[("PKG_CONFIG_PATH", dir.path())])
    };
    let wheel = link_tests::tensorflow::provision::pinned()?;
    let dependency = format!(
        "tensorlink-sys = {{ path = {:?}, default-features = false, features = [\"tensorflow\"] }}",
        checkout()
    );
    let ours = || {
        let main = "fn main() { tensorlink_sys::tensorflow::report().unwrap(); }";
        clean_build(&dependency, main, &[("TENSORFLOW_DIR", &wheel)])
    };

    // The speed of a shared host drifts, so ours is built before and after the peer, and the times are averaged.
    let (before, peer, after) = (ours()?, peer()?, ours()?);
    let (measure, seconds) =
        ("Clean release build with only `tensorflow`, CPU time", before.cpu_seconds.midpoint(after.cpu_seconds));
    row(measure, "s", seconds, ("tensorflow-sys 0.24", peer.cpu_seconds), 0.5);
    Ok(())
}

pub fn build() -> Result<()> {
    let torch = provision::wheel(provision::PINNED_WHEEL)?.join("torch");
    let cost = |dependency: &str, main| clean_build(dependency, main, &[("LIBTORCH", &torch)]);
    let ours = |features: &str| {
        let dependency = format!("tensorlink-sys = {{ path = {:?}, features = [{features}] }}", checkout());
        cost(&dependency, "fn main() { tensorlink_sys::torch::report().unwrap(); }")
    };
    let builds = [("default features", "", 0.2, 0.3), ("`ops`, `jit` and `aoti`", r#""ops", "jit", "aoti""#, 0.5, 0.5)];
    let all_ours = || builds.iter().map(|(_, features, ..)| ours(features)).collect::<Result<Vec<_>>>();

    let stable = || {
        let features = r#"default-features = false, features = ["stable"]"#;
        let main = "fn main() { println!(\"{}\", unsafe { tensorlink_sys::stable::aoti_torch_abi_version() }) }";
        cost(&format!("tensorlink-sys = {{ path = {:?}, {features} }}", checkout()), main)
    };

    // The speed of a shared host drifts, so ours are built before and after the peer, and the times are averaged.
    let (stable_before, before) = (stable()?, all_ours()?);
    let peer = cost("torch-sys = \"=0.27.0\"", "use torch_sys as _;\nfn main() {}")?;
    let (stable_after, after) = (stable()?, all_ours()?);
    let default = ("default features", before[0].cpu_seconds.midpoint(after[0].cpu_seconds));
    let seconds = stable_before.cpu_seconds.midpoint(stable_after.cpu_seconds);
    row("Clean release build with only `stable`, CPU time", "s", seconds, default, 0.8);
    for ((name, _, time_limit, memory_limit), (before, after)) in builds.into_iter().zip(before.iter().zip(after)) {
        let measure = format!("Clean release build with {name}, CPU time");
        let seconds = before.cpu_seconds.midpoint(after.cpu_seconds);
        row(&measure, "s", seconds, ("torch-sys 0.27", peer.cpu_seconds), time_limit);
        let megabytes = before.megabytes.max(after.megabytes);
        row("Its largest process", "MB", megabytes, ("torch-sys 0.27", peer.megabytes), memory_limit);
    }
    Ok(())
}

/// A program on tch 0.27, with `tensorlink-tch` and without it.
pub fn build_tch() -> Result<()> {
    let torch = provision::wheel(provision::PINNED_WHEEL)?.join("torch");
    let (tch, main) = ("tch = \"=0.27.0\"", "fn main() { tch::Tensor::from(1).print() }");
    let peer = clean_build(tch, main, &[("LIBTORCH", &torch)])?;
    for (name, features, limit) in [("", r#""default""#, 1.35), (" but not `images`", r#""link""#, 1.)] {
        let path = checkout().join("crates/tch");
        let ours =
            format!("{tch}\ntensorlink-tch = {{ path = {path:?}, default-features = false, features = [{features}] }}");
        let ours = clean_build(&ours, &format!("use tensorlink_tch as _;\n{main}"), &[("LIBTORCH", &torch)])?;
        let measure = format!("Clean release build with `tensorlink-tch`{name}, CPU time");
        row(&measure, "s", ours.cpu_seconds, ("stock tch", peer.cpu_seconds), limit);
    }
    Ok(())
}
