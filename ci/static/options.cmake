# CMake settings of the static test installs: the full CPU library with autograd and the JIT, on Debian's third-party
# packages. CMake then reads unoptimised.cmake or release.cmake.

function(setting name value)
  set(${name} "${value}" CACHE STRING "" FORCE)
endfunction()

setting(USE_SYSTEM_LIBS ON)
setting(ONNX_NAMESPACE onnx)
setting(USE_PRECOMPILED_HEADERS ON)
setting(Python_EXECUTABLE /usr/bin/python3)

foreach(part CUDA ROCM XPU DISTRIBUTED MKLDNN XNNPACK NNPACK
    PYTORCH_QNNPACK FBGEMM KINETO ITT NUMA NUMPY MAGMA VULKAN OBSERVERS
    FLASH_ATTENTION MEM_EFF_ATTENTION CCACHE)
  setting(USE_${part} OFF)
endforeach()
