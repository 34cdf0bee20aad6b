//! Decides which files a bundle contains, and where each one comes from.

use super::omission::Omission;
use super::stub::Stub;
use super::{Member, left_out, licences};
use crate::finding::Finding;
use crate::framework::Framework;
use crate::verify::program::{Program, is_driver};
use crate::{Error, Result};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use tensorlink_inspect::{Format, SharedObject};
use tensorlink_locate::Version;
use tensorlink_locate::files::{entries, name};

#[derive(Debug, Clone)]
pub enum Content {
    /// One of the named programs or plug-ins.
    Program(Rc<SharedObject>),
    Library(Rc<SharedObject>),
    /// What takes the place of a library that is left out.
    Stub(Stub),
    /// A symbolic link to the named library.
    Link(String),
    Copy(PathBuf),
    Text(String),
}

impl Content {
    /// Returns the file that this is a copy of.
    pub fn source(&self) -> Option<&Path> {
        match self {
            Self::Program(object) | Self::Library(object) => Some(object.path()),
            Self::Copy(path) => Some(path),
            Self::Stub(_) | Self::Link(_) | Self::Text(_) => None,
        }
    }

    /// Returns the library that this is, or takes the place of.
    fn original(&self) -> Option<&SharedObject> {
        match self {
            Self::Library(object) => Some(object),
            Self::Stub(stub) => Some(&stub.original),
            _ => None,
        }
    }
}

#[derive(Default)]
pub struct Contents {
    /// The names of the programs and plug-ins, in the order given.
    pub programs: Vec<String>,
    /// The names of the parts that are left out.
    pub without: Vec<String>,
    /// The bundle's files, keyed by their paths in the bundle.
    pub files: BTreeMap<String, Content>,
}

/// Returns the libraries that a program reaches without going through a system library, a driver, or one that is left
/// out. Those that are left out are themselves among them.
pub fn shipped(program: &Program, is_left_out: &dyn Fn(&SharedObject) -> bool) -> Vec<usize> {
    let (mut shipped, mut pending) = (BTreeSet::new(), vec![0]);
    while let Some(user) = pending.pop() {
        if user != 0 && is_left_out(program.object(user)) {
            continue;
        }
        let needed = program.object(user).needed().iter().filter_map(|name| program.graph.position(name));
        let opened =
            (0..program.graph.loaded.len()).filter(|index| program.graph.loaded[*index].needed_by == Some(user));
        let is_own = |index: &usize| !program.is_system(*index) && !is_driver(name(program.object(*index).path()));
        pending.extend(needed.chain(opened).filter(is_own).filter(|index| *index != 0 && shipped.insert(*index)));
    }
    shipped.into_iter().collect()
}

impl Contents {
    pub fn of(members: &[Member], omission: &Omission, findings: &mut Vec<Finding>) -> Result<Self> {
        let mut contents = Self::default();
        let mut without = BTreeSet::new();
        for member in members {
            let program = &member.program;
            contents.add_program(member, members)?;
            for index in shipped(program, &|object| omission.covers(object)) {
                let object = &program.graph.loaded[index].object;
                let content = match omission.stub_for(object, members)? {
                    Some(stub) => Content::Stub(stub),
                    None => Content::Library(object.clone()),
                };
                contents.add_library(program, index, content)?;
                without.extend(omission.parts_covering(object).map(|part| part.name.to_owned()));
            }
            // The stubs of a program that is itself in a bundle are copied like any library.
            without.extend(left_out::of(program));
            for (path, source) in &member.data {
                let path = path.strip_prefix("../").map_or_else(|| format!("lib/{path}"), str::to_owned);
                contents.add_tree(path, source, 0);
            }
        }

        contents.without = without.into_iter().collect();
        if !contents.without.is_empty() {
            contents.files.insert(format!("lib/{}", left_out::FILE), Content::Text(left_out::text(&contents.without)));
        }
        contents.add_licences(members, findings);
        // Write `build-version` as the official zip does, so that `verify` can name the release.
        let mut linked = members.iter().flat_map(|member| &member.linked);
        let torch = linked.find(|one| one.library == Framework::Torch && !one.is_static);
        if let Some(version) = torch.and_then(|torch| torch.version.as_ref()) {
            contents.files.insert("build-version".to_owned(), Content::Text(format!("{version}\n")));
        }
        Ok(contents)
    }

