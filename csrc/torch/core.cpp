// The core of the shim as one unit: libtorch's headers take most of the time to
// compile, and this way they are read once.

#include "backend.cpp"
#include "cuda.cpp"
#include "device.cpp"
#include "error.cpp"
#include "tensor.cpp"
