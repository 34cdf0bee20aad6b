//! Reads image files.

use super::{Picture, zeros};
use crate::error::Result;
use image::{ImageDecoder, ImageFormat, ImageReader};
use std::io::Cursor;

/// A few bytes can claim any size, and the decoders end the process if they get no memory.
const MAX_PIXELS: usize = 1 << 28;
const UNKNOWN_FORMAT: &str = "its format is not PNG, JPEG, GIF, BMP, TGA or PNM";

/// Returns the image in a file of any known format, with three channels. Of an animation, that is the first frame.
pub fn decode(file: &[u8]) -> Result<Picture> {
    // TGA alone has no signature to know it by.
    let format = image::guess_format(file).unwrap_or(ImageFormat::Tga);
    if format == ImageFormat::Jpeg && !has_end_of_image(file) {
        return Err("it ends before its last pixel".into());
    }
    let decoder = match ImageReader::with_format(Cursor::new(file), format).into_decoder() {
        Err(_) if format == ImageFormat::Tga || !format.reading_enabled() => return Err(UNKNOWN_FORMAT.into()),
        decoder => decoder?,
    };

    let (width, height) = decoder.dimensions();
    let [height, width] = [height as usize, width as usize];
    if !(1..=MAX_PIXELS).contains(&width.saturating_mul(height)) {
        return Err(format!("it has {width} by {height} pixels, but an image has 1 to {MAX_PIXELS}").into());
    }
    let pixel_size = usize::from(decoder.color_type().bytes_per_pixel());
    let channels = usize::from(decoder.color_type().channel_count());
    let mut pixels = zeros([height, width, pixel_size])?;
    decoder.read_image(&mut pixels)?;
    if pixel_size == 3 {
        return Ok(Picture { bytes: pixels, sizes: [height, width, 3] });
    }

    let mut picture = Picture::black([height, width, 3])?;
    for (to, pixel) in picture.bytes.chunks_exact_mut(3).zip(pixels.chunks_exact(pixel_size)) {
        // Stock tch shows a GIF on black, and ignores the opacity of every other format.
        if format != ImageFormat::Gif || pixel.last() != Some(&0) {
            to.copy_from_slice(&color(pixel, channels));
        }
    }
    Ok(picture)
}

/// Returns the colour of a pixel of one to four channels. Of a level with 16 bits, it takes the upper 8.
fn color(pixel: &[u8], channels: usize) -> [u8; 3] {
    let level = |channel: usize| match pixel.len() == channels {
        true => pixel[channel],
        false => (u16::from_ne_bytes([pixel[2 * channel], pixel[2 * channel + 1]]) >> 8) as u8,
    };
    if channels < 3 { [level(0); 3] } else { [level(0), level(1), level(2)] }
}

/// Returns whether a JPEG file has the marker that ends its image. The decoder would make the missing part grey.
fn has_end_of_image(mut file: &[u8]) -> bool {
    const END_OF_IMAGE: u8 = 0xd9;
    loop {
        file = match file {
            [] => return false,
            [0xff, END_OF_IMAGE, ..] => return true,
            // These markers start a segment with a length (ITU-T T.81, table B.1). One may hold a whole thumbnail.
            [0xff, 0xc0..=0xcf | 0xda..=0xfe, high, low, ..] => {
                file.get(2 + usize::from(u16::from_be_bytes([*high, *low]))..).unwrap_or_default()
            }
            [_, rest @ ..] => rest,
        };
    }
}
