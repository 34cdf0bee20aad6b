//! The user's own flags, C++ runtime, disks and interruptions.

use crate::*;
use std::fs;
use std::process::Stdio;
use std::time::Duration;

#[test]
#[ignore = "slow: ci/full runs it"]
fn flags_that_change_the_abi_or_the_standard_are_overridden() {
    let project = Project::new(&wheel()).set("CXXFLAGS", "-D_GLIBCXX_USE_CXX11_ABI=0 -std=c++17 -fno-rtti");
    assert_facts(&mut project.build("direct"), &HAS_CUDA);
    project
        .set("CXXFLAGS", "-fpack-struct")
        .assert_refused(&["the C++ flag -fpack-struct changes the ABI", "CXXFLAGS"]);
}

#[test]
fn a_crate_that_asks_for_a_static_libstdcxx_links_with_condas_libtorch() {
    let project = Project::new(&conda());
    process::stdout(project.cargo("rustc").args(["--release", "-p", "direct", "--", "-lstatic=stdc++"])).unwrap();
    assert_facts(&mut alone(&project.slot.target_dir().join("release/direct")), &[("sum", "11 22 33")]);
}

#[test]
#[ignore = "slow: ci/full runs it"]
fn a_build_right_after_cargo_alone_was_killed_succeeds() {
    let cache = tempfile::tempdir().unwrap();
    let project = Project::new(&conda()).set("TENSORLINK_CACHE_DIR", cache.path());
    let mut cargo = project.cargo("build").args(["--release", "-p", "direct"]).stderr(Stdio::null()).spawn().unwrap();
    // The shim has two units, and the last takes the longest.
    let locks = || {
        tensorlink_locate::files::entries(&cache.path().join("v1"))
            .iter()
            .filter(|file| file.extension() == Some("lock".as_ref()))
            .count()
    };
    while locks() < 2 {
        assert!(cargo.try_wait().unwrap().is_none(), "the build ended before it could be killed");
        std::thread::sleep(Duration::from_millis(20));
    }
    cargo.kill().and_then(|()| cargo.wait()).unwrap();
    assert_facts(&mut project.build("direct"), &[("sum", "11 22 33")]);
    assert_eq!(fs::read_dir(cache.path().join("v1")).unwrap().count(), 6);
}
