//! `cargo link-tests`.

use cargo_tensorlink::matrix::{Files, Toolchain, select};
use cargo_tensorlink::output::print;
use clap::{Parser, Subcommand};
use link_tests::axes::Library;
use link_tests::cell::Cell;
use link_tests::runner::Runner;
use link_tests::{Result, controls, first_run, matrix, platform, provision, python, simulator, slice, tensorflow};
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

/// Builds one program in many ways, and checks that it keeps its library's backends in each.
///
/// With no filter it runs each opt-level, shared and static, with a control for each cell.
///
/// Exits with 0 if all is well, 1 if a cell failed, and 2 if the matrix could not run.
#[derive(Parser)]
#[command(name = "cargo link-tests", bin_name = "cargo link-tests", args_conflicts_with_subcommands = true)]
struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// Run only the cells whose name contains one of these, such as `shared/` or `O3-fat`
    filters: Vec<String>,
    /// Run the whole matrix, with the full static build, TensorFlow and the other platforms
    #[arg(long, conflicts_with = "filters")]
    all: bool,
    /// Also run the control of each chosen cell, and fail unless it loses a backend
    #[arg(long)]
    controls: bool,
    /// Take each filter as a whole name
    #[arg(long)]
    exact: bool,
    /// Print the names of the chosen cells, or of all, and run nothing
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
        /// `slice`, `slice-openblas`, `slice-cuda` or `slice-static-mkl`; `simulator` (a STAND-IN for CUDA, to preload);
        /// `packages-2.8.0` (small packages that a release compiles) or `model-resnet` (the package of a published model);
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
        "slice" => slice::install(),
        "slice-openblas" => slice::variants::install(Library::SliceOpenBlas),
        "slice-cuda" => slice::variants::install(Library::SliceCuda),
        "slice-static-mkl" => slice::variants::install(Library::SliceStaticMkl),
        "simulator" => simulator::library(&provision::read(&provision::wheel(provision::PINNED_WHEEL)?)?),
        "old-abi" => provision::wheel(provision::OLD_ABI_WHEEL),
        "conda" => provision::conda(),
        "files" => python::files(),
        "tensorflow" => tensorflow::provision::pinned(),
        "tensorflow-conda" => tensorflow::provision::conda(),
        "tensorflow-gpu" => tensorflow::provision::gpu(),
        "cross-rust" => platform::provision::rust(),
        other => match Library::ALL.iter().find(|known| known.word() == other && known.target().is_some()) {
            Some(foreign) => platform::provision::install(*foreign).map(|install| install.root().to_owned()),
            None => match other.split_once('-') {
                Some(("tensorflow", release)) => tensorflow::provision::wheel(release),
                Some(("packages", release)) => python::small_packages(release),
                Some(("model", name)) => python::architecture(name),
                _ => provision::wheel(other),
            },
        },
    };
    print(&format!("{}\n", dir?.display()))?;
    Ok(ExitCode::SUCCESS)
}

fn chosen_cells(args: &Args, is_first_run: bool) -> Result<Vec<Cell>> {
    let first = first_run::cells(&Toolchain::find()?);
    if is_first_run {
        return Ok(first);
    }
    // With a compiler other than g++, the first run has extra cells. A filter must be able to select those too.
    let mut known = matrix::cells();
    let own: Vec<_> =
        first.into_iter().filter(|cell| args.filters.contains(&cell.name()) && !known.contains(cell)).collect();
    known.extend(own);
    let cells = select(known, Cell::name, &args.filters, args.exact)?;
    Ok(if args.controls { controls::added_to(cells) } else { cells })
}

fn run(args: &Args) -> Result<ExitCode> {
    let is_first_run = args.filters.is_empty() && !args.all && !args.list && args.tensorflow.is_none();
    let cells = chosen_cells(args, is_first_run)?;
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
    let runner = match is_first_run {
        true => first_run::prepare(args.libtorch.clone(), &cells)?,
        false => Runner::new(args.libtorch.clone(), args.tensorflow.clone())?,
    };
    let report = runner.run_all(&cells, jobs, args.controls || args.filters.is_empty())?;
    print(&if is_first_run { first_run::table(&cells, &report) } else { report.table() })?;
    json.map(|mut file| writeln!(file, "{:#}", report.json())).transpose()?;
    args.files.write(&report)?;
    let forbidden_skips = args.no_skips && report.skipped() > 0;
    if forbidden_skips {
        eprintln!("error: cells were skipped, and --no-skips is set");
    }
    Ok(ExitCode::from(u8::from(report.failed() > 0 || forbidden_skips)))
}
