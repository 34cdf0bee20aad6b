#ifndef TENSORLINK_TORCH_AOTI_H
#define TENSORLINK_TORCH_AOTI_H

#include "value.h"

/// One instance of a model that AOTInductor compiled. It has its own buffers, and shares its weights with the other
/// instances of the same load. Threads may share it. Free it with `tl_package_free`.
typedef struct tl_package tl_package;

/// How `tl_package_load_with` loads a package. Every field may be null or 0.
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
/// file.** The caller owns the package. `options` is null, `NONE`, or a `DICT` with any of these keys:
///
/// | Key | Value | Default |
/// |---|---|---|
/// | `model` | The name of the model in the package | `model` |
/// | `runners` | How many calls on one instance can run side by side, up to 1024 | 1 |
/// | `parallel_instances` | How many instances can run side by side, up to 1024 | 1 |
/// | `device_index` | The index of the GPU on which a package for GPUs runs | -1, the current one |
/// | `capturable` | Whether calls can be captured in a graph. It needs one runner, and libtorch 2.8 | false |
/// | `unpack_folder` | An existing folder in which to unpack the package | `TMPDIR`, or else `/tmp` |
///
/// Fails with `TL_ERROR_VALUE` for an unknown key, and for several runners if a call changes the model's buffers. Fails
/// with `TL_ERROR_UNSUPPORTED` unless libtorch is shared and 2.6 or later, and if the package was built for another
/// processor, GPU or libtorch. Fails with `TL_ERROR_NOT_FOUND` if the file is missing, and with `TL_ERROR_FILE` if it
/// cannot be unpacked or loaded.
TL_API tl_error *tl_package_open(const char *path, const tl_value *options, tl_package **out) TL_NOEXCEPT;

/// Loads a model as `tl_package_open` does, with the options in a struct.
TL_API tl_error *tl_package_load_with(const char *path, tl_package_options options, tl_package **out) TL_NOEXCEPT;

/// Loads a model as `tl_package_open` does, with no option but the model's name. A null `model` means `model`.
TL_API tl_error *tl_package_load(const char *path, const char *model, tl_package **out) TL_NOEXCEPT;

/// Creates another instance of a loaded model, for example for a new conversation. The buffers that calls
/// change have their initial values, and it shares all other memory with `package`. The caller owns it, and may free
/// the instances in any order. Fails with `TL_ERROR_UNSUPPORTED` if the model changes its buffers and was compiled
/// before PyTorch 2.8.
TL_API tl_error *tl_package_instance(const tl_package *package, tl_package **out) TL_NOEXCEPT;

/// Runs the model on its flattened inputs, and returns the flattened outputs as a `TENSOR_LIST` that the caller owns.
/// Waits while all runners are busy. Fails with `TL_ERROR_VALUE` if the inputs are not those that the model was
/// exported for, and with `TL_ERROR_INDEX` if the compiled code finds an index out of range.
TL_API tl_error *tl_package_run(const tl_package *package, tl_tensor *const *inputs, size_t count,
                                tl_value *out) TL_NOEXCEPT;

/// Returns the names of the weights that can be replaced, as a list of strings that the caller owns.
TL_API tl_error *tl_package_weight_names(const tl_package *package, tl_value *out) TL_NOEXCEPT;

/// Replaces some or all weights with copies from a `DICT` of names and tensors. Other threads may be running the model:
/// each call sees either the old weights or the new ones. A parameter changes in every instance. A buffer that calls
/// change gets a new initial value, and is set to it in this instance only. Fails, and changes nothing, with
/// `TL_ERROR_NOT_FOUND` for an unknown name, and with `TL_ERROR_VALUE` for other sizes or another dtype.
TL_API tl_error *tl_package_set_weights(tl_package *package, const tl_value *weights) TL_NOEXCEPT;

/// Returns the names of those weights that are buffers, as a list of strings that the caller owns.
TL_API tl_error *tl_package_buffer_names(const tl_package *package, tl_value *out) TL_NOEXCEPT;

/// Returns the memory that this instance uses for a weight or a buffer, as a tensor that the caller owns. It is not a
/// copy, and stays valid after the package is freed. Do not use it while a call may write to it. Fails with
/// `TL_ERROR_NOT_FOUND` for an unknown name, and with `TL_ERROR_VALUE` for a weight that is not set.
TL_API tl_error *tl_package_tensor(const tl_package *package, const char *name, tl_tensor **out) TL_NOEXCEPT;

/// Makes the model use a tensor's memory, with no copy: for a buffer in this instance, and for a parameter in every
/// instance. The package keeps a reference, and the tensor must not be resized. Fails with `TL_ERROR_NOT_FOUND` for an
/// unknown name, and with `TL_ERROR_VALUE` unless the tensor has the same sizes, strides, dtype and device.
TL_API tl_error *tl_package_share(tl_package *package, const char *name, const tl_tensor *tensor) TL_NOEXCEPT;

/// Writes the initial values over those of this instance's buffers that calls change. They stay shared.
TL_API tl_error *tl_package_reset(tl_package *package) TL_NOEXCEPT;

/// Returns the package's metadata, as a dict of strings that the caller owns. `AOTI_DEVICE_KEY` names the device type.
TL_API tl_error *tl_package_metadata(const tl_package *package, tl_value *out) TL_NOEXCEPT;

/// Returns how the model's inputs and outputs are nested, as a list of two JSON strings that the caller owns.
TL_API tl_error *tl_package_call_spec(const tl_package *package, tl_value *out) TL_NOEXCEPT;

/// Frees an instance. The model is unloaded with the last one.
TL_API void tl_package_free(tl_package *package) TL_NOEXCEPT;

#endif
