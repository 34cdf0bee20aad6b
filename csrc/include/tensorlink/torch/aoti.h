#ifndef TENSORLINK_TORCH_AOTI_H
#define TENSORLINK_TORCH_AOTI_H

#include "value.h"

/// A model that AOTInductor compiled. Threads may share it, and take turns. Free it with `tl_package_free`.
typedef struct tl_package tl_package;

/// Loads a model of a `.pt2` package; a null `model` is the only one, named `model`. **This runs native code from the
/// file.** It needs shared libtorch 2.6 or later. The caller owns the package.
TL_API tl_error *tl_package_load(const char *path, const char *model, tl_package **out) TL_NOEXCEPT;

/// Runs it on its flattened inputs. The caller owns the result, a `TENSOR_LIST` of the flattened outputs.
TL_API tl_error *tl_package_run(const tl_package *package, tl_tensor *const *inputs, size_t count,
                                tl_value *out) TL_NOEXCEPT;

/// Its metadata, as a dict of strings that the caller owns. `AOTI_DEVICE_KEY` names its device type.
TL_API tl_error *tl_package_metadata(const tl_package *package, tl_value *out) TL_NOEXCEPT;

/// How its inputs and its outputs nest, as a list of two strings of JSON that the caller owns.
TL_API tl_error *tl_package_call_spec(const tl_package *package, tl_value *out) TL_NOEXCEPT;

/// Frees a package.
TL_API void tl_package_free(tl_package *package) TL_NOEXCEPT;

#endif
