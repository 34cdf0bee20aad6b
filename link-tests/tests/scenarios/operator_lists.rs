//! `TENSORLINK_STATIC_OPS` and `cargo tensorlink ops`. The matrix has the cells for each opt-level and linker.

use crate::*;
use link_tests::axes::Linker;
use link_tests::tools::OnTch;
use link_tests::{python, slice};
use std::fs;
use tensorlink_build::Env;
use tensorlink_build::torch::Recipe;

const OPS: &str = "TENSORLINK_STATIC_OPS";

fn archives() -> PathBuf {
    provision::archives().unwrap().unwrap()
}

/// Returns the operators that a link of `install` would have, or the build's error.
fn planned(install: &Path, list: &str) -> Result<Vec<String>, String> {
    let recipe = Recipe::from_env(&Env::from_iter([("LIBTORCH", text(install)), (OPS, list)]));
    recipe.map(|recipe| recipe.static_operators.unwrap()).map_err(|error| error.to_string())
}

fn example(project: &Project, name: &str) -> PathBuf {
    project.try_build(&["-p", "examples", "--bin", name]).unwrap_or_else(|text| panic!("{text}"));
    project.slot.target_dir().join("release").join(name)
}

/// Saves what `cargo tensorlink ops` prints as a file in `dir`, and returns the setting that names it.
fn listed(dir: &Path, arguments: &[&str]) -> String {
    let file = dir.join("ops.txt");
    fs::write(&file, process::stdout(tensorlink(&["ops"]).args(arguments)).unwrap()).unwrap();
    format!("@{}", file.display())
}

#[test]
fn a_list_brings_what_its_operators_call_and_a_wrong_name_is_refused() {
    let (slice, dir) = (slice::install().unwrap(), tempfile::tempdir().unwrap());
    let inline = planned(&slice, "aten::add_.Tensor").unwrap();
    // Only a call through the dispatcher leads to `clone`, from an operator that every program has.
    assert!(["aten::add_.Tensor", "aten::clone"].iter().all(|name| inline.contains(&name.to_string())), "{inline:?}");
    assert!(
        !inline.contains(&"aten::add.Tensor".into())
            && planned(&slice, "ADD").unwrap().contains(&"aten::add.Tensor".into())
    );
    for (name, text) in
        [("ops.txt", "# mine\r\nadd_.Tensor,\r\n"), ("ops.yaml", "operators:\n  aten::add_.Tensor: {}\n")]
    {
        fs::write(dir.path().join(name), text).unwrap();
        assert_eq!(planned(&slice, &format!("@{}", dir.path().join(name).display())).unwrap(), inline);
    }
    assert_eq!(planned(&slice, "add_.Tensor my_ops::triple attn::flash").unwrap(), inline);
    for (list, said) in
        [("add.Tensr", "is aten::add.Tensor"), ("atne::add", "is aten::add"), ("group:jot", "unknown group")]
    {
        assert!(planned(&slice, list).unwrap_err().contains(said), "{:?}", planned(&slice, list));
    }
    Project::new(&slice).set(OPS, "sofmax").assert_refused(&["no operator aten::sofmax", "is aten::softmax"]);
}

#[test]
fn a_model_and_a_run_are_listed() {
    let (dir, project) = (python::written_by("models.py", &["resnet18", "pt"]).unwrap(), Project::new(&wheel()));
    let of_file = process::stdout(tensorlink(&["ops"]).arg(dir.join("model.pt"))).unwrap();
    let operators = "_convolution adaptive_avg_pool2d add_ batch_norm flatten linear max_pool2d relu_";
    let lines: String = operators.split(' ').map(|name| format!("aten::{name}\n")).collect();
    assert_eq!(of_file, format!("# tensorlink-list 1\ngroup:jit\n{lines}"));

    let mut run = tensorlink(&["ops", "--", text(&example(&project, "run_model"))]);
    let output = tempfile::NamedTempFile::new().unwrap();
    let of_run = process::stdout(run.arg(dir.join("model.pt")).arg(output.path()).arg(dir.join("in0.npy"))).unwrap();
    assert!(of_file.lines().all(|line| of_run.contains(line)) && of_run.contains("aten::add_.Tensor\n"), "{of_run}");
    // What a kernel calls in turn depends on the build of libtorch.
    assert!(!of_run.contains("native_batch_norm") && !of_run.contains("mkldnn"), "{of_run}");
    assert_says(tensorlink(&["ops", "--", text(&example(&project, "train"))]), 0, &["group:autograd\n"]);
}

