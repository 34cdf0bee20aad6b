//! Whole programs, outside the checkout, that have a tensor library and other people's libraries.

use crate::*;
use link_tests::axes::Neighbour;
use link_tests::neighbours::{TENSORFLOW_WORKS, TORCH_WORKS, libraries};
use link_tests::python;
use link_tests::tensorflow::provision as tensorflow;
use link_tests::workspace::{checkout, fixture};
use std::collections::BTreeSet;
use std::fs;
use tensorlink_inspect::SharedObject;
use tensorlink_symbols::{Library, Origin, outermost_name};

fn dependency(name: &str, features: &[&str]) -> String {
    let path = if name == "tensorlink-sys" { checkout() } else { fixture(name) };
    format!("{name} = {{ path = {path:?}, default-features = false, features = {features:?} }}\n")
}

fn beside_openblas(program: &Path) -> Command {
    let mut command = alone(program);
    command.env("LD_LIBRARY_PATH", libraries().unwrap()).env("MODEL", python::model().unwrap());
    command
}

#[test]
#[ignore = "slow: ci/full runs it"]
fn both_libraries_run_beside_tls_and_openblas_in_every_order() {
    let crates = ["native_tls", "neighbour_sys", "tensor_work"];
    let orders = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
    let main = "fn main() { drop(native_tls::TlsConnector::new().unwrap()); neighbour_sys::observe(); tensor_work::observe() }";
    let source = |order: [usize; 3]| order.map(|index| format!("use {} as _;\n", crates[index])).concat() + main;
    let files: Vec<_> =
        orders.iter().enumerate().map(|(at, order)| (format!("src/bin/order{at}.rs"), source(*order))).collect();
    let manifest = [
        dependency("neighbour-sys", &["openblas", "openssl"]),
        dependency("tensor-work", &["torch", "tensorflow"]),
        "native-tls = \"0.2\"\n".into(),
    ];
    let package = Package::new(&manifest.concat(), &files);
    let (dir, library_path) = (package.build(), libraries().unwrap());
    let facts = [TORCH_WORKS, TENSORFLOW_WORKS, Neighbour::OpenBlas.facts(), Neighbour::OpenSsl.facts()].concat();
    for at in 0..orders.len() {
        let program = dir.join(format!("order{at}"));
        assert_facts(&mut beside_openblas(&program), &facts);
        assert_says(tensorlink(&["verify", text(&program), "--library-path", text(&library_path)]), 0, &[]);
    }
}

/// Two releases of protobuf share variables, and their static initializers run before any of the program's.
#[test]
#[ignore = "slow: ci/full runs it"]
fn tensorflow_runs_beside_the_systems_protobuf() {
    let check = "unsafe extern \"C\" { #[link_name = \"_ZN6google8protobuf14DescriptorPool14generated_poolEv\"] \
        safe fn pool() -> usize; } \
        fn main() { assert_ne!(pool(), 0); println!(\"fact pool={}\", neighbour_sys::owner(pool as _)); tensor_work::observe() }";
    let files = [
        ("build.rs".into(), "fn main() { println!(\"cargo::rustc-link-lib=protobuf\") }".into()),
        ("src/main.rs".into(), check.to_owned()),
    ];
    let build = |feature| {
        let package =
            Package::new(&(dependency("neighbour-sys", &[]) + &dependency("tensor-work", &[feature])), &files);
        let program = package.dir.path().join("program");
        fs::copy(package.build().join("user"), &program).unwrap();
        (program, package)
    };
    let (program, _package) = build("tensorflow");
    assert_facts(&mut alone(&program), &[&TENSORFLOW_WORKS[..], &[("pool", "libprotobuf")]].concat());
    assert_says(tensorlink(&["verify", text(&program)]), 0, &[]);

    let ((control, _package), lib_dir) = (build("plain-tensorflow"), tensorflow::pinned().unwrap().join("tensorflow"));
    assert!(!process::capture(alone(&control).env("LD_LIBRARY_PATH", &lib_dir)).unwrap().status.success());
    let verify = tensorlink(&["verify", text(&control), "--library-path", text(&lib_dir)]);
    assert_says(verify, 1, &["another library's copy", "libprotobuf.so"]);
}

#[test]
#[ignore = "slow: ci/full runs it"]
fn a_plug_in_runs_beside_openblas_in_both_orders() {
    let host = "import ctypes, sys; ctypes.CDLL(sys.argv[1]).observe()";
    let observe = "#[unsafe(no_mangle)] extern \"C\" fn observe() { neighbour_sys::observe(); tensor_work::observe() }";
    let manifest = dependency("neighbour-sys", &["openblas"]) + &dependency("tensor-work", &["torch"]);
    for uses in ["use neighbour_sys as _; use tensor_work as _;", "use tensor_work as _; use neighbour_sys as _;"] {
        let files = [("src/lib.rs".into(), format!("{uses} {observe}"))];
        let package = Package::new(&format!("{manifest}[lib]\ncrate-type = [\"cdylib\"]\n"), &files);
        let mut python = Command::new("python3");
        python.args(["-c", host]).arg(package.build().join("libuser.so")).env("LD_LIBRARY_PATH", libraries().unwrap());
        python.env("MODEL", python::model().unwrap());
        assert_facts(&mut python, &[TORCH_WORKS, Neighbour::OpenBlas.facts()].concat());
    }
}

