// Errors that name the group of registrars which a static link left out.

#include "../base/common.hpp"

namespace tl {
namespace {

// Maps a substring of an operator's or dispatch key's name to the group that registers it.
constexpr std::pair<const char *, const char *> group_words[] = {
    {"quantiz", "quantized"}, {"Quantiz", "quantized"}, {"sparse", "sparse"}, {"Sparse", "sparse"},
    {"nested", "nested"},     {"Nested", "nested"},     {"'Meta'", "meta"},   {"'Lazy'", "lazy"},
};

} // namespace

bool is_static() { return *built.static_groups; }

bool lacks_group(const char *group) {
  return is_static() && !contains(std::string(",") + built.static_groups + ",", std::string(",") + group + ",");
}

std::string group_advice(const char *group) {
  return std::string("\n  linked:  the groups ") + built.static_groups + "\n  help:    add " + group +
         " to TENSORLINK_STATIC_KEEP, and build again";
}

const char *lacking_group_in(const std::string &text) {
  for (const auto &[word, group] : group_words) {
    if (contains(text, word) && lacks_group(group)) {
      return group;
    }
  }
  return nullptr;
}

void require_group(const char *group) {
  if (lacks_group(group)) {
    fail(TL_ERROR_BACKEND_NOT_REGISTERED,
         std::string("this needs the group ") + group + ", which the static link left out" + group_advice(group));
  }
}

} // namespace tl
