// Runs the compiled code of AOTInductor's packages, for the feature `aoti`.

#include "aoti/guard.cpp"
#include "aoti/imports.cpp"
#include "aoti/runner.cpp"
#include "aoti/support.cpp"
