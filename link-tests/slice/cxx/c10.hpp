// What most files of c10 include. It is precompiled, since reading headers takes most of the slice's build time.

#include <cstdint>

#include <c10/core/TensorImpl.h>
#include <c10/util/Logging.h>
