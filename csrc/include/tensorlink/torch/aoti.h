#ifndef TENSORLINK_TORCH_AOTI_H
#define TENSORLINK_TORCH_AOTI_H

#include "value.h"

/// A model compiled by AOTInductor. Threads may share it. Free it with `tl_package_free`.
typedef struct tl_package tl_package;

/// How to load a package. Every field may be null or 0.
typedef struct tl_package_options {
  /// The name of the model in the package. Null means `model`.
  const char *model;
  /// An existing folder in which to unpack the package. Null means `TMPDIR`, or else `/tmp`.
  const char *unpack_folder;
  /// How many calls can run side by side, up to 1024. They share the weights. 0 means 1.
  int32_t runners;
  /// The index of the GPU on which a package for GPUs runs, or -1 for the current one.
  int32_t device_index;
} tl_package_options;

/// Loads a model from a `.pt2` package, or from a folder in which one was unzipped. **This runs native code from the
/// file.** The caller owns the package. Fails with `TL_ERROR_UNSUPPORTED` unless libtorch is shared and 2.6 or later,
/// and if the package was built for another processor, GPU or libtorch. Fails with `TL_ERROR_NOT_FOUND` if the file is
/// missing, and with `TL_ERROR_FILE` if it cannot be unpacked or loaded.
TL_API tl_error *tl_package_load_with(const char *path, tl_package_options options, tl_package **out) TL_NOEXCEPT;

/// Loads a model as `tl_package_load_with` does, with one runner on the current device. A null `model` means `model`.
TL_API tl_error *tl_package_load(const char *path, const char *model, tl_package **out) TL_NOEXCEPT;

/// Runs the model on its flattened inputs, and returns the flattened outputs as a `TENSOR_LIST` that the caller owns.
/// Waits while all runners are busy. Fails with `TL_ERROR_VALUE` if the inputs are not those that the model was
/// compiled for, and with `TL_ERROR_INDEX` if the compiled code finds an index out of range.
TL_API tl_error *tl_package_run(const tl_package *package, tl_tensor *const *inputs, size_t count,
                                tl_value *out) TL_NOEXCEPT;

/// Returns the names of the weights that can be replaced, as a list of strings that the caller owns.
TL_API tl_error *tl_package_weight_names(const tl_package *package, tl_value *out) TL_NOEXCEPT;

/// Replaces some or all weights with copies from a `DICT` of names and tensors. Other threads may be running the model:
/// each call sees either the old weights or the new ones. Fails, and changes nothing, with `TL_ERROR_NOT_FOUND` for an
/// unknown name, and with `TL_ERROR_VALUE` for other sizes or another dtype.
TL_API tl_error *tl_package_set_weights(tl_package *package, const tl_value *weights) TL_NOEXCEPT;

/// Returns the package's metadata, as a dict of strings that the caller owns. `AOTI_DEVICE_KEY` names the device type.
TL_API tl_error *tl_package_metadata(const tl_package *package, tl_value *out) TL_NOEXCEPT;

/// Returns how the model's inputs and outputs are nested, as a list of two JSON strings that the caller owns.
TL_API tl_error *tl_package_call_spec(const tl_package *package, tl_value *out) TL_NOEXCEPT;

/// Frees a package.
TL_API void tl_package_free(tl_package *package) TL_NOEXCEPT;

#endif
