//! Compiles a crate's own C++ against an install.

use super::compiler::{self, command_line, first_error, no_compiler, run};
use super::jobs::in_parallel;
use super::weak::WeakImports;
use super::{flags, probe};
use crate::cache::{Cache, digest};
use crate::{CxxSettings, Directives, Env, Error, Format, LinkPlan, Result, Target, files};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tensorlink_inspect::archive::Archive;

/// A crate's own C++ code, as a static library. It is optimised in every profile, so that one cached build serves all.
#[derive(Debug, Clone)]
pub struct Shim {
    name: String,
    /// A shim of generated code alone has none.
    source_dir: Option<PathBuf>,
    settings: CxxSettings,
    subject: String,
    stamp: String,
    /// In the order in which they were added, which is that of their objects in the archive.
    units: Vec<Unit>,
    is_self_contained: bool,
    weak_imports: Option<WeakImports>,
}

/// A compiler that has passed the test for the install's headers.
struct Compiler {
    tool: cc::Tool,
    /// The flags that undo those of the user's flags which do not fit the install.
    cures: Vec<String>,
    version: String,
}

impl Compiler {
    fn command(&self) -> Command {
        let mut command = self.tool.to_command();
        command.args(&self.cures);
        command
    }

    fn described(&self) -> String {
        format!("{} ({})", self.tool.path().display(), self.version)
    }
}

/// Code that is compiled to one object.
#[derive(Debug, Clone)]
struct Unit {
    source: Source,
    options: Options,
}

#[derive(Debug, Clone)]
enum Source {
    /// Files of the source folder.
    Files(Vec<PathBuf>),
    Generated(String),
}

/// How much a unit is optimised.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum OptLevel {
    /// For code whose own speed matters.
    O2,
    /// For code that only passes calls on. It is smaller, and compiles in less time.
    Os,
    /// For code whose speed does not matter at all. It is `-O1` for compilers other than g++.
    Og,
}

/// Flags that save g++ time, and do not change the code that it makes.
const QUICKER_GCC: [&str; 3] = [
    // Only messages about macros need this record, which takes a twentieth of the memory.
    "-ftrack-macro-expansion=0",
    // Most of what g++ makes of headers stays in use, so it collects garbage when its heap has grown by 220%, not by 100%.
    // The first collection still comes at 256 MB. With 300%, the largest unit needs more than 1 GB.
    "--param=ggc-min-expand=220",
    "--param=ggc-min-heapsize=81920",
];

#[derive(Debug, Clone, Copy)]
struct Options {
    level: OptLevel,
    includes_install: bool,
}

impl Options {
    fn flags(self, tool: &cc::Tool) -> Vec<OsString> {
        let level = match self.level {
            OptLevel::O2 => None,
            OptLevel::Os if !tool.is_like_msvc() => Some("-Os"),
            OptLevel::Og if tool.is_like_gnu() => Some("-Og"),
            // To MSVC, this option asks for small code.
            OptLevel::Os | OptLevel::Og => Some("-O1"),
        };
        // The standard headers of C++20 take twice as long to read.
        let standard = (!self.includes_install && !tool.is_like_msvc()).then_some("-std=c++17");
        let mut flags = Vec::new();
        flags.extend(level.map(OsString::from));
        flags.extend(standard.map(OsString::from));
        if !tool.is_like_msvc() {
            // A program would export its copy of each inline function that the library has too, and so keep it unused.
            flags.push("-fvisibility-inlines-hidden".into());
        }
        if tool.is_like_gnu() {
            flags.extend(QUICKER_GCC.map(OsString::from));
        }
        flags
    }
}

impl Shim {
    /// Makes a shim with no files yet. `subject` names the install in messages, and `stamp` must change when the install
    /// does, since it is part of the key of each cached object.
    pub(crate) fn new(
        name: &str,
        source_dir: Option<&Path>,
        settings: CxxSettings,
        subject: String,
        stamp: String,
    ) -> Self {
        Self {
            name: name.to_owned(),
            source_dir: source_dir.map(Path::to_owned),
            settings,
            subject,
            stamp,
            units: Vec::new(),
            is_self_contained: false,
            weak_imports: None,
        }
    }

