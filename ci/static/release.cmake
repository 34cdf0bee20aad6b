# The settings of the optimised static test install. It keeps the build type `Release` of the feature `source`, and
# PyTorch's own defaults of OpenMP and of kernels for AVX2 and AVX-512.

setting(BLAS OpenBLAS)
