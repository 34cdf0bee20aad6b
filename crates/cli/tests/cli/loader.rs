//! Compares the library search of `verify` with the real dynamic loader's.

use crate::*;
use cargo_tensorlink::verify::{Options, Program};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

/// Returns the real paths loaded and the names missing, according to `verify` and according to the real loader.
/// The loader only lists them, and runs none of the program's code.
fn both_ways(program: &Program, library_path: &str) -> [BTreeSet<String>; 2] {
    let real = |path: &Path| path.canonicalize().unwrap().display().to_string();
    let ours = program.objects().skip(1).map(|object| real(object.path()));
    let ours = ours.chain(program.graph.missing.iter().map(|missing| missing.name.clone())).collect();

    let mut loader = Command::new(program.file().interpreter().unwrap());
    loader
        .arg(program.file().path())
        .env_clear()
        .env("LD_TRACE_LOADED_OBJECTS", "1")
        .env("LD_LIBRARY_PATH", library_path);
    let entry = |line: &str| match line.trim().split_once(" => ") {
        Some((name, "not found")) => Some(name.to_owned()),
        found => Some(found.map_or(line.trim(), |(_, path)| path).rsplit_once(" (0x")?.0)
            .filter(|path| path.contains('/'))
            .map(|path| real(path.as_ref())),
    };
    [ours, String::from_utf8(loader.output().unwrap().stdout).unwrap().lines().filter_map(entry).collect()]
}

fn resolve(path: &Path, library_path: &str) -> Option<Program> {
    Program::resolve(path, &Options { library_path: Some(library_path.into()), ..Options::default() }).ok()
}

#[test]
fn it_agrees_on_every_dynamic_program_in_usr_bin() {
    let programs = fs::read_dir("/usr/bin").unwrap().filter_map(|entry| resolve(&entry.unwrap().path(), ""));
    let mut count = 0;
    for program in programs.filter(|program| program.file().interpreter().is_some()) {
        let [ours, real] = both_ways(&program, "");
        assert_eq!(ours, real, "{}", program.path.display());
        count += 1;
    }
    assert!(count > 100, "only {count} programs");
}

/// A file's `DT_NEEDED` entries, its search path, the kind of that search path, and the folders that contain the file.
type File = (Vec<usize>, Vec<usize>, bool, Vec<usize>);

const DIRS: [&str; 4] = ["a", "b", "c/d", "a/glibc-hwcaps/x86-64-v2"];
const ENTRIES: [&str; 7] =
    ["$ORIGIN", "$ORIGIN/../a", "${ORIGIN}/../b", "$ORIGIN/../c/d", "$ORIGIN/d", "$ORIGIN/../$LIB/..", "/absent"];
const NAMES: usize = 4;

#[test]
fn it_agrees_on_generated_trees() {
    let some = |of: usize, most: usize| prop::sample::subsequence(Vec::from_iter(0..of), 0..=most).prop_shuffle();
    let file = (some(NAMES, 2), some(ENTRIES.len(), 4), any::<bool>(), some(DIRS.len(), 4));
    let config = Config {
        cases: 60,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        max_shrink_iters: 20,
        ..Config::default()
    };
    let tree = Tree::new();
    (0..NAMES).for_each(|index| drop(tree.library(&format!("stubs/lib{index}.so"), "", &["-nostdlib"])));
    tree.write("main.c", "int main(void) { return 0; }");
    tree.run("cc", &["-c", "-fPIC", "main.c"]);
    let link = |(needs, entries, is_runpath, _): &File, rest: &[&str]| {
        let entries: Vec<_> = entries.iter().map(|entry| ENTRIES[*entry]).collect();
        let mut args =
            vec![format!("-Wl,--no-as-needed,--{}-new-dtags", if *is_runpath { "enable" } else { "disable" })];
        args.extend((!entries.is_empty()).then(|| format!("-Wl,-rpath,{}", entries.join(":"))));
        args.extend(needs.iter().map(|index| format!("stubs/lib{index}.so")));
        tree.run("cc", &[&args.iter().map(String::as_str).collect::<Vec<_>>(), &["main.o"][..], rest].concat());
    };
    let rules = std::cell::RefCell::new(BTreeSet::new());
    let outcome =
        TestRunner::new(config).run(&(prop::collection::vec(file, NAMES + 1), some(3, 2)), |(files, path)| {
            let _ = fs::remove_dir_all(tree.path("tree"));
            for (index, file) in files[..NAMES].iter().enumerate() {
                link(file, &["-shared", "-nostdlib", &format!("-Wl,-soname,lib{index}.so"), "-o", "built"]);
                file.3.iter().for_each(|dir| {
                    drop(
                        tree.write(
                            &format!("tree/{}/lib{index}.so", DIRS[*dir]),
                            fs::read(tree.path("built")).unwrap(),
                        ),
                    )
                });
            }
            tree.write("tree/c/app", "");
            link(&files[NAMES], &["stubs/lib0.so", "-o", "tree/c/app"]);
            // $ORIGIN is the folder of the program, not of a link to it.
            symlink("c/app", tree.path("tree/app")).unwrap();
            let path: Vec<_> = path.iter().map(|dir| tree.text(&format!("tree/{}", DIRS[*dir]))).collect();
            let program = resolve(&tree.path("tree/app"), &path.join(":")).unwrap();
            let [ours, real] = both_ways(&program, &path.join(":"));
            // A real start stops at the first missing library. The loader's listing continues, and may find that
            // name later for another library that needs it.
            if program.graph.missing.is_empty() {
                prop_assert_eq!(ours, real);
                rules.borrow_mut().extend(program.graph.loaded.iter().map(|library| format!("{:?}", library.rule)));
            } else {
                prop_assert!(real.contains(&program.graph.missing[0].name), "{ours:?} {real:?}");
            }
            Ok(())
        });
    outcome.unwrap();
    assert!(
        ["Rpath", "Runpath", "LibraryPath", "Cache"].iter().all(|rule| rules.borrow().contains(*rule)),
        "{rules:?}"
    );
}
