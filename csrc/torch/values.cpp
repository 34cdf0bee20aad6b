// The code that the features `ops`, `checkpoints` and `aoti` share.

#include "values/argument.cpp"
#include "values/library.cpp"
#include "values/result.cpp"
#include "values/schema.cpp"
#include "values/source.cpp"
#include "values/umbrella.cpp"
