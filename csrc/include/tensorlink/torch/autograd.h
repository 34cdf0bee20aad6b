#ifndef TENSORLINK_TORCH_AUTOGRAD_H
#define TENSORLINK_TORCH_AUTOGRAD_H

#include "tensor.h"

/// Whether gradients are recorded for the tensor.
TL_API tl_error *tl_tensor_requires_grad(const tl_tensor *tensor, bool *out) TL_NOEXCEPT;

/// Turns that on or off for a tensor that no recorded operator made.
TL_API tl_error *tl_tensor_set_requires_grad(tl_tensor *tensor, bool requires_grad) TL_NOEXCEPT;

/// The gradient that it has gathered, which the caller owns; null if there is none.
TL_API tl_error *tl_tensor_grad(const tl_tensor *tensor, tl_tensor **out) TL_NOEXCEPT;

/// Replaces its gradient with one of the same sizes, dtype and device; null clears it.
TL_API tl_error *tl_tensor_set_grad(tl_tensor *tensor, const tl_tensor *grad) TL_NOEXCEPT;

/// `TL_GRAD_` flags, joined with `|`.
typedef int32_t tl_grad_flags;

#define TL_GRAD_RETAIN_GRAPH 1
#define TL_GRAD_CREATE_GRAPH 2
#define TL_GRAD_ALLOW_UNUSED 4

/// Adds the gradients of `count` outputs to those of the leaves. `gradients` has one for each output;
/// for outputs of one element, it or its entries may be null.
TL_API tl_error *tl_autograd_backward(tl_tensor *const *outputs, tl_tensor *const *gradients, size_t count,
                                      tl_grad_flags flags) TL_NOEXCEPT;

/// The same, but writes the gradient for each of `inputs` to `out`, and changes no tensor. The caller owns them.
/// With `TL_GRAD_ALLOW_UNUSED`, an input that the outputs do not depend on gets null.
TL_API tl_error *tl_autograd_grad(tl_tensor *const *outputs, tl_tensor *const *gradients, size_t count,
                                  tl_tensor *const *inputs, size_t input_count, tl_grad_flags flags,
                                  tl_tensor **out) TL_NOEXCEPT;

/// One run of a custom function's callback. It lasts until the callback returns.
typedef struct tl_function_call tl_function_call;

/// A step of a custom function. It borrows `inputs`, and stores references of its own in `outputs`, which start as
/// null. These are taken over, also if it fails. It returns null, or an error that is taken over too. It must not
/// unwind.
typedef tl_error *(*tl_function_step)(void *context, tl_function_call *call, tl_tensor *const *inputs,
                                      size_t input_count, tl_tensor **outputs, size_t output_count);

/// A function with a gradient of its own.
typedef struct tl_function {
  /// Computes every output. No gradient is recorded within.
  tl_function_step forward;
  /// Gets a gradient for each output, and gives one, or null, for each input. It may run on another thread.
  tl_function_step backward;
  /// Gets `context`, on any thread, when the graph no longer needs it. It may be null.
  void (*deleter)(void *context);
  /// For the three callbacks.
  void *context;
} tl_function;

/// Runs a custom function, and records it. The deleter is called exactly once, also if this fails.
/// The caller owns the outputs.
TL_API tl_error *tl_function_apply(tl_function function, tl_tensor *const *inputs, size_t input_count,
                                   tl_tensor **outputs, size_t output_count) TL_NOEXCEPT;

/// In `forward`: keeps a tensor for `backward`.
TL_API tl_error *tl_function_save(tl_function_call *call, const tl_tensor *tensor) TL_NOEXCEPT;

/// In `forward`: says that an input was changed in place. It must also be an output.
TL_API tl_error *tl_function_mark_dirty(tl_function_call *call, const tl_tensor *input) TL_NOEXCEPT;

/// In `forward`: says that an output has no gradient.
TL_API tl_error *tl_function_mark_non_differentiable(tl_function_call *call, const tl_tensor *output) TL_NOEXCEPT;

/// In `backward`: a kept tensor, by the order of saving. The caller owns it.
TL_API tl_error *tl_function_saved(const tl_function_call *call, size_t index, tl_tensor **out) TL_NOEXCEPT;

/// In `backward`: whether an input's gradient is wanted.
TL_API tl_error *tl_function_needs_grad(const tl_function_call *call, size_t input, bool *out) TL_NOEXCEPT;

/// An error for a callback to return, with a copy of `message`. It is never null.
TL_API tl_error *tl_error_new(tl_error_code kind, const char *message) TL_NOEXCEPT;

#endif
