// Generated from csrc by ci/bindings. Do not edit.

pub const TL_ERROR_NONE: i32 = 0;
pub const TL_ERROR_OTHER: i32 = 1;
pub const TL_ERROR_VALUE: i32 = 2;
pub const TL_ERROR_INDEX: i32 = 3;
pub const TL_ERROR_TYPE: i32 = 4;
pub const TL_ERROR_NOT_IMPLEMENTED: i32 = 5;
pub const TL_ERROR_OUT_OF_MEMORY: i32 = 6;
pub const TL_ERROR_UNSUPPORTED: i32 = 7;
pub const TL_ERROR_BACKEND_NOT_INSTALLED: i32 = 8;
pub const TL_ERROR_BACKEND_NOT_REGISTERED: i32 = 9;
pub const TL_ERROR_BACKEND_NOT_USABLE: i32 = 10;
pub const TL_ERROR_NOT_FOUND: i32 = 11;
pub const TL_ERROR_FILE: i32 = 12;
pub const TL_ERROR_NOT_LOADED: i32 = 13;
pub const TL_DEVICE_CPU: i32 = 0;
pub const TL_DEVICE_CUDA: i32 = 1;
pub const TL_DEVICE_VULKAN: i32 = 10;
pub const TL_DEVICE_XPU: i32 = 12;
pub const TL_DEVICE_MPS: i32 = 13;
pub const TL_DEVICE_META: i32 = 14;
pub const TL_DTYPE_UINT8: i32 = 0;
pub const TL_DTYPE_INT8: i32 = 1;
pub const TL_DTYPE_INT16: i32 = 2;
pub const TL_DTYPE_INT32: i32 = 3;
pub const TL_DTYPE_INT64: i32 = 4;
pub const TL_DTYPE_FLOAT16: i32 = 5;
pub const TL_DTYPE_FLOAT32: i32 = 6;
pub const TL_DTYPE_FLOAT64: i32 = 7;
pub const TL_DTYPE_COMPLEX32: i32 = 8;
pub const TL_DTYPE_COMPLEX64: i32 = 9;
pub const TL_DTYPE_COMPLEX128: i32 = 10;
pub const TL_DTYPE_BOOL: i32 = 11;
pub const TL_DTYPE_BFLOAT16: i32 = 15;
/// The kind of an error: one of the `TL_ERROR_` constants. Later releases may add more.
pub type tl_error_code = i32;
/// The error of a failed call. Free it with `tl_error_free`.
#[repr(C)]
#[derive(Debug)]
pub struct tl_error {
    _unused: [u8; 0],
}
/// Text that a call returned. Free it with `tl_string_free`.
#[repr(C)]
#[derive(Debug)]
pub struct tl_string {
    _unused: [u8; 0],
}
/** A kind of device: one of the `TL_DEVICE_` constants, which are libtorch's own numbers.
 AMD GPUs use `TL_DEVICE_CUDA`, as they do in libtorch.*/
