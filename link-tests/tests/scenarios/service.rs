//! The example `embedding-service`, and its tool, from one slim bundle whose install is gone, with good and bad requests at once.

use crate::*;
use link_tests::python;
use link_tests::workspace::{cache, checkout, reset_dir};
use serde_json::{Value, json};
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Stdio};

struct Server(Child, String);

impl Server {
    fn start(program: &Path, model: &Path, temporary: &Path) -> Self {
        let mut command = alone(program);
        command.arg(model).arg("127.0.0.1:0").env("TMPDIR", temporary).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut server = Self(command.spawn().unwrap(), String::new());
        let line = BufReader::new(server.0.stdout.take().unwrap()).lines().next().expect("the service ended").unwrap();
        server.1 = line.strip_prefix("listening on ").unwrap().to_owned();
        server
    }

    /// Returns the status and the body of the answer.
    fn post(&self, body: &str) -> (u32, String) {
        let (mut stream, mut answer) = (std::net::TcpStream::connect(&self.1).unwrap(), String::new());
        let head = "POST /embed HTTP/1.0\r\nContent-Type: application/json\r\nContent-Length";
        stream.write_all(format!("{head}: {}\r\n\r\n{body}", body.len()).as_bytes()).unwrap();
        stream.read_to_string(&mut answer).unwrap();
        (answer[9..12].parse().unwrap(), answer.split_once("\r\n\r\n").unwrap().1.to_owned())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// Builds both programs against a copy of the wheel, bundles them, deletes the copy, and moves the bundle.
fn bundled(dir: &Path, model: &Path) -> PathBuf {
    let install = dir.join("install");
    process::stdout(Command::new("cp").arg("-al").arg(wheel().parent().unwrap()).arg(&install)).unwrap();
    let project = Project::new(&install).set("TENSORLINK_BACKENDS", "cpu");
    let manifest = checkout().join("examples/embedding-service/Cargo.toml");
    project.try_build(&["--locked", "--manifest-path", text(&manifest)]).unwrap_or_else(|text| panic!("{text}"));
    let mut bundle = tensorlink(&["bundle", "--strip", "--json", "--out", text(&dir.join("dist"))]);
    bundle.args(["embedding-service", "embed"].map(|name| project.slot.target_dir().join("release").join(name)));
    let said = process::stdout(bundle.arg("--keep-for").arg(model.join("model.pt2"))).unwrap();
    let report: Value = serde_json::from_str(&said).unwrap();
    let bytes = report["bytes"].as_u64().unwrap();
    println!("the bundle has {} MB", bytes / 1_000_000);
    assert!(bytes <= 400_000_000 && report["without"] == json!(["profiler"]), "{report}");
    fs::remove_dir_all(install).unwrap();
    fs::rename(dir.join("dist"), dir.join("moved")).unwrap();
    dir.join("moved/embedding-service")
}

#[test]
#[ignore = "slow: ci/full runs it"]
fn the_bundled_service_answers_as_python_does_and_outlives_bad_requests() {
    // A fixed place, so that its shim stays cached.
    let (dir, model) = (cache().unwrap().join("work/service"), python::embeddings().unwrap());
    reset_dir(&dir).unwrap();
    let temporary = tempfile::tempdir().unwrap();
    let server = Server::start(&bundled(&dir, &model), &model, temporary.path());
    let expected: Value = serde_json::from_slice(&fs::read(model.join("expected.json")).unwrap()).unwrap();
    let rows = |value: &Value| serde_json::from_value::<Vec<Vec<f64>>>(value["embeddings"].clone()).unwrap();

    let difference = |count: usize| {
        let (status, body) = server.post(&json!({"texts": expected["texts"].as_array().unwrap()[..count]}).to_string());
        assert_eq!(status, 200, "{body}");
        let ours = rows(&serde_json::from_str(&body).unwrap()).concat();
        assert_eq!(ours.len(), count * 384);
        ours.iter().zip(rows(&expected).concat()).map(|(ours, python)| (ours - python).abs()).fold(0., f64::max)
    };
    let bad = [
        (json!({"ids": [[101, 999_999, 102]]}), 400, "index out of bounds"),
        (json!({"ids": vec![vec![i64::MIN; 128]; 64]}), 400, "index out of bounds"),
        (json!({"ids": [vec![1; 600]]}), 400, "size 600 in dimension 1"),
        (json!({"ids": vec![[1; 2]; 65]}), 400, "size 65 in dimension 0"),
        (json!({"ids": [[]]}), 400, "size 0 in dimension 1"),
        (json!({"ids": [[1, 2], [1]]}), 400, "equal length"),
        (json!({"texts": []}), 400, "size 0 in dimension 0"),
        (json!({"texts": vec![""; 65]}), 400, "at most 64"),
        (json!({"ids": [1, 2]}), 422, "expected a sequence"),
    ];
    let send_bad = || {
        for (request, status, part) in bad.iter().cycle().take(5 * bad.len()) {
            let answer = server.post(&request.to_string());
            assert!(answer.0 == *status && answer.1.contains(part), "{part}: {answer:?}");
        }
    };
    std::thread::scope(|scope| {
        (0..3).for_each(|_| drop(scope.spawn(send_bad)));
        scope.spawn(|| (0..100).for_each(|_| assert!(difference(1) <= 1e-5)));
        scope.spawn(|| (0..3).for_each(|_| assert!(difference(32) <= 1e-5)));
    });
    println!("one sentence differs by at most {:e}, and 32 by {:e}", difference(1), difference(32));
    assert!(difference(1) <= 1e-5);
    drop(server);

    let said = process::stdout(alone(&dir.join("moved/embed")).arg(&model).arg(expected["texts"][0].as_str().unwrap()));
    let ours: Vec<f64> = serde_json::from_str(&said.unwrap()).unwrap();
    assert!(
        ours.len() == 384 && ours.iter().zip(&rows(&expected)[0]).all(|(ours, python)| (ours - python).abs() <= 1e-5)
    );
    assert_eq!(fs::read_dir(&temporary).unwrap().count(), 0);
    fs::remove_dir_all(dir).unwrap();
}
