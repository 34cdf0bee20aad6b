#pragma once

namespace codecs {

using Codec = void (*)(char *text);

// Each codec calls this from a static initializer.
bool add(const char *name, Codec codec);

} // namespace codecs
