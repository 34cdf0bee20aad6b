// The calls that load and run the compiled code of a package.

#ifndef TENSORLINK_PRIVATE_RUNNER_H
#define TENSORLINK_PRIVATE_RUNNER_H

#include "files.h"

/// A reference to a loaded shared library.
typedef struct tl_private_library tl_private_library;

/// libtorch's runner of a model, which has one set of constants.
typedef struct tl_private_runner tl_private_runner;

/// What a model's kernels assume about the number of threads.
typedef struct tl_private_threads {
  uint32_t max_count;
  bool may_use_fewer;
} tl_private_threads;

/// What a runner is made from.
typedef struct tl_private_model {
  /// The package's name in messages.
  const char *title;
  const char *library;
  /// The folder with the kernels for a GPU.
  const char *folder;
  /// The file with the weights, or null if they are in the library.
  const char *weights;
  /// The name under which libtorch has the kind of runner, such as `cuda`.
  const char *device_key;
  tl_device device;
  /// How many calls can run side by side.
  size_t calls;
  /// Whether to turn off the runner's own locks and events, which a graph cannot capture.
  bool is_capturable;
} tl_private_model;

/// Fails if libtorch is too old for packages.
TL_API tl_error *tl_private_packages_require(void) TL_NOEXCEPT;

/// Loads what the library of a package needs. Fails if libtorch is static.
TL_API tl_error *tl_private_packages_prepare(void) TL_NOEXCEPT;

/// Gives a usable device its index, and returns its compute capability, or 0 if it has none that is known.
TL_API tl_error *tl_private_device_resolve(tl_device *device, int32_t *out) TL_NOEXCEPT;

/// Waits for all work on a device.
TL_API tl_error *tl_private_device_synchronize(tl_device device) TL_NOEXCEPT;

/// Returns the path of each loaded library, followed by a NUL. The caller owns the string.
TL_API tl_error *tl_private_loaded_libraries(tl_string **out) TL_NOEXCEPT;

/// Opens a library with all its imports bound, which the caller must close. With `if_loaded`, it gives null for one
/// that is not yet loaded. Fails with the loader's own message. On Windows it always gives null.
TL_API tl_error *tl_private_library_open(const char *path, bool if_loaded, tl_private_library **out) TL_NOEXCEPT;

/// Drops a reference to a library.
TL_API void tl_private_library_close(tl_private_library *library) TL_NOEXCEPT;

/// Makes a failed check in the library's parallel loops an error, and returns whether it could. The library may call
/// only those functions of OpenMP that g++ uses for Inductor. Only one thread may call this at a time.
TL_API tl_error *tl_private_library_guard(tl_private_library *library, bool *out) TL_NOEXCEPT;

/// Turns on the library's own checks of its inputs, and returns whether it could. Only one thread may call this at a
/// time.
TL_API tl_error *tl_private_library_turn_on_checks(tl_private_library *library, bool *out) TL_NOEXCEPT;

/// Keeps the library's thread-local variables from holding it in memory, and returns whether it could. No other
/// library may ever have its path. Only one thread may call this at a time.
TL_API tl_error *tl_private_library_allow_unloading(tl_private_library *library, bool *out) TL_NOEXCEPT;

/// Creates a runner that the caller owns.
TL_API tl_error *tl_private_runner_new(const tl_private_model *model, tl_private_runner **out) TL_NOEXCEPT;

/// Creates a runner with libtorch's own loader, which unpacks the package, and compiles it if it has only source code.
TL_API tl_error *tl_private_runner_load(const char *title, const char *path, const char *model, size_t calls,
                                        int32_t device_index, tl_private_runner **out) TL_NOEXCEPT;

/// Runs the model on `device`, and returns a `TENSOR_LIST` that the caller owns. A failed check in a guarded library
/// is `TL_ERROR_INDEX`, with the check's own message.
TL_API tl_error *tl_private_runner_run(tl_private_runner *runner, tl_device device, tl_private_threads threads,
                                       tl_tensor *const *inputs, size_t count, tl_value *out) TL_NOEXCEPT;

/// Returns whether the calling thread is capturing a graph.
TL_API tl_error *tl_private_is_capturing(bool *out) TL_NOEXCEPT;

/// Makes the graph that the thread is capturing own `context`. `deleter` is called with it exactly once.
TL_API tl_error *tl_private_graph_keep(void (*deleter)(void *context), void *context) TL_NOEXCEPT;

/// Returns the two parts of the call spec, each followed by a NUL. The caller owns the string.
TL_API tl_error *tl_private_runner_call_spec(tl_private_runner *runner, tl_string **out) TL_NOEXCEPT;

/// Stores in `out` an owned tensor, or null, for each constant that is named as in Python. The runner owns their
/// memory.
TL_API tl_error *tl_private_runner_constants(tl_private_runner *runner, const char *const *names, size_t count,
                                             tl_tensor **out) TL_NOEXCEPT;

/// Makes an idle runner use the memory of these tensors for the constants with these internal names. The caller keeps
/// that memory alive during each later run. With `frees_own`, they are all its constants, and it frees its own copy.
TL_API tl_error *tl_private_runner_bind(tl_private_runner *runner, const char *const *names, tl_tensor *const *tensors,
                                        size_t count, bool frees_own) TL_NOEXCEPT;

/// Frees a runner.
TL_API void tl_private_runner_free(tl_private_runner *runner) TL_NOEXCEPT;

/// Copies a tensor to a device, with a stride for each of its dimensions. The caller owns the result.
TL_API tl_error *tl_private_tensor_restride(const tl_tensor *tensor, const int64_t *strides, tl_device device,
                                            tl_tensor **out) TL_NOEXCEPT;

/// Returns a tensor over the same memory, which the caller owns. `deleter` is called with `context` exactly once, when
/// that tensor no longer needs the memory or when this call fails.
TL_API tl_error *tl_private_tensor_alias(const tl_tensor *tensor, void (*deleter)(void *context), void *context,
                                         tl_tensor **out) TL_NOEXCEPT;

/// Writes the values of one tensor over those of another, whatever the thread's modes are.
TL_API tl_error *tl_private_tensor_assign(tl_tensor *target, const tl_tensor *source) TL_NOEXCEPT;

#endif
