//! The readers and the search, on small libraries that the tests build.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tensorlink_inspect::archive::{Archive, Initializer};
use tensorlink_inspect::loader::Loader;
use tensorlink_inspect::{Arch, SharedObject};

fn run(dir: &Path, program: &str, args: &[&str]) {
    assert!(Command::new(program).args(args).current_dir(dir).status().unwrap().success(), "{program} {args:?}");
}

fn library(dir: &Path, path: &str, args: &[&str]) -> PathBuf {
    let file = dir.join(path);
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(dir.join("empty.c"), "int function(void) { return 1; }").unwrap();
    let soname = format!("-Wl,-soname,{}", file.file_name().unwrap().display());
    run(dir, "cc", &[&["-shared", "-fPIC", "empty.c", "-o", path, &soname, "-Wl,--no-as-needed"], args].concat());
    file
}

/// What loads by our search and by the real loader's, each as sorted real paths and missing names.
fn both_ways(root: &Path, library_path: &[PathBuf]) -> [Vec<String>; 2] {
    let real_path = |path: &Path| path.canonicalize().unwrap().display().to_string();
    let arch = SharedObject::open(root).unwrap().arch();
    let graph = Loader::new(arch).library_path(library_path.to_vec()).resolve(&[root.display().to_string()]);
    let ours = graph.loaded[1..].iter().map(|library| real_path(library.object.path()));
    let ours = ours.chain(graph.missing.iter().map(|missing| missing.name.clone())).collect();

    let ldd =
        Command::new("ldd").arg(root).env("LD_LIBRARY_PATH", std::env::join_paths(library_path).unwrap()).output();
    let line = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [name, "=>", "not", "found"] => Some(name.to_owned()),
        [_, "=>", path, _] | [path, _] if path.starts_with('/') => Some(real_path(path.as_ref())),
        _ => None,
    };
    let real = String::from_utf8(ldd.unwrap().stdout).unwrap().lines().filter_map(line).collect();
    [ours, real].map(|mut list: Vec<String>| {
        list.sort();
        list
    })
}

#[test]
fn the_search_agrees_with_the_real_loader() {
    let dir = tempfile::tempdir().unwrap();
    let dir = dir.path();
    for folder in ["own", "env"] {
        library(dir, &format!("{folder}/libleaf.so"), &[]);
        library(dir, &format!("{folder}/libmiddle.so"), &["own/libleaf.so"]);
    }
    let mut outcomes = Vec::new();
    for tags in ["--disable-new-dtags", "--enable-new-dtags"] {
        let root =
            library(dir, "libroot.so", &["own/libmiddle.so", "-lstdc++", &format!("-Wl,{tags},-rpath,$ORIGIN/own")]);
        for library_path in [vec![], vec![dir.join("env")]] {
            let [ours, real] = both_ways(&root, &library_path);
            assert_eq!(ours, real, "{tags} {library_path:?}");
            outcomes.push(ours.into_iter().find(|entry| entry.ends_with("libleaf.so")).unwrap());
        }
    }
    // RPATH is inherited and beats the variable. RUNPATH is neither.
    let places: Vec<_> = outcomes.iter().map(|path| path.rsplit('/').nth(1).unwrap_or("missing")).collect();
    assert_eq!(places, ["own", "own", "missing", "env"]);
}

#[test]
fn a_cycle_of_needs_ends() {
    let dir = tempfile::tempdir().unwrap();
    library(dir.path(), "libb.so", &[]);
    let a = library(dir.path(), "liba.so", &["libb.so", "-Wl,-rpath,$ORIGIN"]);
    library(dir.path(), "libb.so", &["liba.so", "-Wl,-rpath,$ORIGIN"]);
    let [ours, real] = both_ways(&a, &[]);
    assert_eq!(ours, real);
}

