//! Image files, which the crate `image` reads and writes.

mod decode;
mod encode;

pub use self::{decode::decode, encode::encode};
use crate::error::Result;

/// One byte for each channel of each pixel, row by row from the top.
pub struct Picture {
    pub bytes: Vec<u8>,
    /// The height, the width and the number of channels.
    pub sizes: [usize; 3],
}

impl Picture {
    pub fn black(sizes: [usize; 3]) -> Result<Self> {
        Ok(Self { bytes: zeros(sizes)?, sizes })
    }
}

/// Allocates an image. Running out of memory is an error here, where Rust would end the process.
pub fn zeros<T: Clone + Default>(sizes: [usize; 3]) -> Result<Vec<T>> {
    let (length, mut items) = (sizes.into_iter().fold(1, usize::saturating_mul), Vec::new());
    items.try_reserve_exact(length).map_err(|_| format!("there is no memory for an image of the sizes {sizes:?}"))?;
    items.resize(length, T::default());
    Ok(items)
}
