//! The `bundle` command, which makes a folder from which a program runs on another machine.

mod companions;
mod contents;
mod licences;
mod manifest;
mod patch;
pub(crate) mod source;

use crate::interrupt::Interruptible;
use crate::output::{self, Output, shown};
use crate::staging::Staging;
use crate::verify::program::{Program, is_driver};
use crate::{Error, Result, files, finding, interrupt, verify};
use contents::{Content, Contents};
use manifest::Manifest;
use serde_json::json;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use tensorlink_inspect::Format;
use tensorlink_locate::Backend;

/// Make a folder with a program and all the libraries that it needs, which runs on another machine
///
/// It also holds the libraries that are opened later by name, such as cuDNN's parts, and the licences. It never holds
/// the system's own libraries or a GPU driver. The program and its install are left as they are. One for Linux needs
/// patchelf, and one for macOS must be built with TENSORLINK_RUNTIME_PATH=origin:lib.
#[derive(clap::Args)]
#[command(after_help = "Example: cargo tensorlink bundle target/release/app --out dist")]
pub struct Args {
    /// The program or shared library
    file: PathBuf,
    /// The folder to fill. Of what is there, only files that this command wrote are replaced or removed
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Add a library that the program opens by itself, with what that needs
    #[arg(long, value_name = "FILE")]
    with: Vec<PathBuf>,
    /// The LD_LIBRARY_PATH, DYLD_LIBRARY_PATH or (on Windows) PATH with which the program runs here [default: this one]
    #[arg(long, value_name = "DIRS")]
    library_path: Option<OsString>,
}

pub fn run(args: &Args) -> Result<Output> {
    let verify::Report { mut program, linked, mut findings, .. } =
        source::resolve(&args.file, args.library_path.clone())?;
    if !finding::passes(&findings) {
        let text =
            format!("{} does not work here, so nothing was written\n{}", shown(&args.file), finding::text(&findings));
        return Ok(Output::new(text, json!({"findings": finding::json(&findings)}), false));
    }
    companions::add_extra(&mut program, &args.with)?;
    let data = companions::add_dlopened(&mut program, &linked, &mut findings);
    let contents = Contents::of(&program, &linked, &data, &mut findings)?;

    let existed = args.out.exists();
    let written = write(&program, &contents, &args.out);
    if written.is_err() && !existed {
        let _ = fs::remove_dir(&args.out);
    }
    let (manifest, removed) = written?;
    let glibc = contents::glibc_needed(&program);
    let libraries = contents.files.values().filter(|content| matches!(content, Content::Library(_))).count();
    let assumed = program.graph.assumed.iter().filter(|_| program.format() == Format::Elf);
    let left_out =
        linked.iter().flat_map(|one| &one.backends).filter(|facts| facts.is_left_out).map(|facts| facts.backend);
    let text = format!(
        "wrote {}, with {libraries} libraries, {} MB in all\nIt needs {}{} for {}.\n{}{}{}",
        shown(&args.out.join(&contents.program)),
        manifest.bytes() / 1_000_000,
        match (program.format(), glibc) {
            (Format::Pe, _) => "Windows and the Visual C++ Redistributable".to_owned(),
            (Format::MachO, _) => "macOS".to_owned(),
            (_, Some((major, minor))) => format!("glibc {major}.{minor} or later"),
            (_, None) => "glibc".to_owned(),
        },
        assumed.map(|name| format!(", and {name},")).collect::<String>(),
        program.file().arch(),
        left_out.clone().map(|backend| format!("{backend} was left out by TENSORLINK_BACKENDS.\n")).collect::<String>(),
        removed
            .iter()
            .map(|name| format!("removed {}, which only the earlier bundle had\n", shown(name.as_ref())))
            .collect::<String>(),
        finding::text(&findings)
    );
    let json = json!({
        "program": args.out.join(&contents.program).to_string_lossy(),
        "files": contents.files.keys().collect::<Vec<_>>(),
        "removed": removed,
        "left_out": left_out.map(Backend::name).collect::<Vec<_>>(),
        "bytes": manifest.bytes(),
        "glibc": glibc.map(|(major, minor)| format!("{major}.{minor}")),
        "assumed": program.graph.assumed,
        "findings": finding::json(&findings),
    });
    Ok(Output::new(text, json, true))
}

