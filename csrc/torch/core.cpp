// Each file of this folder is one part of the shim. libtorch's headers take most of the time to compile, so a
// part includes its pieces, and build/api.rs joins parts. No two may use the same private name.

#include "core/backend.cpp"
#include "core/cuda.cpp"
#include "core/device.cpp"
#include "core/error.cpp"
#include "core/groups.cpp"
#include "core/tensor.cpp"
