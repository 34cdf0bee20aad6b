//! Lists the operators of models and of runs, for `TENSORLINK_STATIC_OPS`.

mod torchscript;

use crate::output::{Output, status};
use crate::{Error, Result, process};
use serde_json::json;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use tensorlink_build::torch::OperatorList;
use tensorlink_locate::{text, vars};

/// Print the operators that a model or a run uses, as a list for TENSORLINK_STATIC_OPS
#[derive(clap::Args)]
#[command(arg_required_else_help = true)]
#[command(after_help = "Examples:
  cargo tensorlink ops model.pt > ops.txt
  cargo tensorlink ops ops.txt other.pt -- cargo run --release > all.txt")]
pub struct Args {
    /// TorchScript files, lists, or PyTorch's YAML files, which are all merged
    files: Vec<PathBuf>,
    /// A program on tensorlink-sys, with its arguments. It is run, and its calls are added
    #[arg(last = true, value_name = "PROGRAM")]
    program: Vec<OsString>,
}

pub fn run(args: &Args) -> Result<Output> {
    let mut lists = args.files.iter().map(|file| read(file)).collect::<Result<Vec<_>>>()?;
    if let [program, arguments @ ..] = &args.program[..] {
        lists.push(record(Command::new(program).args(arguments))?);
    }
    if lists.is_empty() {
        return Err(Error::new("there is nothing to list").help("name a TorchScript file, or a program after --"));
    }
    let groups = distinct(lists.iter().flat_map(|list| &list.groups));
    let mut operators = distinct(lists.iter().flat_map(|list| &list.operators));
    // A name without an overload already stands for each of them.
    let all = operators.clone();
    operators.retain(|name| name.split_once('.').is_none_or(|(base, _)| !all.contains(&base)));
    let lines =
        groups.iter().map(|group| format!("group:{group}\n")).chain(operators.iter().map(|name| format!("{name}\n")));
    let text = format!("# tensorlink-list 1\n{}", lines.collect::<String>());
    Ok(Output::new(text, json!({"groups": groups, "operators": operators}), true))
}

/// Returns sorted names, of which no two differ only in case.
fn distinct<'a>(names: impl Iterator<Item = &'a String>) -> Vec<&'a str> {
    names.map(|name| (name.to_lowercase(), name.as_str())).collect::<BTreeMap<_, _>>().into_values().collect()
}

/// Reads a list, or the operators of a TorchScript file.
pub(crate) fn read(path: &Path) -> Result<OperatorList> {
    torchscript::read(path)?.map_or_else(|| OperatorList::read(path), Ok)
}

/// Runs a program, whose own output goes to standard error, and returns what it called.
fn record(command: &mut Command) -> Result<OperatorList> {
    let dir = tempfile::tempdir().map_err(Error::io("write", &std::env::temp_dir()))?;
    let file = std::path::absolute(dir.path().join("recorded.txt")).map_err(Error::io("write", dir.path()))?;
    let name = command.get_program().display().to_string();
    let ended = command.env(vars::RECORD_OPS, &file).stdout(std::io::stderr()).status();
    match ended.map_err(Error::io("start", name.as_ref()))? {
        ended if ended.success() => {}
        ended => {
            return Err(
                process::failed(command, ended, b"").help("a run that fails may miss operators: make it succeed")
            );
        }
    }
    if !file.exists() {
        return Err(Error::new(format_args!("{name} did not call libtorch through tensorlink-sys"))
            .help("name a program that is built on this release of tensorlink-sys or of tensorlink-tch"));
    }
    if text::read_list(&file)?.is_empty() {
        return Err(Error::new(format_args!("{name} called no operator")).help("give it the arguments of a real run"));
    }
    status("note: the list has only what this run called; record each path through the program, and merge the lists");
    OperatorList::read(&file)
}
