//! The readers and writers that tch hands over, which torch-sys's own exported functions operate.

use crate::convert::Take;
use crate::error::Result;
use std::ffi::c_void;

unsafe extern "C" {
    fn tch_read_stream_destructor(stream: *mut c_void);
    fn tch_read_stream_seek_start(stream: *mut c_void, position: u64, reached: *mut u64) -> bool;
    fn tch_read_stream_seek_end(stream: *mut c_void, offset: i64, reached: *mut u64) -> bool;
    fn tch_read_stream_read(stream: *mut c_void, buffer: *mut u8, length: usize, count: *mut usize) -> bool;
    fn tch_write_stream_destructor(stream: *mut c_void);
    fn tch_write_stream_write(stream: *mut c_void, bytes: *const u8, length: usize, count: *mut usize) -> bool;
}

pub struct Reader(*mut c_void);
pub struct Writer(*mut c_void);

impl Reader {
    /// Returns the whole stream, from its start.
    pub unsafe fn read_all(self) -> Result<Vec<u8>> {
        let (mut length, mut bytes) = (0, Vec::new());
        if !tch_read_stream_seek_end(self.0, 0, &mut length) || !tch_read_stream_seek_start(self.0, 0, &mut 0) {
            return Err("cannot seek in the stream".into());
        }
        bytes.try_reserve_exact(length.try_into()?)?;
        bytes.resize(length.try_into()?, 0);
        let (mut rest, mut count) = (&mut bytes[..], 0);
        while !rest.is_empty() {
            if !tch_read_stream_read(self.0, rest.as_mut_ptr(), rest.len(), &mut count) || count == 0 {
                return Err(format!("cannot read the last {} of the stream's {length} bytes", rest.len()).into());
            }
            rest = &mut rest[count..];
        }
        Ok(bytes)
    }
}

impl Writer {
    pub unsafe fn write_all(&mut self, mut bytes: &[u8]) -> Result {
        let mut count = 0;
        while !bytes.is_empty() {
            if !tch_write_stream_write(self.0, bytes.as_ptr(), bytes.len(), &mut count) || count == 0 {
                return Err(format!("the stream did not take the last {} bytes", bytes.len()).into());
            }
            bytes = &bytes[count..];
        }
        Ok(())
    }
}

impl Take<*mut c_void> for Reader {
    unsafe fn take(raw: *mut c_void) -> Self {
        Self(raw)
    }
}

impl Take<*mut c_void> for Writer {
    unsafe fn take(raw: *mut c_void) -> Self {
        Self(raw)
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        // SAFETY: tch gives up a stream when it passes it.
        unsafe { tch_read_stream_destructor(self.0) }
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        // SAFETY: tch gives up a stream when it passes it.
        unsafe { tch_write_stream_destructor(self.0) }
    }
}
