//! The crate as users get it: from a package and from git, in a project outside the checkout.

use crate::*;
use link_tests::workspace::{checkout, fixture};
use std::fs;

/// Copies the files that git would commit, and commits them in a new repository.
pub fn copy_checkout(to: &Path) {
    let git = |dir: &Path, args: &[&str]| process::stdout(Command::new("git").current_dir(dir).args(args)).unwrap();
    for file in
        git(&checkout(), &["ls-files", "-z", "--cached", "--others", "--exclude-standard"]).split_terminator('\0')
    {
        if checkout().join(file).exists() {
            fs::create_dir_all(to.join(file).parent().unwrap()).unwrap();
            fs::copy(checkout().join(file), to.join(file)).unwrap();
        }
    }
    git(to, &["init", "--quiet"]);
    git(to, &["add", "--all"]);
    git(
        to,
        &[
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.com",
            "-c",
            "commit.gpgsign=false",
            "commit",
            "--quiet",
            "-m",
            "Copy",
        ],
    );
}

/// Installs a program with these dependencies, deletes its target folder, and runs it.
fn install_and_run(dir: &Path, dependencies: &str) {
    let app = dir.join("app");
    fs::create_dir_all(app.join("src")).unwrap();
    fs::write(
        app.join("Cargo.toml"),
        format!("[package]\nname = \"app\"\nedition = \"2024\"\n[dependencies]\n{dependencies}"),
    )
    .unwrap();
    fs::write(app.join("src/main.rs"), "mod observe;\nfn main() { observe::observe() }").unwrap();
    fs::copy(fixture("common/observe.rs"), app.join("src/observe.rs")).unwrap();

    let mut cargo = Project::new(&wheel()).cargo("install");
    process::stdout(cargo.current_dir(&app).env_remove("CARGO_TARGET_DIR").args([
        "--path",
        ".",
        "--root",
        "../installed",
    ]))
    .unwrap();
    fs::remove_dir_all(app.join("target")).unwrap();
    assert_facts(&mut alone(&dir.join("installed/bin/app")), &HAS_CUDA);
}

/// Packs the workspace and unpacks each crate into `dir`. Gives the table that makes cargo take those for the registry's.
fn unpacked_packages(dir: &Path) -> String {
    let mut cargo = Project::new(&wheel()).cargo("package");
    cargo.current_dir(checkout()).args(["--workspace", "--allow-dirty", "--no-verify"]).env("CARGO_TARGET_DIR", dir);
    process::stdout(&mut cargo).unwrap();

    let mut patches = String::from("[patch.crates-io]\n");
    for package in fs::read_dir(dir.join("package")).unwrap().map(|entry| entry.unwrap().path()) {
        if package.extension().is_some_and(|extension| extension == "crate") {
            process::stdout(Command::new("tar").arg("-xf").arg(&package).current_dir(dir)).unwrap();
            let folder = package.file_stem().unwrap().to_str().unwrap();
            patches += &format!("{} = {{ path = {:?} }}\n", folder.rsplit_once('-').unwrap().0, dir.join(folder));
        }
    }
    patches
}

#[test]
fn installed_from_the_packages() {
    let dir = tempfile::tempdir().unwrap();
    install_and_run(dir.path(), &format!("tensorlink-sys = \"0\"\n{}", unpacked_packages(dir.path())));
}

#[test]
#[ignore = "ci/full runs it"]
fn the_cli_installs_from_its_package_and_from_git_with_no_tensor_library() {
    let dir = tempfile::tempdir().unwrap();
    let dir = dir.path();
    fs::write(dir.join("patches.toml"), unpacked_packages(dir)).unwrap();
    let package = fs::read_dir(dir)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .find(|path| text(path).contains("/cargo-tensorlink-"));
    let (package, repository) = (package.unwrap(), link_tests::workspace::cache().unwrap().join("work/cli-from-git"));
    link_tests::workspace::reset_dir(&repository).unwrap();
    copy_checkout(&repository);
    let url = format!("file://{}", repository.display());
    for source in [["--config=patches.toml", "--path", text(&package)], ["cargo-tensorlink", "--git", &url]] {
        let mut install = Project::new("/absent".as_ref()).cargo("install");
        install
            .args(source)
            .args(["--debug", "--force", "--root=."])
            .current_dir(dir)
            .env("CARGO_TARGET_DIR", dir.join("target"));
        process::stdout(&mut install).unwrap();
        let mut verify = Command::new(dir.join("bin/cargo-tensorlink"));
        verify
            .args(["verify", text(&wheel().join("lib/libtorch_cuda.so")), "--require=cuda", "--run"])
            .current_dir(dir);
        assert_says(verify, 0, &["seen running"]);
    }
}

#[test]
#[ignore = "slow: ci/full runs it"]
fn installed_from_git() {
    // A fixed place, so that cargo's own store gets one clone and not one for each run.
    let dir = link_tests::workspace::cache().unwrap().join("work/from-git");
    link_tests::workspace::reset_dir(&dir).unwrap();
    copy_checkout(&dir.join("repository"));
    install_and_run(&dir, &format!("tensorlink-sys = {{ git = \"file://{}/repository\" }}", dir.display()));
}
