use crate::*;

/// A package that links a stand-in libtorch the usual way, and keeps CUDA only with the feature `keep`.
fn package() -> Tree {
    let tree = Tree::new();
    tree.torch("gpu", "2.15.0", true);
    tree.write("Cargo.toml", "[package]\nname = \"fat-app\"\nedition = \"2024\"\n[features]\nkeep = []\n[workspace]\n");
    tree.write(".cargo/config.toml", "[build]\nrustflags = [\"-Lgpu/lib\"]\n");
    let declare = |library, symbol, name| {
        format!("#[link(name = {library:?})] unsafe extern \"C\" {{ #[link_name = {symbol:?}] safe fn {name}(); }}\n")
    };
    let main = "fn main() { cpu(); #[cfg(feature = \"keep\")] cuda(); std::process::exit(std::env::args().count() as i32 - 1) }";
    tree.write(
        "src/main.rs",
        declare("torch_cuda", "_ZN2at4cuda3sinERKNS_6TensorE", "cuda") + &declare("torch_cpu", CPU, "cpu") + main,
    );
    tree
}

#[test]
fn it_fails_a_package_that_drops_cuda_and_passes_one_that_keeps_it() {
    let tree = package();
    let matrix = |more: &[&str]| {
        tree.tensorlink(&[&["matrix", "--library-path=gpu/lib", "--junit=out.xml", "--markdown=out.md"], more].concat())
    };
    let read = |file| fs::read_to_string(tree.path(file)).unwrap();
    Said { stderr: String::new(), ..matrix(&["O1-off"]) }.is(1, "matrix");
    assert!(read("out.xml").contains("tests=\"4\"") && read("out.xml").contains("failures=\"4\""));
    assert!(read("out.md").contains("| O1-off | FAILED | FAILED | FAILED | FAILED |"));

    matrix(&["O1-off-bfd", "--require=cpu"]).has(0, &["1 passed"]);
    assert_eq!(
        matrix(&["O1-off-mold", "Oz-off-gold", "-F", "keep", "--exec", "--json"]).has(0, &[]).json()["passed"],
        2
    );
    matrix(&["Oz-off-gold", "-F", "keep", "--exec", "--", "one"]).has(1, &["failed (exit status: 1)", "--exec -- one"]);
    tree.write("src/main.rs", "fn main() {}");
    matrix(&["Oz-off-gold"]).has(1, &["shows no link to libtorch"]);
}

#[test]
fn the_projects_own_linker_and_its_options_fail_no_cell() {
    let tree = package();
    let matrix = |flags: &str| {
        tree.write(".cargo/config.toml", format!("[build]\nrustflags = [\"-Lgpu/lib\", {flags}]\n"));
        tree.tensorlink(&["matrix", "O0-off", "--library-path=gpu/lib", "-F", "keep"])
    };
    matrix(r#""-C", "link-arg=-fuse-ld=mold""#).has(0, &["4 passed, 0 failed"]);
    matrix(r#""-Clink-args=-fuse-ld=lld -Wl,--icf=all""#)
        .has(0, &["3 passed, 0 failed", "bfd does not take", "--icf=all"]);
}

#[test]
fn a_project_that_ships_its_libraries_elsewhere_is_checked_with_those_of_its_install() {
    let tree = package();
    let matrix = |mode: &str, pin: &str, more: &[&str]| {
        // These copies have the names that the pins of this mode would have.
        for library in ["libtorch_cpu.so", "libtorch_cuda.so"] {
            tree.write(&format!("pins/{library}"), fs::read(tree.path("gpu/lib").join(library)).unwrap());
            tree.run("patchelf", &["--set-soname", &format!("{pin}{library}"), &format!("pins/{library}")]);
        }
        let env = format!("TENSORLINK_RUNTIME_PATH = {mode:?}\nLIBTORCH = {{ value = \"gpu\", relative = true }}");
        tree.write(".cargo/config.toml", format!("[build]\nrustflags = [\"-Lpins\"]\n[env]\n{env}\n"));
        let _ = fs::remove_dir_all(tree.path("target"));
        tree.tensorlink(&[&["matrix", "O0-off-lld", "--require=cuda"], more].concat())
    };
    for (mode, pin) in [("origin:lib", "$ORIGIN/lib/"), ("origin:../../lib", "$ORIGIN/../../lib/"), ("system", "")] {
        matrix(mode, pin, &["-F", "keep", "--exec"]).has(0, &["1 passed"]);
    }
    matrix("origin:lib", "$ORIGIN/lib/", &[]).has(1, &["CUDA is required, but"]);
    matrix("absolute:/absent/lib", "/absent/lib/", &["-F", "keep"]).has(0, &["1 passed"]);
    matrix("absolute", "/absent/lib/", &["-F", "keep"]).has(1, &["/absent/lib/libtorch_cpu.so is missing"]);
}

#[test]
fn what_it_cannot_run_is_refused_before_any_build() {
    let tree = package();
    assert_eq!(tree.tensorlink(&["matrix", "--list", "fat"]).stdout.lines().count(), 24);
    tree.tensorlink(&["matrix", "O9"]).has(2, &["no cell matches \"O9\""]);
    tree.tensorlink(&["matrix", "--junit=absent/out.xml"]).has(2, &["cannot write absent/out.xml"]);
    tree.write("src/bin/other.rs", "fn main() {}");
    tree.tensorlink(&["matrix"]).has(2, &["several programs", "-p fat-app --bin other"]);
    assert!(!tree.path("target").exists());
}
