//! Images, which tch holds as bytes with the sizes `[height, width, channels]`.

use crate::convert::slice;
use crate::error::{Result, done};
use crate::picture::{Picture, decode, encode, zeros};
use crate::tensor::Tensor;
use resize::px::Gray;
use std::ffi::{CStr, c_int};
use std::fs;
use tensorlink_sys::torch::*;

unsafe fn to_tensor(picture: Picture) -> Result<Tensor> {
    Tensor::from_bytes(&picture.bytes, TL_DTYPE_UINT8, &picture.sizes.map(|size| size as i64))
}

/// Any other dtype is converted to bytes first.
unsafe fn to_picture(tensor: &Tensor) -> Result<Picture> {
    let sizes = tensor.sizes()?;
    let &[height @ 1..=0xffffff, width @ 1..=0xffffff, channels @ 1..=64] = sizes else {
        return Err(format!("an image has the sizes [height, width, channels], but this tensor has {sizes:?}").into());
    };
    let mut picture = Picture::black([height, width, channels].map(|size| size as usize))?;
    let levels = Tensor::from_call(|out| tl_tensor_to_dtype(tensor.0, TL_DTYPE_UINT8, out))?;
    done(tl_tensor_read(levels.0, TL_DTYPE_UINT8, picture.bytes.as_mut_ptr().cast(), picture.bytes.len()))?;
    Ok(picture)
}

pub unsafe fn at_load_image(path: &CStr) -> Result<Tensor> {
    let path = path.to_str()?;
    let decoded = (|| decode(&fs::read(path)?))();
    to_tensor(decoded.map_err(|error| format!("cannot read the image {path:?}: {error}"))?)
}

pub unsafe fn at_load_image_from_memory(data: *const u8, length: usize) -> Result<Tensor> {
    to_tensor(decode(slice(data, length)).map_err(|error| format!("the data is not an image: {error}"))?)
}

pub unsafe fn at_save_image(tensor: &Tensor, path: &CStr) -> Result<bool> {
    let (path, picture) = (path.to_str()?, to_picture(tensor)?);
    let extension = path.rsplit_once('.').unwrap_or_default().1;
    let written = encode(&picture, extension).and_then(|file| Ok(fs::write(path, file)?));
    written.map(|()| true).map_err(|error| format!("cannot write the image {path:?}: {error}").into())
}

/// Uses the filters of stock tch: Catmull-Rom to enlarge, and otherwise Mitchell.
pub unsafe fn at_resize_image(tensor: &Tensor, new_width: c_int, new_height: c_int) -> Result<Tensor> {
    let Picture { bytes, sizes: [height, width, channels] } = to_picture(tensor)?;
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
    to_tensor(Picture { bytes: resized, sizes: [new_height, new_width, channels] })
}
