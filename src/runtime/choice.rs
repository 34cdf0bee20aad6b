//! Chooses the install that a running program loads. This reads files, and loads nothing.

use super::{ErrorKind, Library};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use tensorlink_locate::cuda::{self, Kernels};
use tensorlink_locate::files::{link_name, soname};
use tensorlink_locate::inspect::loader::{Graph, Rule};
use tensorlink_locate::inspect::{Arch, SharedObject};
use tensorlink_locate::search::{Candidate, Findable, Search};
use tensorlink_locate::{Backend, Env, Error, Package, Result, Target, needs, vars};

/// What the program asks for, and what it has so far.
pub struct Request<'a> {
    pub env: &'a Env,
    /// The folders that are searched first.
    pub folders: &'a [PathBuf],
    pub program_dir: Option<&'a Path>,
    /// The shared libraries of this process.
    pub loaded: &'a [PathBuf],
    /// Whether CUDA must be there. Otherwise its libraries are not opened, where they can be left out.
    pub needs_cuda: bool,
    /// The machine's driver and GPUs, if the builds that cannot use them are to be passed over.
    pub machine: Option<&'a Machine>,
    pub trace: &'a dyn Fn(&str),
}

/// What a machine offers to a CUDA build.
pub struct Machine {
    /// The newest major release of CUDA that the driver runs.
    pub newest_cuda: u32,
    pub gpus: Vec<cuda::Gpu>,
}

impl Machine {
    /// Fails unless a build for this release of CUDA, with these kernels, can use one of the GPUs.
    fn check(
        &self,
        release: Option<(u32, u32)>,
        kernels: Option<&Kernels>,
        package: &Package,
        arch: Arch,
    ) -> Result<()> {
        if let Some((needed, _)) = release.filter(|(needed, _)| *needed > self.newest_cuda) {
            return Err(Error::new(format_args!(
                "it is for CUDA {needed}, and the driver runs only {}",
                self.newest_cuda
            )));
        }
        let problems = self.gpus.iter().map(|gpu| kernels?.check(gpu, package, arch).err());
        let first = problems.collect::<Option<Vec<_>>>().and_then(|problems| problems.into_iter().next());
        first.map_or(Ok(()), |error| Err(Error::new(error.with_advice())))
    }
}

/// The files to load, and the library that they will make.
pub struct Plan {
    pub library: Library,
    /// The SONAME of the file that has the API.
    #[allow(dead_code)]
    pub soname: String,
    /// The backends that will be registered.
    pub backends: Vec<Backend>,
    /// The files to open, each after those that it needs.
    pub files: Vec<PathBuf>,
    /// The GPU architectures that the install has kernels for, if CUDA is loaded.
    #[allow(dead_code)]
    pub kernels: Option<Kernels>,
    /// A message for each loaded backend that will lack a file which is opened later.
    #[allow(dead_code)]
    pub missing_files: Vec<String>,
}

/// A kind of install that can be loaded.
pub trait Loadable: Findable {
    /// The `-l` names by which a copy in the process is recognised, with the main library first.
    const CORE: &[&str];
    fn parts(&self) -> Parts;
    /// Returns the folders in which the install may have other libraries.
    fn dirs(&self, env: &Env, with_cuda: bool) -> Vec<PathBuf>;
    /// Returns the release of CUDA that the install was built with, and the GPU architectures of its kernels.
    fn cuda(&self) -> (Option<(u32, u32)>, Option<Kernels>);
}

/// The facts about an install that loading it takes.
pub struct Parts {
    pub version: String,
    pub variant: String,
    /// The libraries that are always opened, each before those that it needs. The first has the API.
    pub always: Vec<PathBuf>,
    /// The libraries that are opened only for CUDA.
    pub for_cuda: Vec<PathBuf>,
    /// Each installed backend, with the library that registers its kernels.
    pub backends: Vec<(Backend, PathBuf)>,
}

