//! A safe wrapper for a package that takes token IDs and a mask, and gives one row of floats for each text.

use std::ffi::CStr;
use std::ptr::null_mut;
use tensorlink_sys::torch::*;

pub struct Model(*mut tl_package);

// SAFETY: any thread may use and free a package.
unsafe impl Send for Model {}
// SAFETY: threads may share a package.
unsafe impl Sync for Model {}

impl Model {
    /// Loads a model that can answer `runners` calls at once. This runs code from the file, so use only your own.
    pub fn load(path: &CStr, runners: i32) -> Result<Self, Error> {
        let (options, mut package) = (tl_package_options { runners, ..Default::default() }, null_mut());
        // SAFETY: both pointers are live during the call.
        unsafe { check(tl_package_load_with(path.as_ptr(), options, &mut package)) }.map(|()| Self(package))
    }

    /// Returns the embeddings, one after another. `ids` and `mask` each have `sizes[0]` rows of `sizes[1]` numbers.
    pub fn embed(&self, ids: &[i64], mask: &[i64], sizes: [i64; 2]) -> Result<Vec<f32>, Error> {
        let (ids, mask) = (Value::tensor(ids, sizes)?, Value::tensor(mask, sizes)?);
        let (mut outputs, mut count) = (Value(tl_value::NONE), 0);
        // SAFETY: the inputs are tensors, a package gives a list of tensors, and the length is that of the vector.
        unsafe {
            check(tl_package_run(self.0, [ids.0.payload.tensor, mask.0.payload.tensor].as_ptr(), 2, &mut outputs.0))?;
            let output = outputs.0.payload.span.as_slice().first().copied().unwrap_or(null_mut::<tl_tensor>());
            check(tl_tensor_numel(output, &mut count))?;
            let mut values = vec![0f32; count as usize];
            check(tl_tensor_read(output, TL_DTYPE_FLOAT32, values.as_mut_ptr().cast(), size_of_val(&values[..])))?;
            Ok(values)
        }
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        // SAFETY: nothing else has the package.
        unsafe { tl_package_free(self.0) }
    }
}

/// A value that is freed when it is dropped.
struct Value(tl_value);

impl Value {
    fn tensor(numbers: &[i64], sizes: [i64; 2]) -> Result<Self, Error> {
        let (data, length, mut tensor) = (numbers.as_ptr().cast(), size_of_val(numbers), null_mut());
        // SAFETY: both lengths are those of the arrays.
        unsafe { check(tl_tensor_from_data(data, length, TL_DTYPE_INT64, sizes.as_ptr(), 2, &mut tensor)) }?;
        Ok(Self(tl_value::tensor(tensor)))
    }
}

impl Drop for Value {
    fn drop(&mut self) {
        // SAFETY: this value owns what it points to.
        unsafe { tl_value_free(&mut self.0) }
    }
}
