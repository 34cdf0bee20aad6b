// A STAND-IN for the cpuinfo library, which PyTorch asks only to choose among kernels for different instruction sets.
// The plain slice has each kernel once, so this reports that the processor is unknown, which PyTorch allows for.

#pragma once

inline bool cpuinfo_initialize() { return false; }
inline bool cpuinfo_has_arm_fp16_arith() { return false; }
