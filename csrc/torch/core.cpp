// Each file directly in this folder is one part of the shim. libtorch's headers dominate the compile time, so a part
// includes its sources, and build/torch/api.rs joins parts into units. No two sources may use the same private name.

#include "core/backend.cpp"
#include "core/cuda.cpp"
#include "core/device.cpp"
#include "core/error.cpp"
#include "core/gpus.cpp"
#include "core/groups.cpp"
#include "core/recording.cpp"
