//! The notes by which a program on `tensorlink-tch` shows that it calls functions which its libtorch lacks.
//!
//! In format 1 each note is a C string: the line `tensorlink-unavailable 1`, and then the error that the call gives.

use tensorlink_inspect::SharedObject;

/// The message of a function that nothing calls.
pub const UNUSED: &str = "nothing calls this function";

/// Returns a note's first line. It is put together when it is needed, so that a tool which searches for it does not
/// contain it.
pub fn heading() -> String {
    format!("tensorlink-unavailable {}\n", std::hint::black_box(1))
}

/// Returns the sorted messages of a file's notes. Fails if its sections are damaged.
pub fn messages_in(object: &SharedObject) -> tensorlink_inspect::Result<Vec<String>> {
    let heading = heading();
    let notes = object.constants_from(heading.as_bytes())?;
    let mut messages: Vec<_> = notes.map(|note| String::from_utf8_lossy(&note[heading.len()..]).into_owned()).collect();
    messages.sort();
    Ok(messages)
}