/// The other library is a STAND-IN with one variable of protobuf. A whole second protobuf would crash the host first.
#[test]
#[ignore = "slow: ci/full runs it"]
fn a_plug_in_that_comes_too_late_names_both_libraries_and_spares_its_host() {
    let dir = tempfile::tempdir().unwrap();
    let variable = "_ZN6google8protobuf8internal26fixed_address_empty_stringE";
    fs::write(dir.path().join("other.c"), format!("long {variable}[16]; void other(void) {{}}")).unwrap();
    process::stdout(Command::new("cc").args(["-shared", "-fPIC", "other.c", "-o", "libother.so"]).current_dir(&dir))
        .unwrap();
    let source = "use tensorlink_sys as _; #[link(name = \"other\")] unsafe extern \"C\" { safe fn other(); } \
        #[unsafe(no_mangle)] extern \"C\" fn call() { other() }";
    let script = format!("fn main() {{ println!(\"cargo::rustc-link-search={}\") }}", text(dir.path()));
    let manifest = dependency("tensorlink-sys", &["tensorflow"]) + "[lib]\ncrate-type = [\"cdylib\"]\n";
    let package = Package::new(&manifest, &[("src/lib.rs".into(), source.into()), ("build.rs".into(), script)]);
    let plug_in = package.build().join("libuser.so");

    let mut python = Command::new("python3");
    python
        .args(["-c", "import ctypes, sys; ctypes.CDLL(sys.argv[1]).call()"])
        .arg(&plug_in)
        .env("LD_LIBRARY_PATH", dir.path());
    let parts = ["libtensorflow_", "libother.so", "link the other library statically"];
    assert_says(python, 0, &parts);
    assert_says(tensorlink(&["verify", text(&plug_in), "--library-path", text(dir.path())]), 1, &parts);
}

#[test]
#[ignore = "slow: ci/full runs it"]
fn a_libtorch_that_is_loaded_at_run_time_runs_beside_openblas() {
    let files = [("src/main.rs".into(), fs::read_to_string(fixture("common/loaded_bmm.rs")).unwrap())];
    let manifest = dependency("neighbour-sys", &["openblas"]) + &dependency("tensorlink-sys", &["ops", "runtime-load"]);
    let package = Package::new(&manifest, &files);
    let mut program = beside_openblas(&package.build().join("user"));
    assert_facts(program.arg(wheel()), &[("bmm", "24"), Neighbour::OpenBlas.facts()[0]]);
}

/// Adds the identifiers of the headers below a folder, without those in comments that take a whole line.
fn add_identifiers(dir: &Path, words: &mut BTreeSet<String>) {
    for path in tensorlink_locate::files::entries(dir) {
        if path.is_dir() {
            add_identifiers(&path, words);
            continue;
        }
        let text = String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned();
        let code = text.lines().filter(|line| !line.trim_start().starts_with(['/', '*']));
        let found = code.flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'));
        words.extend(found.map(str::to_owned));
    }
}

/// The rule goes by names, so that a build need not read the headers. This holds it to them.
#[test]
#[ignore = "slow: ci/full runs it"]
fn all_that_libtorchs_own_headers_name_is_offered() {
    let mut words = BTreeSet::new();
    ["ATen", "c10", "caffe2", "torch"]
        .iter()
        .for_each(|dir| add_identifiers(&wheel().join("include").join(dir), &mut words));
    let (mut offered, mut withheld) = (0, BTreeSet::new());
    for name in ["c10", "c10_cuda", "torch_cpu", "torch_cuda"] {
        let library = SharedObject::open(wheel().join(format!("lib/lib{name}.so"))).unwrap();
        let visit = |export: tensorlink_inspect::Export| {
            let scope = String::from_utf8_lossy(outermost_name(export.name));
            // Inline code and templates are compiled again by whoever includes them.
            if words.contains(&*scope) && !export.weak && !export.unique {
                match Library::TORCH.origin(export.name) {
                    Origin::Folded => drop(withheld.insert(scope.split('_').next().unwrap().to_owned())),
                    _ => offered += 1,
                }
            }
            None::<()>
        };
        library.find_export(visit).unwrap();
    }
    assert!(offered > 20_000, "{offered}");
    // Internal headers include the headers of these three, which are libraries in their own right.
    assert_eq!(Vec::from_iter(withheld), ["cpuinfo", "google", "pthreadpool"]);
}
