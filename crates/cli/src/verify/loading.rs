//! Finds the problems that would stop any program from starting, such as missing libraries and symbols.

use super::program::{Program, folder, is_driver, is_glibc};
use crate::finding::Finding;
use crate::{Error, Result};
use tensorlink_inspect::loader::{Missing, is_redistributable};
use tensorlink_inspect::{Format, Import, SharedObject};
use tensorlink_locate::files::{stem, stem_of};
use tensorlink_locate::stack;
use tensorlink_locate::torch::{Record, is_checked_import};

/// The maximum number of findings of one kind.
const MAX_SHOWN: usize = 12;

pub fn check(program: &Program) -> Result<Vec<Finding>> {
    let mut findings: Vec<_> = missing_libraries(program).take(MAX_SHOWN).collect();
    findings.extend(missing_versions(program).take(MAX_SHOWN));
    // A missing library might define any symbol, so check symbols only if nothing else is missing.
    if findings.is_empty() && program.objects().all(|object| object.has_sections()) {
        let missing = program.graph.missing_symbols()?;
        let missing =
            missing.into_iter().map(|missing| (missing.needed_by, missing.imports)).chain(missing_weakly(program)?);
        findings
            .extend(missing.take(MAX_SHOWN).map(|(needed_by, imports)| missing_symbols(program, needed_by, &imports)));
    }
    findings.extend(two_openmp_runtimes(program));
    findings.extend(doubts(program).into_iter().take(MAX_SHOWN));
    Ok(findings)
}

fn user(program: &Program, index: Option<usize>) -> String {
    format!("by {}", program.object(index.unwrap_or(0)).path().display())
}

/// Returns whether a needed name is a pin: a path to the library, rather than a name to search for.
fn is_pin(needed: &str) -> bool {
    needed.contains('/') && !needed.starts_with("@rpath/")
}

/// Reports missing libraries. Plain names that one file needs share a finding; any other library gets its own.
fn missing_libraries(program: &Program) -> impl Iterator<Item = Finding> {
    let is_plain = |missing: &Missing| {
        missing.damaged.is_none()
            && !is_pin(&missing.name)
            && !is_driver(&missing.name)
            && !is_redistributable(&missing.name)
    };
    let together = move |a: &Missing, b: &Missing| a.needed_by == b.needed_by && is_plain(a) && is_plain(b);
    program.graph.missing.chunk_by(together).map(|group| {
        let first = &group[0];
        let names: Vec<_> = group.iter().take(MAX_SHOWN).map(|missing| missing.name.as_str()).collect();
        let verb = if first.damaged.is_some() { "cannot be loaded" } else if names.len() > 1 { "are missing" } else { "is missing" };
        let error = Error::new(format_args!("{} {verb}", names.join(", "))).with("needed", user(program, first.needed_by));
        let effect = (program.format() == Format::Pe).then_some("Windows ends the program with 0xc0000135, and may not say why");
        let error = error.with_each("effect", effect.filter(|_| first.damaged.is_none()));
        let error = match &first.damaged {
            Some(damaged) => error.with("file", damaged).help("install the package that holds this file again"),
            None if is_driver(&first.name) => error.help("run it on a machine with NVIDIA's driver, which has this file"),
            None if is_redistributable(&first.name) => error.help("install the latest Visual C++ Redistributable"),
            None if first.name.starts_with('@') && first.needed_by != Some(0) => error.help("install the package that holds that file again"),
            None if is_pin(&first.name) => {
                let reason = program.root.join(&first.name).metadata().err().filter(|_| first.name.starts_with('/'));
                error.with_each("reason", reason).help(
                    "put the library at that path; or run `cargo tensorlink bundle` where the program works, and ship that",
                )
            }
            None if ["torch", "c10", "tensorflow"].iter().any(|start| stem(&first.name).starts_with(start)) => {
                error.help(program.advice_to_take("its folder"))
            }
            None => error.help(format_args!("install the package that holds it, or put its folder on {}", program.format().path_variable())),
        };
        Finding::error(if is_driver(&first.name) { "missing-driver" } else { "missing-library" }, error)
    })
}

fn missing_versions(program: &Program) -> impl Iterator<Item = Finding> {
    let mut missing = program.graph.missing_versions();
    missing.sort_by_key(|missing| missing.provider);
    missing.dedup_by_key(|missing| missing.provider);
    missing.into_iter().map(|missing| {
        let error = Error::new(format_args!("{} lacks the symbol version {}", missing.name, missing.version))
            .with("found", program.object(missing.provider).path().display())
            .with("needed", user(program, Some(missing.needed_by)))
            .help(if is_glibc(&missing.name) {
                "run it on a newer system, or build it and its libraries for an older one".to_owned()
            } else {
                format!("put a folder with a newer {} first on LD_LIBRARY_PATH", missing.name)
            });
        Finding::error("missing-version", error)
    })
}

/// Returns a symbol's name for a message: demangled, and cut short.
pub fn readable(name: &[u8]) -> String {
    let plain =
        cpp_demangle::Symbol::new(name).ok().filter(|_| name.len() < 512).and_then(|symbol| symbol.demangle().ok());
    plain.unwrap_or_else(|| String::from_utf8_lossy(name).into()).chars().take(160).collect()
}

fn with_version(import: &Import) -> String {
    let version = import.version().map(|version| format!("@{}", String::from_utf8_lossy(version)));
    readable(import.name()) + &version.unwrap_or_default()
}

