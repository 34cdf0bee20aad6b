//! Records which files a bundle was written with, so that a later run can tell them from the user's files.

use super::contents::Contents;
use crate::fingerprint::fingerprint;
use crate::{Error, Result};
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Component, Path};

pub const FILE: &str = "tensorlink-bundle.json";
const MAX_SIZE: u64 = 16 << 20;

#[derive(Default, Clone)]
pub struct Manifest {
    /// The programs and plug-ins. Bundles of earlier releases name only the first.
    programs: Vec<String>,
    /// The parts that were left out.
    without: Vec<String>,
    pub is_stripped: bool,
    /// Each file's path, size and CRC-32. During a replacement, a path is listed with both its old and new contents.
    files: BTreeSet<(String, u64, u32)>,
}

/// Returns a parent of `name` that is a symbolic link or a file. Nothing is written or removed through such a parent.
fn obstacle<'a>(dir: &Path, name: &'a str) -> Option<&'a Path> {
    let mut parents = Path::new(name).ancestors().skip(1).filter(|parent| parent.file_name().is_some());
    parents.find(|parent| dir.join(parent).symlink_metadata().is_ok_and(|metadata| !metadata.is_dir()))
}

impl Manifest {
    pub fn of(dir: &Path, contents: &Contents, is_stripped: bool) -> Result<Self> {
        let entry = |name: &String| {
            fingerprint(&dir.join(name))
                .map(|(size, sum)| (name.clone(), size, sum))
                .map_err(Error::io("read", &dir.join(name)))
        };
        let files = contents.files.keys().map(entry).collect::<Result<_>>()?;
        Ok(Self { programs: contents.programs.clone(), without: contents.without.clone(), is_stripped, files })
    }

    /// Reads the manifest in `dir`. Returns an empty manifest if there is none.
    pub fn read(dir: &Path) -> Result<Self> {
        let path = dir.join(FILE);
        let Ok(metadata) = path.symlink_metadata() else { return Ok(Self::default()) };
        let entry = |file: &Value| {
            let name = file["path"]
                .as_str()
                .filter(|name| Path::new(name).components().all(|part| matches!(part, Component::Normal(_))))?;
            Some((name.to_owned(), file["size"].as_u64()?, file["crc32"].as_u64()?.try_into().ok()?))
        };
        let read = || {
            let text = std::io::read_to_string(File::open(&path).ok()?.take(MAX_SIZE)).ok()?;
            let value: Value = serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()?;
            let files =
                value["files"].as_array().filter(|_| value["format"] == 1)?.iter().map(entry).collect::<Option<_>>()?;
            let others = value["programs"].as_array().into_iter().flatten().skip(1);
            let names = [&value["program"]].into_iter().chain(others).map(|name| name.as_str().map(str::to_owned));
            Some(Self { programs: names.collect::<Option<_>>()?, files, ..Self::default() })
        };
        metadata.is_file().then(read).flatten().ok_or_else(|| {
            Error::new(format_args!("{} is damaged, or of a later format than 1", path.display()))
                .help("give --out a new folder")
        })
    }

    pub fn bytes(&self) -> u64 {
        self.files.iter().map(|(_, size, _)| size).sum()
    }

    /// Returns the size of a listed file.
    pub fn size_of(&self, name: &str) -> u64 {
        self.files.iter().find(|(own, ..)| own == name).map_or(0, |(_, size, _)| *size)
    }

    fn lists(&self, name: &str) -> bool {
        self.files.range((name.to_owned(), 0, 0)..).next().is_some_and(|(own, ..)| own == name)
    }

    /// Returns whether the manifest lists the file, and the file is unchanged since it was written.
    fn owns(&self, dir: &Path, name: &str) -> bool {
        self.lists(name)
            && obstacle(dir, name).is_none()
            && fingerprint(&dir.join(name)).is_ok_and(|(size, sum)| self.files.contains(&(name.to_owned(), size, sum)))
    }

    /// Fails if the bundle has a program that is not among these, since it would be lost.
    pub fn check_programs(&self, dir: &Path, programs: &[String]) -> Result<()> {
        let is_there = |name: &&String| dir.join(name).symlink_metadata().is_ok();
        let Some(lost) = self.programs.iter().filter(is_there).find(|name| !programs.contains(name)) else {
            return Ok(());
        };
        Err(Error::new(format_args!("{} holds the bundle of {lost}", dir.display()))
            .help("name that program too, delete it from the folder, or give --out another folder"))
    }

    /// Fails if writing `names` would replace anything other than the manifest's own unchanged files.
    pub fn check_room<'a>(&self, dir: &Path, mut names: impl Iterator<Item = &'a String>) -> Result<()> {
        let foreign = |name: &'a String| {
            obstacle(dir, name).or_else(|| {
                (dir.join(name).symlink_metadata().is_ok() && !self.owns(dir, name)).then_some(Path::new(name))
            })
        };
        names.find_map(foreign).map_or(Ok(()), |name| {
            Err(Error::new(format_args!(
                "{} is in the way, and is not as this command wrote it",
                dir.join(name).display()
            ))
            .with("folder", "is as it was")
            .help("move that away, or give --out another folder"))
        })
    }

    /// Moves the listed files from `staging` to `dir`. Removes the files that only `old` lists, and returns them.
    pub fn replace(&self, old: &Self, staging: &Path, dir: &Path) -> Result<Vec<String>> {
        let mut removed = Vec::new();
        // List both the old and the new files first, so that the next run recognizes them if this one is interrupted.
        Self { files: &self.files | &old.files, ..self.clone() }.write(staging, dir)?;
        for (name, ..) in &self.files {
            let path = dir.join(name);
            fs::create_dir_all(path.parent().unwrap_or(dir))
                .and_then(|()| fs::rename(staging.join(name), &path))
                .map_err(Error::io("write", &path))?;
        }
        for (name, ..) in old.files.iter().filter(|(name, ..)| !self.lists(name) && old.owns(dir, name)) {
            fs::remove_file(dir.join(name)).map_err(Error::io("remove", &dir.join(name)))?;
            removed.push(name.clone());
            let parents = Path::new(name).ancestors().skip(1).filter(|parent| parent.file_name().is_some());
            parents.for_each(|parent| drop(fs::remove_dir(dir.join(parent))));
        }
        self.write(staging, dir).map(|()| removed)
    }

    fn write(&self, staging: &Path, dir: &Path) -> Result<()> {
        let files: Value =
            self.files.iter().map(|(path, size, sum)| json!({"path": path, "size": size, "crc32": sum})).collect();
        let manifest = json!({
            "format": 1,
            "program": self.programs.first(),
            "programs": self.programs,
            "without": self.without,
            "stripped": self.is_stripped,
            "files": files,
        });
        let path = dir.join(FILE);
        fs::write(staging.join(FILE), format!("{manifest:#}\n"))
            .and_then(|()| fs::rename(staging.join(FILE), &path))
            .map_err(Error::io("write", &path))
    }
}
