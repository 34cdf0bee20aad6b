#ifndef TENSORLINK_TORCH_OP_H
#define TENSORLINK_TORCH_OP_H

#include "value.h"

/// An operator of the dispatcher. Threads may share it. Free it with `tl_op_free`.
typedef struct tl_op tl_op;

/// Looks up an operator such as `aten::add`, with an overload such as `Tensor`, or an empty one.
/// If `overload` is null, the name may end in it: `aten::add.Tensor`. The caller owns the operator.
TL_API tl_error *tl_op_find(const char *name, const char *overload, tl_op **out) TL_NOEXCEPT;

/// The names of all operators, such as `aten::add.Tensor`, as a sorted list of strings that the caller owns.
TL_API tl_error *tl_op_list(tl_value *out) TL_NOEXCEPT;

/// The operator's schema, which the operator owns.
TL_API tl_error *tl_op_schema(const tl_op *op, const tl_schema **out) TL_NOEXCEPT;

/// Calls the operator. The arguments come in the schema's order, keyword-only ones too; those that are `DEFAULT`
/// or beyond `count` take their defaults. `results` has room for `capacity` values, and gets one for each result
/// of the schema. The caller owns them, also where they are arguments that were written to.
TL_API tl_error *tl_op_call(const tl_op *op, const tl_value *arguments, size_t count, tl_value *results,
                            size_t capacity) TL_NOEXCEPT;

/// Frees an operator.
TL_API void tl_op_free(tl_op *op) TL_NOEXCEPT;

#endif
