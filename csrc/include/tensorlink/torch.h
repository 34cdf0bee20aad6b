// The C ABI over libtorch.
//
// - A call that can fail returns an owned tl_error, or null on success. Results
//   go to out-parameters, which a failed call leaves untouched.
// - Inputs are borrowed. Outputs are owned, and each type has one free function,
//   which accepts null.
// - No function lets a C++ exception out.
// - Nothing is ever removed or changed: a new signature is a new function.

#ifndef TENSORLINK_TORCH_H
#define TENSORLINK_TORCH_H

#include "torch/backend.h"
#include "torch/base.h"
#include "torch/cuda.h"
#include "torch/device.h"
#include "torch/tensor.h"

#endif
