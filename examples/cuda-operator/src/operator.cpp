#include <ATen/core/Tensor.h>
#include <c10/core/DeviceGuard.h>
#include <torch/library.h>

void launch_scale(float *values, int64_t count, float factor);

static at::Tensor scale(const at::Tensor &input, double factor) {
  TORCH_CHECK_TYPE(input.scalar_type() == at::kFloat, "example::scale takes float32, not ", input.scalar_type());
  const c10::DeviceGuard guard(input.device());
  const at::Tensor result = input.clone(at::MemoryFormat::Contiguous);
  launch_scale(static_cast<float *>(result.data_ptr()), result.numel(), float(factor));
  return result;
}

TORCH_LIBRARY(example, library) { library.def("scale(Tensor input, float factor) -> Tensor"); }

TORCH_LIBRARY_IMPL(example, CUDA, library) { library.impl("scale", scale); }