    /// Adds a file of the source folder as a fully optimised translation unit, whose object is cached.
    pub fn unit(self, file: impl AsRef<Path>) -> Self {
        self.unit_of([file], OptLevel::O2)
    }

    /// Adds files as one translation unit, so that headers are read once. A link then takes all of them or none.
    pub fn unit_of(mut self, files: impl IntoIterator<Item: AsRef<Path>>, level: OptLevel) -> Self {
        let files: Vec<_> = files.into_iter().map(|file| file.as_ref().to_owned()).collect();
        if !files.is_empty() {
            self.units.push(Unit { source: Source::Files(files), options: Options { level, includes_install: true } });
        }
        self
    }

    /// Adds source text that the build script made. Its object is cached.
    pub fn generated(mut self, source: String) -> Self {
        let options = Options { level: OptLevel::O2, includes_install: true };
        self.units.push(Unit { source: Source::Generated(source), options });
        self
    }

    /// Adds generated C++17 that includes no header of the install, and whose speed does not matter. It compiles faster.
    pub fn generated_plain(mut self, source: String) -> Self {
        let options = Options { level: OptLevel::Og, includes_install: false };
        self.units.push(Unit { source: Source::Generated(source), options });
        self
    }

    /// Says that the code includes only files of its source folder, the install and the system. Its objects are then
    /// reused when the build script runs again, even without `TENSORLINK_CACHE_DIR`.
    pub fn self_contained(self) -> Self {
        Self { is_self_contained: true, ..self }
    }

    /// On Linux, makes those imports weak that pass `test`, and that one of the plan's `libraries` defines. Those are
    /// named as for `-l`. A program then starts even if a library lacks such a symbol, so the shim must check them itself.
    pub fn weak_imports(self, plan: &LinkPlan, libraries: &[&str], test: fn(&[u8]) -> bool) -> Self {
        let named = plan.loaded().iter().filter(|object| libraries.contains(&files::link_name(object.path())));
        let libraries: Vec<_> = named.filter(|object| object.format() == Format::Elf).cloned().collect();
        // A weak reference would not keep a library in the link.
        let except = plan.pins().iter().filter_map(|pin| Some(pin.anchor()?.to_owned())).collect();
        let weak_imports = (!libraries.is_empty()).then_some(WeakImports { libraries, test, except });
        Self { weak_imports, ..self }
    }

    /// Makes the archive in `OUT_DIR` and puts its folder on the search path. Fails if the compiler or archiver does.
    /// The crate links it with `#[link(name = "<name>", kind = "static")]`, which also exports it from a Rust dylib.
    pub fn compile(&self, env: &Env, directives: &mut Directives) -> Result<()> {
        let (archive, warnings) = self.archive(env)?;
        warnings.iter().for_each(|warning| directives.push("warning", warning));
        directives.hash_input(&archive)?;
        directives.link_search(archive.parent().unwrap_or(&archive))
    }

    /// Makes the archive in `OUT_DIR`. Returns its path, and the warnings about the user's flags.
    pub(crate) fn archive(&self, env: &Env) -> Result<(PathBuf, Vec<String>)> {
        let dir = env.out_dir()?.join(&self.name);
        let (mut build, objects) = self.objects(env, &dir)?;
        if let Some(weak) = &self.weak_imports {
            objects.iter().try_for_each(|object| weak.apply(object))?;
        }
        let warnings = self.flag_warnings(&build);
        build.objects(objects).try_compile(&self.name).map_err(|error| {
            Error::new("cannot make the shim's archive").with("reason", error).help("install binutils, or set AR")
        })?;
        Ok((dir.join(format!("lib{}.a", self.name)), warnings))
    }

    /// Compiles the code, and returns the symbols that it needs from elsewhere.
    pub(crate) fn imports(&self, env: &Env) -> Result<Vec<Vec<u8>>> {
        let (archive, mut names) = (Archive::open(self.archive(env)?.0)?, Vec::new());
        for member in archive.members() {
            let symbols = member.object()?.map(|object| object.symbols()).transpose()?.unwrap_or_default();
            names.extend(symbols.undefined.into_iter().map(<[u8]>::to_vec));
        }
        Ok(names)
    }

