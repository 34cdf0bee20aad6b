//! The zip files in which PyTorch stores every kind of model.

use crate::error::{try_filled, try_push};
use crate::{Error, ErrorKind, Result, Source};
use rawzip::{CompressionMethod, ZipArchive, ZipArchiveEntryWayfinder, ZipLocator};
use std::ops::Range;

/// No deflate stream is more than this many times smaller than its content.
const MAX_DEFLATE_RATIO: u64 = 1032;

/// A zip file whose list of contents has been read.
///
/// Checksums are not compared. libtorch does not compare them either, and `torch.save` can leave them out.
#[derive(Debug)]
pub struct Archive<'a> {
    source: &'a Source<'a>,
    zip: ZipArchive<&'a Source<'a>>,
    names: Vec<u8>,
    members: Vec<(Range<usize>, Member)>,
}

/// One file of an archive.
#[derive(Debug, Clone, Copy)]
pub struct Member {
    place: ZipArchiveEntryWayfinder,
    method: CompressionMethod,
}

fn damaged(reason: rawzip::Error) -> Error {
    Error::file(format!("its zip structure is damaged: {reason}")).help("copy or download it again")
}

impl<'a> Archive<'a> {
    /// Reads the list of contents. Returns `None` if the source does not end with one.
    pub fn open(source: &'a Source<'a>) -> Result<Option<Self>> {
        let mut buffer = try_filled(0, rawzip::MAX_CENTRAL_DIRECTORY_RECORD_SIZE as u64)?;
        let zip = match ZipLocator::new().locate_in_reader(source, &mut buffer, source.size()) {
            Ok(zip) => zip,
            Err((_, error)) if matches!(error.kind(), rawzip::ErrorKind::MissingEndOfCentralDirectory) => {
                return Ok(None);
            }
            Err((_, error)) => return Err(damaged(error)),
        };

        let mut names = Vec::new();
        let mut members = Vec::new();
        let mut stored_bytes = 0u64;
        let mut entries = zip.entries(&mut buffer);
        while let Some(entry) = entries.next_entry().map_err(damaged)? {
            let path = entry.file_path();
            let start = names.len();
            names.try_reserve(path.as_bytes().len())?;
            names.extend_from_slice(path.as_bytes());
            let member = Member { place: entry.wayfinder(), method: entry.compression_method() };
            try_push(&mut members, (start..names.len(), member))?;
            stored_bytes = stored_bytes.saturating_add(entry.compressed_size_hint());
        }

        // Members that overlap would let a small file fill the memory.
        if stored_bytes > source.size() {
            return Err(Error::file("its members are larger than the file").help("copy or download it again"));
        }
        Ok(Some(Self { source, zip, names, members }))
    }

    /// Returns each member with its name.
    pub fn members(&self) -> impl ExactSizeIterator<Item = (&[u8], Member)> + Clone {
        self.members.iter().map(|(name, member)| (&self.names[name.clone()], *member))
    }

    /// Returns a member's content.
    pub fn read(&self, member: Member) -> Result<Vec<u8>> {
        let mut content = try_filled(0, member.size()?)?;
        self.read_into(member, &mut content)?;
        Ok(content)
    }

    /// Writes a member's content over `buffer`, which has the member's size.
    pub fn read_into(&self, member: Member, buffer: &mut [u8]) -> Result<()> {
        let start = self.start_of(member)?;
        if member.method == CompressionMethod::STORE {
            return self.source.read_into(start, buffer);
        }

        let mut deflated = try_filled(0, member.place.compressed_size_hint())?;
        self.source.read_into(start, &mut deflated)?;
        let input = std::iter::once(&deflated[..]);
        let written = miniz_oxide::inflate::decompress_slice_iter_to_slice(buffer, input, false, true);
        if written != Ok(buffer.len()) {
            return Err(Error::file("a compressed member is damaged").help("copy or download it again"));
        }
        Ok(())
    }

    /// Passes a member's content to `write` in pieces.
    pub fn copy(&self, member: Member, write: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()> {
        const PIECE: u64 = 1 << 20;
        if member.method != CompressionMethod::STORE {
            return write(&self.read(member)?);
        }

        let start = self.start_of(member)?;
        let size = member.size()?;
        let mut buffer = try_filled(0, size.min(PIECE))?;
        for done in (0..size).step_by(PIECE as usize) {
            let piece = &mut buffer[..(size - done).min(PIECE) as usize];
            self.source.read_into(start + done, piece)?;
            write(piece)?;
        }
        Ok(())
    }

    fn start_of(&self, member: Member) -> Result<u64> {
        let (start, _) = self.zip.get_entry(member.place).map_err(damaged)?.compressed_data_range();
        Ok(start)
    }
}

impl Member {
    /// Returns the size of the content. Fails if the stored bytes cannot hold that much, or cannot be read.
    pub fn size(self) -> Result<u64> {
        let size = self.place.uncompressed_size_hint();
        let stored = self.place.compressed_size_hint();
        let is_possible = match self.method {
            CompressionMethod::STORE => size == stored,
            CompressionMethod::DEFLATE => size / MAX_DEFLATE_RATIO <= stored,
            other => {
                let error = Error::new(ErrorKind::File, format!("a member is compressed with {other}"));
                return Err(error.help("zip it again with deflate, or with no compression"));
            }
        };
        if !is_possible {
            return Err(Error::file("the size of a member is wrong").help("copy or download it again"));
        }
        Ok(size)
    }
}
