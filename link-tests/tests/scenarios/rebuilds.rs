//! A build does nothing when nothing changed, and notices when the install did.

use crate::*;
use std::fs;

fn rebuilds(project: &Project) -> bool {
    project.try_build(&["-p", "direct"]).unwrap().contains("Compiling tensorlink-sys")
}

#[test]
fn a_second_build_does_nothing_even_from_an_editor() {
    let project = Project::new(&wheel());
    project.build("direct");
    assert!(!rebuilds(&project));
    let editors_path = format!("{}:/editor/bin", std::env::var("PATH").unwrap());
    let project = project
        .set("PATH", editors_path)
        .set("VIRTUAL_ENV", "/editor/venv")
        .set("LD_LIBRARY_PATH", "/editor/lib")
        .set("PWD", "/");
    assert!(!rebuilds(&project));
    assert!(rebuilds(&project.set("TENSORLINK_BACKENDS", "cpu")));
}

#[test]
#[ignore = "slow: ci/full runs it"]
fn a_backend_that_is_added_to_the_install_is_linked_by_the_next_build() {
    let dir = tempfile::tempdir().unwrap();
    let torch = linked_copy(dir.path());
    symlink(wheel().with_file_name("nvidia"), dir.path().join("nvidia")).unwrap();
    let added = ["lib/libtorch.so", "lib/libtorch_cuda.so"];
    added.iter().for_each(|file| fs::remove_file(torch.join(file)).unwrap());
    let project = Project::new(&torch);
    assert_facts(&mut project.build("direct"), &[("kernels.cuda", "false")]);
    let mut wants_cuda = project.build("wants-cuda");

    // The files keep their old times, as they do when a package manager puts them there.
    added.iter().for_each(|file| symlink(wheel().join(file), torch.join(file)).unwrap());
    let stale = process::capture(&mut wants_cuda).unwrap();
    assert!(
        String::from_utf8_lossy(&stale.stderr).contains("CUDA was added to the install after this program was built")
    );
    assert_facts(&mut project.build("direct"), &HAS_CUDA);
}

#[test]
#[ignore = "slow: ci/full runs it"]
fn a_cached_shim_is_not_compiled_again() {
    let dir = tempfile::tempdir().unwrap();
    let (compiler, log) = (dir.path().join("logging-g++"), dir.path().join("log"));
    fs::write(&compiler, format!("#!/bin/sh\necho \"$@\" >> '{}'\nexec g++ \"$@\"\n", log.display())).unwrap();
    fs::set_permissions(&compiler, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let build = |mode, cache: &Path| {
        let project = Project::new(&conda()).set("CXX", &compiler).set("TENSORLINK_CACHE_DIR", cache);
        assert!(rebuilds(&project.set("TENSORLINK_RUNTIME_PATH", mode)));
    };
    // Without a shared cache, the objects are kept in OUT_DIR.
    for (cache, compilations) in [(dir.path().join("cache"), 1), (PathBuf::new(), 2)] {
        build("absolute", &cache);
        build("system", &cache);
        assert_eq!(fs::read_to_string(&log).unwrap().matches("core.cpp").count(), compilations);
    }
}