    fn add_program(&mut self, member: &Member, all: &[Member]) -> Result<()> {
        let (program, first) = (&member.program, &all[0].program);
        let own_name = name(&program.path).to_owned();
        let mut data = all.iter().flat_map(|member| &member.data);
        if ["", "lib", "licenses", "build-version", super::manifest::FILE].contains(&own_name.as_str())
            || data.any(|(path, _)| path.starts_with(&format!("../{own_name}/")))
        {
            let cause =
                format!("a bundle cannot hold a program named {:?}", program.path.file_name().unwrap_or_default());
            return Err(Error::new(cause).help("copy it to another name first"));
        }
        if self.files.contains_key(&own_name) {
            return Err(Error::new(format_args!("two of the bundle's files are named {own_name}"))
                .help("name each file once, or copy one to another name first"));
        }
        if (program.format(), program.file().arch()) != (first.format(), first.file().arch()) {
            return Err(Error::new("the files are for different systems")
                .with_each(
                    "file",
                    [first, program].map(|one| format!("{}, for {}", one.path.display(), one.target().1.display())),
                )
                .help("make a bundle for each system"));
        }
        let is_usual =
            |loader: &&str| ["/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/"].iter().any(|dir| loader.starts_with(dir));
        if let Some(loader) = program.file().interpreter().filter(|loader| !is_usual(loader)) {
            return Err(Error::new("the program has a loader of its own, which other machines lack")
                .with("loader", loader)
                .help("link it against the system's glibc; or give a copy the usual loader, with patchelf --set-interpreter"));
        }
        self.files.insert(own_name.clone(), Content::Program(program.graph.loaded[0].object.clone()));
        self.programs.push(own_name);
        Ok(())
    }

    /// Adds a library under each name by which the program needs it.
    fn add_library(&mut self, program: &Program, index: usize, content: Content) -> Result<()> {
        let library = &program.graph.loaded[index];
        // Another library may need this one by its SONAME, which the loader matches even with no such file.
        let soname = library.object.soname().filter(|soname| !soname.contains('/'));
        let names = library.names.iter().map(|needed| name(Path::new(needed))).chain(soname);
        // Windows ignores case in file names, so one name is enough.
        let (folder, most) = if program.format() == Format::Pe { ("", 1) } else { ("lib/", usize::MAX) };

        let is_same = |other: &Content| {
            other.original().is_some_and(|other| other.is(&library.object) || other.path() == library.object.path())
        };
        let mut stored =
            self.files.iter().find(|(_, other)| is_same(other)).map(|(path, _)| path[folder.len()..].to_owned());
        for name in names.filter(|name| !matches!(*name, "" | "." | "..")).take(most) {
            let first = stored.get_or_insert_with(|| name.to_owned());
            let new = if first == name { content.clone() } else { Content::Link(first.clone()) };
            let there = self.files.entry(format!("{folder}{name}")).or_insert(new);
            if !is_same(there) && !matches!(there, Content::Link(target) if target == first) {
                let cause = format!("two different libraries are named {name}, and one folder cannot hold both");
                return Err(Error::new(cause)
                    .with_each("first", there.original().map(|first| first.path().display()))
                    .with("second", library.object.path().display())
                    .help(
                        "link every program against only one of them; `cargo tensorlink verify` shows who needs which",
                    ));
            }
        }
        Ok(())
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

    fn add_licences(&mut self, members: &[Member], findings: &mut Vec<Finding>) {
        let libraries = self.files.values().filter(|content| matches!(content, Content::Library(_)));
        let data = members.iter().flat_map(|member| &member.data).map(|(_, source)| source.as_path());
        let paths: Vec<_> =
            libraries.filter_map(Content::source).chain(data.filter(|source| source.is_file())).collect();
        let (found, unlicensed) = licences::find(&paths);
        if !unlicensed.is_empty() {
            let error = Error::new(format_args!("no licence file was found for {} of the libraries", unlicensed.len()));
            let error = error.with_each("library", unlicensed.iter().take(8).map(|path| path.display()));
            let help = "unless they are your own, add their licences before you ship the folder";
            findings.push(Finding::warning("no-licence", error.help(help)));
        }
        self.files.extend(found.into_iter().map(|(name, path)| (format!("licenses/{name}"), Content::Copy(path))));

        if members.iter().flat_map(|member| &member.linked).any(|one| one.library == Framework::Torch && one.is_static)
        {
            let error = Error::new("libtorch is linked statically: add its licence, and those of its parts, yourself");
            findings.push(Finding::warning("no-licence", error));
        }
    }

    /// Returns the programs and the libraries that are shipped whole, each with its path in the bundle.
    pub fn objects(&self) -> impl Iterator<Item = (&str, &SharedObject)> {
        self.files.iter().filter_map(|(path, content)| match content {
            Content::Program(object) | Content::Library(object) => Some((path.as_str(), &**object)),
            _ => None,
        })
    }

    /// Returns the newest glibc release that any file of the bundle requires.
    pub fn glibc_needed(&self) -> Option<(u32, u32)> {
        let release = |version: &str| match version.strip_prefix("GLIBC_")? {
            "ABI_DT_RELR" => Some((2, 36)),
            number => Some(Version::parse(number)?.series()),
        };
        self.objects().flat_map(|(_, object)| object.version_needs()).filter_map(|need| release(&need.version)).max()
    }
}
