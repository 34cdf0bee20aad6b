// Generated from csrc by ci/bindings. Do not edit.

pub const TL_LAYOUT_STRIDED: i32 = 0;
pub const TL_LAYOUT_SPARSE_COO: i32 = 1;
pub const TL_LAYOUT_SPARSE_CSR: i32 = 2;
pub const TL_LAYOUT_MKLDNN: i32 = 3;
pub const TL_LAYOUT_SPARSE_CSC: i32 = 4;
pub const TL_LAYOUT_SPARSE_BSR: i32 = 5;
pub const TL_LAYOUT_SPARSE_BSC: i32 = 6;
pub const TL_LAYOUT_JAGGED: i32 = 7;
pub const TL_MEMORY_FORMAT_CONTIGUOUS: i32 = 0;
pub const TL_MEMORY_FORMAT_PRESERVE: i32 = 1;
pub const TL_MEMORY_FORMAT_CHANNELS_LAST: i32 = 2;
pub const TL_MEMORY_FORMAT_CHANNELS_LAST_3D: i32 = 3;
pub const TL_DTYPE_QINT8: i32 = 12;
pub const TL_DTYPE_QUINT8: i32 = 13;
pub const TL_DTYPE_QINT32: i32 = 14;
pub const TL_DTYPE_QUINT4X2: i32 = 16;
pub const TL_DTYPE_QUINT2X4: i32 = 17;
pub const TL_DTYPE_BITS1X8: i32 = 18;
pub const TL_DTYPE_BITS2X4: i32 = 19;
pub const TL_DTYPE_BITS4X2: i32 = 20;
pub const TL_DTYPE_BITS8: i32 = 21;
pub const TL_DTYPE_BITS16: i32 = 22;
pub const TL_DTYPE_FLOAT8_E5M2: i32 = 23;
pub const TL_DTYPE_FLOAT8_E4M3FN: i32 = 24;
pub const TL_DTYPE_FLOAT8_E5M2FNUZ: i32 = 25;
pub const TL_DTYPE_FLOAT8_E4M3FNUZ: i32 = 26;
pub const TL_DTYPE_UINT16: i32 = 27;
pub const TL_DTYPE_UINT32: i32 = 28;
pub const TL_DTYPE_UINT64: i32 = 29;
pub const TL_DTYPE_FLOAT8_E8M0FNU: i32 = 44;
pub const TL_DTYPE_FLOAT4_E2M1FN_X2: i32 = 45;
pub const TL_FLAG_DETERMINISTIC: i32 = 1;
pub const TL_FLAG_DETERMINISTIC_WARN_ONLY: i32 = 2;
pub const TL_FLAG_CUDNN_BENCHMARK: i32 = 3;
pub const TL_FLAG_CUDNN_DETERMINISTIC: i32 = 4;
pub const TL_FLAG_CUDNN_TF32: i32 = 5;
pub const TL_PRECISION_HIGHEST: i32 = 0;
pub const TL_PRECISION_HIGH: i32 = 1;
pub const TL_PRECISION_MEDIUM: i32 = 2;
/** A queue of work on a device. libtorch never destroys its streams, so there is nothing to free. Use only streams that
 this API returned.*/
