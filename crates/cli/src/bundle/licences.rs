//! Finds the licence files of libraries, using the records of the package managers that installed them.

use crate::process;
use serde_json::Value;
use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tensorlink_locate::files::{entries, name};

/// A package's name, and the folder that contains its licence files.
type Package = (String, PathBuf);

/// A map from the path of a shared library to the package that installed it.
type Owners = HashMap<PathBuf, Package>;

/// Returns the licence files, keyed by `<package>/<name>`, and the libraries for which none was found.
pub fn find<'a>(libraries: &[&'a Path]) -> (BTreeMap<String, PathBuf>, Vec<&'a Path>) {
    let (mut found, mut unlicensed, mut records) = (BTreeMap::new(), Vec::new(), HashMap::new());
    for library in libraries {
        let real = library.canonicalize().unwrap_or_else(|_| library.into());
        let mut recorded =
            |dir: &Path| records.entry(dir.to_owned()).or_insert_with(|| owners(dir)).get(&real).cloned();
        let owner = real.ancestors().skip(1).take(6).find_map(&mut recorded).or_else(|| of_system(&real));
        // An unpacked archive has its licence files beside the library, or one folder up.
        // If a package owns the library, those files are ignored, since they may belong to another package.
        let nearby = real.ancestors().skip(1).take(if owner.is_some() { 0 } else { 2 });
        let nearby =
            nearby.filter(|dir| dir.components().count() > 2).map(|dir| (name(dir).to_owned(), dir.to_owned()));
        let mut packages =
            owner.into_iter().chain(nearby).map(|(package, dir)| (files_in(&dir, false, 0), package, dir));
        let Some((files, package, dir)) = packages.find(|(files, ..)| !files.is_empty()) else {
            unlicensed.push(*library);
            continue;
        };
        for file in files {
            let below = file.strip_prefix(&dir).unwrap_or(&file);
            let below = below.strip_prefix("licenses").unwrap_or(below).to_string_lossy().into_owned();
            // Two unpacked archives may have the same folder name, so add a number when names collide.
            let numbered = (2..).map(|count| format!("{package}-{count}/{below}"));
            let mut names = [format!("{package}/{below}")].into_iter().chain(numbered);
            let free = names.find(|name| found.get(name).is_none_or(|other| *other == file)).unwrap_or_default();
            found.insert(free, file);
        }
    }
    (found, unlicensed)
}

/// Returns whether a lower-case name is a licence file's: `license-mit` is, but `license.key` is not.
fn is_licence(name: &str) -> bool {
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let first = stem.split(['-', '.']).next().unwrap_or_default();
    let words = "license licence licenses copying copying3 copyright notice notices eula";
    let mut words = words.split(' ').chain(["third_party_notices", "third_party_tf_c_licenses"]);
    words.any(|word| word == first) && matches!(extension, "" | "txt" | "md" | "rst" | "lib" | "lesser" | "runtime")
}

/// Returns the licence files in a folder, and every file under its `licenses` subfolder.
fn files_in(dir: &Path, takes_all: bool, depth: usize) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for path in entries(dir) {
        let word = name(&path).to_lowercase();
        if (takes_all || is_licence(&word)) && path.is_file() {
            files.push(path);
        } else if (takes_all || word == "licenses") && depth < 12 && !path.is_symlink() {
            files.extend(files_in(&path, true, depth + 1));
        }
    }
    files
}

/// Reads the package records in a `site-packages` folder or a conda prefix.
fn owners(dir: &Path) -> Owners {
    let mut owners = Owners::new();
    let mut own = |file: &str, package: &Package| {
        owners.extend(
            [".so", ".dll", ".dylib"].iter().any(|kind| file.contains(kind)).then(|| (dir.join(file), package.clone())),
        )
    };
    for info in entries(dir).into_iter().filter(|path| name(path).ends_with(".dist-info")) {
        let package = (name(&info).trim_end_matches(".dist-info").to_owned(), info.clone());
        let record = fs::read_to_string(info.join("RECORD")).unwrap_or_default();
        record.lines().filter_map(|line| line.split(',').next()).for_each(|file| own(file, &package));
    }
    for path in entries(&dir.join("conda-meta")) {
        let Some(record) = fs::read(&path).ok().and_then(|text| serde_json::from_slice::<Value>(&text).ok()) else {
            continue;
        };
        // Conda keeps licence files only in its package cache.
        let unpacked = Path::new(record["extracted_package_dir"].as_str().unwrap_or("/nonexistent")).join("info");
        let package = (name(&path).trim_end_matches(".json").to_owned(), unpacked);
        record["files"].as_array().into_iter().flatten().filter_map(Value::as_str).for_each(|file| own(file, &package));
    }
    owners
}

/// Returns the dpkg or rpm package that owns a file.
fn of_system(real: &Path) -> Option<Package> {
    let below = real.strip_prefix("/usr").ok()?;
    let ask = |program, arguments: &[&str], path: &Path| {
        process::stdout(Command::new(program).args(arguments).arg(path)).ok()
    };
    // dpkg may have recorded a file in /usr/lib under its /lib path.
    let by_dpkg = ask("dpkg-query", &["--search"], real)
        .or_else(|| ask("dpkg-query", &["--search"], &Path::new("/").join(below)));
    let (said, dir) = by_dpkg
        .map(|said| (said, "/usr/share/doc"))
        .or_else(|| Some((ask("rpm", &["-qf", "--qf", "%{NAME}"], real)?, "/usr/share/licenses")))?;
    let package = said.lines().find(|line| !line.starts_with("diversion"))?.split([':', ',']).next()?;
    Some((package.to_owned(), Path::new(dir).join(package)))
}
