//! Parses the command line and runs the subcommand.

use cargo_tensorlink::output::{self, Output};
use cargo_tensorlink::{bundle, doctor, fetch, matrix, ops, verify};
use clap::{Parser, Subcommand};
use std::process::ExitCode;

/// Says which libtorch or TensorFlow a program gets, and which backends it keeps
///
/// It works on any program: one that uses tensorlink-sys, tch, the tensorflow crate or C++.
#[derive(Parser)]
#[command(name = "cargo-tensorlink", bin_name = "cargo tensorlink", version, max_term_width = 110)]
#[command(after_help = "Exit codes: 0 if all is well, 1 if a check failed, 2 if the command could not run.")]
struct Args {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON object, with "format": 1, in place of the text
    #[arg(long, global = true, display_order = 100)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    Doctor(doctor::Args),
    Verify(verify::Args),
    Matrix(matrix::package::Args),
    Bundle(bundle::Args),
    Fetch(fetch::Args),
    Ops(ops::Args),
}

fn main() -> ExitCode {
    let mut words: Vec<_> = std::env::args_os().collect();
    // Cargo passes the subcommand's name first.
    if words.get(1).is_some_and(|word| word == "tensorlink") {
        words.remove(1);
    }
    let args = Args::parse_from(words);
    let outcome: tensorlink_locate::Result<Output> = match &args.command {
        // SAFETY: no other thread has been started.
        Command::Doctor(args) => unsafe { doctor::run(args) },
        Command::Verify(args) => verify::run(args),
        Command::Matrix(args) => matrix::package::run(args),
        Command::Bundle(args) => bundle::run(args),
        Command::Fetch(args) => fetch::run(args),
        Command::Ops(args) => ops::run(args),
    };
    output::finish(outcome, args.json)
}