#[test]
#[ignore = "needs the full static build: ci/full runs it"]
fn static_models_become_small_programs_that_agree_with_python() {
    let [resnet, minilm] = ["resnet18", "minilm"].map(|name| python::written_by("models.py", &[name, "pt"]).unwrap());
    let dir = tempfile::tempdir().unwrap();
    let output = dir.path().join("out.npy");
    let run = |program: &Path, model: &Path| {
        let mut command = alone(program);
        let inputs = (0..).map(|index| model.join(format!("in{index}.npy"))).take_while(|path| path.exists());
        command.arg(model.join("model.pt")).arg(&output).args(inputs);
        command
    };
    for (model, other) in [(&resnet, &minilm), (&minilm, &resnet)] {
        let project = Project::new(&archives()).set(OPS, listed(dir.path(), &[text(&model.join("model.pt"))]));
        let program = example(&project, "run_model");
        process::stdout(&mut run(&program, model)).unwrap();
        let difference = python::difference(&output, &model.join("expected.npy")).unwrap();
        println!("{} differs by at most {difference:e}", model.display());
        assert!(difference <= 1e-4);
        assert_says(run(&program, other), 1, &["was left out of this program", "add the line aten::"]);
        assert_says(tensorlink(&["verify", text(&program)]), 0, &["built with a list of operators: it has "]);
    }
}

#[test]
#[ignore = "needs the full static build: ci/full runs it"]
fn static_scripts_that_cast_or_differentiate_are_right_or_fail() {
    let (scripts, dir) = (python::written_by("scripts.py", &[]).unwrap(), tempfile::tempdir().unwrap());
    let (output, model) = (dir.path().join("out.npy"), |name: &str| scripts.join(name).with_extension("pt"));
    let run = |program: &Path, name: &str| {
        let mut command = alone(program);
        command.args([&model(name), &output, &scripts.join("in.npy")]);
        command
    };
    let project = Project::new(&archives()).set(OPS, format!("@{}/ops.txt", dir.path().display()));
    let names = ["casts", "derives", "marks", "sparse"];
    let models = names.map(model);
    listed(dir.path(), &models.each_ref().map(|model| text(model)));
    let program = example(&project, "run_model");
    for name in names {
        process::stdout(&mut run(&program, name)).unwrap();
        let difference = python::difference(&output, &scripts.join(name).with_extension("npy")).unwrap();
        assert!(difference <= 1e-6, "{name}: {difference}");
    }
    let list = fs::read_to_string(dir.path().join("ops.txt")).unwrap();
    fs::write(dir.path().join("ops.txt"), list.replace("group:autograd", "")).unwrap();
    let program = example(&project, "run_model");
    process::stdout(&mut run(&program, "marks")).unwrap();
    assert_says(run(&program, "derives"), 1, &["add the line group:autograd"]);
}

#[test]
#[ignore = "needs the full static build: ci/full runs it"]
fn static_training_needs_only_the_forward_operators_on_its_list() {
    let (dir, shared) = (tempfile::tempdir().unwrap(), Project::new(&wheel()));
    let recorded = process::stdout(&mut tensorlink(&["ops", "--", text(&example(&shared, "train"))])).unwrap();
    assert!(recorded.contains("_backward"), "{recorded}");
    let forward: Vec<_> = recorded.lines().filter(|line| !line.contains("_backward")).collect();
    fs::write(dir.path().join("ops.txt"), forward.join("\n")).unwrap();
    let project = Project::new(&archives()).set(OPS, format!("@{}/ops.txt", dir.path().display()));
    let log = process::stdout(&mut alone(&example(&project, "train"))).unwrap();
    let losses: Vec<f64> = log.lines().map(|line| line.rsplit(' ').next().unwrap().parse().unwrap()).collect();
    assert!(losses[0] > 0.1 && losses[losses.len() - 1] < 1e-3, "{log}");
}

