//! Run-time loading, with real libraries. The programs are built against the pinned wheel's headers alone.

use crate::*;
use link_tests::{python, tensorflow::provision as tensorflow, workspace};
use std::fs;

/// A folder with the programs of the fixture `loads`, and nothing else.
pub static BUILT: LazyLock<PathBuf> = LazyLock::new(|| built("loads", &wheel().join("include"), ""));

fn built(name: &str, headers: &Path, features: &str) -> PathBuf {
    let project = Project::new("".as_ref()).set("LIBTORCH_INCLUDE", headers);
    copied(&project, name, features)
}

fn copied(project: &Project, name: &str, features: &str) -> PathBuf {
    let dir = workspace::cache().unwrap().join("work").join(name);
    workspace::reset_dir(&dir).unwrap();
    // The loader takes four times as long to compile with optimisation. The cells `runtime/` try each level.
    let args = ["-p", "loads", "--features", features, "--config=profile.release.opt-level=0"];
    project.try_build(&args).unwrap_or_else(|text| panic!("{text}"));
    for file in ["loads", "load_at_run_time", "libloads_plugin.so"] {
        fs::copy(project.slot.target_dir().join("release").join(file), dir.join(file)).unwrap();
    }
    dir
}

/// Builds `loads` against another install, and returns a copy in `dir`.
pub fn loads_for(install: &Path, dir: &Path) -> PathBuf {
    let built = copied(&Project::new(install), "loads-other", "");
    process::stdout(Command::new("mv").arg(built.join("loads")).arg(dir)).unwrap();
    dir.join("loads")
}

/// A program that finds nothing of this machine.
pub fn hermetic(program: &Path, args: &[&str]) -> Command {
    let mut command = alone(program);
    command.args(args).env("TENSORLINK_SYSROOT", "/absent");
    command
}

pub fn loads(steps: &[&str]) -> Command {
    hermetic(&BUILT.join("loads"), steps)
}

fn cpu_wheel() -> PathBuf {
    provision::without_cuda(&provision::read(&wheel()).unwrap()).unwrap()
}

/// Checks that each fact has its part.
#[track_caller]
pub fn assert_parts(command: &mut Command, parts: &[(&str, &str)]) {
    let seen = Observation::of(command).unwrap();
    let facts = seen.facts();
    parts.iter().for_each(|(key, part)| {
        assert!(facts.get(key).is_some_and(|fact| fact.contains(part)), "no {part:?} in {key}: {facts:#?}")
    });
}

#[test]
fn one_binary_takes_cuda_or_the_cpu_as_it_is_asked() {
    let (cpu, cuda) = (cpu_wheel(), wheel());
    let example = |args: &[&str]| hermetic(&BUILT.join("load_at_run_time"), args);
    let sum = "sum: [11.0, 22.0, 33.0]";
    assert_says(
        example(&["cuda", text(&cpu), text(&cuda)]),
        0,
        &[&format!("path: {}", text(&cuda)), "registered: cpu, cuda\n", sum, "has no CUDA"],
    );
    assert_says(
        example(&["cpu", text(&cpu), text(&cuda)]),
        0,
        &[&format!("path: {}", text(&cpu)), "version: 2.15.0+cpu", "registered: cpu\n", sum],
    );
    assert_says(
        example(&["cuda", text(&cpu)]),
        1,
        &["no libtorch that has CUDA and fits this program was found", text(&cpu)],
    );
    assert_says(example(&["cpu"]), 1, &["no libtorch was found", "the program's folder: none in"]);
    assert_says(
        example(&["cpu", text(&conda())]),
        1,
        &["it is 2.13.0, and this program, built against 2.15.0, fits only 2.15"],
    );
    assert_says(
        tensorlink(&["verify", text(&BUILT.join("loads"))]),
        0,
        &["It shows no link to libtorch or TensorFlow"],
    );
}

