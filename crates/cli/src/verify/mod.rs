//! The `verify` command, which reports what a linked file will load and which backends it will register.

mod captures;
pub mod dlopened;
mod facts;
#[cfg(target_os = "linux")]
mod live;
mod loading;
pub mod program;
mod report;
mod require;
mod tensorflow;
mod torch;
mod unavailable;

pub use facts::{BackendFacts, Linked};
pub use program::Program;
pub use report::Report;
pub use require::Requirement;
pub use unavailable::CODE as UNAVAILABLE;

use crate::output::{BAD, Output, message_json, paint};
use crate::{Error, Result};
use serde_json::json;
use std::path::{Path, PathBuf};
use tensorlink_inspect::Format;

/// Say which libraries a program will load and which backends it will have, without running it
///
/// It finds dropped backends; missing libraries, symbols and symbol versions; a CPU copy that shadows a CUDA one;
/// two copies of a library or of OpenMP; calls that another library captures; a release other than the one built against; functions of tch that the libtorch lacks; and missing or shadowed
/// libraries among those that are opened later by name, such as NVRTC's and cuDNN's.
#[derive(clap::Args)]
#[command(after_help = "Example: cargo tensorlink verify target/release/app --require cuda")]
pub struct Args {
    /// Programs or shared libraries, for Linux, Windows or macOS
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    options: Options,
    /// Show the tree of the libraries that load, and those that are opened later
    #[arg(short, long)]
    verbose: bool,
    /// Show that tree with the system's libraries too
    #[arg(long)]
    all: bool,
}

#[derive(clap::Args, Default)]
pub struct Options {
    /// Fail unless these backends will be registered: cpu, cuda, rocm, xpu, mps; for one library alone, as in torch:cuda
    #[arg(long, value_name = "BACKENDS", value_parser = Requirement::list)]
    pub require: Vec<Vec<Requirement>>,
    /// Take this folder, an unpacked image, for /. An absolute FILE is looked for in it first
    #[arg(long, value_name = "DIR")]
    pub root: Option<PathBuf>,
    /// The LD_LIBRARY_PATH, DYLD_LIBRARY_PATH or (on Windows) PATH that the program will have [default: this one; with --root, none]
    #[arg(long, value_name = "DIRS")]
    pub library_path: Option<std::ffi::OsString>,
    /// Also load it in a child process, and read the live registry. Its initializers run, but not its main. Only on Linux
    #[arg(long, conflicts_with = "root")]
    pub run: bool,
    /// Look for a library whose pin leads nowhere by its bare name.
    #[arg(skip)]
    pub is_unpinned: bool,
    /// Pass over the copies that are tuned for this processor.
    #[arg(skip)]
    pub is_baseline: bool,
}

pub fn file(path: &Path, options: &Options) -> Result<Report> {
    let mut program = Program::resolve(path, options)?;
    if options.run && (program.format() != Format::Elf || !cfg!(target_os = "linux")) {
        return Err(
            Error::new("--run is supported only on Linux, and for files for Linux").help("verify without --run")
        );
    }
    let mut findings = loading::check(&program)?;
    let mut linked = Vec::from_iter(torch::read(&mut program, &mut findings)?);
    linked.extend(tensorflow::read(&mut program, &mut findings)?);
    findings.extend(captures::check(&program)?);
    #[cfg(target_os = "linux")]
    if options.run && crate::finding::passes(&findings) {
        live::check(&program, &mut linked, &mut findings)?;
    }
    findings.extend(unavailable::check(&program)?);
    require::check(&options.require.concat(), &linked, &mut findings);
    // If the program does not start, what it would open later cannot be told.
    let mut opened = Vec::new();
    if program.graph.missing.iter().all(|missing| program::is_driver(&missing.name)) {
        let (whole, mut dlopened) = dlopened::follow(&mut program, &linked);
        dlopened::forgive_plain_tensorflow(&mut dlopened, &options.require.concat());
        findings.extend(dlopened::findings(&dlopened, &options.require.concat()));
        let libraries = whole.loaded[program.graph.loaded.len()..].iter().map(|library| &library.object);
        findings.extend(loading::executable_stack(&program, libraries.clone().map(|object| &**object)));
        opened.extend(libraries.filter(|object| !program::is_of_glibc(object)).map(|object| object.path().to_owned()));
        opened.extend(dlopened.data.into_iter().map(|(_, path)| path));
    }
    Ok(Report { program, linked, opened, findings })
}

pub fn run(args: &Args) -> Result<Output> {
    let (mut texts, mut files, mut code) = (Vec::new(), Vec::new(), 0);
    for path in &args.files {
        match file(path, &args.options) {
            Ok(report) => {
                code = code.max(u8::from(!report.passes()));
                texts.push(report.text(args.verbose || args.all, args.all));
                files.push(report.json());
            }
            // Report an unreadable file, and go on to the other files.
            Err(error) => {
                code = 2;
                crate::output::status(format_args!("{} {error}", paint(BAD, "error:")));
                files.push(json!({"file": path.to_string_lossy(), "ok": false, "error": message_json(&error)}));
            }
        }
    }
    Ok(Output { text: texts.join("\n"), json: json!({"files": files}), code })
}
