// Reads and writes torch.save files, for the feature `jit`. This is a separate part because it needs no TorchScript.

#include "state_dict/read.cpp"
#include "state_dict/write.cpp"
