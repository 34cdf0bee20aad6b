# The settings of the usual static test install, which is tuned for build time alone.

setting(BLAS Eigen)
foreach(part BLAS LAPACK OPENMP)
  setting(USE_${part} OFF)
endforeach()

# PyTorch appends -O2 to Release, so Debug is the way to an unoptimised build.
setting(CMAKE_BUILD_TYPE Debug)
setting(CMAKE_C_FLAGS_DEBUG "-O0 -DNDEBUG")
setting(CMAKE_CXX_FLAGS_DEBUG "-O0 -DNDEBUG")

# Compile each kernel once, not once per instruction set.
foreach(language C CXX)
  foreach(isa AVX AVX2 AVX512)
    foreach(attempt 1 2 3)
      setting(${language}_HAS_${isa}_${attempt} 0)
    endforeach()
  endforeach()
endforeach()
