//! The choice of an install by a running program. It reads files, and loads nothing.

mod tensorflow;
mod torch;

pub use torch::Fit;

use crate::backend::Backend;
use crate::search::{Candidate, Library, Place, Search};
use crate::shared::{chain, link_name, soname};
use crate::target::Target;
use crate::{Env, Error, Result, vars};
use std::collections::HashSet;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use tensorlink_inspect::SharedObject;
use tensorlink_inspect::loader::{Graph, Loader, Rule};

/// What the program asks for, and what it has so far.
pub struct Request<'a> {
    pub env: &'a Env,
    /// Searched first.
    pub folders: &'a [PathBuf],
    pub program_dir: Option<&'a Path>,
    /// The shared libraries of this process.
    pub loaded: &'a [PathBuf],
    /// Whether CUDA must be there. Otherwise it is not opened, where it can be left out.
    pub needs_cuda: bool,
    /// The major release of the newest CUDA that the driver runs, if a build for a later one is to be passed over.
    pub driver: Option<u32>,
    pub trace: &'a dyn Fn(&str),
}

/// What to load.
pub struct Plan {
    /// The library that has the API.
    pub main: PathBuf,
    /// Its SONAME.
    pub soname: String,
    pub source: String,
    pub version: String,
    pub variant: String,
    pub installed: Vec<Backend>,
    /// Those that will be registered.
    pub backends: Vec<Backend>,
    /// The files to open, each after those that it needs.
    pub files: Vec<PathBuf>,
    /// Each install that came first, and why it lost.
    pub passed_over: Vec<String>,
}

/// An install, as far as loading it takes.
trait Loadable: Library {
    /// The names, without `lib`, by which a copy that is in the process is known. The main library comes first.
    const CORE: &[&str];
    const SETTINGS: &[&str];
    /// The library that has the API.
    fn main(&self) -> &Path;
    fn release(&self) -> (String, &str);
    fn backends(&self) -> &[Backend];
    /// Its libraries, each before those that it needs.
    fn files(&self, with_cuda: bool) -> Vec<PathBuf>;
    /// The folders in which it may have other libraries.
    fn dirs(&self) -> Vec<PathBuf>;
    /// The backends that these of its files register.
    fn registers(&self, files: &[PathBuf]) -> Vec<Backend>;
}

/// Why an install does not suit the program, apart from its backends; before and after its needs are followed.
type Check<'a, L> = &'a dyn Fn(&L, Option<&Graph>) -> Result<()>;

