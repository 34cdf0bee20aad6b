//! Reads image files.

use super::{Picture, rgb};
use crate::error::{Error, Result};
use std::fmt::Debug;
use std::io::Cursor;
use tinytga::{Bpp, DataType, RawTga};
use zune_core::bytestream::ZCursor;
use zune_core::options::DecoderOptions;
use zune_core::result::DecodingResult;

/// A few bytes can claim any size, and the decoders end the process if they get no memory.
const MAX_PIXELS: usize = 1 << 28;

/// Returns the image in a file of any known format, with three channels.
pub fn decode(file: &[u8]) -> Result<Picture> {
    let read = match file {
        [0x89, b'P', b'N', b'G', ..] => png,
        [0xff, 0xd8, ..] => jpeg,
        [b'G', b'I', b'F', b'8', ..] => gif,
        [b'B', b'M', ..] => bmp,
        [b'P', b'5'..=b'7', ..] => pnm,
        // TGA alone has no signature to know it by.
        _ => tga,
    };
    let picture = read(file)?;
    let [height, width, channels] = picture.sizes;
    if channels == 3 {
        return Ok(picture);
    }
    let mut colored = Picture::black([height, width, 3])?;
    for (to, from) in colored.bytes.chunks_exact_mut(3).zip(picture.bytes.chunks_exact(channels)) {
        to.copy_from_slice(&rgb(from));
    }
    Ok(colored)
}

/// Returns room for the image that a file's header describes.
fn room(width: usize, height: usize, channels: usize) -> Result<Picture> {
    if !(1..=MAX_PIXELS).contains(&width.saturating_mul(height)) {
        return Err(format!("it has {width} by {height} pixels, but an image has 1 to {MAX_PIXELS}").into());
    }
    Picture::black([height, width, channels])
}

/// Lifts the limit on each side, since `room` limits their product.
fn options() -> DecoderOptions {
    DecoderOptions::default().set_max_width(MAX_PIXELS).set_max_height(MAX_PIXELS).set_strict_mode(false)
}

/// Converts an error that has its message only as `Debug`.
fn reason(error: impl Debug) -> Error {
    format!("{error:?}").trim_end().into()
}

const NO_HEADER: &str = "its header is incomplete";

fn png(file: &[u8]) -> Result<Picture> {
    let mut decoder = png::Decoder::new(Cursor::new(file));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder.read_info()?;
    let (width, height) = reader.info().size();
    let mut picture = room(width as usize, height as usize, reader.output_color_type().0.samples())?;
    reader.next_frame(&mut picture.bytes)?;
    Ok(picture)
}

fn jpeg(file: &[u8]) -> Result<Picture> {
    let mut decoder = zune_jpeg::JpegDecoder::new_with_options(ZCursor::new(file), options());
    decoder.decode_headers().map_err(reason)?;
    let ((width, height), colors) = decoder.dimensions().zip(decoder.output_colorspace()).ok_or(NO_HEADER)?;
    let mut picture = room(width, height, colors.num_components())?;
    decoder.decode_into(&mut picture.bytes).map_err(reason)?;
    Ok(picture)
}

/// Returns the first frame, on black.
fn gif(file: &[u8]) -> Result<Picture> {
    let mut options = gif::DecodeOptions::new();
    options.set_color_output(gif::ColorOutput::RGBA);
    options.check_frame_consistency(true);
    let mut decoder = options.read_info(file)?;
    let width = decoder.width().into();
    let mut picture = room(width, decoder.height().into(), 3)?;
    let frame = decoder.next_frame_info()?.ok_or("it has no frame")?;
    let [left, top, frame_width, frame_height] = [frame.left, frame.top, frame.width, frame.height].map(usize::from);
    let mut frame = room(frame_width, frame_height, 4)?.bytes;
    decoder.read_into_buffer(&mut frame)?;
    for (row, frame_row) in picture.bytes.chunks_exact_mut(3 * width).skip(top).zip(frame.chunks(4 * frame_width)) {
        let pixels = row.chunks_exact_mut(3).skip(left).zip(frame_row.chunks_exact(4));
        pixels.filter(|(_, from)| from[3] != 0).for_each(|(to, from)| to.copy_from_slice(&from[..3]));
    }
    Ok(picture)
}

fn bmp(file: &[u8]) -> Result<Picture> {
    let mut decoder = zune_bmp::BmpDecoder::new_with_options(ZCursor::new(file), options());
    decoder.decode_headers().map_err(reason)?;
    let ((width, height), colors) = decoder.dimensions().zip(decoder.colorspace()).ok_or(NO_HEADER)?;
    let mut picture = room(width, height, colors.num_components())?;
    decoder.decode_into(&mut picture.bytes).map_err(reason)?;
    Ok(picture)
}

fn pnm(file: &[u8]) -> Result<Picture> {
    let mut decoder = zune_ppm::PPMDecoder::new_with_options(ZCursor::new(file), options());
    decoder.decode_headers().map_err(reason)?;
    let ((width, height), colors) = decoder.dimensions().zip(decoder.colorspace()).ok_or(NO_HEADER)?;
    let mut picture = room(width, height, colors.num_components())?;
    match decoder.decode().map_err(reason)? {
        DecodingResult::U8(levels) => picture.bytes = levels,
        DecodingResult::U16(levels) => {
            picture.bytes.iter_mut().zip(levels).for_each(|(to, from)| *to = (from >> 8) as u8)
        }
        _ => return Err("its levels are not integers".into()),
    }
    Ok(picture)
}

fn tga(file: &[u8]) -> Result<Picture> {
    let image = RawTga::from_slice(file).ok().filter(|image| image.data_type() != DataType::NoData);
    let image = image.ok_or("its format is not PNG, JPEG, GIF, BMP, TGA or binary PNM")?;
    let width = image.size().width as usize;
    let (mut picture, mut count) = (room(width, image.size().height as usize, 3)?, 0);
    let palette = image.color_map().filter(|_| image.data_type() == DataType::ColorMapped);
    let depth = palette.map_or(image.image_data_bpp(), |palette| palette.entry_bpp());
    for pixel in image.pixels() {
        let color = palette.map_or(Some(pixel.color), |palette| palette.get_raw(pixel.color as usize));
        let color = color.ok_or("a pixel's colour is not in its palette")?;
        let levels = match depth {
            _ if depth == Bpp::Bits8 || image.data_type() == DataType::BlackAndWhite => [color as u8; 3],
            Bpp::Bits16 => [10, 5, 0].map(|shift| ((color >> shift & 31) * 255 / 31) as u8),
            _ => [16, 8, 0].map(|shift| (color >> shift) as u8),
        };
        let at = pixel.position.y as usize * width + pixel.position.x as usize;
        picture.bytes[3 * at..][..3].copy_from_slice(&levels);
        count += 3;
    }
    if count == picture.bytes.len() { Ok(picture) } else { Err("it ends before its last pixel".into()) }
}