    /// Returns the shim as a shared library for Linux, with the install's symbols undefined and `needed` as a
    /// `DT_NEEDED` entry. Fails if the compiler or the linker does.
    pub fn link_shared(&self, env: &Env, needed: &str) -> Result<Vec<u8>> {
        let dir = env.out_dir()?.join(&self.name);
        let (build, objects) = self.objects(env, &dir)?;
        let tool = build.try_get_compiler().map_err(|error| no_compiler(&error))?;
        let [source, stub, shim] = ["needed.cpp", "needed.so", "shim.so"].map(|name| dir.join(name));
        files::write(&source, "")?;
        let (mut first, mut second) = (tool.to_command(), tool.to_command());
        first
            .args(["-shared", "-nostdlib", "-Xlinker", "-soname", "-Xlinker", needed])
            .arg(source)
            .arg("-o")
            .arg(&stub);
        second.args(["-shared", "-s", "-Wl,--gc-sections,--no-as-needed"]).args(objects).arg(stub);
        second.args(["-ldl", "-o"]).arg(&shim);
        for mut command in [first, second] {
            let output = run(&mut command)?;
            if !output.status.success() {
                return Err(Error::new("cannot link the shim")
                    .with("it said", first_error(&output))
                    .help("install binutils, and check CXX and CXXFLAGS"));
            }
        }
        fs::read(&shim).map_err(Error::io("read", &shim))
    }

    /// Compiles each unit into `dir`.
    fn objects(&self, env: &Env, dir: &Path) -> Result<(cc::Build, Vec<PathBuf>)> {
        files::reset_dir(dir)?;
        let build = self.build(env, dir)?;
        let compiler = self.check_compiler(&build, dir)?;
        let tool = &compiler.tool;

        let (cache, key) = (Cache::from_env(env)?, self.key(env, &compiler)?);
        let cache = if self.is_self_contained { cache.or_in(dir.with_extension("cache"))? } else { cache };
        let mut jobs = Vec::new();
        let source_dir = self.source_dir.clone().unwrap_or_default();
        for (index, Unit { source, options }) in self.units.iter().enumerate() {
            let files = match source {
                Source::Files(files) => files.iter().map(|file| source_dir.join(file)).collect(),
                Source::Generated(text) => {
                    let file = dir.join(format!("generated{index}.cpp"));
                    files::write(&file, text)?;
                    vec![file]
                }
            };
            let flags = options.flags(tool);
            jobs.push((format!("{key}{flags:?}{source:?}"), [flags, compiler::sources(tool, &files)].concat()));
        }
        let object = |index| dir.join(format!("unit{index}.o"));
        in_parallel(env, jobs.len(), |index| {
            let (key, arguments) = &jobs[index];
            cache.provide(key, &object(index), |object| self.compile_one(&compiler, arguments, object, dir))
        })?;
        Ok((build, (0..jobs.len()).map(object).collect()))
    }

    /// Returns the compiler's name and version, after a small test in `scratch_dir`. Fails if it is missing or too old.
    pub fn compiler(&self, env: &Env, scratch_dir: &Path) -> Result<String> {
        Ok(self.check_compiler(&self.build(env, scratch_dir)?, scratch_dir)?.version)
    }

    /// Returns a warning for each of the user's flags that the shim overrides, since other crates' C++ still gets it.
    pub fn overridden_flags(&self, env: &Env, scratch_dir: &Path) -> Result<Vec<String>> {
        Ok(self.flag_warnings(&self.build(env, scratch_dir)?))
    }

    fn flag_warnings(&self, build: &cc::Build) -> Vec<String> {
        let conflicts = build.try_get_compiler().map(|tool| flags::conflicts(&tool, &self.settings));
        let warning = |conflict: flags::Conflict| {
            let (flag, subject) = (conflict.flag, &self.subject);
            format!(
                "the flag {flag} in CXXFLAGS does not fit {subject}. This crate overrides it, but the C++ of other crates that use the library may fail with it"
            )
        };
        conflicts.unwrap_or_default().into_iter().filter(|conflict| conflict.is_harmful).map(warning).collect()
    }