#[test]
fn each_failure_has_a_kind_that_a_program_can_match_on() {
    let [on_cpu, for_cuda] = ["cpu", "cuda"].map(|wish| format!("torch:{wish}:{}", text(&cpu_wheel())));
    assert_facts(
        &mut loads(&["tensorflow:cpu", &for_cuda, &on_cpu, &for_cuda]),
        &[("kind.0", "NotFound after 0"), ("kind.1", "NoneFits after 1"), ("kind.3", "AlreadyLoaded after 0")],
    );
}

#[test]
fn a_stand_in_driver_decides_what_is_usable() {
    let dir = tempfile::tempdir().unwrap();
    for (devices, version, outcome) in [(1, 13000, "with cpu, cuda,"), (0, 13000, "with cpu,"), (1, 12040, "with cpu,")]
    {
        let source = format!(
            "int cuInit(int f) {{ return f; }} int cuDeviceGetCount(int *n) {{ *n = {devices}; return 0; }} int cuDriverGetVersion(int *v) {{ *v = {version}; return 0; }}"
        );
        fs::write(dir.path().join("driver.c"), source).unwrap();
        process::stdout(
            Command::new("cc").args(["-shared", "-fPIC", "driver.c", "-o", "libcuda.so.1"]).current_dir(dir.path()),
        )
        .unwrap();
        let mut program = loads(&[&format!("torch:auto:{}:{}", text(&cpu_wheel()), text(&wheel()))]);
        assert_parts(program.env("LD_LIBRARY_PATH", dir.path()), &[("0", &format!("{outcome} from the program"))]);
    }
}

#[test]
fn it_searches_as_a_build_does_and_beside_the_program_but_never_the_working_folder() {
    let dir = tempfile::tempdir().unwrap();
    let place = |below: &str| {
        let path = dir.path().join(below);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        symlink(cpu_wheel(), &path).unwrap();
    };
    [
        "cwd/libtorch",
        "cwd/torch",
        "venv/lib/python3.12/site-packages/torch",
        "app/libtorch",
        "fetched/v1/torch-2.15.0+cpu-archive",
    ]
    .into_iter()
    .for_each(place);
    let mut here = loads(&["torch:cpu"]);
    here.current_dir(dir.path().join("cwd"))
        .env("LD_LIBRARY_PATH", ":.:libtorch/lib")
        .env("PYTHONPATH", ".")
        .env("PATH", ".:/usr/bin");
    assert_parts(&mut here, &[("0", "no libtorch was found")]);
    for (variable, value, source) in [
        ("LIBTORCH", "cwd/torch", "LIBTORCH"),
        ("VIRTUAL_ENV", "venv", "VIRTUAL_ENV"),
        ("PYTHONPATH", "cwd", "Python's folders"),
        ("TENSORLINK_FETCH_DIR", "fetched", "cargo tensorlink fetch"),
    ] {
        assert_parts(loads(&["torch:cpu"]).env(variable, dir.path().join(value)), &[("0", &format!("from {source}"))]);
    }
    // Only Python itself knows of a folder that a .pth file adds.
    let site = process::stdout(
        Command::new("/usr/bin/python3").args(["-c", "import site; print(site.USER_SITE)"]).env("HOME", dir.path()),
    )
    .unwrap();
    fs::create_dir_all(site.trim()).unwrap();
    fs::write(Path::new(site.trim()).join("torch.pth"), text(wheel().parent().unwrap())).unwrap();
    assert_parts(
        loads(&["torch:cpu"]).env("HOME", dir.path()).env("PATH", "/usr/bin"),
        &[("0", "from /usr/bin/python3")],
    );

    fs::copy(BUILT.join("loads"), dir.path().join("app/loads")).unwrap();
    let mut traced = hermetic(&dir.path().join("app/loads"), &["torch:cpu"]);
    traced.env("TENSORLINK_TRACE", "1");
    assert_says(
        traced,
        0,
        &[
            "tensorlink: VIRTUAL_ENV: names no folder",
            "tensorlink: the program's folder: taking",
            "tensorlink: opening",
        ],
    );
}

