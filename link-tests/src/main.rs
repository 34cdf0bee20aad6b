//! `cargo link-tests`.

use cargo_tensorlink::matrix::{Files, select};
use cargo_tensorlink::output::print;
use clap::{Parser, Subcommand};
use link_tests::axes::Library;
use link_tests::cell::Cell;
use link_tests::runner::Runner;
use link_tests::{Result, matrix, platform, provision, python, tensorflow};
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

/// Builds one program in every cell of the link matrix, and checks that each keeps its library's backends.
///
/// Exits with 0 if all is well, 1 if a cell failed, and 2 if the matrix could not run.
#[derive(Parser)]
#[command(name = "cargo link-tests", bin_name = "cargo link-tests", args_conflicts_with_subcommands = true)]
struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// Run only the cells whose name contains one of these, such as `shared/` or `O3-fat`
    filters: Vec<String>,
    /// Take each filter as a whole name
    #[arg(long)]
    exact: bool,
    /// Print the cells' names, and run nothing
    #[arg(long)]
    list: bool,
    /// The libtorch of the shared cells [default: LIBTORCH, one with CUDA on this machine, or the pinned wheel]
    #[arg(long, value_name = "DIR")]
    libtorch: Option<PathBuf>,
    /// The TensorFlow of the cells `tensorflow/` [default: the pinned CPU wheel]
    #[arg(long, value_name = "DIR")]
    tensorflow: Option<PathBuf>,
    /// Count a skipped cell as a failure
    #[arg(long)]
    no_skips: bool,
    /// Also write the outcomes as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    #[command(flatten)]
    files: Files,
    /// How many cells to build at once [default: one for each core, at most 8]
    #[arg(short, long)]
    jobs: Option<NonZeroUsize>,
}

#[derive(Subcommand)]
enum Command {
    /// Install a test library into the cache, unless it is there, and print its folder
    Provide {
        /// `pinned`, `old-abi`, `conda`, `files` (what Python writes for the API's tests), or the release of a CUDA wheel such as `2.4.1`;
        /// `tensorflow`, `tensorflow-conda`, `tensorflow-gpu`, or a CPU wheel such as `tensorflow-2.12.1`;
        /// `aarch64`, `aarch64-cuda`, `windows`, `windows-stand-in`, `macos`, or `cross-rust` (a toolchain for those)
        library: String,
    },
}

fn main() -> ExitCode {
    let args = Args::parse();
    let outcome = match &args.command {
        Some(Command::Provide { library }) => provide(library),
        None => run(&args),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::from(2)
    })
}

fn provide(library: &str) -> Result<ExitCode> {
    let dir = match library {
        "pinned" => provision::wheel(provision::PINNED_WHEEL),
        "old-abi" => provision::wheel(provision::OLD_ABI_WHEEL),
        "conda" => provision::conda(),
        "files" => python::files(),
        "tensorflow" => tensorflow::provision::pinned(),
        "tensorflow-conda" => tensorflow::provision::conda(),
        "tensorflow-gpu" => tensorflow::provision::gpu(),
        "cross-rust" => platform::provision::rust(),
        other => match Library::ALL.iter().find(|known| known.word() == other && known.target().is_some()) {
            Some(foreign) => platform::provision::install(*foreign).map(|install| install.root().to_owned()),
            None => {
                other.strip_prefix("tensorflow-").map_or_else(|| provision::wheel(other), tensorflow::provision::wheel)
            }
        },
    };
    print(&format!("{}\n", dir?.display()))?;
    Ok(ExitCode::SUCCESS)
}

fn run(args: &Args) -> Result<ExitCode> {
    let cells = select(matrix::cells(), Cell::name, &args.filters, args.exact)?;
    if args.list {
        print(&cells.iter().map(|cell| cell.name() + "\n").collect::<String>())?;
        return Ok(ExitCode::SUCCESS);
    }
    // Opened now, so that a bad path does not cost a whole run.
    let create = |path: &PathBuf| {
        std::fs::File::create(path).map_err(|error| format!("cannot write {}: {error}", path.display()))
    };
    let json = args.json.as_ref().map(create).transpose()?;
    args.files.check()?;

    let jobs = args
        .jobs
        .map_or_else(|| std::thread::available_parallelism().map_or(1, |cores| cores.get().min(8)), NonZeroUsize::get);
    let report = Runner::new(args.libtorch.clone(), args.tensorflow.clone())?.run_all(&cells, jobs)?;
    print(&report.table())?;
    json.map(|mut file| writeln!(file, "{:#}", report.json())).transpose()?;
    args.files.write(&report)?;
    let forbidden_skips = args.no_skips && report.skipped() > 0;
    if forbidden_skips {
        eprintln!("error: cells were skipped, and --no-skips is set");
    }
    Ok(ExitCode::from(u8::from(report.failed() > 0 || forbidden_skips)))
}