pub type tl_device_type = i32;
/// One device.
#[repr(C)]
#[derive(Debug, Default, Copy, Clone, PartialEq, Eq)]
pub struct tl_device {
    /// The device's type.
    pub kind: tl_device_type,
    /// The device's index, from 0 to 127, or -1 for the current device of its type.
    pub index: i32,
}
/// A guard that keeps a device current on one thread. Free it with `tl_device_guard_free`.
#[repr(C)]
#[derive(Debug)]
pub struct tl_device_guard {
    _unused: [u8; 0],
}
/// The type of a tensor's elements: one of the `TL_DTYPE_` constants, which are libtorch's own numbers.
pub type tl_dtype = i32;
/// One reference to a tensor; the pointer is libtorch's `TensorImpl *`. Free it with `tl_tensor_free`.
#[repr(C)]
#[derive(Debug)]
pub struct tl_tensor {
    _unused: [u8; 0],
}
/// Whether the backend of one device type is installed, registered and usable.
#[repr(C)]
#[derive(Debug, Default, Copy, Clone, PartialEq, Eq)]
pub struct tl_backend_status {
    /// Whether the libtorch that is loaded, or the one that the program was built against, has kernels for the type.
    pub installed: bool,
    /// Whether the backend's device guard is registered in this process.
    pub guard: bool,
    /// Whether the device type has a hooks interface. The CPU, meta and Vulkan have none.
    pub has_hooks: bool,
    /// Whether the backend's hooks are registered in this process.
    pub hooks: bool,
    /// Whether the backend's kernels are registered in this process.
    pub kernels: bool,
    /// Whether the guard, the kernels and any hooks are all registered.
    pub registered: bool,
    /// Whether the backend is registered, and there are a driver and a device that libtorch has kernels for.
    pub usable: bool,
    /// The number of devices, or 0 if none of them is usable.
    pub device_count: i32,
}
functions! {
    /// Returns the error's kind, or `TL_ERROR_NONE` if `error` is null.
    pub fn tl_error_kind(error: *const tl_error) -> tl_error_code;
    /// Returns the error's message, which the error owns. Returns an empty string if `error` is null.
    pub fn tl_error_message(error: *const tl_error) -> *const ::core::ffi::c_char;
    /// Returns the C++ or TorchScript backtrace, which the error owns. Returns an empty string if there is none.
    pub fn tl_error_backtrace(error: *const tl_error) -> *const ::core::ffi::c_char;
    /// Frees an error.
    pub fn tl_error_free(error: *mut tl_error);
    /// Returns the string's NUL-terminated text, which the string owns. Returns empty text if `string` is null.
    pub fn tl_string_data(string: *const tl_string) -> *const ::core::ffi::c_char;
    /// Returns the string's length in bytes, without the NUL, or 0 if `string` is null.
    pub fn tl_string_length(string: *const tl_string) -> usize;
    /// Frees a string.
    pub fn tl_string_free(string: *mut tl_string);
    /** Parses a device such as `cpu`, `cuda`, `cuda:1`, `mps`, `vulkan`, `xpu:0` or `meta`, ignoring case and surrounding
 whitespace. The device need not exist. Fails with `TL_ERROR_VALUE` for any other text.*/
    pub fn tl_device_parse(
        text: *const ::core::ffi::c_char,
        out: *mut tl_device,
    ) -> *mut tl_error;
    /// Formats a device in the form that `tl_device_parse` reads. The caller owns the string.
    pub fn tl_device_to_string(
        device: tl_device,
        out: *mut *mut tl_string,
    ) -> *mut tl_error;
    /// Converts from the tch crate's device number: -1 is the CPU, -2 is MPS, -3 is Vulkan, and n is `cuda:n`.
    pub fn tl_device_from_tch(code: i32, out: *mut tl_device) -> *mut tl_error;
    /** Converts to the tch crate's device number. `cuda` with no index becomes the current device, or 0 if none is usable.
 Fails with `TL_ERROR_VALUE` for XPU and meta, which tch has no number for.*/
    pub fn tl_device_to_tch(device: tl_device, out: *mut i32) -> *mut tl_error;
    /// Returns the calling thread's current device of the given type.
    pub fn tl_device_current(kind: tl_device_type, out: *mut tl_device) -> *mut tl_error;
    /** Makes `device` current on the calling thread. The caller owns the guard, and must free guards on the same thread, in
 reverse order of creation. Fails with `TL_ERROR_INDEX` if there is no device with that index.*/
    pub fn tl_device_guard_new(
        device: tl_device,
        out: *mut *mut tl_device_guard,
    ) -> *mut tl_error;
    /// Restores the device that was current before the guard was created, and frees the guard.
    pub fn tl_device_guard_free(guard: *mut tl_device_guard);
    /** Creates a CPU tensor with `dim` sizes from a copy of `data`, which is in row-major order. The caller owns the
 tensor. Fails with `TL_ERROR_VALUE` unless `length` is exactly the tensor's size in bytes.*/
    pub fn tl_tensor_from_data(
        data: *const ::core::ffi::c_void,
        length: usize,
        dtype: tl_dtype,
        sizes: *const i64,
        dim: usize,
        out: *mut *mut tl_tensor,
    ) -> *mut tl_error;
    /** Copies the tensor's elements, from any device, to `data` in row-major order. Fails with `TL_ERROR_VALUE` if they
 take more than `capacity` bytes.*/
    pub fn tl_tensor_copy_data(
        tensor: *const tl_tensor,
        data: *mut ::core::ffi::c_void,
        capacity: usize,
    ) -> *mut tl_error;
    /// Returns a copy of the tensor on `device`, or the same tensor if it is already there. The caller owns the result.
    pub fn tl_tensor_to_device(
        tensor: *const tl_tensor,
        device: tl_device,
        out: *mut *mut tl_tensor,
    ) -> *mut tl_error;
    /// Returns `left + right`, with broadcasting. The caller owns the result.
    pub fn tl_tensor_add(
        left: *const tl_tensor,
        right: *const tl_tensor,
        out: *mut *mut tl_tensor,
    ) -> *mut tl_error;
    /// Returns the tensor's `dim` sizes. The tensor owns the array, which lasts until the tensor is resized or freed.
    pub fn tl_tensor_sizes(
        tensor: *const tl_tensor,
        sizes: *mut *const i64,
        dim: *mut usize,
    ) -> *mut tl_error;
    /// Returns the tensor's number of elements.
    pub fn tl_tensor_numel(tensor: *const tl_tensor, out: *mut i64) -> *mut tl_error;
    /// Returns the type of the tensor's elements.
    pub fn tl_tensor_dtype(
        tensor: *const tl_tensor,
        out: *mut tl_dtype,
    ) -> *mut tl_error;
    /// Returns the device that the tensor is on.
    pub fn tl_tensor_device(
        tensor: *const tl_tensor,
        out: *mut tl_device,
    ) -> *mut tl_error;
    /// Releases this reference to the tensor.
    pub fn tl_tensor_free(tensor: *mut tl_tensor);
    /// Returns the libtorch version that the program was built against, such as `2.15.0`. The string is static.
    pub fn tl_built_version() -> *const ::core::ffi::c_char;
    /// Returns the libtorch variant that the program was built against, such as `cpu` or `cu132`. The string is static.
    pub fn tl_built_variant() -> *const ::core::ffi::c_char;
    /// Returns the folder in which the build found libtorch's libraries. The string is static.
    pub fn tl_built_lib_dir() -> *const ::core::ffi::c_char;
    /** Returns the groups of registrars (object files whose static initializers register kernels) that a static link
 includes, separated by commas. The string is static, and is empty if libtorch is linked as shared libraries.*/
    pub fn tl_built_static_groups() -> *const ::core::ffi::c_char;
    /** Returns ATen's operators that a static link with `TENSORLINK_STATIC_OPS` includes, separated by commas. The string
 is static, and is empty if the program has no such list.*/
    pub fn tl_built_static_operators() -> *const ::core::ffi::c_char;
    /// Returns the loaded libtorch's version, which the caller owns. Fails with `TL_ERROR_UNSUPPORTED` if it reports none.
    pub fn tl_loaded_version(out: *mut *mut tl_string) -> *mut tl_error;
    /// Returns the path of the file that holds the loaded libtorch's CPU code. The caller owns the string.
    pub fn tl_loaded_path(out: *mut *mut tl_string) -> *mut tl_error;
    /** Returns one line for each backend that will lack a file which it opens after the start, as the build or the loader
 found it. Each line names the files and the fix. The caller owns the string, which is empty if nothing is missing.*/
    pub fn tl_missing_files(out: *mut *mut tl_string) -> *mut tl_error;
    /// Returns a device type's status from libtorch's registries. Only `usable` and `device_count` involve a driver.
    pub fn tl_backend_query(
        kind: tl_device_type,
        out: *mut tl_backend_status,
    ) -> *mut tl_error;
    /** Checks that a device type's backend is registered, without calling a driver. If it is not, fails with
 `TL_ERROR_BACKEND_NOT_INSTALLED` if this libtorch lacks it, and otherwise with `TL_ERROR_BACKEND_NOT_REGISTERED`.*/
    pub fn tl_backend_require_registered(kind: tl_device_type) -> *mut tl_error;
    /// Fails as `tl_backend_require_registered` does, and with `TL_ERROR_BACKEND_NOT_USABLE` if no device is usable.
    pub fn tl_backend_require_usable(kind: tl_device_type) -> *mut tl_error;
    /// Returns the number of CUDA devices, which is 0 without CUDA, without a driver, or without kernels for any of them.
    pub fn tl_cuda_device_count(out: *mut i32) -> *mut tl_error;
    /// Returns whether a CUDA device is usable.
    pub fn tl_cuda_is_available(out: *mut bool) -> *mut tl_error;
    /// Returns the first usable CUDA device, or the CPU if there is none.
    pub fn tl_cuda_if_available(out: *mut tl_device) -> *mut tl_error;
    /// Seeds the current CUDA device's generator. As in PyTorch, does nothing if no CUDA device is usable.
    pub fn tl_cuda_manual_seed(seed: u64) -> *mut tl_error;
    /// Seeds every CUDA device's generator. Does nothing if no CUDA device is usable.
    pub fn tl_cuda_manual_seed_all(seed: u64) -> *mut tl_error;
    /// Blocks until all work on a CUDA device is done; -1 is the current device. Too high an index is `TL_ERROR_INDEX`.
    pub fn tl_cuda_synchronize(index: i32) -> *mut tl_error;
    /// Returns whether a CUDA device is usable and libtorch has cuDNN.
    pub fn tl_cudnn_is_available(out: *mut bool) -> *mut tl_error;
    /// Returns whether libtorch is allowed to use cuDNN.
    pub fn tl_cudnn_enabled(out: *mut bool) -> *mut tl_error;
    /// Allows or forbids cuDNN, for the whole process.
    pub fn tl_cudnn_set_enabled(enabled: bool) -> *mut tl_error;
    /// Returns whether cuDNN's benchmark mode is on, in which it times its algorithms and picks the fastest.
    pub fn tl_cudnn_benchmark(out: *mut bool) -> *mut tl_error;
    /// Turns cuDNN's benchmark mode on or off, for the whole process.
    pub fn tl_cudnn_set_benchmark(benchmark: bool) -> *mut tl_error;
}