/// Builds and checks the bundle in a staging folder, then moves it into place. Also returns the old files it removed.
fn write(program: &Program, contents: &Contents, out: &Path) -> Result<(Manifest, Vec<String>)> {
    // Only ELF is patched: Windows finds DLLs beside the program, and a changed Mach-O file would need re-signing.
    let patchelf = (program.format() == Format::Elf).then(patch::Patchelf::find).transpose()?;
    let staging = Staging::new(out)?;
    let old = Manifest::read(out)?;
    old.check_program(out, &contents.program)?;
    old.check_room(out, contents.files.keys())?;
    interrupt::catch();

    let source = |content: &Content| match content {
        Content::Program => Some(program.file().path().to_owned()),
        Content::Library(index) => Some(program.object(*index).path().to_owned()),
        Content::Copy(path) => Some(path.clone()),
        Content::Link(_) | Content::Text(_) => None,
    };
    let bar = output::progress(
        contents.files.values().filter_map(|content| Some(source(content)?.metadata().ok()?.len())).sum(),
    );
    for (name, content) in &contents.files {
        let path = staging.dir().join(name);
        bar.set_message(tensorlink_locate::one_line(name));
        let made = fs::create_dir_all(path.parent().unwrap_or(&path)).and_then(|()| match (content, source(content)) {
            (Content::Link(target), _) => files::symlink(target, &path),
            (Content::Text(text), _) => fs::write(&path, text),
            (_, source) => {
                let source = File::open(source.unwrap_or_default())?;
                let mut copy = files::writer(files::mode(&source.metadata()?)).create_new(true).open(&path)?;
                let mut reader = std::io::BufReader::with_capacity(1 << 20, Interruptible(bar.wrap_read(source)));
                std::io::copy(&mut reader, &mut copy).map(drop)
            }
        });
        made.map_err(|error| Error::io("write", &out.join(name))(error).with("folder", "is as it was"))?;
        match (content, &patchelf) {
            (Content::Program, Some(patchelf)) => patchelf.program(program.file(), &path)?,
            (Content::Library(index), Some(patchelf)) => {
                patchelf.library(program.object(*index), &path, program.file().is_program())?
            }
            _ => {}
        }
    }
    drop(bar);
    check_closed(&staging.dir().join(&contents.program))?;
    let new = Manifest::of(staging.dir(), &contents.program, contents.files.keys())?;
    interrupt::check()?;
    let removed = new.replace(&old, staging.dir(), out)?;
    Ok((new, removed))
}

/// Fails unless the program loads everything from its own folder, except system libraries and the GPU driver.
fn check_closed(file: &Path) -> Result<()> {
    let mut program =
        Program::resolve(file, &verify::Options { library_path: Some(OsString::new()), ..Default::default() })?;
    // A file that the bundle lacks has its warning already. One that it has must also be found when it is opened later.
    let dlopened = verify::dlopened::follow(&mut program, &[]).1;
    let unseen = dlopened.gaps.iter().filter_map(|gap| Some(gap.own.as_ref()?.path()));
    let dir = file.parent().and_then(|dir| dir.canonicalize().ok()).unwrap_or_default();
    let is_outside = |path: &&Path| !path.canonicalize().is_ok_and(|real| real.starts_with(&dir));
    let outside = contents::shipped(&program).into_iter().map(|index| program.object(index).path()).filter(is_outside);
    let missing = program.graph.missing.iter().map(|missing| &missing.name);
    let missing = missing.filter(|name| !is_driver(name)).map(Path::new);
    match outside.chain(missing).chain(unseen).next() {
        None => Ok(()),
        Some(path) => Err(Error::new("the bundle would not be whole, so nothing was written")
            .with("outside", path.display())
            .help(match program.format() {
                Format::Elf => "try a newer patchelf, or build with TENSORLINK_RUNTIME_PATH=origin:lib",
                _ => "build with TENSORLINK_RUNTIME_PATH=origin:lib, against libraries that find each other by @loader_path or @rpath",
            })),
    }
}
