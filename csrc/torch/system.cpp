// The generated unit includes this file last, which keeps the macros of windows.h away from libtorch's headers.

#ifdef _WIN32
#include "system/windows.cpp"
#else
#include "system/unix.cpp"
#endif