#[test]
fn what_is_no_library_is_named_as_that() {
    let dir = tempfile::tempdir().unwrap();
    let whole = fs::read(library(dir.path(), "liba.so", &[])).unwrap();
    for (content, problem) in
        [(&b""[..], "empty"), (b"INPUT(liba.so.1)", "not an ELF file"), (&whole[..whole.len() / 2], "truncated")]
    {
        fs::write(dir.path().join("bad"), content).unwrap();
        assert!(SharedObject::open(dir.path().join("bad")).unwrap_err().problem().contains(problem));
    }
    assert_eq!(SharedObject::open(dir.path()).unwrap_err().problem(), "not a regular file");
    assert_eq!(Archive::open(dir.path().join("liba.so")).unwrap_err().problem(), "not a static archive");
    assert_eq!(Arch::from_triple("aarch64-unknown-linux-gnu").unwrap().to_string(), "aarch64");
}

const SOURCES: [(&str, &str); 4] = [
    ("none", "int plain() { return 1; }"),
    ("private", "#include <iostream>\nstatic int count; int get() { return count; }"),
    ("calls", "void enrol(); static int done = (enrol(), 1);"),
    ("stores", "extern int table[]; __attribute__((constructor)) static void set() { table[1] = 2; }"),
];

fn archive(dir: &Path, compiler: &str, opt: &str) -> PathBuf {
    for (name, source) in SOURCES {
        fs::write(dir.join(format!("{name}.cpp")), source).unwrap();
        run(dir, compiler, &[opt, "-fPIC", "-c", &format!("{name}.cpp")]);
    }
    run(dir, "ar", &["rcs", "lib.a", "none.o", "private.o", "calls.o", "stores.o"]);
    dir.join("lib.a")
}

#[test]
fn initializers_are_told_apart_by_what_they_refer_to() {
    for (compiler, opt) in [("g++", "-O0"), ("g++", "-O2"), ("clang++", "-O0"), ("clang++", "-O2")] {
        let dir = tempfile::tempdir().unwrap();
        let archive = Archive::open(archive(dir.path(), compiler, opt)).unwrap();
        let found: Vec<_> =
            archive.members().map(|member| member.object().unwrap().unwrap().initializer().unwrap()).collect();
        assert_eq!(found[0], Initializer::None);
        // From GCC 13 on, <iostream> has no initializer.
        assert!(matches!(found[1], Initializer::Private | Initializer::None), "{compiler} {opt}: {:?}", found[1]);
        assert_eq!(found[2..], [Initializer::Reaches(vec![b"_Z5enrolv"]), Initializer::Reaches(vec![b"table"])]);
    }
}

#[test]
fn damaged_files_give_an_answer_or_an_error_that_names_them() {
    let dir = tempfile::tempdir().unwrap();
    let originals = [library(dir.path(), "liba.so", &["-lstdc++"]), archive(dir.path(), "g++", "-O2")]
        .map(|path| fs::read(path).unwrap());
    let path = dir.path().join("damaged");
    let read_all = || -> tensorlink_inspect::Result<()> {
        if let Ok(archive) = Archive::open(&path) {
            archive.index()?;
            for member in archive.members() {
                let Some(object) = member.object()? else { continue };
                object.symbols()?;
                object.initializer()?;
                object.source_path();
                object.each_defined_name(|_| {});
            }
            return Ok(());
        }
        let object = SharedObject::open(&path)?;
        object.find_export(|_| None::<()>)?;
        object.defines(b"function").and(object.has_constant(b"x")).map(drop)
    };
    let config = Config { cases: 2000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() };
    let damage = (0..2usize, prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 1..24));
    let outcome = TestRunner::new(config).run(&damage, |(which, changes)| {
        let mut bytes = originals[which].clone();
        changes.into_iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = byte);
        fs::write(&path, bytes).unwrap();
        prop_assert!(read_all().err().is_none_or(|error| error.path() == path));
        Ok(())
    });
    outcome.unwrap();
}
