use crate::error::try_filled;
use crate::{Error, Result};
use rawzip::{FileReader, ReaderAt};
use std::fs::{self, File};
use std::io;
use std::path::Path;

/// The content of a regular file, or borrowed bytes. Threads may read it at once.
#[derive(Debug)]
pub struct Source<'a> {
    name: String,
    content: Content<'a>,
    size: u64,
}

#[derive(Debug)]
enum Content<'a> {
    File(FileReader),
    Bytes(&'a [u8]),
}

impl<'a> Source<'a> {
    /// Opens a file. Fails for anything but a regular file, since opening a named pipe would wait for a writer.
    pub fn open(path: &Path) -> Result<Self> {
        let name = format!("\"{}\"", path.display());
        let unreadable = |reason| Error::io("read", path, &reason);
        if !fs::metadata(path).map_err(unreadable)?.is_file() {
            return Err(Error::file(format!("{name} is not a regular file")));
        }

        let file = File::open(path).map_err(unreadable)?;
        let size = file.metadata().map_err(unreadable)?.len();
        Ok(Self { name, content: Content::File(file.into()), size })
    }

    /// Borrows bytes that are in memory.
    pub fn from_bytes(bytes: &'a [u8]) -> Self {
        Self { name: "the data".into(), content: Content::Bytes(bytes), size: bytes.len() as u64 }
    }

    /// Returns the name to use in messages: the path in quotes, or "the data".
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Returns the number of bytes.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Returns the first `length` bytes, or all if there are fewer.
    pub fn head(&self, length: u64) -> Result<Vec<u8>> {
        let mut bytes = try_filled(0, length.min(self.size))?;
        self.read_into(0, &mut bytes)?;
        Ok(bytes)
    }

    /// Fills `buffer` with the bytes from `position` on.
    pub(crate) fn read_into(&self, position: u64, buffer: &mut [u8]) -> Result<()> {
        self.read_exact_at(buffer, position).map_err(|reason| match reason.kind() {
            io::ErrorKind::UnexpectedEof => self.truncated(),
            _ => Error::file(format!("it cannot be read: {reason}")),
        })
    }

    /// Returns the error for content that should lie beyond the end.
    pub(crate) fn truncated(&self) -> Error {
        Error::file(format!("it is truncated: it ends after {} bytes", self.size)).help("copy or download it again")
    }
}

impl ReaderAt for Source<'_> {
    fn read_at(&self, buffer: &mut [u8], position: u64) -> io::Result<usize> {
        match &self.content {
            Content::Bytes(bytes) => bytes.read_at(buffer, position),
            Content::File(file) => loop {
                match file.read_at(buffer, position) {
                    Err(reason) if reason.kind() == io::ErrorKind::Interrupted => {}
                    outcome => return outcome,
                }
            },
        }
    }
}
