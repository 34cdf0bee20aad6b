use crate::support::*;
use std::fs;
use std::path::PathBuf;
use tensorlink_build::Link;

const MAIN: &str = "fn main() {}";

fn versioned(tree: &Tree, below: &str, script: &str, source: &str) -> PathBuf {
    tree.write("versions", script);
    tree.library(below, source, &["-Wl,--version-script=versions"])
}

#[test]
fn a_library_that_exports_nothing_is_kept_under_every_linker() {
    let tree = Tree::new();
    let link = Link::new("demo").keep_shared(tree.library("lib/libplugin.so", &announces("plugin"), &[]));
    let env = tree.env(&[]);
    let plan = link.plan(&env).unwrap();
    for linker in LINKERS {
        let linker = format!("-Clink-arg=-fuse-ld={linker}");
        assert_eq!(output(&tree.link(&plan, &env, MAIN, &[&linker])).unwrap(), ["plugin"], "{linker}");
        // The control: the same library, linked the usual way.
        tree.write("plain.rs", MAIN);
        tree.run("rustc", &["plain.rs", "-Llib", "-lplugin", &linker]);
        assert_eq!(output(&tree.path("plain")).unwrap(), [""; 0]);
    }
}

#[test]
fn versioned_symbols_and_data_work_in_a_folder_that_has_moved() {
    let tree = Tree::new();
    let source = "int old(void) { return 1; } int new(void) { return 2; } int other(void) { return 0; } long numbers[3] = {5, 6, 7};\n\
                  __asm__(\".symver old, get@V1\\n.symver new, get@@V2\");";
    let library = versioned(
        &tree,
        "lib/libv.so.1",
        "V1 { global: get; other; numbers; local: *; }; V2 { global: get; } V1;",
        source,
    );
    let main = "unsafe extern \"C\" { safe fn get() -> i32; safe static numbers: [i64; 3]; } fn main() { println!(\"{} {numbers:?}\", get()); }";
    fs::create_dir(tree.path("moved")).unwrap();
    for mode in ["absolute", "origin:libs"] {
        let env = tree.env(&[("TENSORLINK_RUNTIME_PATH", mode)]);
        let plan = Link::new("demo").keep_shared(&library).plan(&env).unwrap();
        for linker in LINKERS {
            let program =
                tree.link(&plan, &env, main, &[&format!("-Clink-arg=-fuse-ld={linker}"), "-Crelocation-model=static"]);
            fs::rename(program, tree.path("moved/program")).unwrap();
            tree.write("moved/libs/libv.so.1", fs::read(&library).unwrap());
            assert_eq!(output(&tree.path("moved/program")).unwrap(), ["2 [5, 6, 7]"], "{mode} {linker}");
        }
    }
}

#[test]
fn a_wrong_count_of_versions_does_not_reach_the_linker() {
    let tree = Tree::new();
    let library = versioned(&tree, "lib/libv.so", "V1 { global: get; };", "int get(void) { return 1; }");
    let mut bytes = fs::read(&library).unwrap();
    // `sh_info` is 40 bytes after `sh_type`, and the section headers end the file.
    let kind = object::elf::SHT_GNU_VERDEF.0.to_le_bytes();
    let count = bytes.windows(4).rposition(|window| window == kind).unwrap() + 40;
    assert_eq!(bytes[count..count + 4], 2_u32.to_le_bytes());
    bytes[count..count + 4].fill(0x7f);
    fs::write(&library, bytes).unwrap();

    let env = tree.env(&[]);
    let plan = Link::new("demo").keep_shared(&library).plan(&env).unwrap();
    let main = "unsafe extern \"C\" { safe fn get() -> i32; } fn main() { println!(\"{}\", get()); }";
    for linker in LINKERS {
        let program = tree.link(&plan, &env, main, &[&format!("-Clink-arg=-fuse-ld={linker}")]);
        assert_eq!(output(&program).unwrap(), ["1"], "{linker}");
    }
}

