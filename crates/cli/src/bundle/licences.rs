//! Finds the licence files of libraries, using the records of the package managers that installed them.

use crate::process;
use serde_json::Value;
use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tensorlink_locate::files::{entries, name};

/// A package that installed libraries.
#[derive(Clone)]
struct Package {
    name: String,
    /// The folder in which its package manager keeps licence files.
    dir: PathBuf,
    /// The licence files that it installed elsewhere, each with its path from the folder of the packages.
    listed: Vec<(String, PathBuf)>,
}

impl Package {
    fn new(name: &str, dir: PathBuf) -> Self {
        Self { name: name.to_owned(), dir, listed: Vec::new() }
    }

    /// Returns the licence files of one of the package's libraries, each with the name that its copy gets.
    fn licences(&self, library: &Path) -> Vec<(String, PathBuf)> {
        let named = |file: PathBuf| {
            let below = file.strip_prefix(&self.dir).unwrap_or(&file);
            (below.strip_prefix("licenses").unwrap_or(below).to_string_lossy().into_owned(), file)
        };
        let is_above = |(_, file): &&(String, PathBuf)| file.parent().is_some_and(|dir| library.starts_with(dir));
        let beside = self.listed.iter().filter(is_above).cloned();
        files_in(&self.dir, false, 0).into_iter().map(named).chain(beside).collect()
    }
}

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
            nearby.filter(|dir| dir.components().count() > 2).map(|dir| Package::new(name(dir), dir.to_owned()));
        let mut packages = owner.into_iter().chain(nearby).map(|package| (package.licences(&real), package.name));
        let Some((files, package)) = packages.find(|(files, ..)| !files.is_empty()) else {
            unlicensed.push(*library);
            continue;
        };
        for (below, file) in files {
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
        let record = fs::read_to_string(info.join("RECORD")).unwrap_or_default();
        let files = record.lines().filter_map(|line| line.split(',').next());
        // TensorFlow's wheel has its notices beside its libraries.
        let is_listed = |file: &&str| {
            is_licence(&name(file.as_ref()).to_lowercase())
                && !file.contains("..")
                && !file.starts_with('/')
                && dir.join(file).is_file()
        };
        let listed = files.clone().filter(is_listed).map(|file| (file.to_owned(), dir.join(file))).collect();
        let package = Package { listed, ..Package::new(name(&info).trim_end_matches(".dist-info"), info.clone()) };
        files.for_each(|file| own(file, &package));
    }
    for path in entries(&dir.join("conda-meta")) {
        let Some(record) = fs::read(&path).ok().and_then(|text| serde_json::from_slice::<Value>(&text).ok()) else {
            continue;
        };
        // Conda keeps licence files only in its package cache.
        let unpacked = Path::new(record["extracted_package_dir"].as_str().unwrap_or("/nonexistent")).join("info");
        let package = Package::new(name(&path).trim_end_matches(".json"), unpacked);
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
    Some(Package::new(package, Path::new(dir).join(package)))
}
