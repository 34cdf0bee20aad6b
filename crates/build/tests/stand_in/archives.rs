use crate::support::*;
use std::fs;
use tensorlink_build::{Link, Registrar};

const MAIN: &str = "fn main() {}";
const CC: &[&str] = &["cc"];

#[test]
fn registrars_alone_are_forced_in_from_thin_and_overlapping_archives() {
    let tree = Tree::new();
    let helper = "#include <stdio.h>\nvoid helper(void) { puts(\"helper\"); }";
    let uses_helper = "void helper(void); __attribute__((constructor)) static void start(void) { helper(); }";
    let both = announces("both") + "int defined_twice;";
    // This one would break the link if it were pulled.
    let unused = "void absent(void); void unused(void) { absent(); }";
    let members = [
        ("same.o", &announces("one")[..]),
        ("same.o", &announces("two")),
        ("both.o", &both),
        ("helper.o", helper),
        ("unused.o", unused),
    ];
    let regular = tree.archive("lib/libregular.a", "qc", CC, &members);
    let thin = tree.archive("lib/libthin.a", "qcT", CC, &[("objects/both.o", &both), ("objects/uses.o", uses_helper)]);
    let env = tree.env(&[]);
    let plan = Link::new("demo").keep_archive(regular).keep_archive(thin).plan(&env).unwrap();
    let names: Vec<_> = plan.registrars().iter().map(|registrar| registrar.name.as_str()).collect();
    assert_eq!(names, ["same.o", "same.o", "both.o", "uses.o"]);

    for linker in LINKERS {
        let linker = format!("-Clink-arg=-fuse-ld={linker}");
        assert_eq!(
            output(&tree.link(&plan, &env, MAIN, &[&linker])).unwrap(),
            ["both", "helper", "one", "two"],
            "{linker}"
        );
        tree.write("plain.rs", MAIN);
        tree.run("rustc", &["plain.rs", "-Llib", "-lstatic:-bundle=regular", "-lstatic:-bundle=thin", &linker]);
        assert_eq!(output(&tree.path("plain")).unwrap(), [""; 0]);
    }
}

#[test]
fn bitcode_members_are_kept_whole_under_lld() {
    let tree = Tree::new();
    let needs = "void dep(void); __attribute__((constructor)) static void start(void) { dep(); }";
    let members = [("same.o", &announces("one")[..]), ("same.o", &announces("two")), ("needs.o", needs)];
    let archive = tree.archive("libbitcode.a", "qc", &["clang", "-flto=thin", "-O2"], &members);
    let dependency = tree.library("libdep.so", "#include <stdio.h>\nvoid dep(void) { puts(\"dep\"); }", &[]);
    let env = tree.env(&[]);
    let plan = Link::new("demo").keep_archive(archive).dependency(dependency).plan(&env).unwrap();
    assert!(plan.registrars().iter().all(|registrar| registrar.reason().contains("bitcode")));
    assert_eq!(output(&tree.link(&plan, &env, MAIN, &["-Clink-arg=-fuse-ld=lld"])).unwrap(), ["dep", "one", "two"]);
}

#[test]
fn one_symbol_defined_in_two_ways_names_both_members() {
    let tree = Tree::new();
    let user = "int gemm(void), mkl(void), magma(void); __attribute__((constructor)) static void start(void) { gemm(); mkl(); magma(); }";
    let top = tree.archive("libtop.a", "qc", CC, &[("user.o", user)]);
    let plan = |magma: &[(&str, &str)]| {
        let mkl = tree.archive(
            "libmkl.a",
            "qc",
            CC,
            &[("blas.o", "int gemm(void) { return 1; }"), ("mkl.o", "int mkl(void) { return 0; }")],
        );
        let magma = tree.archive("libmagma.a", "qc", CC, magma);
        Link::new("demo").keep_archive(&top).dependency(mkl).dependency(magma).plan(&tree.env(&[]))
    };
    let (other_gemm, own) = ("int gemm(void) { return 2; }", "int magma(void) { return 0; }");
    let both = ["define gemm differently", "libmkl.a(blas.o)", "libmagma.a(gpu.o)"];
    assert_error(plan(&[("gpu.o", &format!("{other_gemm}{own}"))]), &both);
    // No linker reports this one: it takes whichever comes first.
    assert_error(plan(&[("gpu.o", other_gemm), ("own.o", own)]), &both);
    assert_eq!(plan(&[("gpu.o", "int gemm(void) { return 1; }"), ("own.o", own)]).unwrap().archives().len(), 3);
}