/// The kernel marks a set-group-ID program just as it does a set-user-ID one. This one can still read the tests' cache.
#[test]
fn a_program_with_more_rights_than_its_caller_ignores_the_environment_and_its_own_folder() {
    let dir = tempfile::tempdir_in(workspace::cache().unwrap()).unwrap();
    let (program, cpu) = (dir.path().join("loads"), cpu_wheel());
    fs::copy(BUILT.join("loads"), &program).unwrap();
    symlink(&cpu, dir.path().join("libtorch")).unwrap();
    let run = |step: &str, libtorch: Option<&Path>| {
        let mut command = hermetic(&program, &[step]);
        command.envs(libtorch.map(|dir| ("LIBTORCH", dir)));
        command
    };
    // The controls: with its caller's rights it takes each of the two.
    assert_parts(&mut run("torch:cpu", Some(&cpu)), &[("0", "from LIBTORCH")]);
    assert_parts(&mut run("torch:cpu", None), &[("0", "from the program's folder")]);

    // Root may give a file to any group, and another user only to one of their own.
    let groups = process::stdout(Command::new("id").arg("-G")).unwrap();
    let mut others = groups.split_whitespace().skip(1).map(|group| group.parse().unwrap()).chain([65534]);
    let is_given = others.any(|group| std::os::unix::fs::chown(&program, None, Some(group)).is_ok());
    assert!(is_given, "this test needs root, or a user who is in a second group");
    fs::set_permissions(&program, std::os::unix::fs::PermissionsExt::from_mode(0o2755)).unwrap();
    for libtorch in [Some(&*cpu), None] {
        let seen = Observation::of(&mut run("torch:cpu", libtorch)).unwrap();
        let outcome = seen.facts()["0"];
        assert!(outcome.contains("no libtorch") && !outcome.contains(text(&cpu)), "{outcome}");
    }
    assert_parts(&mut run(&format!("torch:cpu:{}", text(&cpu)), None), &[("0", "from the program"), ("copies", "1")]);
}

#[test]
fn libraries_are_found_in_other_packages_folders_without_their_search_paths() {
    // NVIDIA's packages lie under names that the wheel's own search path does not have.
    let dir = tempfile::tempdir().unwrap();
    let torch = linked_copy(dir.path());
    let step = format!("torch:cuda:{}", text(&torch));
    assert_parts(&mut loads(&[&step]), &[("0", "is missing; needed by"), ("copies", "0")]);
    fs::create_dir(dir.path().join("nvidia")).unwrap();
    for package in fs::read_dir(wheel().with_file_name("nvidia")).unwrap().map(Result::unwrap) {
        symlink(package.path(), dir.path().join(format!("nvidia/other-{}", package.file_name().display()))).unwrap();
    }
    assert_facts(&mut loads(&[&step, "observe"]), &HAS_CUDA);
}

#[test]
fn a_failure_can_be_retried_and_a_loaded_copy_is_final() {
    let (cpu, cuda) = (cpu_wheel(), wheel());
    let [on_cpu, on_cuda, cpu_part] =
        [("cuda", &cpu), ("cuda", &cuda), ("cpu", &cuda)].map(|(wish, dir)| format!("torch:{wish}:{}", text(dir)));
    assert_parts(
        &mut loads(&[&on_cpu, &on_cuda, "torch:cpu"]),
        &[("0", "has no CUDA"), ("1", "with cpu, cuda"), ("2", "with cpu, cuda"), ("copies", "1")],
    );
    let refusal = format!(
        "a CPU-only libtorch 2.15.0 is already loaded from {}/lib/libtorch_cpu.so, so CUDA cannot be",
        text(&cpu)
    );
    assert_parts(&mut loads(&[&format!("torch:cpu:{}", text(&cpu)), &on_cuda]), &[("1", &refusal), ("copies", "1")]);
    assert_parts(&mut loads(&[&cpu_part, &on_cuda]), &[("1", "without its CUDA part")]);
    let other = format!("dlopen:{}/lib/libtorch_cpu.so", text(&conda()));
    assert_parts(
        &mut loads(&[&other, &cpu_part]),
        &[("1", "a libtorch that does not fit is already loaded"), ("1", "it is 2.13.0"), ("copies", "1")],
    );
}

