//! Unpacks a zip or a tarball without writing anything outside the destination folder.

use crate::files::{self, symlink};
use crate::interrupt::Interruptible;
use crate::{Error, Result, output};
use std::cell::Cell;
use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek};
use std::path::{Component, Path, PathBuf};

/// The limit on the unpacked size. The largest libtorch has about 15 GB in 10,000 files.
const MAX_BYTES: u64 = 32 << 30;
const MAX_ENTRIES: usize = 200_000;
const MAX_LINK: u64 = 4096;
/// The limit on header bytes between two files of a tarball. The `tar` crate buffers a long name of any length.
const MAX_HEADERS: u64 = 1 << 20;

/// A reader that fails when it exceeds the byte budget in the `Cell`.
struct Limited<'a, R>(R, &'a Cell<u64>);

impl<R: Read> Read for Limited<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        self.1.set(
            self.1.get().checked_sub(count as u64).ok_or_else(|| refusal("a header is longer than 1 MiB".into()))?,
        );
        Ok(count)
    }
}

enum Kind {
    Dir,
    File { size: u64, mode: u32 },
    Symlink(PathBuf),
    HardLink(PathBuf),
}

/// The destination folder. Symbolic links are created last, so that no file can be written through one.
struct Sink<'a> {
    dir: &'a Path,
    links: Vec<(PathBuf, PathBuf)>,
    bytes: u64,
    entries: usize,
}

fn refusal(text: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, text)
}

pub fn unpack(archive: &Path, dir: &Path) -> Result<()> {
    let unpack = || {
        if !archive.metadata()?.is_file() {
            return Err(refusal("it is not a file".into()));
        }
        let (mut file, mut magic) = (File::open(archive)?, Vec::new());
        (&mut file).take(262).read_to_end(&mut magic)?;
        file.rewind()?;
        let reader = BufReader::with_capacity(1 << 16, output::progress(file.metadata()?.len()).wrap_read(file));
        fs::create_dir(dir)?;
        let mut sink = Sink { dir, links: Vec::new(), bytes: 0, entries: 0 };
        match &magic[..] {
            [b'P', b'K', ..] => sink.zip(reader)?,
            [0x1f, 0x8b, ..] => sink.tar(flate2::bufread::MultiGzDecoder::new(reader))?,
            _ if magic.ends_with(b"ustar") => sink.tar(reader)?,
            _ => return Err(refusal("it is neither a zip nor a .tar.gz".into())),
        }
        sink.link()
    };
    unpack().map_err(|error| {
        let help = if error.kind() == io::ErrorKind::StorageFull {
            "make room, or set TENSORLINK_FETCH_DIR to a larger disk"
        } else {
            "download the official archive again"
        };
        Error::new(format_args!("cannot unpack {}", archive.display())).with("reason", error).help(help)
    })
}

impl Sink<'_> {
    fn zip(&mut self, reader: impl Read + Seek) -> io::Result<()> {
        let mut archive = zip::ZipArchive::new(reader)?;
        for index in 0..archive.len() {
            let mut entry = archive.by_index(index)?;
            let kind = if entry.is_dir() {
                Kind::Dir
            } else if entry.is_symlink() {
                Kind::Symlink(io::read_to_string((&mut entry).take(MAX_LINK))?.into())
            } else {
                Kind::File { size: entry.size(), mode: entry.unix_mode().unwrap_or(0) }
            };
            let name = PathBuf::from(entry.name()?.replace('\\', "/"));
            self.add(&name, kind, entry)?;
        }
        Ok(())
    }

    fn tar(&mut self, reader: impl Read) -> io::Result<()> {
        let budget = Cell::new(MAX_HEADERS);
        let mut archive = tar::Archive::new(Limited(Interruptible(reader), &budget));
        for entry in archive.entries()? {
            let entry = entry?;
            let target = || Ok::<_, io::Error>(entry.link_name()?.unwrap_or_default().into_owned());
            let kind = match entry.header().entry_type() {
                tar::EntryType::Directory => Kind::Dir,
                tar::EntryType::Regular | tar::EntryType::Continuous => {
                    Kind::File { size: entry.size(), mode: entry.header().mode()? }
                }
                tar::EntryType::Symlink => Kind::Symlink(target()?),
                tar::EntryType::Link => Kind::HardLink(target()?),
                tar::EntryType::XGlobalHeader => continue,
                other => return Err(refusal(format!("it holds a special file ({other:?})"))),
            };
            let name = entry.path()?.into_owned();
            budget.set(MAX_BYTES);
            self.add(&name, kind, entry)?;
            budget.set(MAX_HEADERS);
        }
        // Read to the end, because that is where gzip keeps its checksum.
        budget.set(MAX_BYTES);
        io::copy(&mut archive.into_inner(), &mut io::sink()).map(drop)
    }

    fn inside(&self, name: &Path) -> io::Result<PathBuf> {
        match name.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
            true => Ok(self.dir.join(name)),
            false => Err(refusal(format!("its entry {name:?} lies outside its folder"))),
        }
    }

    fn add(&mut self, name: &Path, kind: Kind, content: impl Read) -> io::Result<()> {
        let path = self.inside(name)?;
        self.entries += 1;
        self.bytes = self.bytes.saturating_add(if let Kind::File { size, .. } = kind { size } else { 0 });
        if self.entries > MAX_ENTRIES || self.bytes > MAX_BYTES {
            return Err(refusal(format!("it is past the limit of {} GiB and {MAX_ENTRIES} files", MAX_BYTES >> 30)));
        }
        fs::create_dir_all(path.parent().unwrap_or(self.dir))?;
        match kind {
            Kind::Dir => fs::create_dir_all(path),
            Kind::File { size, mode } => {
                let mut file = files::writer(mode).create(true).truncate(true).open(path)?;
                match io::copy(&mut Interruptible(content).take(size.saturating_add(1)), &mut file)? {
                    written if written == size => Ok(()),
                    _ => Err(refusal(format!("its entry {name:?} is cut short or damaged"))),
                }
            }
            Kind::HardLink(target) => fs::hard_link(self.inside(&target)?, path),
            Kind::Symlink(target) => {
                self.links.push((path, target));
                Ok(())
            }
        }
    }

    /// Creates the symbolic links. Their parents are real folders by now, so no link is created through another.
    fn link(self) -> io::Result<()> {
        let top = self.dir.canonicalize()?;
        self.links.iter().try_for_each(|(path, target)| symlink(target, path))?;
        for (path, target) in &self.links {
            // An absolute link would break when the staging folder is renamed.
            if target.is_absolute() || !path.canonicalize().is_ok_and(|real| real.starts_with(&top)) {
                return Err(refusal(format!(
                    "its link {:?} leads to nothing inside it",
                    path.strip_prefix(self.dir).unwrap_or(path)
                )));
            }
        }
        Ok(())
    }
}
