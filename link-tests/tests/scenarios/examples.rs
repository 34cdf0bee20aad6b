//! The examples, and through `run_model` two public models.

use crate::*;
use link_tests::python;

fn example(project: &Project, name: &str) -> Command {
    alone(&Path::new(project.build("examples").get_program()).with_file_name(name))
}

#[test]
fn training_lowers_the_loss_and_the_wrapper_derives() {
    let project = Project::new(&wheel());
    let log = process::stdout(&mut example(&project, "train")).unwrap();
    let losses: Vec<f64> = log.lines().map(|line| line.rsplit(' ').next().unwrap().parse().unwrap()).collect();
    assert!(losses.is_sorted_by(|a, b| a >= b) && losses[0] > 0.1 && losses[losses.len() - 1] < 1e-3, "{log}");
    assert!(process::stdout(&mut example(&project, "wrapper")).unwrap().contains("[7.0, 11.0, 9.0, 13.0]"));
}

#[test]
#[ignore = "slow: ci/full runs it"]
fn python_reads_the_weights_that_were_converted_or_saved() {
    let (project, dir) = (Project::new(&wheel()), tempfile::tempdir().unwrap());
    let at = |name: &str| dir.path().join(name);
    let python = |step: &str, names: &[&str]| {
        process::stdout(python::script("same_weights.py").unwrap().arg(step).args(names.iter().map(|name| at(name))))
    };
    python("write", &["first.pt"]).unwrap();
    for [from, to] in [["first.pt", "a.safetensors"], ["a.safetensors", "a.safetensors"], ["a.safetensors", "b.pt"]] {
        process::stdout(example(&project, "convert_weights").args([at(from), at(to)])).unwrap();
        python("compare", &["first.pt", to]).unwrap();
    }
    python("write-with-data", &["data.pt"]).unwrap();
    process::stdout(project.build("serves").arg("resave").args([at("data.pt"), at("again.pt")])).unwrap();
    python("compare", &["data.pt", "again.pt"]).unwrap();
    assert!(python("compare", &["first.pt", "again.pt"]).unwrap_err().to_string().contains("AssertionError"));
}

fn assert_matches_python(model: &str, form: &str) {
    let (dir, output) =
        (python::written_by("models.py", &[model, form]).unwrap(), tempfile::NamedTempFile::new().unwrap());
    let project = Project::new(&wheel());
    let run = |inputs: &[PathBuf]| {
        process::capture(
            example(&project, "run_model").arg(dir.join("model").with_extension(form)).arg(output.path()).args(inputs),
        )
        .unwrap()
    };
    let inputs: Vec<_> =
        (0..).map(|index| dir.join(format!("in{index}.npy"))).take_while(|path| path.exists()).collect();
    assert_eq!(run(&inputs[1..]).status.code(), Some(1));
    let outcome = run(&inputs);
    assert!(outcome.status.success(), "{outcome:?}");
    let difference = python::difference(output.path(), &dir.join("expected.npy")).unwrap();
    println!("{model}.{form} differs by at most {difference:e}");
    assert!(difference <= 1e-4);
}

#[test]
fn resnet18_as_torchscript_matches_python() {
    assert_matches_python("resnet18", "pt");
}

#[test]
#[ignore = "slow: ci/full runs it"]
fn resnet18_as_a_package_matches_python() {
    assert_matches_python("resnet18", "pt2");
}

#[test]
#[ignore = "slow: ci/full runs it"]
fn minilm_as_torchscript_matches_python() {
    assert_matches_python("minilm", "pt");
}

#[test]
#[ignore = "slow: ci/full runs it"]
fn minilm_as_a_package_matches_python() {
    assert_matches_python("minilm", "pt2");
}