#[test]
fn calls_before_the_loading_are_errors_also_while_threads_load() {
    let early = [
        ("early.torch", "libtorch is not loaded"),
        ("early.tensorflow", "TensorFlow is not loaded"),
        ("early.kept", "true true"),
        ("unasked", "CUDA is installed, but was not loaded"),
    ];
    assert_facts(loads(&["early"]).env("LIBTORCH", wheel()), &early);
    assert_facts(loads(&["race", "observe"]).env("LIBTORCH", wheel()), &[&HAS_CUDA[..], &[("copies", "1")]].concat());
}

#[test]
fn a_plug_in_takes_the_copy_that_python_imported() {
    let mut python = Command::new("python3");
    python
        .args(["-c", "import ctypes, sys, torch; ctypes.CDLL(sys.argv[1]).take_steps(b'torch:cuda observe')"])
        .arg(BUILT.join("libloads_plugin.so"));
    python.envs(python::script("model.py").unwrap().get_envs().filter_map(|(name, value)| Some((name, value?))));
    python.env("LIBTORCH", cpu_wheel());
    assert_parts(
        &mut python,
        &[&HAS_CUDA[..], &[("0", "from this process"), ("path", text(&wheel())), ("copies", "1")]].concat(),
    );
}

#[test]
fn two_plug_ins_that_load_at_once_share_one_copy() {
    let dir = tempfile::tempdir().unwrap();
    let script = "import ctypes, sys, threading\n\
        for name in sys.argv[1:]: threading.Thread(target=ctypes.CDLL(f'./{name}.so').take_steps, args=[f'torch:cpu:{name}'.encode()]).start()";
    for name in ["a", "b"] {
        fs::copy(BUILT.join("libloads_plugin.so"), dir.path().join(name).with_extension("so")).unwrap();
        link_entries(&cpu_wheel().join("lib"), &dir.path().join(name).join("lib")).unwrap();
        fs::write(dir.path().join(name).join("build-version"), "2.15.0").unwrap();
        let core = dir.path().join(name).join("lib/libc10.so");
        fs::remove_file(&core).unwrap();
        fs::copy(wheel().join("lib/libc10.so"), core).unwrap();
    }
    let said =
        process::stdout(hermetic("/usr/bin/python3".as_ref(), &["-c", script, "a", "b"]).current_dir(dir.path()))
            .unwrap();
    assert_eq!((said.matches("from this process").count(), said.matches("fact copies=1").count()), (1, 2), "{said}");
}

#[test]
#[ignore = "needs an install that only ci/full has"]
fn a_cuda_part_of_another_release_and_files_in_the_working_folder_are_never_opened() {
    let dir = tempfile::tempdir().unwrap();
    let (torch, old) = (linked_copy(dir.path()), provision::wheel(provision::OLD_ABI_WHEEL).unwrap());
    symlink(wheel().with_file_name("nvidia"), dir.path().join("nvidia")).unwrap();
    fs::remove_file(torch.join("lib/libc10_cuda.so")).unwrap();
    symlink(old.join("torch/lib/libc10_cuda.so"), torch.join("lib/libc10_cuda.so")).unwrap();
    for name in ["libstdc++.so.6", "libcuda.so.1"] {
        fs::write(dir.path().join(name), "no library").unwrap();
    }
    let mut program = hermetic(&BUILT.join("load_at_run_time"), &["cuda", text(&torch), text(&wheel())]);
    program.current_dir(dir.path()).env("LD_LIBRARY_PATH", format!("{}/nvidia/cuda_runtime/lib:", text(&old)));
    assert_says(program, 0, &["is of another release", &format!("path: {}", text(&wheel())), "registered: cpu, cuda"]);
}

