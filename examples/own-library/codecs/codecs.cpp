#include "codecs.hpp"

#include <map>
#include <string>

static std::map<std::string, codecs::Codec> &registry() {
  static std::map<std::string, codecs::Codec> all;
  return all;
}

bool codecs::add(const char *name, Codec codec) { return registry().emplace(name, codec).second; }

extern "C" bool codecs_encode(const char *name, char *text) noexcept {
  const auto found = registry().find(name);
  if (found != registry().end()) {
    found->second(text);
  }
  return found != registry().end();
}
