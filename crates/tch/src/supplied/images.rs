//! Images, which tch holds as bytes with the sizes `[height, width, channels]`.

use crate::convert::slice;
use crate::error::{Result, done};
use crate::tensor::Tensor;
use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, ImageBuffer, ImageFormat, ImageReader};
use resize::px::Gray;
use std::ffi::{CStr, c_int};
use std::io::Cursor;
use tensorlink_sys::torch::*;

/// The quality that stock tch writes.
const JPEG_QUALITY: u8 = 90;

unsafe fn to_tensor(image: DynamicImage) -> Result<Tensor> {
    let image = image.into_rgb8();
    Tensor::from_bytes(&image, TL_DTYPE_UINT8, &[image.height().into(), image.width().into(), 3])
}

/// Returns the bytes of an image, and its three sizes. Any other dtype is converted to bytes first.
unsafe fn pixels(tensor: &Tensor) -> Result<(Vec<u8>, [usize; 3])> {
    let sizes = tensor.sizes()?;
    let &[height @ 1..=0xffffff, width @ 1..=0xffffff, channels @ 1..=64] = sizes else {
        return Err(format!("an image has the sizes [height, width, channels], but this tensor has {sizes:?}").into());
    };
    let sizes = [height, width, channels].map(|size| size as usize);
    let mut bytes = zeros::<u8>(sizes)?;
    let levels = Tensor::from_call(|out| tl_tensor_to_dtype(tensor.0, TL_DTYPE_UINT8, out))?;
    done(tl_tensor_read(levels.0, TL_DTYPE_UINT8, bytes.as_mut_ptr().cast(), bytes.len()))?;
    Ok((bytes, sizes))
}

/// Allocates an image. Running out of memory is an error here, where Rust would end the process.
fn zeros<T: Clone + Default>(sizes: [usize; 3]) -> Result<Vec<T>> {
    let (length, mut items) = (sizes.into_iter().fold(1, usize::saturating_mul), Vec::new());
    items.try_reserve_exact(length).map_err(|_| format!("there is no memory for an image of the sizes {sizes:?}"))?;
    items.resize(length, T::default());
    Ok(items)
}

pub unsafe fn at_load_image(path: &CStr) -> Result<Tensor> {
    let path = path.to_str()?;
    let decoded = (|| ImageReader::open(path)?.with_guessed_format()?.decode())();
    to_tensor(decoded.map_err(|error| format!("cannot read the image {path:?}: {error}"))?)
}

pub unsafe fn at_load_image_from_memory(data: *const u8, length: usize) -> Result<Tensor> {
    // TGA alone has no signature to know it by.
    let reader = ImageReader::with_format(Cursor::new(slice(data, length)), ImageFormat::Tga);
    to_tensor(reader.with_guessed_format()?.decode().map_err(|error| format!("the data is not an image: {error}"))?)
}

/// Writes JPEG, BMP or TGA if the extension says so, and otherwise PNG.
pub unsafe fn at_save_image(tensor: &Tensor, path: &CStr) -> Result<bool> {
    let (path, (bytes, [height, width, channels])) = (path.to_str()?, pixels(tensor)?);
    let (width, height) = (width as u32, height as u32);
    let image = match channels {
        1 => ImageBuffer::from_raw(width, height, bytes).map(DynamicImage::ImageLuma8),
        2 => ImageBuffer::from_raw(width, height, bytes).map(DynamicImage::ImageLumaA8),
        3 => ImageBuffer::from_raw(width, height, bytes).map(DynamicImage::ImageRgb8),
        4 => ImageBuffer::from_raw(width, height, bytes).map(DynamicImage::ImageRgba8),
        _ => None,
    };
    let image = image.ok_or_else(|| format!("an image file has 1 to 4 channels, not {channels}"))?;
    let mut file = Cursor::new(Vec::new());
    let encoded = match ImageFormat::from_path(path) {
        Ok(ImageFormat::Jpeg) => image.write_with_encoder(JpegEncoder::new_with_quality(&mut file, JPEG_QUALITY)),
        Ok(format @ (ImageFormat::Bmp | ImageFormat::Tga)) => image.write_to(&mut file, format),
        _ => image.write_to(&mut file, ImageFormat::Png),
    };
    let written = encoded.and_then(|()| Ok(std::fs::write(path, file.get_ref())?));
    written.map(|()| true).map_err(|error| format!("cannot write the image {path:?}: {error}").into())
}

/// Uses the filters of stock tch: Catmull-Rom to enlarge, and otherwise Mitchell.
pub unsafe fn at_resize_image(tensor: &Tensor, new_width: c_int, new_height: c_int) -> Result<Tensor> {
    let (bytes, [height, width, channels]) = pixels(tensor)?;
    let (Ok(new_width @ 1..), Ok(new_height @ 1..)) = (usize::try_from(new_width), usize::try_from(new_height)) else {
        return Err(format!("cannot resize an image to {new_width} by {new_height} pixels").into());
    };
    let (mut resized, mut plane) = (zeros([new_height, new_width, channels])?, zeros([new_height, new_width, 1])?);
    let filter = if new_width > width && new_height > height { resize::Type::Catrom } else { resize::Type::Mitchell };
    let mut resizer = resize::new(width, height, new_width, new_height, resize::Pixel::Gray8, filter)?;
    for channel in 0..channels {
        let source: Vec<_> = bytes[channel..].iter().step_by(channels).map(|level| Gray::new(*level)).collect();
        resizer.resize(&source, &mut plane)?;
        resized[channel..].iter_mut().step_by(channels).zip(&plane).for_each(|(to, from)| *to = from.value());
    }
    Tensor::from_bytes(&resized, TL_DTYPE_UINT8, &[new_height, new_width, channels].map(|size| size as i64))
}
