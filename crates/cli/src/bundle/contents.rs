//! Decides which files a bundle contains, and where each one comes from.

use super::licences;
use crate::finding::Finding;
use crate::framework::Framework;
use crate::verify::Linked;
use crate::verify::program::{Program, is_driver};
use crate::{Error, Result};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use tensorlink_inspect::Format;
use tensorlink_locate::Version;
use tensorlink_locate::files::{entries, name};

#[derive(Debug, PartialEq, Eq)]
pub enum Content {
    Program,
    /// A shared library, identified by its index in the program's graph.
    Library(usize),
    /// A symbolic link to the named library.
    Link(String),
    Copy(PathBuf),
    Text(String),
}

pub struct Contents {
    pub program: String,
    /// The bundle's files, keyed by their paths in the bundle.
    pub files: BTreeMap<String, Content>,
}

/// Returns the libraries to bundle: those that the program reaches without going through a system library or a driver.
pub fn shipped(program: &Program) -> Vec<usize> {
    let (mut shipped, mut pending) = (BTreeSet::new(), vec![0]);
    while let Some(user) = pending.pop() {
        let needed = program.object(user).needed().iter().filter_map(|name| program.graph.position(name));
        let opened =
            (0..program.graph.loaded.len()).filter(|index| program.graph.loaded[*index].needed_by == Some(user));
        let is_own = |index: &usize| !program.is_system(*index) && !is_driver(name(program.object(*index).path()));
        pending.extend(needed.chain(opened).filter(is_own).filter(|index| *index != 0 && shipped.insert(*index)));
    }
    shipped.into_iter().collect()
}

impl Contents {
    /// `data` has the files and folders that the libraries read, each with its path from the libraries' folder.
    pub fn of(
        program: &Program,
        linked: &[Linked],
        data: &[(&str, PathBuf)],
        findings: &mut Vec<Finding>,
    ) -> Result<Self> {
        let own_name = name(&program.path).to_owned();
        if ["", "lib", "licenses", "build-version", super::manifest::FILE].contains(&own_name.as_str())
            || data.iter().any(|(path, _)| path.starts_with(&format!("../{own_name}/")))
        {
            let cause =
                format!("a bundle cannot hold a program named {:?}", program.path.file_name().unwrap_or_default());
            return Err(Error::new(cause).help("copy it to another name first"));
        }
        let is_usual =
            |loader: &&str| ["/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/"].iter().any(|dir| loader.starts_with(dir));
        if let Some(loader) = program.file().interpreter().filter(|loader| !is_usual(loader)) {
            return Err(Error::new("the program has a loader of its own, which other machines lack")
                .with("loader", loader)
                .help("link it against the system's glibc; or give a copy the usual loader, with patchelf --set-interpreter"));
        }
        let mut contents = Self { files: BTreeMap::from([(own_name.clone(), Content::Program)]), program: own_name };
        let libraries = shipped(program);
        for &index in &libraries {
            let library = &program.graph.loaded[index];
            // Another library may need this one by its SONAME, which the loader matches even with no such file.
            let soname = library.object.soname().filter(|soname| !soname.contains('/'));
            let names = library.names.iter().map(|needed| name(Path::new(needed))).chain(soname);
            // Windows ignores case in file names, so one name is enough.
            let most = if program.format() == Format::Pe { 1 } else { usize::MAX };
            let mut names = names.filter(|name| !matches!(*name, "" | "." | "..")).take(most);
            let first = names.next().unwrap_or_default();
            contents.add(program, first, Content::Library(index), index)?;
            names
                .filter(|other| *other != first)
                .try_for_each(|other| contents.add(program, other, Content::Link(first.to_owned()), index))?;
        }

        for (path, source) in data {
            contents.add_tree(path.strip_prefix("../").map_or_else(|| format!("lib/{path}"), str::to_owned), source, 0);
        }

        let mut paths: Vec<_> = libraries.iter().map(|index| program.object(*index).path()).collect();
        paths.extend(data.iter().map(|(_, source)| source.as_path()).filter(|source| source.is_file()));
        let (found, unlicensed) = licences::find(&paths);
        contents.files.extend(found.into_iter().map(|(name, path)| (format!("licenses/{name}"), Content::Copy(path))));
        if !unlicensed.is_empty() {
            let error = Error::new(format_args!("no licence file was found for {} of the libraries", unlicensed.len()));
            let error = error.with_each("library", unlicensed.iter().take(8).map(|path| path.display()));
            let help = "unless they are your own, add their licences before you ship the folder";
            findings.push(Finding::warning("no-licence", error.help(help)));
        }
        let torch = linked.iter().find(|one| one.library == Framework::Torch);
        if torch.is_some_and(|torch| torch.is_static) {
            let error = Error::new("libtorch is linked statically: add its licence, and those of its parts, yourself");
            findings.push(Finding::warning("no-licence", error));
        }
        // Write `build-version` as the official zip does, so that `verify` can name the release.
        let version = torch.filter(|torch| !torch.is_static).and_then(|torch| torch.version.as_ref());
        contents
            .files
            .extend(version.map(|version| ("build-version".to_owned(), Content::Text(format!("{version}\n")))));
        Ok(contents)
    }

    fn add_tree(&mut self, path: String, source: &Path, depth: usize) {
        /// This limit ends a loop of symbolic links.
        const MAX_DEPTH: usize = 8;
        if source.is_file() {
            self.files.insert(path, Content::Copy(source.to_owned()));
        } else if depth < MAX_DEPTH {
            entries(source).iter().for_each(|entry| self.add_tree(format!("{path}/{}", name(entry)), entry, depth + 1));
        }
    }

    fn add(&mut self, program: &Program, name: &str, content: Content, index: usize) -> Result<()> {
        let path = if program.format() == Format::Pe { name.to_owned() } else { format!("lib/{name}") };
        if self.files.get(&path).is_some_and(|other| *other != content) {
            return Err(Error::new(format_args!(
                "two different libraries are named {name}, and one folder cannot hold both"
            ))
            .with("second", program.object(index).path().display())
            .help("link the program against only one of them; `cargo tensorlink verify` shows who needs which"));
        }
        self.files.insert(path, content);
        Ok(())
    }
}

/// Returns the newest glibc release that any file of the bundle requires.
pub fn glibc_needed(program: &Program) -> Option<(u32, u32)> {
    let needs = shipped(program).into_iter().chain([0]).flat_map(|index| program.object(index).version_needs());
    let release = |version: &str| match version.strip_prefix("GLIBC_")? {
        "ABI_DT_RELR" => Some((2, 36)),
        number => Some(Version::parse(number)?.series()),
    };
    needs.filter_map(|need| release(&need.version)).max()
}
