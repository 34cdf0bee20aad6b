//! The `bundle` command, which makes a folder from which programs run on another machine.

mod companions;
mod contents;
mod keep_for;
pub(crate) mod left_out;
mod licences;
mod manifest;
mod omission;
mod patch;
mod sizes;
pub(crate) mod source;
mod strip;
mod stub;
mod write;

use crate::finding::Finding;
use crate::output::{Output, shown};
use crate::verify::{Linked, Program};
use crate::{Result, finding, verify};
use contents::{Content, Contents};
use omission::Omission;
use serde_json::json;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;
use tensorlink_inspect::Format;

/// Make a folder with programs and all the libraries that they need, which runs on another machine
///
/// It also holds the libraries that are opened later by name, such as cuDNN's parts, and the licences. It never holds
/// the system's own libraries or a GPU driver. The programs and their install are left as they are. One for Linux needs
/// patchelf, and one for macOS must be built with TENSORLINK_RUNTIME_PATH=origin:lib.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  cargo tensorlink bundle target/release/app --out dist
  cargo tensorlink bundle target/release/{server,tool} --out dist --strip --keep-for model.pt2")]
pub struct Args {
    /// The programs and plug-ins, which share one copy of each library
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The folder to fill. Of what is there, only files that this command wrote are replaced or removed
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Add a library that a program opens by itself, with what that needs
    #[arg(long, value_name = "FILE")]
    with: Vec<PathBuf>,
    /// Leave these parts out: cudnn, distributed, fft, linalg, profiler, sparse, or all. It needs a C compiler
    #[arg(long, value_name = "PARTS", value_parser = omission::parse)]
    without: Vec<Vec<&'static str>>,
    /// Leave out each part that this list of operators, TorchScript file or package is known not to use
    #[arg(long, value_name = "FILE", conflicts_with = "without")]
    keep_for: Vec<PathBuf>,
    /// Remove the symbol tables of all files but NVIDIA's. It needs strip, or the program that STRIP names
    #[arg(long)]
    strip: bool,
    /// The LD_LIBRARY_PATH, DYLD_LIBRARY_PATH or (on Windows) PATH with which the program runs here [default: this one]
    #[arg(long, value_name = "DIRS")]
    library_path: Option<OsString>,
}

/// One of the named files, with all that it loads and reads by the end of its run.
struct Member {
    program: Program,
    linked: Vec<Linked>,
    /// The files and folders that the libraries read, each with its path from the libraries' folder.
    data: Vec<(&'static str, PathBuf)>,
}

pub fn run(args: &Args) -> Result<Output> {
    let (mut members, mut findings) = (Vec::new(), Vec::<Finding>::new());
    for file in &args.files {
        let verify::Report { mut program, linked, findings: mut own, .. } =
            source::resolve(file, args.library_path.clone())?;
        if !finding::passes(&own) {
            let text = format!("{} does not work here, so nothing was written\n{}", shown(file), finding::text(&own));
            return Ok(Output::new(text, json!({"findings": finding::json(&own)}), false));
        }
        companions::add_extra(&mut program, &args.with)?;
        let data = companions::add_dlopened(&mut program, &linked, &mut own);
        own.retain(|new| findings.iter().all(|known| known.to_string() != new.to_string()));
        findings.extend(own);
        members.push(Member { program, linked, data });
    }

    let unwanted = match args.keep_for.is_empty() {
        true => args.without.concat(),
        false => keep_for::unused_parts(&args.keep_for, &members, &mut findings)?,
    };
    let omission = Omission::of(&unwanted, &members, &mut findings)?;
    let contents = Contents::of(&members, &omission, &mut findings)?;

    let existed = args.out.exists();
    let written = write::bundle(&members, &contents, args.strip, &args.out);
    if written.is_err() && !existed {
        let _ = fs::remove_dir(&args.out);
    }
    let (manifest, removed) = written?;
    let sizes = sizes::of(&members, &omission, &contents, &manifest);
    Ok(report(args, &members, &contents, &sizes, &removed, &findings))
}

fn report(
    args: &Args,
    members: &[Member],
    contents: &Contents,
    sizes: &[sizes::Row],
    removed: &[String],
    findings: &[Finding],
) -> Output {
    let first = &members[0].program;
    let programs: Vec<_> = contents.programs.iter().map(|name| args.out.join(name)).collect();
    let libraries = contents.files.values().filter(|content| matches!(content, Content::Library(_))).count();
    let bytes: u64 = sizes.iter().map(|row| row.bytes).sum();
    let glibc = contents.glibc_needed().map(|(major, minor)| format!("{major}.{minor}"));
    let assumed: BTreeSet<_> = members.iter().flat_map(|member| &member.program.graph.assumed).collect();
    let backends = members.iter().flat_map(|member| &member.linked).flat_map(|one| &one.backends);
    let left_out: BTreeSet<_> = backends.filter(|facts| facts.is_left_out).map(|facts| facts.backend).collect();

    let names: Vec<_> = programs.iter().map(|path| shown(path)).collect();
    let mut text =
        format!("wrote {}, with {libraries} libraries, {} MB in all\n", names.join(" and "), bytes / 1_000_000);
    text += &sizes::table(sizes);
    let system = match (first.format(), &glibc) {
        (Format::Pe, _) => "Windows and the Visual C++ Redistributable".to_owned(),
        (Format::MachO, _) => "macOS".to_owned(),
        (_, Some(release)) => format!("glibc {release} or later"),
        (_, None) => "glibc".to_owned(),
    };
    let drivers = assumed.iter().filter(|_| first.format() == Format::Elf).map(|name| format!(", and {name},"));
    text += &format!("It needs {system}{} for {}.\n", drivers.collect::<String>(), first.file().arch());
    text.extend(left_out.iter().map(|backend| format!("{backend} was left out by TENSORLINK_BACKENDS.\n")));
    if !contents.without.is_empty() {
        text += &format!("These parts were left out on purpose: {}.\n", contents.without.join(", "));
    }
    text.extend(
        removed.iter().map(|name| format!("removed {}, which only the earlier bundle had\n", shown(name.as_ref()))),
    );

    let json = json!({
        "program": programs[0].to_string_lossy(),
        "programs": programs.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>(),
        "files": contents.files.keys().collect::<Vec<_>>(),
        "removed": removed,
        "left_out": left_out.iter().map(|backend| backend.name()).collect::<Vec<_>>(),
        "without": contents.without,
        "bytes": bytes,
        "sizes": sizes.iter().map(sizes::Row::json).collect::<Vec<_>>(),
        "glibc": glibc,
        "assumed": assumed,
        "findings": finding::json(findings),
    });
    Output::new(text + &finding::text(findings), json, true)
}