#[test]
fn another_crates_plain_link_gets_the_pin() {
    let tree = Tree::new();
    let core = tree.library("lib/libcore.so", "void core(void) {}", &[]);
    let extra = tree.library("lib/libextra.so", &(announces("extra") + "int extra(void) { return 0; }"), &[]);
    let env = tree.env(&[]);
    let plan = Link::new("demo").keep_shared(core).offer_shared(extra).alias("all").plan(&env).unwrap();
    assert_eq!(output(&tree.link(&plan, &env, MAIN, &[])).unwrap(), [""; 0]);
    let main = "#[link(name = \"all\")] #[link(name = \"extra\")] unsafe extern \"C\" { safe fn extra() -> i32; } fn main() { extra(); }";
    assert_eq!(output(&tree.link(&plan, &env, main, &["-Llib"])).unwrap(), ["extra"]);
}

#[test]
fn a_need_that_the_loader_would_miss_is_pinned_or_named() {
    let tree = Tree::new();
    tree.library("far/libleaf.so.2", &(announces("leaf") + "void leaf(void) {}"), &[]);
    let middle = tree.library("lib/libmiddle.so", "void middle(void) {}", &["far/libleaf.so.2"]);
    let top = tree.library("lib/libtop.so", "void top(void) {}", &["lib/libmiddle.so"]);
    let link = Link::new("demo").keep_shared(top).search_dir(tree.path("lib"));
    assert_error(link.plan(&tree.env(&[])), &["libleaf.so.2 is missing", &format!("by {}", middle.display())]);

    let env = tree.env(&[("LD_LIBRARY_PATH", &tree.text("far"))]);
    assert_eq!(output(&tree.link(&link.plan(&env).unwrap(), &env, MAIN, &[])).unwrap(), ["leaf"]);
}

#[test]
fn a_missing_symbol_version_names_both_libraries() {
    let tree = Tree::new();
    versioned(&tree, "lib/libdep.so", "DEP_2 { global: dep; };", "void dep(void) {}");
    let top = tree.library(
        "lib/libtop.so",
        "void dep(void); void top(void) { dep(); }",
        &["lib/libdep.so", "-Wl,-rpath,$ORIGIN"],
    );
    versioned(&tree, "lib/libdep.so", "DEP_1 { global: dep; };", "void dep(void) {}");
    let link = Link::new("demo").keep_shared(top);
    assert_error(link.plan(&tree.env(&[])), &["libdep.so is too old", "DEP_2", "libtop.so"]);
    tree.write("lib/libdep.so", "<html>");
    assert_error(link.plan(&tree.env(&[])), &["libdep.so cannot be loaded", "not an ELF file"]);
}

#[test]
fn paths_that_cannot_stay_text_are_refused() {
    let tree = Tree::new();
    let library = fs::read(tree.library("liba.so", "void a(void) {}", &[])).unwrap();
    for (folder, part) in [
        ("$ORIGIN", "would replace $ORIGIN"),
        ("${LIB}", "would replace ${LIB}"),
        ("a\ncargo::warning=b", "control character"),
    ] {
        let path = tree.write(&format!("{folder}/liba.so"), &library);
        assert_error(Link::new("demo").keep_shared(path).plan(&tree.env(&[])), &[part]);
    }
    assert_error(Link::new("a b").plan(&tree.env(&[])), &["cannot name a link"]);
}

#[test]
fn an_earlier_runs_pins_are_cleared() {
    let tree = Tree::new();
    let env = tree.env(&[]);
    for name in ["old", "new"] {
        let link = Link::new("demo").keep_shared(tree.library(&format!("lib{name}.so"), "void a(void) {}", &[]));
        link.plan(&env).unwrap().emit(&env, &mut Default::default()).unwrap();
    }
    let mut files: Vec<_> =
        fs::read_dir(tree.path("out/demo-link")).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    files.sort();
    assert_eq!(files, ["libdemo_pin0_new.so", "libnew.a"]);
}

#[test]
fn an_installs_own_cxx_runtime_is_pinned_only_if_it_is_newer() {
    for (count, is_pinned) in [(1, false), (200, true)] {
        let tree = Tree::new();
        tree.write("versions", (0..count).map(|number| format!("V{number} {{}};\n")).collect::<String>());
        let runtime = tree.library("lib/libstdc++.so.6", "void own(void) {}", &["-Wl,--version-script=versions"]);
        let library = tree.library("lib/libuser.so", "void user(void) {}", &[]);
        let plan = Link::new("demo").keep_shared(library).search_dir(tree.path("lib")).plan(&tree.env(&[])).unwrap();
        assert_eq!(plan.pins().iter().any(|pin| pin.path() == runtime), is_pinned);
    }
}
