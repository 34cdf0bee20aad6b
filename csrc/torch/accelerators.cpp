// The feature `accelerators`. It uses libtorch's device-generic interfaces, so that no GPU toolkit is needed.

#include "accelerators/allocator.cpp"
#include "accelerators/attention.cpp"
#include "accelerators/graphs.cpp"
#include "accelerators/properties.cpp"
#include "accelerators/streams.cpp"
#include "accelerators/transfers.cpp"
