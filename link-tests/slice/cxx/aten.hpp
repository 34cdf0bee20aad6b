// What most files of ATen include. It is precompiled, since reading headers takes most of the slice's build time.

#include <cstdint>

#include <ATen/Context.h>
#include <ATen/TensorIterator.h>
#include <ATen/core/Tensor.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <torch/library.h>
