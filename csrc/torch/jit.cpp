// Runs TorchScript, for the feature `jit`.

#include "jit/attributes.cpp"
#include "jit/call.cpp"
#include "jit/executor.cpp"
#include "jit/module.cpp"
#include "jit/save.cpp"
#include "jit/trace.cpp"
