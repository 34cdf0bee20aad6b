//! The feature `source`, on a STAND-IN tree. `ci/static-libtorch` runs the same code on the real one.

use crate::*;
use std::fs;

const PROJECT: &str = r#"
cmake_minimum_required(VERSION 3.18)
project(stand_in C)
if(NOT FLAVOUR)
  message(FATAL_ERROR "FLAVOUR is not set")
endif()
file(DOWNLOAD http://127.0.0.1:1/file ${CMAKE_BINARY_DIR}/file STATUS download LOG log)
file(WRITE ${CMAKE_BINARY_DIR}/settings "${FLAVOUR}|${CMAKE_BUILD_TYPE}|${BUILD_SHARED_LIBS}|${log}")
add_library(c10 c10/c10.c)
add_library(torch_cpu aten/aten.c)
add_dependencies(torch_cpu c10)
install(TARGETS c10 torch_cpu DESTINATION lib)
install(FILES ${CMAKE_BINARY_DIR}/settings DESTINATION .)
"#;

#[test]
fn a_build_from_source_is_logged_resumed_and_cached() {
    let dir = tempfile::Builder::new().prefix("a tree").tempdir().unwrap();
    let write = |file: &str, text: &str| {
        let path = dir.path().join("source").join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    };
    let slot = Slot::acquire().unwrap();
    let build = |options: &str| {
        let mut cargo = slot.cargo("run").unwrap();
        cargo.current_dir(link_tests::workspace::checkout()).args(["--quiet", "-p", "tensorlink-build"]);
        cargo.args(["--features", "source", "--example", "build_libtorch"]).env("LIBTORCH_CMAKE_ARGS", options);
        cargo.env("LIBTORCH_SOURCE", dir.path().join("source")).env("TENSORLINK_CACHE_DIR", dir.path().join("cache"));
        process::stdout(cargo.env("NUM_JOBS", "3"))
            .map(|prefix| PathBuf::from(prefix.trim()))
            .map_err(|error| error.to_string())
    };
    let assert_fails = |options, parts: &[&str]| {
        let message = build(options).unwrap_err();
        assert!(parts.iter().all(|part| message.contains(part)) && !message.contains("panicked"), "{message}");
    };

    write("c10/c10.c", "int c10;");
    write("aten/aten.c", "not C");
    assert_fails("", &["not a PyTorch source tree", "CMakeLists.txt"]);
    write("CMakeLists.txt", PROJECT);
    assert_fails("", &["did not build", "FLAVOUR is not set", "build.log"]);
    assert_fails("FLAVOUR='a", &["unclosed quote"]);
    assert_fails("FLAVOUR='a b'", &["did not build", "aten.c"]);

    write("aten/aten.c", "int aten;");
    let prefix = build("FLAVOUR='a b'").unwrap();
    let log = || fs::read_to_string(prefix.join("build.log")).unwrap();
    assert!(
        log().contains("aten.c.o") && !log().contains("c10.c.o") && log().contains("\"--parallel\" \"3\""),
        "{}",
        log()
    );
    let settings = fs::read_to_string(prefix.join("settings")).unwrap();
    assert!(settings.starts_with("a b|Release|OFF|") && settings.contains("Unsupported proxy"), "{settings}");
    assert!(prefix.join("lib/libtorch_cpu.a").exists());

    assert_eq!(build("FLAVOUR='a b'").unwrap(), prefix);
    assert!(!log().contains("Building"), "{}", log());
}
