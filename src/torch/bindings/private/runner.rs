// Generated from csrc by ci/bindings. Do not edit.

/// A reference to a loaded shared library.
#[repr(C)]
#[derive(Debug)]
pub struct tl_private_library {
    _unused: [u8; 0],
}
/// libtorch's runner of a model, which has one set of constants.
#[repr(C)]
#[derive(Debug)]
pub struct tl_private_runner {
    _unused: [u8; 0],
}
/// What a model's kernels assume about the number of threads.
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct tl_private_threads {
    pub max_count: u32,
    pub may_use_fewer: bool,
}
/// What a runner is made from.
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct tl_private_model {
    /// The package's name in messages.
    pub title: *const ::core::ffi::c_char,
    pub library: *const ::core::ffi::c_char,
    /// The folder with the kernels for a GPU.
    pub folder: *const ::core::ffi::c_char,
    /// The file with the weights, or null if they are in the library.
    pub weights: *const ::core::ffi::c_char,
    /// The name under which libtorch has the kind of runner, such as `cuda`.
    pub device_key: *const ::core::ffi::c_char,
    pub device: tl_device,
    /// How many calls can run side by side.
    pub calls: usize,
    /// Whether to turn off the runner's own locks and events, which a graph cannot capture.
    pub is_capturable: bool,
}
impl Default for tl_private_model {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
functions! {
    /// Fails if libtorch is too old for packages.
    pub fn tl_private_packages_require() -> *mut tl_error;
    /// Loads what the library of a package needs. Fails if libtorch is static.
    pub fn tl_private_packages_prepare() -> *mut tl_error;
    /// Gives a usable device its index, and returns its compute capability, or 0 if it has none that is known.
    pub fn tl_private_device_resolve(
        device: *mut tl_device,
        out: *mut i32,
    ) -> *mut tl_error;
    /// Waits for all work on a device.
    pub fn tl_private_device_synchronize(device: tl_device) -> *mut tl_error;
    /// Returns the path of each loaded library, followed by a NUL. The caller owns the string.
    pub fn tl_private_loaded_libraries(out: *mut *mut tl_string) -> *mut tl_error;
    /** Opens a library with all its imports bound, which the caller must close. With `if_loaded`, it gives null for one
 that is not yet loaded. Fails with the loader's own message. On Windows it always gives null.*/
    pub fn tl_private_library_open(
        path: *const ::core::ffi::c_char,
        if_loaded: bool,
        out: *mut *mut tl_private_library,
    ) -> *mut tl_error;
    /// Drops a reference to a library.
    pub fn tl_private_library_close(library: *mut tl_private_library);
    /** Makes a failed check in the library's parallel loops an error, and returns whether it could. The library may call
 only those functions of OpenMP that g++ uses for Inductor. Only one thread may call this at a time.*/
    pub fn tl_private_library_guard(
        library: *mut tl_private_library,
        out: *mut bool,
    ) -> *mut tl_error;
    /** Turns on the library's own checks of its inputs, and returns whether it could. Only one thread may call this at a
 time.*/
    pub fn tl_private_library_turn_on_checks(
        library: *mut tl_private_library,
        out: *mut bool,
    ) -> *mut tl_error;
    /** Keeps the library's thread-local variables from holding it in memory, and returns whether it could. No other
 library may ever have its path. Only one thread may call this at a time.*/
    pub fn tl_private_library_allow_unloading(
        library: *mut tl_private_library,
        out: *mut bool,
    ) -> *mut tl_error;
    /// Creates a runner that the caller owns.
    pub fn tl_private_runner_new(
        model: *const tl_private_model,
        out: *mut *mut tl_private_runner,
    ) -> *mut tl_error;
    /// Creates a runner with libtorch's own loader, which unpacks the package, and compiles it if it has only source code.
    pub fn tl_private_runner_load(
        title: *const ::core::ffi::c_char,
        path: *const ::core::ffi::c_char,
        model: *const ::core::ffi::c_char,
        calls: usize,
        device_index: i32,
        out: *mut *mut tl_private_runner,
    ) -> *mut tl_error;
    /** Runs the model on `device`, and returns a `TENSOR_LIST` that the caller owns. A failed check in a guarded library
 is `TL_ERROR_INDEX`, with the check's own message.*/
    pub fn tl_private_runner_run(
        runner: *mut tl_private_runner,
        device: tl_device,
        threads: tl_private_threads,
        inputs: *const *mut tl_tensor,
        count: usize,
        out: *mut tl_value,
    ) -> *mut tl_error;
    /// Returns whether the calling thread is capturing a graph.
    pub fn tl_private_is_capturing(out: *mut bool) -> *mut tl_error;
    /// Makes the graph that the thread is capturing own `context`. `deleter` is called with it exactly once.
    pub fn tl_private_graph_keep(
        deleter: ::core::option::Option<
            unsafe extern "C" fn(context: *mut ::core::ffi::c_void),
        >,
        context: *mut ::core::ffi::c_void,
    ) -> *mut tl_error;
    /// Returns the two parts of the call spec, each followed by a NUL. The caller owns the string.
    pub fn tl_private_runner_call_spec(
        runner: *mut tl_private_runner,
        out: *mut *mut tl_string,
    ) -> *mut tl_error;
    /** Stores in `out` an owned tensor, or null, for each constant that is named as in Python. The runner owns their
 memory.*/
    pub fn tl_private_runner_constants(
        runner: *mut tl_private_runner,
        names: *const *const ::core::ffi::c_char,
        count: usize,
        out: *mut *mut tl_tensor,
    ) -> *mut tl_error;
    /** Makes an idle runner use the memory of these tensors for the constants with these internal names. The caller keeps
 that memory alive during each later run. With `frees_own`, they are all its constants, and it frees its own copy.*/
    pub fn tl_private_runner_bind(
        runner: *mut tl_private_runner,
        names: *const *const ::core::ffi::c_char,
        tensors: *const *mut tl_tensor,
        count: usize,
        frees_own: bool,
    ) -> *mut tl_error;
    /// Frees a runner.
    pub fn tl_private_runner_free(runner: *mut tl_private_runner);
    /// Copies a tensor to a device, with a stride for each of its dimensions. The caller owns the result.
    pub fn tl_private_tensor_restride(
        tensor: *const tl_tensor,
        strides: *const i64,
        device: tl_device,
        out: *mut *mut tl_tensor,
    ) -> *mut tl_error;
    /** Returns a tensor over the same memory, which the caller owns. `deleter` is called with `context` exactly once, when
 that tensor no longer needs the memory or when this call fails.*/
    pub fn tl_private_tensor_alias(
        tensor: *const tl_tensor,
        deleter: ::core::option::Option<
            unsafe extern "C" fn(context: *mut ::core::ffi::c_void),
        >,
        context: *mut ::core::ffi::c_void,
        out: *mut *mut tl_tensor,
    ) -> *mut tl_error;
    /// Writes the values of one tensor over those of another, whatever the thread's modes are.
    pub fn tl_private_tensor_assign(
        target: *mut tl_tensor,
        source: *const tl_tensor,
    ) -> *mut tl_error;
}
