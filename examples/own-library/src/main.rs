//! Run this with `make -C codecs && CODECS_DIR=codecs cargo run`.

fn main() {
    let mut text = *b"hello\0";
    // SAFETY: both are C strings, and the second can be written.
    match unsafe { codecs_sys::codecs_encode(c"rot13".as_ptr(), text.as_mut_ptr().cast()) } {
        true => println!("{}", text[..5].escape_ascii()),
        false => println!("no such codec"),
    }
}
