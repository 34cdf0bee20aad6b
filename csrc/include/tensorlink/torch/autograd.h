#ifndef TENSORLINK_TORCH_AUTOGRAD_H
#define TENSORLINK_TORCH_AUTOGRAD_H

#include "callback.h"
#include "tensor.h"

/// Returns whether autograd records gradients for the tensor.
TL_API tl_error *tl_tensor_requires_grad(const tl_tensor *tensor, bool *out) TL_NOEXCEPT;

/// Sets whether autograd records gradients for a leaf tensor, which is one that no recorded operator produced.
TL_API tl_error *tl_tensor_set_requires_grad(tl_tensor *tensor, bool requires_grad) TL_NOEXCEPT;

/// Returns the tensor's accumulated gradient, which the caller owns, or null if there is none.
TL_API tl_error *tl_tensor_grad(const tl_tensor *tensor, tl_tensor **out) TL_NOEXCEPT;

/// Sets the tensor's gradient; null clears it. Fails with `TL_ERROR_VALUE` if the sizes, dtype or device differ.
TL_API tl_error *tl_tensor_set_grad(tl_tensor *tensor, const tl_tensor *grad) TL_NOEXCEPT;

/// `TL_GRAD_` flags, joined with `|`.
typedef int32_t tl_grad_flags;

#define TL_GRAD_RETAIN_GRAPH 1
#define TL_GRAD_CREATE_GRAPH 2
#define TL_GRAD_ALLOW_UNUSED 4

/// Computes the gradients of `count` outputs, and accumulates them in the leaf tensors. `gradients` has one entry for
/// each output. The entry for an output of one element may be null, and a null array means that every entry is null.
TL_API tl_error *tl_autograd_backward(tl_tensor *const *outputs, tl_tensor *const *gradients, size_t count,
                                      tl_grad_flags flags) TL_NOEXCEPT;

/// Works like `tl_autograd_backward`, but changes no tensor, and writes the gradient of each of `inputs` to `out`. The
/// caller owns these. With `TL_GRAD_ALLOW_UNUSED`, an input that the outputs do not depend on gets null.
TL_API tl_error *tl_autograd_grad(tl_tensor *const *outputs, tl_tensor *const *gradients, size_t count,
                                  tl_tensor *const *inputs, size_t input_count, tl_grad_flags flags,
                                  tl_tensor **out) TL_NOEXCEPT;

/// A handle to one call of a custom function's callback. It is valid until the callback returns.
typedef struct tl_function_call tl_function_call;

/// The forward or backward callback of a custom function. It borrows `inputs`, and stores owned references in
/// `outputs`, which start as null. It returns null on success, or an error. The library takes ownership of the error,
/// and of the outputs even after a failure. The callback must not unwind.
typedef tl_error *(*tl_function_step)(void *context, tl_function_call *call, tl_tensor *const *inputs,
                                      size_t input_count, tl_tensor **outputs, size_t output_count);

/// A custom autograd function, whose gradient the caller defines.
typedef struct tl_function {
  /// Computes every output. Autograd records nothing while this callback runs.
  tl_function_step forward;
  /// Receives a gradient for each output, and stores a gradient or null for each input. It may run on another thread.
  tl_function_step backward;
  /// Called with `context`, on any thread, when the graph no longer needs the function. It may be null.
  void (*deleter)(void *context);
  /// The pointer that is passed to `forward`, `backward` and `deleter`.
  void *context;
} tl_function;

/// Runs a custom function, and records it in the autograd graph. The deleter is called exactly once, even if this call
/// fails. The caller owns the outputs. Fails with the callback's own error kind if `forward` fails.
TL_API tl_error *tl_function_apply(tl_function function, tl_tensor *const *inputs, size_t input_count,
                                   tl_tensor **outputs, size_t output_count) TL_NOEXCEPT;

/// Saves a tensor for `backward`. Fails with `TL_ERROR_VALUE` unless it is called from `forward`.
TL_API tl_error *tl_function_save(tl_function_call *call, const tl_tensor *tensor) TL_NOEXCEPT;

/// Marks an input as changed in place; it must also be an output. Fails with `TL_ERROR_VALUE` outside `forward`.
TL_API tl_error *tl_function_mark_dirty(tl_function_call *call, const tl_tensor *input) TL_NOEXCEPT;

/// Marks an output as having no gradient. Fails with `TL_ERROR_VALUE` unless it is called from `forward`.
TL_API tl_error *tl_function_mark_non_differentiable(tl_function_call *call, const tl_tensor *output) TL_NOEXCEPT;

/// Returns a tensor that `forward` saved, counting in the order of saving. The caller owns it. Fails with
/// `TL_ERROR_VALUE` outside `backward`, and with `TL_ERROR_INDEX` if `index` is out of range.
TL_API tl_error *tl_function_saved(const tl_function_call *call, size_t index, tl_tensor **out) TL_NOEXCEPT;

/// Returns whether an input's gradient is needed. Fails with `TL_ERROR_VALUE` unless it is called from `backward`.
TL_API tl_error *tl_function_needs_grad(const tl_function_call *call, size_t input, bool *out) TL_NOEXCEPT;

#endif
