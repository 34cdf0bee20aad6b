//! Tensors that pass between the stable ABI and the shim.

use crate::*;
use tensorlink_sys::torch::{self, tl_tensor_add, tl_tensor_free};

#[test]
fn a_tensor_passes_both_ways_with_no_copy() {
    unsafe {
        let (handle, mut sum, mut data) = (tensor(&[1., 2.]), null_mut(), null_mut());
        let shared = tensor_from_handle(handle).unwrap();
        check(torch_get_mutable_data_ptr(handle, &mut data)).unwrap();
        data.cast::<f64>().write(5.);
        // Each side has its own reference, so the tensor outlives the handle.
        check(aoti_torch_delete_tensor_object(handle)).unwrap();
        torch::check(tl_tensor_add(shared, shared, &mut sum)).unwrap();
        let back = handle_from_tensor(sum).unwrap();
        [shared, sum].into_iter().for_each(|tensor| tl_tensor_free(tensor));
        assert_eq!(elements::<f64>(back), [10., 4.]);
    }
}

#[test]
fn null_and_undefined_tensors_are_refused() {
    let mut undefined = null_mut();
    unsafe {
        check(aoti_torch_new_uninitialized_tensor(&mut undefined)).unwrap();
        for handle in [undefined, null_mut()] {
            assert_eq!(tensor_from_handle(handle).unwrap_err().kind(), torch::TL_ERROR_VALUE);
        }
        assert_eq!(handle_from_tensor(null_mut()).unwrap_err().kind(), torch::TL_ERROR_VALUE);
        check(aoti_torch_delete_tensor_object(undefined)).unwrap();
    }
}
