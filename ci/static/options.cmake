# CMake settings of the static test install: the full CPU library with autograd
# and the JIT, on Debian's third-party packages, tuned for build time alone.

function(setting name value)
  set(${name} "${value}" CACHE STRING "" FORCE)
endfunction()

setting(USE_SYSTEM_LIBS ON)
setting(ONNX_NAMESPACE onnx)
setting(BLAS Eigen)
setting(USE_PRECOMPILED_HEADERS ON)
setting(Python_EXECUTABLE /usr/bin/python3)

# PyTorch appends -O2 to Release, so Debug is the way to an unoptimised build.
setting(CMAKE_BUILD_TYPE Debug)
setting(CMAKE_C_FLAGS_DEBUG "-O0 -DNDEBUG")
setting(CMAKE_CXX_FLAGS_DEBUG "-O0 -DNDEBUG")

foreach(part BLAS LAPACK CUDA ROCM XPU DISTRIBUTED MKLDNN XNNPACK NNPACK
    PYTORCH_QNNPACK FBGEMM KINETO ITT NUMA NUMPY OPENMP MAGMA VULKAN OBSERVERS
    FLASH_ATTENTION MEM_EFF_ATTENTION CCACHE)
  setting(USE_${part} OFF)
endforeach()

# Compile each kernel once, not once per instruction set.
foreach(language C CXX)
  foreach(isa AVX AVX2 AVX512)
    foreach(attempt 1 2 3)
      setting(${language}_HAS_${isa}_${attempt} 0)
    endforeach()
  endforeach()
endforeach()