    fn build(&self, env: &Env, dir: &Path) -> Result<cc::Build> {
        let triple = Target::from_env(env)?.triple;
        for name in ["CXX", "CXXFLAGS", "AR"] {
            let forms = [name.to_owned(), format!("{name}_{triple}"), format!("{name}_{}", triple.replace('-', "_"))];
            forms
                .into_iter()
                .chain([format!("HOST_{name}"), format!("TARGET_{name}")])
                .for_each(|form| env.watch_var(&form));
        }
        let mut build = cc::Build::new();
        build.target(&triple).host(env.given("HOST").unwrap_or(&triple)).out_dir(dir);
        build.opt_level(2).debug(false).pic(true).inherit_rustflags(false).define("NDEBUG", None);
        // Nobody would see warnings, and looking for them in large headers takes a tenth of the time.
        build.cargo_metadata(false).cargo_warnings(false).warnings(false);
        // With -I, the install's headers come before those of another install in CPATH or CXXFLAGS.
        self.settings.configure_with("-I", &mut build);
        Ok(build)
    }

    /// Returns the compiler. Fails if it is too old for the headers, or has a flag that does not fit them.
    fn check_compiler(&self, build: &cc::Build, dir: &Path) -> Result<Compiler> {
        let tool = build.try_get_compiler().map_err(|error| no_compiler(&error))?;
        let cures = flags::cures(&flags::conflicts(&tool, &self.settings), &self.subject)?;
        let version = compiler::version(&tool).map_err(|error| self.settings.explain_missing(error))?;
        let found = Compiler { version, cures, tool };
        let probe = dir.join("probe.cpp");
        files::write(&probe, probe::source(&self.settings))?;
        // Zig's compiler fails with -fsyntax-only.
        let object = compiler::object(&found.tool, &probe.with_extension("o"));
        let output = run(found.command().args(object).args(compiler::sources(&found.tool, &[probe])))?;
        if output.status.success() {
            return Ok(found);
        }
        compiler::check_room(&output, dir)?;
        let (cause, help) = probe::diagnose(&self.settings, &first_error(&output));
        Err(Error::new(cause)
            .with("compiler", found.described())
            .with("it said", first_error(&output))
            .with("library", &self.subject)
            .help(help))
    }

    /// Returns the cache key: everything that an object depends on, apart from the name of its source file.
    fn key(&self, env: &Env, found: &Compiler) -> Result<String> {
        let mut key = format!("shim\n{}\n{}\n{}", found.version, command_line(&found.command()), self.stamp);
        let Some(source_dir) = &self.source_dir else { return Ok(key) };
        env.watch_file(source_dir);
        let mut pending = vec![source_dir.clone()];
        while let Some(path) = pending.pop() {
            if path.is_dir() {
                pending.extend(files::entries(&path));
            } else {
                let content = fs::read(&path).map_err(Error::io("read", &path))?;
                key += &format!("{:?} {}\n", path.strip_prefix(source_dir), digest(&content));
            }
        }
        Ok(key)
    }

    fn compile_one(&self, found: &Compiler, arguments: &[OsString], object: &Path, dir: &Path) -> Result<()> {
        let mut command = found.command();
        if let Some(source_dir) = &self.source_dir {
            command.arg("-I").arg(source_dir);
        }
        command.args(compiler::object(&found.tool, object)).args(arguments);
        let output = run(&mut command)?;
        if output.status.success() {
            return Ok(());
        }
        compiler::check_room(&output, dir)?;
        let log = dir.join("compile.log");
        files::write(&log, [(command_line(&command) + "\n").as_bytes(), &output.stdout, &output.stderr].concat())?;
        Err(Error::new("the C++ shim does not compile against this install")
            .with("library", &self.subject)
            .with("compiler", found.described())
            .with("it said", first_error(&output))
            .with("log", log.display())
            .help("use a supported release with all its headers, or another compiler through CXX"))
    }
}