impl Request<'_> {
    /// The libtorch to load, for a shim that needs `fit`.
    pub fn torch(&self, fit: &Fit) -> Result<Plan> {
        self.choose(&torch::places(), &|install, graph| fit.check(install, graph))
    }

    /// The TensorFlow to load.
    pub fn tensorflow(&self) -> Result<Plan> {
        self.choose(&crate::tensorflow::locate::places(), &|_, _| Ok(()))
    }

    fn choose<L: Loadable>(&self, places: &[Place<L>], check: Check<L>) -> Result<Plan> {
        if let Some(copy) = L::CORE.iter().find_map(|name| self.loaded.iter().find(|path| link_name(path) == *name)) {
            return self.adopt(copy, check);
        }
        let mut passed_over = Vec::new();
        let search = Search::new(self.env, None)?.for_program(self.folders, self.program_dir, self.trace);
        let places = [places, &[|search| search.ask_python()]].concat();
        let found = search.each(L::SETTINGS, &places, |Candidate { source, lib_dir, install }| {
            match install.and_then(|install| self.plan(&install, &source, self.needs_cuda, check)) {
                Ok(plan) => {
                    (self.trace)(&format!("{source}: taking {}", lib_dir.display()));
                    ControlFlow::Break(plan)
                }
                Err(error) => {
                    let line = format!("{} ({source}): {}", lib_dir.display(), in_one_line(&error));
                    (self.trace)(&format!("passed over {line}"));
                    passed_over.push(line);
                    ControlFlow::Continue(())
                }
            }
        });
        match found {
            Ok(plan) => Ok(Plan { passed_over, ..plan }),
            Err(empty) => {
                let kind = if passed_over.is_empty() {
                    ""
                } else if self.needs_cuda {
                    " that has CUDA and fits this program"
                } else {
                    " that fits this program"
                };
                let error = Error::new(format_args!("no {}{kind} was found", L::NAME));
                let error = passed_over.iter().fold(error, |error, line| error.with("unfit", line));
                let help = format!("install one, and set {} to its folder", L::SETTING);
                Err(empty.iter().fold(error, |error, line| error.with("tried", line)).help(help))
            }
        }
    }

    /// Takes the copy that is in the process, with the backends that it has there. A second would abort the program.
    fn adopt<L: Loadable>(&self, copy: &Path, check: Check<L>) -> Result<Plan> {
        const SOURCE: &str = "this process";
        let dir = std::path::absolute(copy.with_file_name(""))
            .map_err(Error::io("read", copy))?
            .components()
            .collect::<PathBuf>();
        (self.trace)(&format!("{} is already loaded from {}", L::NAME, dir.display()));
        let refusal = |error: Error| {
            Error::new(format_args!(
                "a {} that does not fit is already loaded from {}, and a second cannot be",
                L::NAME,
                dir.display()
            ))
            .with("reason", in_one_line(&error))
            .help("let the host load a fitting one, or call this loader first")
        };
        let install = L::read(self.env, &dir, None, SOURCE).map_err(refusal)?;
        let is_loaded = |file: &PathBuf| self.loaded.iter().any(|path| link_name(path) == link_name(file));
        let present: Vec<_> = install.files(true).into_iter().filter(is_loaded).collect();
        let plan = self.plan(&install, SOURCE, false, check).map_err(refusal)?;
        let backends = install.registers(&[present, plan.files.clone()].concat());
        if self.needs_cuda && !backends.contains(&Backend::Cuda) {
            return Err(cuda_is_too_late(L::NAME, &plan.version, &plan.main, &plan.installed));
        }
        // The folder may have the same libraries again, under other names.
        let main = self.loaded.iter().find(|path| link_name(path) == link_name(&plan.main)).cloned();
        let files = plan.files.iter().filter(|file| main.is_none() && !is_loaded(file)).cloned().collect();
        Ok(Plan { backends, files, main: main.unwrap_or_else(|| plan.main.clone()), ..plan })
    }

    fn plan<L: Loadable>(&self, install: &L, source: &str, with_cuda: bool, check: Check<L>) -> Result<Plan> {
        let (version, variant) = install.release();
        check(install, None)?;
        if with_cuda && !install.backends().contains(&Backend::Cuda) {
            return Err(Error::new(format_args!("{version}+{variant} has no CUDA")));
        }
        let built_for =
            variant.strip_prefix("cu").and_then(|number| number.parse::<u32>().ok()).map(|number| number / 10);
        if let Some((needed, driver)) =
            built_for.zip(self.driver).filter(|(needed, driver)| with_cuda && needed > driver)
        {
            return Err(Error::new(format_args!("it is for CUDA {needed}, and the driver runs only {driver}")));
        }

        let own = install.files(with_cuda);
        let mut loader =
            Loader::new(Target::from_env(self.env)?.arch).library_path(self.env.search_path(vars::LD_LIBRARY_PATH)?);
        let open = |path: &PathBuf| Ok::<_, Error>(Rc::new(SharedObject::open(path)?));
        let mut roots = own.iter().map(open).collect::<Result<Vec<_>>>()?;
        // A library that the process has already, such as libstdc++, is the one that the install will get.
        let alone = loader.resolve(&own.iter().map(|path| path.to_string_lossy().into_owned()).collect::<Vec<_>>());
        let needed: HashSet<_> = alone
            .loaded
            .iter()
            .flat_map(|library| library.object.needed())
            .map(|name| link_name(name.as_ref()))
            .collect();
        let present = self.loaded.iter().filter(|path| {
            needed.contains(link_name(path)) && own.iter().all(|file| link_name(file) != link_name(path))
        });
        roots.extend(present.filter_map(|path| open(path).ok()));
        let chain = chain::complete(self.env, &mut loader, &roots, &install.dirs())?;
        if let Some(driver) = chain.graph.missing.iter().find(|missing| missing.needed_by.is_some()) {
            return Err(Error::new(format_args!("it needs the driver's {}", driver.name)));
        }
        check(install, Some(&chain.graph))?;
        self.check_neighbours(&chain.graph)?;

        roots.truncate(own.len());
        let main = roots.iter().find(|object| object.path() == install.main()).map(|object| soname(object).to_owned());
        roots.extend(chain.extra);
        // For an entry that is relative or empty, the system's loader would look in the working folder. So it gets nothing to look for.
        if self
            .env
            .given(vars::LD_LIBRARY_PATH)
            .is_some_and(|list| list.split([':', ';']).any(|dir| !dir.starts_with('/')))
        {
            // DT_RPATH comes before that variable, and some libraries there load only along with their user.
            let later = chain.graph.loaded.iter().filter(|library| library.rule != Rule::Rpath);
            roots = later.map(|library| Rc::clone(&library.object)).collect();
        }
        Ok(Plan {
            main: install.main().to_owned(),
            soname: main.unwrap_or_default(),
            source: source.to_owned(),
            version,
            variant: variant.to_owned(),
            installed: install.backends().to_vec(),
            backends: install.registers(&own),
            files: needs_first(&chain.graph, &roots),
            passed_over: Vec::new(),
        })
    }

    /// Refuses another release of a library that the process has, such as protobuf, if the two would share variables.
    fn check_neighbours(&self, graph: &Graph) -> Result<()> {
        for new in graph.loaded.iter().map(|library| &library.object) {
            for old in self.loaded.iter().filter(|path| link_name(path) == link_name(new.path())) {
                let Some(old) = SharedObject::open(old).ok().filter(|old| soname(old) != soname(new)) else { continue };
                let symbols = old.symbols()?;
                if new.find_export(|export| (export.unique && symbols.defines(export.name)).then_some(()))?.is_some() {
                    return Err(Error::new(format_args!(
                        "it needs {}, which would share its variables with another release",
                        soname(new)
                    ))
                    .with("loaded", old.path().display()));
                }
            }
        }
        Ok(())
    }
}

