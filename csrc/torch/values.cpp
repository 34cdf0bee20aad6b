// The code that the features `ops`, `jit` and `aoti` share.

#include "values/archive.cpp"
#include "values/argument.cpp"
#include "values/library.cpp"
#include "values/result.cpp"
#include "values/schema.cpp"
#include "values/umbrella.cpp"
