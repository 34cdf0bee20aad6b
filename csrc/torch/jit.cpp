// The TorchScript part of the feature `jit`.

#include "jit/module.cpp"
#include "jit/save.cpp"