/// Reports a library that asks for an executable stack and is opened after the start: one of `later`, or any that a
/// plug-in brings. It is an error where the C library refuses it.
pub fn executable_stack<'a>(program: &'a Program, dlopened: impl Iterator<Item = &'a SharedObject>) -> Option<Finding> {
    let is_program = program.file().is_program();
    let asks = |object: &&SharedObject| object.needs_executable_stack();
    // A program whose own libraries ask for it gets such a stack at its start.
    if is_program && program.objects().any(|object| asks(&object)) {
        return None;
    }
    let library = program.objects().chain(dlopened).find(asks)?;
    let c_library = program.graph.position("libc.so.6").map(|index| program.object(index));
    let is_error = c_library.is_some_and(stack::is_refused_by);
    Some(Finding { is_error, code: "executable-stack", message: stack::refusal(library) })
}

/// Returns the symbols of libtorch that the shim imports weakly and that no library has, for each file with the shim.
fn missing_weakly(program: &Program) -> Result<Vec<(usize, Vec<Import<'_>>)>> {
    let mut missing = Vec::new();
    let is_user = |object: &SharedObject| {
        !stem_of(object).starts_with("torch") && object.needed().iter().any(|name| stem(name) == "torch_cpu")
    };
    for (index, user) in program.objects().enumerate().filter(|(_, object)| is_user(object)) {
        let tables = program.objects().map(SharedObject::symbols).collect::<tensorlink_inspect::Result<Vec<_>>>()?;
        let mut imports = tables[index].weak_imports()?;
        imports
            .retain(|import| is_checked_import(import.name()) && !tables.iter().any(|table| table.satisfies(import)));
        missing.extend((!imports.is_empty() && Record::of(user).is_some()).then_some((index, imports)));
    }
    Ok(missing)
}

fn missing_symbols(program: &Program, needed_by: usize, imports: &[Import]) -> Finding {
    let (count, names) = (imports.len(), imports.iter().take(3).map(with_version));
    let error = Error::new(format_args!("{count} symbol{} missing", if count == 1 { " is" } else { "s are" }));
    let error = error.with_each("symbol", names).with("needed", user(program, Some(needed_by)));
    let owners: [(&[&str], _); 2] = [
        (&["_ZN2at", "_ZNK2at", "_ZN3c10", "_ZNK3c10", "_ZN5torch", "_ZNK5torch"], "c10"),
        (&["TF_", "TFE_", "_ZN10tensorflow"], "tensorflow_framework"),
    ];
    let is_asked = |starts: &[&str]| {
        imports.iter().any(|import| starts.iter().any(|start| import.name().starts_with(start.as_bytes())))
    };
    let named = imports.iter().find_map(|import| program.graph.position(str::from_utf8(import.library()?).ok()?));
    let owner = owners
        .into_iter()
        .filter(|(starts, _)| is_asked(starts))
        .find_map(|(_, core)| program.objects().find(|object| stem_of(object) == core));
    let core = named.map(|index| program.object(index)).or(owner).map(|core| folder(core.path()));
    let (is_error, help) = match (&core, program.file().is_program()) {
        (Some(_), _) => (
            true,
            "it was built against another release, variant or string ABI: run it with that one, or build it again",
        ),
        (None, true) => (true, "run it with the libraries that it was built against, or build it again"),
        (None, false) => (false, "the program that opens this library must have them, as Python has its own"),
    };
    let message = error.with_each("library", core.as_ref().map(|dir| dir.display())).help(help);
    Finding { is_error, code: "missing-symbol", message }
}

fn two_openmp_runtimes(program: &Program) -> Option<Finding> {
    let is_runtime = |object: &&SharedObject| {
        matches!(stem_of(object), "gomp" | "omp" | "iomp5" | "iomp5md")
            && object.defines(b"omp_get_num_threads").unwrap_or(false)
    };
    let [first, second, ..] = program.objects().filter(is_runtime).collect::<Vec<_>>()[..] else { return None };
    let error = Error::new("two OpenMP runtimes load, each with its own threads and settings")
        .with("first", first.path().display())
        .with("second", second.path().display())
        .help("link only the one that the tensor library brings: drop -lgomp or -fopenmp from the program's link");
    Some(Finding::warning("two-openmp", error))
}

/// Returns findings for whatever makes the analysis incomplete or uncertain.
fn doubts(program: &Program) -> Vec<Finding> {
    let mut doubts = Vec::new();
    if program.graph.is_cut_short {
        return vec![Finding::error("too-many", Error::new("it needs more than 4,096 libraries, which is the limit"))];
    }
    if let Some(loader) = program.file().interpreter().filter(|loader| !is_glibc(loader)) {
        doubts.push(Error::new("its loader is not glibc's, and may search otherwise").with("loader", loader));
    }
    if program.library_path.to_string_lossy().replace('{', "").contains("$PLATFORM") {
        doubts.push(Error::new(
            "a folder of LD_LIBRARY_PATH was not searched: $PLATFORM depends on where the program runs",
        ));
    }
    for object in program.objects() {
        if !object.has_sections() {
            let error = Error::new("a file has no section headers, so symbols and backends cannot be checked");
            doubts.push(error.with("file", object.path().display()).help("verify it before they are stripped"));
        }
        if let Some(entry) = program.loader.unknown_dirs(object).first() {
            let error =
                Error::new(format_args!("the folder {entry:?} was not searched: it depends on where the program runs"));
            doubts.push(error.with("named", format_args!("by {}", object.path().display())));
        }
    }
    doubts.into_iter().map(|doubt| Finding::warning("cannot-know", doubt)).collect()
}
