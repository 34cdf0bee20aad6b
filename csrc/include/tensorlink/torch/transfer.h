#ifndef TENSORLINK_TORCH_TRANSFER_H
#define TENSORLINK_TORCH_TRANSFER_H

#include "stream.h"
#include "tensor.h"

/// Returns a copy of a CPU tensor in pinned memory, or the same tensor if it is pinned already. Only copies from and to
/// pinned memory can run beside the calling thread. The caller owns the result. Fails unless CUDA is usable.
TL_API tl_error *tl_tensor_pin(const tl_tensor *tensor, tl_tensor **out) TL_NOEXCEPT;

/// Returns whether a tensor is in pinned memory. Without a usable GPU, none is.
TL_API tl_error *tl_tensor_is_pinned(const tl_tensor *tensor, bool *out) TL_NOEXCEPT;

/// Queues a copy of `source` into `target` on the current stream of the device among theirs, and need not wait for it.
/// Wait for that stream before you read a target on the CPU, or change a source there. Both may be freed at once if
/// they are pinned by `tl_tensor_pin`, or were made on that stream.
TL_API tl_error *tl_tensor_copy_async(tl_tensor *target, const tl_tensor *source) TL_NOEXCEPT;

/// Tells the allocator that a stream uses a tensor which was made on another one. Once the tensor is freed, its memory
/// is then not given out again until that stream has done the work that it has by then.
TL_API tl_error *tl_tensor_record_stream(const tl_tensor *tensor, tl_stream stream) TL_NOEXCEPT;

/// Returns the number by which DLPack names a stream of CUDA. Before you import a tensor, give the number of your
/// current stream to its producer, as the argument `stream` of `__dlpack__`. Fails as `tl_stream_native_handle` does.
TL_API tl_error *tl_dlpack_stream(tl_stream stream, int64_t *out) TL_NOEXCEPT;

/// Does what DLPack asks of a producer before it exports a tensor: makes the consumer's stream, given by its number,
/// wait for the current stream of the tensor's device. Does nothing for the number -1, or for a tensor on the CPU.
/// Fails with `TL_ERROR_VALUE` for a number that DLPack forbids, and for the per-thread default stream.
TL_API tl_error *tl_dlpack_hand_over(const tl_tensor *tensor, int64_t consumer_stream) TL_NOEXCEPT;

#endif
