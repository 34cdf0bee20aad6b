//! Writes a bundle's files.

use super::contents::{self, Content, Contents};
use super::manifest::Manifest;
use super::patch::Patchelf;
use super::strip::Strip;
use super::{Member, stub};
use crate::interrupt::{self, Interruptible};
use crate::staging::Staging;
use crate::verify::program::{Program, is_driver};
use crate::{Error, Result, files, output, verify};
use indicatif::ProgressBar;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::Path;
use tensorlink_inspect::Format;
use tensorlink_locate::cuda;
use tensorlink_locate::dlopened::Dlopened;
use tensorlink_locate::files::name;

/// Builds and checks the bundle in a staging folder, then moves it into place. Also returns the old files it removed.
pub fn bundle(members: &[Member], contents: &Contents, strips: bool, out: &Path) -> Result<(Manifest, Vec<String>)> {
    // Only ELF is patched: Windows finds DLLs beside the program, and a changed Mach-O file would need re-signing.
    let format = members[0].program.format();
    let patchelf = (format == Format::Elf).then(Patchelf::find).transpose()?;
    let strip = strips.then(|| Strip::find(format)).transpose()?;
    let staging = Staging::new(out)?;
    let old = Manifest::read(out)?;
    old.check_programs(out, &contents.programs)?;
    old.check_room(out, contents.files.keys())?;
    interrupt::catch();

    let has_only_programs = members.iter().all(|member| member.program.file().is_program());
    let sources = contents.files.values().filter_map(Content::source);
    let bar = output::progress(sources.filter_map(|source| Some(source.metadata().ok()?.len())).sum());
    for (name, content) in &contents.files {
        let path = staging.dir().join(name);
        bar.set_message(tensorlink_locate::one_line(name));
        create(content, &path, &bar)
            .map_err(|error| Error::io("write", &out.join(name))(error).with("folder", "is as it was"))?;
        if let (Some(strip), Content::Program(object) | Content::Library(object)) = (&strip, content) {
            strip.run(object, &path)?;
        }
        match (content, &patchelf) {
            (Content::Program(object), Some(patchelf)) => patchelf.program(object, &path)?,
            (Content::Library(object), Some(patchelf)) => patchelf.library(object, &path, has_only_programs)?,
            (Content::Stub(stub), Some(patchelf)) => stub::compile(stub, &path, patchelf)?,
            _ => {}
        }
    }
    drop(bar);
    for (member, name) in members.iter().zip(&contents.programs) {
        if let Some(patchelf) = patchelf.as_ref().filter(|_| !member.program.file().is_program()) {
            load_early_what_is_out_of_reach(&staging.dir().join(name), patchelf)?;
        }
    }

    contents.programs.iter().try_for_each(|name| check_closed(&staging.dir().join(name)))?;
    let new = Manifest::of(staging.dir(), contents, strips)?;
    interrupt::check()?;
    let removed = new.replace(&old, staging.dir(), out)?;
    Ok((new, removed))
}

/// Creates a file as it is before any tool has changed it. For a stub that is only its folder.
fn create(content: &Content, path: &Path, bar: &ProgressBar) -> std::io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    match (content, content.source()) {
        (Content::Link(target), _) => files::symlink(target, path),
        (Content::Text(text), _) => fs::write(path, text),
        (_, None) => Ok(()),
        (_, Some(source)) => {
            let source = File::open(source)?;
            let mut copy = files::writer(files::mode(&source.metadata()?)).create_new(true).open(path)?;
            let mut reader = std::io::BufReader::with_capacity(1 << 20, Interruptible(bar.wrap_read(source)));
            std::io::copy(&mut reader, &mut copy).map(drop)
        }
    }
}

/// Resolves a file of the bundle with no library path, together with what it opens later.
fn resolve(file: &Path) -> Result<(Program, Dlopened)> {
    let options = verify::Options { library_path: Some(OsString::new()), ..Default::default() };
    let mut program = Program::resolve(file, &options)?;
    let dlopened = verify::dlopened::follow(&mut program, &[]).1;
    Ok((program, dlopened))
}

/// Some of NVIDIA's libraries have no search path for those that they open. A program's search path serves for them too,
/// but a plug-in's does not. NVIDIA's files stay unchanged, so the plug-in loads those libraries at its start.
fn load_early_what_is_out_of_reach(plug_in: &Path, patchelf: &Patchelf) -> Result<()> {
    let gaps = resolve(plug_in)?.1.gaps;
    let mut lost = gaps.iter().filter(|gap| gap.own.is_some() && cuda::is_nvidias(name(&gap.opener)));
    lost.try_for_each(|gap| patchelf.add_needed(&gap.name, plug_in))
}

/// Fails unless the program loads everything from its own folder, except system libraries and the GPU driver.
fn check_closed(file: &Path) -> Result<()> {
    let (program, dlopened) = resolve(file)?;
    // A file that the bundle lacks has its warning already. One that it has must also be found when it is opened later.
    let unseen = dlopened.gaps.iter().filter_map(|gap| Some(gap.own.as_ref()?.path()));
    let dir = file.parent().and_then(|dir| dir.canonicalize().ok()).unwrap_or_default();
    let is_outside = |path: &&Path| !path.canonicalize().is_ok_and(|real| real.starts_with(&dir));
    let outside = contents::shipped(&program, &|_| false)
        .into_iter()
        .map(|index| program.object(index).path())
        .filter(is_outside);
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
