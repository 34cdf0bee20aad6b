// Generated from csrc/include by ci/bindings. Do not edit.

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
/// Why a call failed. Free it with `tl_error_free`.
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
 AMD GPUs go by `TL_DEVICE_CUDA`, as they do in libtorch.*/
pub type tl_device_type = i32;
/// One device.
#[repr(C)]
#[derive(Debug, Default, Copy, Clone, PartialEq, Eq)]
pub struct tl_device {
    /// Its type.
    pub kind: tl_device_type,
    /// Its number, from 0 to 127, or -1 for the current device of that type.
    pub index: i32,
}
/// Holds a device current on one thread.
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
/// What is known of one device type.
#[repr(C)]
#[derive(Debug, Default, Copy, Clone, PartialEq, Eq)]
pub struct tl_backend_status {
    /// The libtorch that the program was built against has its kernels.
    pub installed: bool,
    /// Its device guard is registered in this process.
    pub guard: bool,
    /// It is a type that has hooks. The CPU, meta and Vulkan have none.
    pub has_hooks: bool,
    /// Its hooks are registered in this process.
    pub hooks: bool,
    /// Its kernels are registered in this process.
    pub kernels: bool,
    /// The guard, the kernels and any hooks are all registered.
    pub registered: bool,
    /// It is registered, and a driver and a device are there.
    pub usable: bool,
    /// How many devices are usable.
    pub device_count: i32,
}
functions! {
    /// The error's kind; `TL_ERROR_NONE` for null.
    pub fn tl_error_kind(error: *const tl_error) -> tl_error_code;
    /// The error's message, which the error owns; empty for null.
    pub fn tl_error_message(error: *const tl_error) -> *const ::core::ffi::c_char;
    /// libtorch's C++ backtrace, or TorchScript's, which the error owns; empty if there is none.
    pub fn tl_error_backtrace(error: *const tl_error) -> *const ::core::ffi::c_char;
    /// Frees an error.
    pub fn tl_error_free(error: *mut tl_error);
    /// The text with a NUL at its end, which the string owns; empty for null.
    pub fn tl_string_data(string: *const tl_string) -> *const ::core::ffi::c_char;
    /// The length of the text in bytes, without the NUL; 0 for null.
    pub fn tl_string_length(string: *const tl_string) -> usize;
    /// Frees a string.
    pub fn tl_string_free(string: *mut tl_string);
    /** Reads `cpu`, `cuda`, `cuda:1`, `mps`, `vulkan`, `xpu:0` or `meta`, in either
 case and with spaces around it. The device need not exist.*/
    pub fn tl_device_parse(
        text: *const ::core::ffi::c_char,
        out: *mut tl_device,
    ) -> *mut tl_error;
    /// Writes a device as `tl_device_parse` reads it. The caller owns the string.
    pub fn tl_device_to_string(
        device: tl_device,
        out: *mut *mut tl_string,
    ) -> *mut tl_error;
    /// Reads tch's integer form: -1 is the CPU, -2 MPS, -3 Vulkan, and n is `cuda:n`.
    pub fn tl_device_from_tch(code: i32, out: *mut tl_device) -> *mut tl_error;
    /** Writes tch's integer form, which has no XPU or meta. `cuda` with no index
 becomes the current device, or 0 where none is usable.*/
    pub fn tl_device_to_tch(device: tl_device, out: *mut i32) -> *mut tl_error;
    /// The calling thread's current device of a type.
    pub fn tl_device_current(kind: tl_device_type, out: *mut tl_device) -> *mut tl_error;
    /** Makes `device` current on the calling thread. The caller owns the guard, and
 frees guards on the same thread, the newest first.*/
    pub fn tl_device_guard_new(
        device: tl_device,
        out: *mut *mut tl_device_guard,
    ) -> *mut tl_error;
    /// Makes the earlier device current again, and frees the guard.
    pub fn tl_device_guard_free(guard: *mut tl_device_guard);
    /** Makes a CPU tensor with `dim` sizes from a copy of `data`, which is in row-major
 order and has exactly `length` bytes. The caller owns the tensor.*/
    pub fn tl_tensor_from_data(
        data: *const ::core::ffi::c_void,
        length: usize,
        dtype: tl_dtype,
        sizes: *const i64,
        dim: usize,
        out: *mut *mut tl_tensor,
    ) -> *mut tl_error;
    /** Copies the elements, from any device and in row-major order, to `data`, which
 has room for `capacity` bytes. Too little room is an error.*/
    pub fn tl_tensor_copy_data(
        tensor: *const tl_tensor,
        data: *mut ::core::ffi::c_void,
        capacity: usize,
    ) -> *mut tl_error;
    /// The tensor on `device`: a copy, or the same one if it is there already. The caller owns the result.
    pub fn tl_tensor_to_device(
        tensor: *const tl_tensor,
        device: tl_device,
        out: *mut *mut tl_tensor,
    ) -> *mut tl_error;
    /// `left + right`, with broadcasting. The caller owns the result.
    pub fn tl_tensor_add(
        left: *const tl_tensor,
        right: *const tl_tensor,
        out: *mut *mut tl_tensor,
    ) -> *mut tl_error;
    /// The tensor's `dim` sizes. The tensor owns them, until it is resized or freed.
    pub fn tl_tensor_sizes(
        tensor: *const tl_tensor,
        sizes: *mut *const i64,
        dim: *mut usize,
    ) -> *mut tl_error;
    /// The number of its elements.
    pub fn tl_tensor_numel(tensor: *const tl_tensor, out: *mut i64) -> *mut tl_error;
    /// The type of its elements.
    pub fn tl_tensor_dtype(
        tensor: *const tl_tensor,
        out: *mut tl_dtype,
    ) -> *mut tl_error;
    /// The device that it is on.
    pub fn tl_tensor_device(
        tensor: *const tl_tensor,
        out: *mut tl_device,
    ) -> *mut tl_error;
    /// Gives up this reference to the tensor.
    pub fn tl_tensor_free(tensor: *mut tl_tensor);
    /// The release that the program was built against, such as `2.15.0`. Never freed.
    pub fn tl_built_version() -> *const ::core::ffi::c_char;
    /// Its variant, such as `cpu` or `cu132`. Never freed.
    pub fn tl_built_variant() -> *const ::core::ffi::c_char;
    /// The folder in which the build found its libraries. Never freed.
    pub fn tl_built_lib_dir() -> *const ::core::ffi::c_char;
    /** The groups of registrars that a static link has, with commas between them;
 empty for shared libraries. Never freed.*/
    pub fn tl_built_static_groups() -> *const ::core::ffi::c_char;
    /// The release that the loaded libtorch says it is. The caller owns the string.
    pub fn tl_loaded_version(out: *mut *mut tl_string) -> *mut tl_error;
    /// The file that holds the loaded libtorch's CPU code. The caller owns the string.
    pub fn tl_loaded_path(out: *mut *mut tl_string) -> *mut tl_error;
    /** Asks libtorch's registries about a device type. Only `usable` and
 `device_count` involve a driver.*/
    pub fn tl_backend_query(
        kind: tl_device_type,
        out: *mut tl_backend_status,
    ) -> *mut tl_error;
    /** Fails unless the device type is registered, with `TL_ERROR_BACKEND_NOT_INSTALLED`
 or `TL_ERROR_BACKEND_NOT_REGISTERED`. It asks no driver.*/
    pub fn tl_backend_require_registered(kind: tl_device_type) -> *mut tl_error;
    /// The same, and fails with `TL_ERROR_BACKEND_NOT_USABLE` unless a device is there too.
    pub fn tl_backend_require_usable(kind: tl_device_type) -> *mut tl_error;
    /// How many CUDA devices are usable; 0 without CUDA or a driver.
    pub fn tl_cuda_device_count(out: *mut i32) -> *mut tl_error;
    /// Whether a CUDA device is usable.
    pub fn tl_cuda_is_available(out: *mut bool) -> *mut tl_error;
    /// `cuda:0` if it is usable, and the CPU otherwise.
    pub fn tl_cuda_if_available(out: *mut tl_device) -> *mut tl_error;
    /// Seeds the current CUDA device's generator. As in PyTorch, it does nothing where none is usable.
    pub fn tl_cuda_manual_seed(seed: u64) -> *mut tl_error;
    /// Seeds every CUDA device's generator. It does nothing where none is usable.
    pub fn tl_cuda_manual_seed_all(seed: u64) -> *mut tl_error;
    /// Waits for all work on a CUDA device; -1 is the current one.
    pub fn tl_cuda_synchronize(index: i32) -> *mut tl_error;
    /// Whether a CUDA device is usable and libtorch has cuDNN.
    pub fn tl_cudnn_is_available(out: *mut bool) -> *mut tl_error;
    /// Whether libtorch may use cuDNN.
    pub fn tl_cudnn_enabled(out: *mut bool) -> *mut tl_error;
    /// Allows or forbids cuDNN, for the whole process.
    pub fn tl_cudnn_set_enabled(enabled: bool) -> *mut tl_error;
    /// Whether cuDNN times its algorithms to choose among them.
    pub fn tl_cudnn_benchmark(out: *mut bool) -> *mut tl_error;
    /// Turns that timing on or off, for the whole process.
    pub fn tl_cudnn_set_benchmark(benchmark: bool) -> *mut tl_error;
}
