#ifndef TENSORLINK_TORCH_OP_H
#define TENSORLINK_TORCH_OP_H

#include "callback.h"
#include "value.h"

/// An operator of the dispatcher. Threads may share it. Free it with `tl_op_free`.
typedef struct tl_op tl_op;

/// Looks up an operator, such as `aten::add`, with an overload that is a name such as `Tensor` or is empty. If
/// `overload` is null, `name` may include it, as in `aten::add.Tensor`. The caller owns the operator. Fails with
/// `TL_ERROR_NOT_FOUND` if no such operator or overload is registered.
TL_API tl_error *tl_op_find(const char *name, const char *overload, tl_op **out) TL_NOEXCEPT;

/// Returns the names of all operators, such as `aten::add.Tensor`, as a sorted list of strings that the caller owns.
TL_API tl_error *tl_op_list(tl_value *out) TL_NOEXCEPT;

/// Returns the operator's schema, which the operator owns.
TL_API tl_error *tl_op_schema(const tl_op *op, const tl_schema **out) TL_NOEXCEPT;

/// Calls the operator. Pass all arguments in the schema's order, including keyword-only ones. An argument that is
/// `DEFAULT` or beyond `count` takes its default. `results` has room for `capacity` values, and receives one for each
/// result in the schema. The caller owns every result, even one that is an argument that the operator wrote to. Fails
/// with `TL_ERROR_TYPE` if the arguments do not match the schema, and with `TL_ERROR_VALUE` if `capacity` is too small.
TL_API tl_error *tl_op_call(const tl_op *op, const tl_value *arguments, size_t count, tl_value *results,
                            size_t capacity) TL_NOEXCEPT;

/// Frees an operator.
TL_API void tl_op_free(tl_op *op) TL_NOEXCEPT;

/// A handle to one call of a kernel. It is valid until the kernel returns.
typedef struct tl_kernel_call tl_kernel_call;

/// The code of an operator. It borrows `arguments`, which has a value for each argument in the schema, and passes its
/// results to `tl_kernel_return`. It returns null on success, or an error that the library then owns. It may run on
/// several threads at once, and must not unwind.
typedef tl_error *(*tl_kernel)(void *context, tl_kernel_call *call, const tl_value *arguments, size_t count);

/// Defines an operator from a schema such as `mine::scale(Tensor x, float by) -> Tensor`, and registers `kernel` for a
/// dispatch key such as `CPU`, `CUDA` or `CompositeImplicitAutograd`. To add another key, call this again with the same
/// schema. Both last until the process ends, and so must `context`. Fails with `TL_ERROR_VALUE` if the schema or the
/// key is invalid, if the operator has another schema, or if it already has a kernel for the key.
TL_API tl_error *tl_op_define(const char *schema, const char *key, tl_kernel kernel, void *context) TL_NOEXCEPT;

/// Sets the results of a kernel, one for each result in the schema. They are borrowed only during this call. Fails with
/// `TL_ERROR_TYPE` if they do not match the schema.
TL_API tl_error *tl_kernel_return(tl_kernel_call *call, const tl_value *results, size_t count) TL_NOEXCEPT;

#endif
