// The C ABI over libtorch.
//
// - A call that can fail returns null on success, or a tl_error that the caller owns. Results go to out-parameters,
//   which a failed call leaves untouched.
// - An unexpected null pointer is TL_ERROR_VALUE. A device that cannot be used fails as in tl_backend_require_usable.
// - Inputs are borrowed. The caller owns outputs, and each type has one free function, which accepts null.
// - No C++ exception escapes from any function.
// - No function is ever removed or changed: a new signature is a new function.
// - A function is defined only if the cargo feature of its header is enabled.

#ifndef TENSORLINK_TORCH_H
#define TENSORLINK_TORCH_H

#include "torch/accelerator.h"
#include "torch/aoti.h"
#include "torch/attention.h"
#include "torch/autograd.h"
#include "torch/backend.h"
#include "torch/base.h"
#include "torch/callback.h"
#include "torch/checkpoint.h"
#include "torch/cuda.h"
#include "torch/describe.h"
#include "torch/device.h"
#include "torch/dlpack.h"
#include "torch/dtype.h"
#include "torch/file.h"
#include "torch/generator.h"
#include "torch/graph.h"
#include "torch/jit.h"
#include "torch/memory.h"
#include "torch/mode.h"
#include "torch/model.h"
#include "torch/module_file.h"
#include "torch/op.h"
#include "torch/profiler.h"
#include "torch/stream.h"
#include "torch/tensor.h"
#include "torch/transfer.h"
#include "torch/value.h"
#include "torch/warning.h"

#endif