#[repr(C)]
#[derive(Debug, Default, Copy, Clone, PartialEq, Eq)]
pub struct tl_stream {
    /// The stream's device.
    pub device: tl_device,
    /// libtorch's ID for the stream.
    pub id: i64,
}
/// One reference to a random number generator. Threads may share it. Free it with `tl_generator_free`.
#[repr(C)]
#[derive(Debug)]
pub struct tl_generator {
    _unused: [u8; 0],
}
/// How a tensor stores its elements: one of the `TL_LAYOUT_` constants, which are libtorch's own numbers.
pub type tl_layout = i32;
/// The order of the dimensions in memory: one of the `TL_MEMORY_FORMAT_` constants, which are libtorch's own numbers.
pub type tl_memory_format = i32;
/// DLPack's `DLTensor`, with its nested device and dtype structs flattened into fields.
#[repr(C)]
#[derive(Debug, Copy, Clone, PartialEq, Eq)]
pub struct tl_dlpack_view {
    /// The address of the memory, on the device.
    pub data: *mut ::core::ffi::c_void,
    /// A `DLDeviceType`.
    pub device_type: i32,
    /// The device's index.
    pub device_index: i32,
    /// The number of dimensions.
    pub dim: i32,
    /// A `DLDataTypeCode`.
    pub type_code: u8,
    /// The number of bits in one lane.
    pub type_bits: u8,
    /// The number of lanes in one element.
    pub type_lanes: u16,
    /// The size of each dimension.
    pub sizes: *mut i64,
    /// The strides in elements; null means row-major.
    pub strides: *mut i64,
    /// The offset in bytes from `data` to the first element.
    pub byte_offset: u64,
}
impl Default for tl_dlpack_view {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
/// DLPack's `DLManagedTensor`.
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct tl_dlpack {
    /// The tensor.
    pub view: tl_dlpack_view,
    /// The producer's private context, which DLPack calls `manager_ctx`.
    pub manager: *mut ::core::ffi::c_void,
    /// The function that frees this managed tensor. It may be null.
    pub deleter: ::core::option::Option<unsafe extern "C" fn(managed: *mut tl_dlpack)>,
}
impl Default for tl_dlpack {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
/// DLPack's `DLManagedTensorVersioned`.
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct tl_dlpack_versioned {
    /// DLPack's major version, which is 1.
    pub major: u32,
    /// DLPack's minor version.
    pub minor: u32,
    /// The producer's private context, which DLPack calls `manager_ctx`.
    pub manager: *mut ::core::ffi::c_void,
    /// The function that frees this managed tensor. It may be null.
    pub deleter: ::core::option::Option<
        unsafe extern "C" fn(managed: *mut tl_dlpack_versioned),
    >,
    /// DLPack's flags. Bit 0 means that the memory is read-only.
    pub flags: u64,
    /// The tensor.
    pub view: tl_dlpack_view,
}
impl Default for tl_dlpack_versioned {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
/// Memory that libtorch did not allocate.
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct tl_memory {
    /// The address of the memory, which must be aligned for the dtype.
    pub data: *mut ::core::ffi::c_void,
    /// The length of the memory in bytes.
    pub length: usize,
    /// The device that the memory is on.
    pub device: tl_device,
    /// Called with `context`, on any thread, when the memory is no longer used. It may be null.
    pub deleter: ::core::option::Option<
        unsafe extern "C" fn(context: *mut ::core::ffi::c_void),
    >,
    /// The pointer that is passed to `deleter`.
    pub context: *mut ::core::ffi::c_void,
}
impl Default for tl_memory {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
/// A guard that keeps a mode set on one thread. Free modes on that thread, in reverse order of creation.
#[repr(C)]
#[derive(Debug)]
pub struct tl_mode {
    _unused: [u8; 0],
}
/// A switch of the whole process: one of the `TL_FLAG_` constants. Set it while no other thread calls libtorch.
pub type tl_flag = i32;
/// How exactly float32 matrices are multiplied: one of the `TL_PRECISION_` constants.
pub type tl_precision = i32;
/// A warning from libtorch. Its strings are valid until the callback returns.
#[repr(C)]
#[derive(Debug, Copy, Clone, PartialEq, Eq)]
pub struct tl_warning {
    /// The text of the warning.
    pub message: *const ::core::ffi::c_char,
    /// The libtorch source file that raised the warning.
    pub file: *const ::core::ffi::c_char,
    /// The line number in `file`.
    pub line: u32,
}
impl Default for tl_warning {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
functions! {
    /// Seeds the default generator of the CPU and of every usable device.
    pub fn tl_manual_seed(seed: u64) -> *mut tl_error;
    /// Creates a generator for a device, with the given seed. The caller owns it.
    pub fn tl_generator_new(
        device: tl_device,
        seed: u64,
        out: *mut *mut tl_generator,
    ) -> *mut tl_error;
    /// Returns the generator that operators use on a device when they are given none. The caller owns the reference.
    pub fn tl_generator_default(
        device: tl_device,
        out: *mut *mut tl_generator,
    ) -> *mut tl_error;
    /// Returns the seed that the generator was last given.
    pub fn tl_generator_seed(
        generator: *const tl_generator,
        out: *mut u64,
    ) -> *mut tl_error;
    /// Restarts the generator from a seed.
    pub fn tl_generator_set_seed(
        generator: *mut tl_generator,
        seed: u64,
    ) -> *mut tl_error;
    /// Returns the generator's whole state, as a CPU tensor of bytes that the caller owns.
    pub fn tl_generator_state(
        generator: *const tl_generator,
        out: *mut *mut tl_tensor,
    ) -> *mut tl_error;
    /// Restores the generator to a state that `tl_generator_state` returned.
    pub fn tl_generator_set_state(
        generator: *mut tl_generator,
        state: *const tl_tensor,
    ) -> *mut tl_error;
    /// Releases this reference to the generator.
    pub fn tl_generator_free(generator: *mut tl_generator);
    /// Creates an error with a copy of `message`, for a callback to return. The caller owns it, and it is never null.
    pub fn tl_error_new(
        kind: tl_error_code,
        message: *const ::core::ffi::c_char,
    ) -> *mut tl_error;
    /// Increments the tensor's refcount, and returns the same pointer as a new reference that the caller owns.
    pub fn tl_tensor_retain(
        tensor: *const tl_tensor,
        out: *mut *mut tl_tensor,
    ) -> *mut tl_error;
    /** Returns libtorch's undefined tensor, which is what an empty `at::Tensor` holds. It may be passed wherever a tensor
 may, and freeing it does nothing. No other call returns it: they give null or `NONE` in its place.*/
    pub fn tl_tensor_undefined(out: *mut *mut tl_tensor) -> *mut tl_error;
    /// Returns the tensor's number of dimensions.
    pub fn tl_tensor_dim(tensor: *const tl_tensor, out: *mut usize) -> *mut tl_error;
    /// Returns the tensor's `dim` strides, in elements. The tensor owns the array, until the tensor is resized or freed.
    pub fn tl_tensor_strides(
        tensor: *const tl_tensor,
        strides: *mut *const i64,
        dim: *mut usize,
    ) -> *mut tl_error;
    /// Returns the offset of the tensor's first element in its storage, in elements.
    pub fn tl_tensor_storage_offset(
        tensor: *const tl_tensor,
        out: *mut i64,
    ) -> *mut tl_error;
    /// Returns the tensor's layout.
    pub fn tl_tensor_layout(
        tensor: *const tl_tensor,
        out: *mut tl_layout,
    ) -> *mut tl_error;
    /// Returns the memory format that best matches the tensor's strides.
    pub fn tl_tensor_memory_format(
        tensor: *const tl_tensor,
        out: *mut tl_memory_format,
    ) -> *mut tl_error;
    /// Returns whether the tensor is contiguous in the given memory format.
    pub fn tl_tensor_is_contiguous(
        tensor: *const tl_tensor,
        format: tl_memory_format,
        out: *mut bool,
    ) -> *mut tl_error;
    /** Returns the address of the first element on the tensor's device, which may be null for an empty tensor. Fails with
 `TL_ERROR_VALUE` if no memory holds the values, as for a meta tensor or a lazily conjugated or negated view.*/
    pub fn tl_tensor_data(
        tensor: *const tl_tensor,
        out: *mut *mut ::core::ffi::c_void,
    ) -> *mut tl_error;
    /// Returns the tensor's elements, type and sizes, as libtorch prints them. The caller owns the string.
    pub fn tl_tensor_to_string(
        tensor: *const tl_tensor,
        out: *mut *mut tl_string,
    ) -> *mut tl_error;
    /// Works like `tl_tensor_to_string`, with lines of at most `width` characters in place of 80.
    pub fn tl_tensor_format(
        tensor: *const tl_tensor,
        width: i32,
        out: *mut *mut tl_string,
    ) -> *mut tl_error;
    /** Exports a tensor to DLPack without a copy. The caller, or the consumer it hands the result to, calls the deleter
 once. Fails with `TL_ERROR_NOT_IMPLEMENTED` unless the tensor is dense and on the CPU or CUDA.*/
    pub fn tl_tensor_to_dlpack(
        tensor: *const tl_tensor,
        out: *mut *mut tl_dlpack,
    ) -> *mut tl_error;
    /// Exports a tensor as `tl_tensor_to_dlpack` does, but in DLPack's versioned form. The caller calls the deleter once.
    pub fn tl_tensor_to_dlpack_versioned(
        tensor: *const tl_tensor,
        out: *mut *mut tl_dlpack_versioned,
    ) -> *mut tl_error;
    /** Imports a DLPack tensor without a copy, and takes ownership of `managed`: its deleter is called exactly once, even
 if this call fails. The caller owns the tensor. Fails with `TL_ERROR_TYPE` for a dtype that libtorch does not know.*/
    pub fn tl_tensor_from_dlpack(
        managed: *mut tl_dlpack,
        out: *mut *mut tl_tensor,
    ) -> *mut tl_error;
    /** Imports a versioned DLPack tensor, with the ownership rules of `tl_tensor_from_dlpack`. Fails with `TL_ERROR_VALUE`
 for read-only memory, which libtorch cannot represent, and with `TL_ERROR_UNSUPPORTED` unless `major` is 1.*/
    pub fn tl_tensor_from_dlpack_versioned(
        managed: *mut tl_dlpack_versioned,
        out: *mut *mut tl_tensor,
    ) -> *mut tl_error;
    /// Returns the number of dtypes in the installed libtorch. Every lower number is a dtype, even if it has no constant.
    pub fn tl_dtype_count() -> i32;
    /// Returns the dtype's Python name, such as `float32`. The caller owns the string.
    pub fn tl_dtype_name(dtype: tl_dtype, out: *mut *mut tl_string) -> *mut tl_error;
    /// Parses a dtype's Python name, with or without the `torch.` prefix. Fails with `TL_ERROR_TYPE` for an unknown name.
    pub fn tl_dtype_parse(
        name: *const ::core::ffi::c_char,
        out: *mut tl_dtype,
    ) -> *mut tl_error;
    /// Returns the size in bytes of one element of the dtype.
    pub fn tl_dtype_size(dtype: tl_dtype, out: *mut usize) -> *mut tl_error;
    /** Copies the tensor's elements, from any device, to `data` in row-major order. Unlike `tl_tensor_copy_data`, fails
 with `TL_ERROR_TYPE` unless the tensor has `dtype`, and with `TL_ERROR_VALUE` unless it has exactly `length` bytes.*/
    pub fn tl_tensor_read(
        tensor: *const tl_tensor,
        dtype: tl_dtype,
        data: *mut ::core::ffi::c_void,
        length: usize,
    ) -> *mut tl_error;
    /** Overwrites the tensor's elements, on any device, from `data` in row-major order. No gradient is recorded. Fails with
 `TL_ERROR_TYPE` unless the tensor has `dtype`, and with `TL_ERROR_VALUE` unless it has exactly `length` bytes.*/
    pub fn tl_tensor_write(
        tensor: *mut tl_tensor,
        dtype: tl_dtype,
        data: *const ::core::ffi::c_void,
        length: usize,
    ) -> *mut tl_error;
    /// Returns a copy converted to `dtype`, or the same tensor if it already has that dtype. The caller owns the result.
    pub fn tl_tensor_to_dtype(
        tensor: *const tl_tensor,
        dtype: tl_dtype,
        out: *mut *mut tl_tensor,
    ) -> *mut tl_error;
    /** Makes the tensor's storage refuse to grow from now on, so that its address stays valid while the storage lives.
 Python's `numpy()` does the same. Fails with `TL_ERROR_VALUE` for a tensor without a storage, such as a sparse one.*/
    pub fn tl_tensor_lock_storage(tensor: *mut tl_tensor) -> *mut tl_error;
    /** Creates a tensor over `memory`, without a copy. `strides` are in elements; null means row-major. The deleter is
 called exactly once, even if this call fails. The caller owns the tensor. Fails with `TL_ERROR_VALUE` if the memory
 is misaligned, or if an element would lie outside it.*/
    pub fn tl_tensor_from_memory(
        memory: tl_memory,
        dtype: tl_dtype,
        sizes: *const i64,
        strides: *const i64,
        dim: usize,
        out: *mut *mut tl_tensor,
    ) -> *mut tl_error;
    /// Turns the recording of gradients on or off; off is Python's `no_grad`. The caller owns the mode.
    pub fn tl_mode_grad(enabled: bool, out: *mut *mut tl_mode) -> *mut tl_error;
    /// Enters or leaves inference mode. The caller owns the mode.
    pub fn tl_mode_inference(enabled: bool, out: *mut *mut tl_mode) -> *mut tl_error;
    /// Turns autocast to `dtype` (float16 or bfloat16) on or off for one device type. The caller owns the mode.
    pub fn tl_mode_autocast(
        kind: tl_device_type,
        dtype: tl_dtype,
        enabled: bool,
        out: *mut *mut tl_mode,
    ) -> *mut tl_error;
    /// Restores the setting that was in effect before the mode was created, and frees the mode.
    pub fn tl_mode_free(mode: *mut tl_mode);
    /// Turns the recording of gradients on or off for the calling thread, with no guard.
    pub fn tl_mode_set_grad(enabled: bool) -> *mut tl_error;
    /// Turns autocast on or off for the calling thread and one device type, with no guard. The dtype stays as it is.
    pub fn tl_mode_set_autocast(kind: tl_device_type, enabled: bool) -> *mut tl_error;
    /** Counts that the calling thread enters or leaves a region of autocast, and returns how many it is then in. A caller
 of `tl_mode_set_autocast` should call `tl_autocast_clear_cache` when the count returns to 0.*/
    pub fn tl_autocast_nest(enters: bool, out: *mut i32) -> *mut tl_error;
    /// Frees the cast copies of weights that autocast keeps. They go stale once the weights change.
    pub fn tl_autocast_clear_cache() -> *mut tl_error;
    /// Returns whether the calling thread records gradients.
    pub fn tl_mode_is_grad(out: *mut bool) -> *mut tl_error;
    /// Returns whether the calling thread is in inference mode.
    pub fn tl_mode_is_inference(out: *mut bool) -> *mut tl_error;
    /// Returns whether the calling thread has autocast on for a device type.
    pub fn tl_mode_is_autocast(kind: tl_device_type, out: *mut bool) -> *mut tl_error;
    /// Returns the number of threads that one operator may use (intra-op threads).
    pub fn tl_threads(out: *mut i32) -> *mut tl_error;
    /// Sets the number of intra-op threads, from 1 to 1024. It holds for every thread, from its next call on.
    pub fn tl_set_threads(count: i32) -> *mut tl_error;
    /// Returns the number of threads that run TorchScript's forked tasks (inter-op threads).
    pub fn tl_interop_threads(out: *mut i32) -> *mut tl_error;
    /// Sets the number of inter-op threads, from 1 to 1024. libtorch allows this only once, before any forked task runs.
    pub fn tl_set_interop_threads(count: i32) -> *mut tl_error;
    /// Returns whether a flag is on.
    pub fn tl_flag_get(flag: tl_flag, out: *mut bool) -> *mut tl_error;
    /** Turns a flag on or off. With `TL_FLAG_DETERMINISTIC`, an operator that has no deterministic kernel fails, or only
 warns if `TL_FLAG_DETERMINISTIC_WARN_ONLY` is on too.*/
    pub fn tl_flag_set(flag: tl_flag, enabled: bool) -> *mut tl_error;
    /// Returns the precision of float32 matrix products.
    pub fn tl_matmul_precision(out: *mut tl_precision) -> *mut tl_error;
    /** Sets the precision of float32 matrix products, for the whole process. `TL_PRECISION_HIGH` allows TF32, and
 `TL_PRECISION_MEDIUM` also bfloat16. Set it while no other thread calls libtorch.*/
    pub fn tl_set_matmul_precision(precision: tl_precision) -> *mut tl_error;
    /** Chooses the kernels of quantized operators, for the whole process: `none`, `fbgemm`, `qnnpack`, `onednn` or `x86`.
 Fails with `TL_ERROR_UNSUPPORTED`, and lists the choices, if this libtorch has no such engine.*/
    pub fn tl_set_quantized_engine(name: *const ::core::ffi::c_char) -> *mut tl_error;
    /** Returns 1 if libtorch has a part, and otherwise 0. The names are `openmp`, `mkl`, `mkldnn`, `lapack`, `cuda`,
 `cudart`, `cudnn`, `cusolver`, `magma`, `hip`, `mps`, `ipu`, `xla`, `lazy` and `maia`. The names `cudart_version`
 and `cudnn_version` give a number, and fail without CUDA. Fails with `TL_ERROR_NOT_FOUND` for any other name.*/
    pub fn tl_capability(
        name: *const ::core::ffi::c_char,
        out: *mut i64,
    ) -> *mut tl_error;
    /** Sends the warnings raised by calls of this API, on any thread, to `callback`. Null sends them to standard error
 again. Waits for running callbacks to return, so the previous `context` may be freed afterwards. Fails with
 `TL_ERROR_VALUE` if it is called from within the callback.*/
    pub fn tl_warnings_set_callback(
        callback: ::core::option::Option<
            unsafe extern "C" fn(
                context: *mut ::core::ffi::c_void,
                warning: *const tl_warning,
            ),
        >,
        context: *mut ::core::ffi::c_void,
    ) -> *mut tl_error;
    /// Sets whether libtorch repeats the warnings that it normally raises only once per process.
    pub fn tl_warnings_set_always(always: bool) -> *mut tl_error;
}
