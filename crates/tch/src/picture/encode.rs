//! Writes image files.

use super::Picture;
use crate::error::Result;
use image::codecs::{bmp::BmpEncoder, jpeg::JpegEncoder, png::PngEncoder, tga::TgaEncoder};
use image::{ExtendedColorType, ImageEncoder};

/// The quality that stock tch writes.
const JPEG_QUALITY: u8 = 90;

/// Returns a JPEG, BMP or TGA file if the extension says so, and otherwise a PNG file.
pub fn encode(picture: &Picture, extension: &str) -> Result<Vec<u8>> {
    let mut file = Vec::new();
    match &*extension.to_ascii_lowercase() {
        "jpg" | "jpeg" => {
            let opaque = without_opacity(picture)?;
            write(JpegEncoder::new_with_quality(&mut file, JPEG_QUALITY), opaque.as_ref().unwrap_or(picture))?;
        }
        "bmp" => write(BmpEncoder::new(&mut file), picture)?,
        "tga" => write(TgaEncoder::new(&mut file), picture)?,
        _ => write(PngEncoder::new(&mut file), picture)?,
    }
    Ok(file)
}

fn write(encoder: impl ImageEncoder, picture: &Picture) -> Result<()> {
    let [height, width, channels] = picture.sizes;
    let colors = match channels {
        1 => ExtendedColorType::L8,
        2 => ExtendedColorType::La8,
        3 => ExtendedColorType::Rgb8,
        4 => ExtendedColorType::Rgba8,
        _ => return Err(format!("an image file has 1 to 4 channels, not {channels}").into()),
    };
    Ok(encoder.write_image(&picture.bytes, width.try_into()?, height.try_into()?, colors)?)
}

/// Drops the second of two channels, or the last of four. Returns `None` for any other number.
fn without_opacity(picture: &Picture) -> Result<Option<Picture>> {
    let [height, width, channels @ (2 | 4)] = picture.sizes else { return Ok(None) };
    let mut opaque = Picture::black([height, width, channels - 1])?;
    for (to, from) in opaque.bytes.chunks_exact_mut(channels - 1).zip(picture.bytes.chunks_exact(channels)) {
        to.copy_from_slice(&from[..channels - 1]);
    }
    Ok(Some(opaque))
}