/// The file of NVIDIA's driver, looked for everywhere but in the working folder.
pub fn driver_file(env: &Env) -> Option<PathBuf> {
    let mut loader =
        Loader::new(Target::from_env(env).ok()?.arch).library_path(env.search_path(vars::LD_LIBRARY_PATH).ok()?);
    Some(loader.resolve(&["libcuda.so.1".to_owned()]).loaded.first()?.object.path().to_owned())
}

/// The error for CUDA that is asked for once the library is in the process without it.
pub fn cuda_is_too_late(library: &str, version: &str, path: &Path, installed: &[Backend]) -> Error {
    let path = path.display();
    if installed.contains(&Backend::Cuda) {
        // libtorch remembers for good that it had no CUDA hooks when it first looked.
        return Error::new(format_args!(
            "{library} {version} is already loaded from {path} without its CUDA part, which cannot be added later"
        ))
        .help("ask for CUDA at the first load or link");
    }
    let kind = if installed == [Backend::Cpu] { "a CPU-only " } else { "" };
    Error::new(format_args!("{kind}{library} {version} is already loaded from {path}, so CUDA cannot be"))
        .help("see that a CUDA build is the first to be loaded or linked")
}

/// The cause and its evidence. The advice is for builds.
fn in_one_line(error: &Error) -> String {
    let evidence = error.lines().filter(|(label, _)| !matches!(*label, "help" | "searched" | "target"));
    evidence.fold(error.cause().to_owned(), |line, (label, text)| format!("{line}; {label} {text}"))
}

/// Opened by its path, a library then answers to its name, wherever the loader would have looked for that.
fn needs_first(graph: &Graph, files: &[Rc<SharedObject>]) -> Vec<PathBuf> {
    fn visit(graph: &Graph, index: usize, seen: &mut HashSet<usize>, order: &mut Vec<usize>) {
        if seen.insert(index) {
            let needs = graph.loaded[index].object.needed().iter().filter_map(|name| graph.position(name));
            needs.for_each(|need| visit(graph, need, seen, order));
            order.push(index);
        }
    }
    let (mut seen, mut order) = (HashSet::new(), Vec::new());
    (0..graph.loaded.len()).for_each(|index| visit(graph, index, &mut seen, &mut order));
    let objects = order.into_iter().map(|index| &graph.loaded[index].object);
    objects.filter(|object| files.iter().any(|file| file.is(object))).map(|object| object.path().to_owned()).collect()
}
