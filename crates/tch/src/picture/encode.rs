//! Writes image files.

use super::{Picture, rgb};
use crate::error::Result;

/// The quality that stock tch writes.
const JPEG_QUALITY: u8 = 90;

/// Returns a JPEG, BMP or TGA file if the extension says so, and otherwise a PNG file.
pub fn encode(picture: &Picture, extension: &str) -> Result<Vec<u8>> {
    if let [_, _, channels @ (5..)] = picture.sizes {
        return Err(format!("an image file has 1 to 4 channels, not {channels}").into());
    }
    match &*extension.to_ascii_lowercase() {
        "jpg" | "jpeg" => jpeg(picture),
        "bmp" => bmp(picture),
        "tga" => tga(picture),
        _ => png(picture),
    }
}

/// Returns the width and the height, for a format that has 16 bits for each.
fn short_sides(&Picture { sizes: [height, width, _], .. }: &Picture) -> Result<(u16, u16)> {
    let sides = u16::try_from(width).ok().zip(u16::try_from(height).ok());
    Ok(sides.ok_or_else(|| format!("this format cannot hold {width} by {height} pixels: use PNG"))?)
}

fn png(&Picture { ref bytes, sizes: [height, width, channels] }: &Picture) -> Result<Vec<u8>> {
    use png::ColorType::{Grayscale, GrayscaleAlpha, Rgb, Rgba};
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width.try_into()?, height.try_into()?);
    encoder.set_color([Grayscale, GrayscaleAlpha, Rgb, Rgba][channels - 1]);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(bytes)?;
    writer.finish()?;
    Ok(file)
}

fn jpeg(picture: &Picture) -> Result<Vec<u8>> {
    use jpeg_encoder::ColorType::{Luma, Rgb, Rgba};
    let ((width, height), channels, mut file) = (short_sides(picture)?, picture.sizes[2], Vec::new());
    let gray: Option<Vec<_>> = (channels == 2).then(|| picture.bytes.iter().copied().step_by(2).collect());
    let (bytes, colors) = (gray.as_ref().unwrap_or(&picture.bytes), [Luma, Luma, Rgb, Rgba][channels - 1]);
    jpeg_encoder::Encoder::new(&mut file, JPEG_QUALITY).encode(bytes, width, height, colors)?;
    Ok(file)
}

/// Appends pixels as BMP and TGA hold them: blue, green, red, and the opacity if there are four channels.
fn push_pixels(file: &mut Vec<u8>, bytes: &[u8], channels: usize) {
    for pixel in bytes.chunks_exact(channels) {
        file.extend(rgb(pixel).into_iter().rev().chain(pixel.get(3).copied()));
    }
}

fn bmp(&Picture { ref bytes, sizes: [height, width, channels] }: &Picture) -> Result<Vec<u8>> {
    // Only the longer header has the masks that name the opacity.
    let masks = [0xff << 16, 0xff << 8, 0xff, 0xff << 24];
    let (header, bits, method) = if channels == 4 { (108, 32, 3) } else { (40, 24, 0) };
    let (start, row_length) = (14 + header, (width * bits / 8).next_multiple_of(4));
    let length = start + height * row_length;
    let mut file = b"BM".to_vec();
    for field in [length, 0, start, header, width, height, 1 | bits << 16, method, 0, 0, 0, 0, 0].iter().chain(&masks) {
        file.extend(u32::try_from(*field).map_err(|_| "a BMP file cannot be this large: use PNG")?.to_le_bytes());
    }
    file.resize(start, 0);
    for (index, row) in bytes.chunks_exact(width * channels).rev().enumerate() {
        push_pixels(&mut file, row, channels);
        file.resize(start + (index + 1) * row_length, 0);
    }
    Ok(file)
}

fn tga(picture: &Picture) -> Result<Vec<u8>> {
    const TOP_ROW_FIRST: u8 = 32;
    let ((width, height), channels) = (short_sides(picture)?, picture.sizes[2]);
    let (is_gray, opacity_bits) = (channels < 3, if channels % 2 == 0 { 8 } else { 0 });
    let mut file = vec![0, 0, if is_gray { 3 } else { 2 }, 0, 0, 0, 0, 0, 0, 0, 0, 0];
    file.extend(
        [width.to_le_bytes(), height.to_le_bytes(), [8 * channels as u8, TOP_ROW_FIRST | opacity_bits]].concat(),
    );
    match is_gray {
        true => file.extend(&picture.bytes),
        false => push_pixels(&mut file, &picture.bytes, channels),
    }
    Ok(file)
}
