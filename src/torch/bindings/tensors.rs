// Generated from csrc/include by ci/bindings. Do not edit.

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
/** A queue of work on a device. libtorch keeps its streams for good, so there is nothing to free.
 Use only those that it gave you.*/
#[repr(C)]
#[derive(Debug, Default, Copy, Clone, PartialEq, Eq)]
pub struct tl_stream {
    /// Its device.
    pub device: tl_device,
    /// libtorch's number for it.
    pub id: i64,
}
/// One reference to a source of random numbers. Threads may share it. Free it with `tl_generator_free`.
#[repr(C)]
#[derive(Debug)]
pub struct tl_generator {
    _unused: [u8; 0],
}
/// How a tensor stores its elements: one of the `TL_LAYOUT_` constants, which are libtorch's own numbers.
pub type tl_layout = i32;
/// The order of the dimensions in memory: one of the `TL_MEMORY_FORMAT_` constants, which are libtorch's own numbers.
pub type tl_memory_format = i32;
/// DLPack's `DLTensor`, with its device and dtype written out.
#[repr(C)]
#[derive(Debug, Copy, Clone, PartialEq, Eq)]
pub struct tl_dlpack_view {
    /// The memory, on the device.
    pub data: *mut ::core::ffi::c_void,
    /// A `DLDeviceType`.
    pub device_type: i32,
    /// The device's number.
    pub device_index: i32,
    /// The number of dimensions.
    pub dim: i32,
    /// A `DLDataTypeCode`.
    pub type_code: u8,
    /// The bits of one lane.
    pub type_bits: u8,
    /// The lanes of one element.
    pub type_lanes: u16,
    /// The sizes.
    pub sizes: *mut i64,
    /// The strides in elements; null means row-major.
    pub strides: *mut i64,
    /// The bytes from `data` to the first element.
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
    /// The producer's own.
    pub manager: *mut ::core::ffi::c_void,
    /// Frees it. It may be null.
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
    /// Its minor version.
    pub minor: u32,
    /// The producer's own.
    pub manager: *mut ::core::ffi::c_void,
    /// Frees it. It may be null.
    pub deleter: ::core::option::Option<
        unsafe extern "C" fn(managed: *mut tl_dlpack_versioned),
    >,
    /// Bit 0 says that the memory is read-only.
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
    /// Its start, aligned for the dtype.
    pub data: *mut ::core::ffi::c_void,
    /// Its length in bytes.
    pub length: usize,
    /// The device that it is on.
    pub device: tl_device,
    /// Gets `context`, on any thread, when the memory is no longer used. It may be null.
    pub deleter: ::core::option::Option<
        unsafe extern "C" fn(context: *mut ::core::ffi::c_void),
    >,
    /// For the deleter.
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
/// Holds a mode on one thread. Free modes on that thread, the newest first.
#[repr(C)]
#[derive(Debug)]
pub struct tl_mode {
    _unused: [u8; 0],
}
/// One of libtorch's warnings. Its text lasts until the callback returns.
#[repr(C)]
#[derive(Debug, Copy, Clone, PartialEq, Eq)]
pub struct tl_warning {
    /// What it says.
    pub message: *const ::core::ffi::c_char,
    /// The file of libtorch's source that raised it.
    pub file: *const ::core::ffi::c_char,
    /// The line in that file.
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
    /// A new generator for a device. The caller owns it.
    pub fn tl_generator_new(
        device: tl_device,
        seed: u64,
        out: *mut *mut tl_generator,
    ) -> *mut tl_error;
    /// The generator that operators use on a device when they are given none. The caller owns the reference.
    pub fn tl_generator_default(
        device: tl_device,
        out: *mut *mut tl_generator,
    ) -> *mut tl_error;
    /// The seed that it last got.
    pub fn tl_generator_seed(
        generator: *const tl_generator,
        out: *mut u64,
    ) -> *mut tl_error;
    /// Starts it again from a seed.
    pub fn tl_generator_set_seed(
        generator: *mut tl_generator,
        seed: u64,
    ) -> *mut tl_error;
    /// Its whole state, as a CPU tensor of bytes that the caller owns.
    pub fn tl_generator_state(
        generator: *const tl_generator,
        out: *mut *mut tl_tensor,
    ) -> *mut tl_error;
    /// Brings back such a state.
    pub fn tl_generator_set_state(
        generator: *mut tl_generator,
        state: *const tl_tensor,
    ) -> *mut tl_error;
    /// Gives up this reference to the generator.
    pub fn tl_generator_free(generator: *mut tl_generator);
    /// Another reference to the same tensor, which the caller owns. It is the same pointer.
    pub fn tl_tensor_retain(
        tensor: *const tl_tensor,
        out: *mut *mut tl_tensor,
    ) -> *mut tl_error;
    /// The number of its dimensions.
    pub fn tl_tensor_dim(tensor: *const tl_tensor, out: *mut usize) -> *mut tl_error;
    /// Its `dim` strides, in elements. The tensor owns them, until it is resized or freed.
    pub fn tl_tensor_strides(
        tensor: *const tl_tensor,
        strides: *mut *const i64,
        dim: *mut usize,
    ) -> *mut tl_error;
    /// How many elements of its storage lie before its first one.
    pub fn tl_tensor_storage_offset(
        tensor: *const tl_tensor,
        out: *mut i64,
    ) -> *mut tl_error;
    /// Its layout.
    pub fn tl_tensor_layout(
        tensor: *const tl_tensor,
        out: *mut tl_layout,
    ) -> *mut tl_error;
    /// The memory format that its strides come nearest to.
    pub fn tl_tensor_memory_format(
        tensor: *const tl_tensor,
        out: *mut tl_memory_format,
    ) -> *mut tl_error;
    /// Whether its elements lie without gaps in that format.
    pub fn tl_tensor_is_contiguous(
        tensor: *const tl_tensor,
        format: tl_memory_format,
        out: *mut bool,
    ) -> *mut tl_error;
    /** The address, on the tensor's device, of its first element; it may be null if there is none. A lazily
 conjugated or negated view is refused, since its memory does not hold its values.*/
    pub fn tl_tensor_data(
        tensor: *const tl_tensor,
        out: *mut *mut ::core::ffi::c_void,
    ) -> *mut tl_error;
    /// All its elements, its type and its sizes, as libtorch prints them. The caller owns the string.
    pub fn tl_tensor_to_string(
        tensor: *const tl_tensor,
        out: *mut *mut tl_string,
    ) -> *mut tl_error;
    /// Shares the tensor's memory. The caller, or whoever it gives the result to, calls its deleter once.
    pub fn tl_tensor_to_dlpack(
        tensor: *const tl_tensor,
        out: *mut *mut tl_dlpack,
    ) -> *mut tl_error;
    /// The same in the versioned form.
    pub fn tl_tensor_to_dlpack_versioned(
        tensor: *const tl_tensor,
        out: *mut *mut tl_dlpack_versioned,
    ) -> *mut tl_error;
    /** Takes over `managed`, with no copy. Its deleter is called exactly once, also if this fails.
 The caller owns the tensor.*/
    pub fn tl_tensor_from_dlpack(
        managed: *mut tl_dlpack,
        out: *mut *mut tl_tensor,
    ) -> *mut tl_error;
    /// The same for the versioned form. Read-only memory is refused, since libtorch has no read-only tensors.
    pub fn tl_tensor_from_dlpack_versioned(
        managed: *mut tl_dlpack_versioned,
        out: *mut *mut tl_tensor,
    ) -> *mut tl_error;
    /// How many dtypes the installed release has. Every number below that is one, with a constant or not.
    pub fn tl_dtype_count() -> i32;
    /// The dtype's name in Python, such as `float32`. The caller owns the string.
    pub fn tl_dtype_name(dtype: tl_dtype, out: *mut *mut tl_string) -> *mut tl_error;
    /// The dtype of that name, with or without `torch.`.
    pub fn tl_dtype_parse(
        name: *const ::core::ffi::c_char,
        out: *mut tl_dtype,
    ) -> *mut tl_error;
    /// The bytes of one element.
    pub fn tl_dtype_size(dtype: tl_dtype, out: *mut usize) -> *mut tl_error;
    /** Copies the elements, from any device and in row-major order, to `data`. Unlike `tl_tensor_copy_data`, it
 fails unless the tensor has just that dtype and `length` bytes.*/
    pub fn tl_tensor_read(
        tensor: *const tl_tensor,
        dtype: tl_dtype,
        data: *mut ::core::ffi::c_void,
        length: usize,
    ) -> *mut tl_error;
    /** Overwrites the elements, on any device, from `data` in row-major order, with the same checks.
 No gradient is recorded.*/
    pub fn tl_tensor_write(
        tensor: *mut tl_tensor,
        dtype: tl_dtype,
        data: *const ::core::ffi::c_void,
        length: usize,
    ) -> *mut tl_error;
    /// The tensor as `dtype`: a copy, or the same one if it has that dtype already. The caller owns the result.
    pub fn tl_tensor_to_dtype(
        tensor: *const tl_tensor,
        dtype: tl_dtype,
        out: *mut *mut tl_tensor,
    ) -> *mut tl_error;
    /** Makes a tensor over `memory`, with no copy. `strides` are in elements; null means row-major. Every element must
 lie within the memory. The deleter is called exactly once, also if this fails. The caller owns the tensor.*/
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
    /// Brings back what held before, and frees the mode.
    pub fn tl_mode_free(mode: *mut tl_mode);
    /// Whether the calling thread records gradients.
    pub fn tl_mode_is_grad(out: *mut bool) -> *mut tl_error;
    /// Whether the calling thread is in inference mode.
    pub fn tl_mode_is_inference(out: *mut bool) -> *mut tl_error;
    /// Whether the calling thread has autocast on for a device type.
    pub fn tl_mode_is_autocast(kind: tl_device_type, out: *mut bool) -> *mut tl_error;
    /// How many threads one operator may use.
    pub fn tl_threads(out: *mut i32) -> *mut tl_error;
    /// Sets that, from 1 to 1024. Set it before other threads call operators.
    pub fn tl_set_threads(count: i32) -> *mut tl_error;
    /// How many threads run the forked tasks of TorchScript.
    pub fn tl_interop_threads(out: *mut i32) -> *mut tl_error;
    /// Sets that, from 1 to 1024. libtorch allows it once, before any such task.
    pub fn tl_set_interop_threads(count: i32) -> *mut tl_error;
    /** Sends the warnings that calls of this API raise, on any thread, to `callback`; null sends them to standard error
 again. It waits for running callbacks, so the earlier `context` may be freed afterwards. A callback must not call
 it.*/
    pub fn tl_warnings_set_callback(
        callback: ::core::option::Option<
            unsafe extern "C" fn(
                context: *mut ::core::ffi::c_void,
                warning: *const tl_warning,
            ),
        >,
        context: *mut ::core::ffi::c_void,
    ) -> *mut tl_error;
    /// Whether libtorch repeats the warnings that it otherwise gives once in a process.
    pub fn tl_warnings_set_always(always: bool) -> *mut tl_error;
}
