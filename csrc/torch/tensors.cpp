// The feature `tensors`.

#include "tensors/describe.cpp"
#include "tensors/dlpack.cpp"
#include "tensors/dtype.cpp"
#include "tensors/generator.cpp"
#include "tensors/memory.cpp"
#include "tensors/mode.cpp"
#include "tensors/text.cpp"
#include "tensors/warning.cpp"
