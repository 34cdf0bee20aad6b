#ifndef TENSORLINK_TORCH_AOTI_H
#define TENSORLINK_TORCH_AOTI_H

#include "value.h"

/// A model compiled by AOTInductor. Calls from several threads run one at a time. Free it with `tl_package_free`.
typedef struct tl_package tl_package;

/// Loads a model from a `.pt2` package; a null `model` means the default name, `model`. **This runs native code from
/// the file.** The caller owns the package. Fails with `TL_ERROR_UNSUPPORTED` unless libtorch is shared and 2.6 or
/// later, with `TL_ERROR_NOT_FOUND` if the file is missing, and with `TL_ERROR_FILE` if it cannot be loaded.
TL_API tl_error *tl_package_load(const char *path, const char *model, tl_package **out) TL_NOEXCEPT;

/// Runs the model on its flattened inputs, and returns the flattened outputs as a `TENSOR_LIST` that the caller owns.
/// Fails with `TL_ERROR_VALUE` if the inputs are not those that the model was compiled for.
TL_API tl_error *tl_package_run(const tl_package *package, tl_tensor *const *inputs, size_t count,
                                tl_value *out) TL_NOEXCEPT;

/// Returns the package's metadata, as a dict of strings that the caller owns. `AOTI_DEVICE_KEY` names the device type.
TL_API tl_error *tl_package_metadata(const tl_package *package, tl_value *out) TL_NOEXCEPT;

/// Returns how the model's inputs and outputs are nested, as a list of two JSON strings that the caller owns.
TL_API tl_error *tl_package_call_spec(const tl_package *package, tl_value *out) TL_NOEXCEPT;

/// Frees a package.
TL_API void tl_package_free(tl_package *package) TL_NOEXCEPT;

#endif