#[test]
fn other_libraries_are_chosen_by_their_symbols() {
    let tree = Tree::new();
    let user =
        "void a(void), b(void), c(void); __attribute__((constructor)) static void start(void) { a(); b(); c(); }";
    let top = tree.archive("libtop.a", "qc", CC, &[("user.o", user)]);
    let lite = tree.library("liblite.so", "void a(void) {}", &[]);
    let full = tree.library("libfull.so", "void a(void) {} void b(void) {}", &[]);
    let link = Link::new("demo").keep_archive(top).dependency(lite).dependency(&full).search_dir(tree.path("own"));
    let env = tree.env(&[]);
    assert_error(link.plan(&env), &["no library defines c", "libtop.a(user.o)"]);

    // An archive that nothing names, which in turn needs a shared library that nothing names.
    let unnamed = tree.archive("own/libunnamed.a", "qc", CC, &[("c.o", "void d(void); void c(void) { d(); }")]);
    let last = tree.library("own/liblast.so.3", &(announces("last") + "void d(void) {}"), &[]);
    let plan = link.plan(&env).unwrap();
    assert_eq!(plan.archives()[1..], [unnamed]);
    assert_eq!(plan.pins().iter().map(|pin| pin.path()).collect::<Vec<_>>(), [full, last]);
    assert_eq!(output(&tree.link(&plan, &env, MAIN, &[])).unwrap(), ["last"]);
}

#[test]
fn crt_static_links_and_runs_or_names_what_is_only_shared() {
    let tree = Tree::new();
    let user = announces("top") + "void dep(void); void use(void) { dep(); }";
    let link = Link::new("demo").keep_archive(tree.archive("libtop.a", "qc", CC, &[("user.o", &user)]));
    let link = link.dependency(tree.library("libdep.so", "void dep(void) {}", &[]));
    let env = tree.env(&[("CARGO_CFG_TARGET_FEATURE", "crt-static")]);
    assert_error(link.plan(&env), &["+crt-static", "only shared", "libdep.so"]);

    tree.archive("libdep.a", "qc", CC, &[("dep.o", "void dep(void) {}")]);
    let program = tree.link(&link.plan(&env).unwrap(), &env, MAIN, &["-Ctarget-feature=+crt-static"]);
    assert_eq!(output(&program).unwrap(), ["top"]);
    assert!(tensorlink_inspect::SharedObject::open(program).unwrap().needed().is_empty());
}

#[test]
fn groups_choose_among_registrars_for_rust_c_and_cmake_alike() {
    let tree = Tree::new();
    let archive =
        tree.archive("liball.a", "qc", CC, &[("core.o", &announces("core")), ("extra.o", &announces("extra"))]);
    let group_of = |registrar: &Registrar| if registrar.name == "core.o" { "base" } else { "extras" };
    let env = tree.env(&[("TENSORLINK_CACHE_DIR", "cache")]);
    let plan = Link::new("demo").keep_archive(&archive).keep_groups(group_of, &["base"]).plan(&env).unwrap();
    assert_eq!(output(&tree.link(&plan, &env, MAIN, &[])).unwrap(), ["core"]);
    assert_eq!(
        fs::read_to_string(tree.path("out/demo-registrars.tsv")).unwrap().replace(&tree.text("liball.a"), "ARCHIVE"),
        "# tensorlink-registrars 1\nkept\tgroup\tarchive\tposition\tmember\treason\n\
         yes\tbase\tARCHIVE\t0\tcore.o\tits initializer refers to puts\nno\textras\tARCHIVE\t1\textra.o\tits initializer refers to puts\n"
    );

    fs::remove_dir_all(tree.path("cache")).unwrap();
    tree.write("main.c", "int main(void) { return 0; }");
    tree.run("cc", &["main.c", "@out/demo-link.rsp", "-o", "from-c"]);
    assert_eq!(output(&tree.path("from-c")).unwrap(), ["core"]);
    let project = "cmake_minimum_required(VERSION 3.18)\nproject(demo C)\ninclude(out/demo-link.cmake)\n\
                   add_executable(app main.c)\ntarget_link_libraries(app tensorlink::demo)\nset_target_properties(app PROPERTIES SKIP_BUILD_RPATH ON)\n";
    tree.write("CMakeLists.txt", project);
    tree.run("cmake", &["-G", "Ninja", "-B", "build"]);
    tree.run("cmake", &["--build", "build"]);
    assert_eq!(output(&tree.path("build/app")).unwrap(), ["core"]);
}

#[test]
fn a_member_that_only_the_program_calls_is_found_when_the_registrars_are_most_of_the_code() {
    let tree = Tree::new();
    let large = announces("large") + "const char ballast[100000] = {1};";
    let members = [
        ("unused.o", "void absent(void); void unused(void) { absent(); }"),
        ("large.o", &large),
        ("odd.o", "__attribute__((weak)) int called(void) { return 7; }"),
    ];
    let env = tree.env(&[]);
    let plan = Link::new("demo").keep_archive(tree.archive("liball.a", "qc", CC, &members)).plan(&env).unwrap();
    let main = "unsafe extern \"C\" { safe fn called() -> i32; } fn main() { println!(\"{}\", called()); }";
    for linker in LINKERS {
        assert_eq!(
            output(&tree.link(&plan, &env, main, &[&format!("-Clink-arg=-fuse-ld={linker}")])).unwrap(),
            ["7", "large"]
        );
    }
    assert!(!fs::read_to_string(tree.path("out/demo-link/libdemo_archives.a")).unwrap().contains("liball.a"));
}
