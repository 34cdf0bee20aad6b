// Each file of this folder is one unit of the shim. libtorch's headers take most
// of the time to compile, so a unit includes its parts, and reads those once.

#include "core/backend.cpp"
#include "core/cuda.cpp"
#include "core/device.cpp"
#include "core/error.cpp"
#include "core/groups.cpp"
#include "core/tensor.cpp"