/// Fails if an install does not fit the program. It is called first without, and then with, all that would be loaded.
pub type Check<'a, L> = &'a dyn Fn(&L, Option<&Graph>) -> Result<()>;

impl Request<'_> {
    pub fn choose<L: Loadable>(&self, check: Check<L>) -> std::result::Result<Plan, super::Error> {
        if let Some(copy) = L::CORE.iter().find_map(|name| self.loaded.iter().find(|path| link_name(path) == *name)) {
            return self.adopt(copy, check);
        }
        let (mut passed_over, mut empty) = (Vec::new(), Vec::new());
        for visit in Search::<L>::for_program(self.env, self.folders, self.program_dir).map_err(super::Error::failed)? {
            // A failure in one place does not end a program's search.
            let notes = visit.notes.into_iter().chain(visit.failure.map(|error| error.cause().to_owned()));
            empty.extend(notes.filter(|_| visit.found.is_empty()).inspect(|note| (self.trace)(note)));
            for Candidate { source, lib_dir, install, .. } in visit.found {
                match install.and_then(|install| self.plan(&install, &source, self.needs_cuda, check)) {
                    Ok(plan) => {
                        (self.trace)(&format!("{source}: taking {}", lib_dir.display()));
                        return Ok(Plan { library: Library { passed_over, ..plan.library }, ..plan });
                    }
                    Err(error) => {
                        let line = format!("{} ({source}): {}", lib_dir.display(), error.summary());
                        (self.trace)(&format!("passed over {line}"));
                        passed_over.push(line);
                    }
                }
            }
        }
        let (kind, wanted) = match (passed_over.is_empty(), self.needs_cuda) {
            (true, _) => (ErrorKind::NotFound, ""),
            (false, true) => (ErrorKind::NoneFits, " that has CUDA and fits this program"),
            (false, false) => (ErrorKind::NoneFits, " that fits this program"),
        };
        let error = Error::new(format_args!("no {}{wanted} was found", L::PACKAGE.title));
        let error = error.with_each("unfit", &passed_over).with_each("tried", empty);
        let message = error.help(format_args!("install one, and set {} to its folder", L::PACKAGE.setting));
        Err(super::Error { kind, message, passed_over })
    }

    /// Takes the copy that is in the process, with the backends that it has there. A second copy would abort the program.
    fn adopt<L: Loadable>(&self, copy: &Path, check: Check<L>) -> std::result::Result<Plan, super::Error> {
        const SOURCE: &str = "this process";
        let dir = std::path::absolute(copy.with_file_name("")).map_err(Error::io("read", copy));
        let dir: PathBuf = dir.map_err(super::Error::failed)?.components().collect();
        let (title, shown) = (L::PACKAGE.title, dir.display());
        (self.trace)(&format!("{title} is already loaded from {shown}"));
        let refusal = |error: Error| {
            let cause = format!("a {title} that does not fit is already loaded from {shown}, and a second cannot be");
            let help = "let the host load a fitting one, or call this loader first";
            super::Error::new(ErrorKind::AlreadyLoaded, Error::new(cause).with("reason", error.summary()).help(help))
        };
        let install = L::read(self.env, &dir, None, SOURCE).map_err(refusal)?;
        let is_loaded = |file: &PathBuf| self.loaded.iter().any(|path| link_name(path) == link_name(file));
        let mut plan = self.plan(&install, SOURCE, false, check).map_err(refusal)?;
        let is_registered = |(backend, file): &(Backend, PathBuf)| plan.backends.contains(backend) || is_loaded(file);
        plan.backends =
            install.parts().backends.into_iter().filter(is_registered).map(|(backend, _)| backend).collect();
        if self.needs_cuda && !plan.backends.contains(&Backend::Cuda) {
            return Err(plan.library.cuda_is_too_late());
        }
        // The folder may have copies of the loaded libraries under other names, and those must not be opened.
        let main = self.loaded.iter().find(|path| link_name(path) == link_name(&plan.library.path));
        plan.files.retain(|file| main.is_none() && !is_loaded(file));
        plan.library.path = main.cloned().unwrap_or(plan.library.path);
        Ok(plan)
    }

    fn plan<L: Loadable>(&self, install: &L, source: &str, with_cuda: bool, check: Check<L>) -> Result<Plan> {
        let Parts { version, variant, always, for_cuda, backends } = install.parts();
        let installed: Vec<_> = backends.iter().map(|(backend, _)| *backend).collect();
        check(install, None)?;
        if with_cuda && !installed.contains(&Backend::Cuda) {
            return Err(Error::new(format_args!("{version}+{variant} has no CUDA")));
        }
        let (target, (release, kernels)) =
            (Target::from_env(self.env)?, if with_cuda { install.cuda() } else { (None, None) });
        if let Some(machine) = self.machine.filter(|_| with_cuda) {
            machine.check(release, kernels.as_ref(), &L::PACKAGE, target.arch)?;
        }

        let path = always[0].clone();
        let own: Vec<_> = for_cuda.into_iter().filter(|_| with_cuda).chain(always).collect();
        let mut loader = target.loader(self.env)?.library_path(target.library_path(self.env)?);
        let open = |path: &PathBuf| Ok::<_, Error>(Rc::new(SharedObject::open(path)?));
        let mut roots = own.iter().map(open).collect::<Result<Vec<_>>>()?;
        // A library that the process has already, such as libstdc++, is the one that the install will get.
        let alone = loader.resolve(&own.iter().map(|path| path.to_string_lossy().into_owned()).collect::<Vec<_>>());
        let needed = alone.loaded.iter().flat_map(|library| library.object.needed());
        let needed: HashSet<_> = needed.map(|name| link_name(name.as_ref())).collect();
        let present = self.loaded.iter().filter(|path| {
            needed.contains(link_name(path)) && own.iter().all(|file| link_name(file) != link_name(path))
        });
        roots.extend(present.filter_map(|path| open(path).ok()));
        let chain = needs::complete(self.env, &mut loader, &roots, &install.dirs(self.env, with_cuda))?;
        if let Some(driver) = chain.graph.missing.iter().find(|missing| missing.needed_by.is_some()) {
            return Err(Error::new(format_args!("it needs the driver's {}", driver.name)));
        }
        check(install, Some(&chain.graph))?;
        super::neighbours::check(self.loaded, &chain.graph)?;

        roots.truncate(own.len());
        let main = roots.iter().find(|object| object.path() == path).map(|object| soname(object).to_owned());
        roots.extend([chain.extra, chain.exposed, chain.early].concat());
        let missing_files = if with_cuda { chain.dlopened.missing_files().warnings(Backend::ALL) } else { Vec::new() };
        missing_files.iter().for_each(|line| (self.trace)(line));
        // A relative or empty entry would make the system's loader look in the working folder. In that case every needed
        // library is opened by its path, which leaves the loader nothing to search for.
        let library_path = self.env.given(vars::LD_LIBRARY_PATH);
        if library_path.is_some_and(|list| list.split([':', ';']).any(|dir| !dir.starts_with('/'))) {
            // DT_RPATH outranks LD_LIBRARY_PATH, and some libraries found by it load only with the one that needs them.
            let searched = chain.graph.loaded.iter().filter(|library| library.rule != Rule::Rpath);
            roots = searched.map(|library| Rc::clone(&library.object)).collect();
        }
        let files = needs::needs_first(&chain.graph, &roots).iter().map(|object| object.path().to_owned()).collect();
        let backends =
            backends.into_iter().filter(|(_, file)| own.contains(file)).map(|(backend, _)| backend).collect();
        let (name, source, passed_over) = (L::PACKAGE.title, source.to_owned(), Vec::new());
        let library = Library { name, path, version, variant, backends: Vec::new(), source, passed_over, installed };
        Ok(Plan { library, soname: main.unwrap_or_default(), backends, files, kernels, missing_files })
    }
}
