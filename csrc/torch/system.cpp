// This is a separate translation unit, which keeps the macros of windows.h out of the others.

#ifdef _WIN32
#include "system/windows.cpp"
#else
#include "system/unix.cpp"
#endif