#[test]
#[ignore = "needs the full static build: ci/full runs it"]
fn static_calls_by_name_say_what_the_list_lacks_and_keep_an_archive() {
    let project = Project::new(&archives()).set(OPS, "add").set(extras::EXTRA_LIBS, extras::archive(&archives()));
    let lines = [
        ("add", "[2.0, 4.0]"),
        // Nothing but the archive's kernel asks for its multiplication.
        ("triple", "[3.0, 6.0]"),
        ("autograd", "add the line group:autograd to the list"),
        ("sparse", "add the line aten::to_sparse"),
    ];
    extras::assert_lines(&mut project.build("calls-op"), &lines);
}

#[test]
#[ignore = "needs the full static build: ci/full runs it"]
fn static_tch_runs_on_the_list_of_its_recording() {
    let dirs = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let [here, there] = [dirs[0].path(), dirs[1].path()];
    let on_archives = OnTch { libtorch: archives(), ..OnTch::new("adapter").unwrap() };
    let whole = on_archives.build("by-hand", here).unwrap();
    let steps = ["compute", "write", "read"];
    let mut list = Vec::new();
    for step in steps {
        let earlier = list.iter().map(String::as_str);
        let setting = listed(here, &earlier.chain(["--", text(&whole), step, text(here)]).collect::<Vec<_>>());
        list = vec![setting[1..].to_owned()];
    }
    let small = OnTch { operators: Some(format!("@{}", list[0])), ..on_archives }.build("by-hand", there).unwrap();
    for step in steps {
        let run = |program: &Path, dir: &Path| process::stdout(alone(program).arg(step).arg(dir)).unwrap();
        assert_eq!(run(&small, there), run(&whole, here), "{step}");
    }
    assert!(small.metadata().unwrap().len() < whole.metadata().unwrap().len());
}

#[test]
#[ignore = "needs the full static build: ci/full runs it"]
fn static_code_that_lost_its_variables_fails_to_link_under_each_linker() {
    let project = Project::new(&archives()).set(OPS, "add");
    let toolchain = cargo_tensorlink::matrix::Toolchain::find().unwrap();
    for linker in Linker::LINUX {
        let mut cargo = project.cargo("rustc");
        cargo.args(["--release", "-p", "tasks", "--features", "torchscript", "--"]);
        cargo.args(toolchain.linker_args(*linker).iter().map(|argument| format!("-Clink-arg={argument}")));
        assert_says(cargo, 101, &["add group:jit to TENSORLINK_STATIC_OPS"]);
    }
}

#[test]
#[ignore = "needs the full static build: ci/full runs it"]
fn static_list_of_all_operators_registers_every_kernel() {
    let registry = |project: Project| {
        project.try_build(&["-p", "tasks", "--features", "registry"]).unwrap_or_else(|text| panic!("{text}"));
        let seen = Observation::of(&mut alone(&project.slot.target_dir().join("release/tasks"))).unwrap();
        // A kernel's line also says where it was registered, which must differ.
        let without_place = |line: &str| {
            line.split(" registered at ").next().unwrap().to_owned() + line.rfind(" [").map_or("", |at| &line[at..])
        };
        seen.registry().into_iter().map(without_place).collect::<std::collections::BTreeSet<_>>()
    };
    let (whole, dir) = (registry(Project::new(&archives())), tempfile::tempdir().unwrap());
    let names = whole.iter().filter_map(|line| line.strip_prefix("operator aten::")).filter(|name| !name.contains(' '));
    fs::write(dir.path().join("ops.txt"), names.fold("group:all".to_owned(), |list, name| list + "\n" + name)).unwrap();
    let of_jit = whole.iter().filter_map(|line| line.strip_prefix("jit ")?.split(['(', '.']).next());
    let of_jit: Vec<_> = of_jit.filter(|name| name.starts_with("aten::")).collect();
    assert!(planned(&archives(), &of_jit.join(" ")).unwrap().len() > 3000);
    let ours = registry(Project::new(&archives()).set(OPS, format!("@{}/ops.txt", dir.path().display())));
    let different: Vec<_> = ours.symmetric_difference(&whole).take(20).collect();
    assert!(whole.len() > 100_000 && different.is_empty(), "{} entries; in only one: {different:#?}", whole.len());
}