#[test]
fn a_host_that_forbids_code_in_memory_gets_an_error() {
    let dir = tempfile::tempdir().unwrap();
    let host = dir.path().join("host");
    process::stdout(Command::new("cc").arg(workspace::fixture("c/no_memfd.c")).arg("-o").arg(&host)).unwrap();
    let mut program = hermetic(&host, &[text(&BUILT.join("loads")), &format!("torch:cpu:{}", text(&wheel()))]);
    assert_parts(
        &mut program,
        &[("0", "does not let the program run code from memory"), ("0", "Permission denied"), ("copies", "0")],
    );
}

#[test]
fn tensorflow_is_loaded_with_its_symbols_kept_local() {
    let step = |wish| format!("tensorflow:{wish}:{}", text(&tensorflow::pinned().unwrap()));
    assert_facts(
        &mut loads(&[&step("auto"), "session"]),
        &[("tensorflow", "2.22.0 true"), ("has", "true true false"), ("leaks", "false")],
    );
    assert_parts(&mut loads(&[&step("cuda")]), &[("0", "2.22.0+cpu has no CUDA"), ("copies", "0")]);
}

#[test]
#[ignore = "needs an install that only ci/full has"]
fn the_same_binary_takes_an_older_tensorflow_also_beside_libtorch() {
    let [wheel_step, conda_step] =
        [tensorflow::pinned(), tensorflow::conda()].map(|dir| format!("tensorflow:auto:{}", text(&dir.unwrap())));
    let older = [
        ("tensorflow", "2.19.1 true"),
        ("has", "true false false"),
        ("absent", "TensorFlow 2.19.1 does not have TFE_HandleToDLPack"),
        ("leaks", "false"),
    ];
    assert_facts(&mut loads(&[&conda_step, &wheel_step, "session"]), &[&older[..], &[("copies", "1")]].concat());
    // Linked, these two crash in one program.
    let torch = format!("torch:cuda:{}", text(&wheel()));
    assert_facts(&mut loads(&[&conda_step, &torch, "session", "observe"]), &[&HAS_CUDA[..], &older].concat());
    assert_parts(&mut loads(&[&torch, &conda_step]), &[("1", "libstdc++.so.6 is too old")]);
    let other_protobuf = format!("dlopen:{}/lib/libprotobuf.so", text(&conda()));
    let newer_cxx = format!("dlopen:{}/lib/libstdc++.so.6", text(&conda()));
    assert_parts(
        &mut loads(&[&newer_cxx, &other_protobuf, &conda_step]),
        &[("2", "would share its variables with another release")],
    );
}

#[test]
fn with_linking_on_the_loader_hands_back_the_linked_library() {
    let project = Project::new(&wheel()).set("TENSORFLOW_DIR", tensorflow::pinned().unwrap());
    let program = copied(&project, "loads-linked", "linked").join("loads");
    let mut program = hermetic(
        &program,
        &[&format!("torch:cuda:{}", text(&cpu_wheel())), "tensorflow:cpu", "tensorflow:cuda", "session"],
    );
    let parts = [
        ("0", text(&wheel()).to_owned()),
        ("0", "with cpu, cuda, from the link".into()),
        ("1", "from the link".into()),
        ("2", "a CPU-only TensorFlow 2.22.0 is already loaded".into()),
        ("has", "true true false".into()),
    ];
    assert_parts(&mut program, &parts.each_ref().map(|(key, part)| (*key, part.as_str())));
}

#[test]
#[ignore = "ci/full runs it"]
fn one_binary_runs_on_the_cuda_wheel_and_on_condas_cpu_build_of_its_release() {
    let cuda = provision::wheel("2.13.0").unwrap();
    for headers in [cuda.join("torch/include"), conda().join("include")] {
        let program = built("loads-2.13", &headers, "").join("loads");
        let run = |wish| hermetic(&program, &[&format!("torch:{wish}:{}:{}", text(&conda()), text(&cuda)), "observe"]);
        assert_facts(&mut run("cuda"), &HAS_CUDA);
        assert_parts(&mut run("cpu"), &[("path", text(&conda())), ("guard.cuda", "false"), ("sum", "11 22 33")]);
    }
    fs::remove_dir_all(cuda).unwrap();
}
