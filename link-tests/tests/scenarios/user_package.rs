//! A package of a user's own, outside the checkout.

use crate::*;
use link_tests::neighbours::libraries;
use link_tests::tensorflow::provision as tensorflow;
use link_tests::workspace::checkout;
use std::fs;

pub struct Package {
    pub dir: tempfile::TempDir,
    pub project: Project,
}

impl Package {
    pub fn new(manifest: &str, files: &[(String, String)]) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let manifest = format!("[package]\nname = \"user\"\nedition = \"2024\"\n[dependencies]\n{manifest}");
        for (name, content) in files.iter().chain([&("Cargo.toml".to_owned(), manifest)]) {
            fs::create_dir_all(dir.path().join(name).parent().unwrap()).unwrap();
            fs::write(dir.path().join(name), content).unwrap();
        }
        // The same releases as the fixtures have, so that little is compiled again.
        fs::copy(checkout().join("link-tests/Cargo.lock"), dir.path().join("Cargo.lock")).unwrap();
        let project = Project::new(&wheel()).set("TENSORFLOW_DIR", tensorflow::pinned().unwrap());
        Self { dir, project: project.set("NEIGHBOUR_DIR", libraries().unwrap()) }
    }

    /// Builds the package without optimisation, and returns the folder of what it made.
    pub fn build(&self) -> PathBuf {
        let mut cargo = self.project.cargo("build");
        cargo.env("CARGO_PROFILE_DEV_DEBUG", "0").env("CARGO_INCREMENTAL", "0");
        process::stdout(cargo.current_dir(&self.dir)).unwrap();
        self.project.slot.target_dir().join("debug")
    }
}
