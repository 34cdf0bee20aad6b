#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAStream.h>

#include <algorithm>

__global__ void scale_kernel(float *values, int64_t count, float factor) {
  const int64_t step = int64_t(gridDim.x) * blockDim.x;
  for (int64_t index = int64_t(blockIdx.x) * blockDim.x + threadIdx.x; index < count; index += step) {
    values[index] *= factor;
  }
}

// Queues the kernel on libtorch's current stream, so that it runs in order with libtorch's own work.
void launch_scale(float *values, int64_t count, float factor) {
  const auto blocks = unsigned(std::clamp<int64_t>((count + 255) / 256, 1, 4096));
  scale_kernel<<<blocks, 256, 0, c10::cuda::getCurrentCUDAStream()>>>(values, count, factor);
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}
