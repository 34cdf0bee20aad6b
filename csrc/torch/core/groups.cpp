// Errors that name the group of registrars, or the operator, which a static link left out.

#include "../base/common.hpp"

namespace tl {
namespace {

bool is_listed(const char *list, const std::string &name) {
  return contains(std::string(",") + list + ",", "," + name + ",");
}

} // namespace

bool is_static() { return *built.static_groups; }

bool has_operator_list() { return *built.static_operators; }

bool lacks_group(const char *group) { return is_static() && !is_listed(built.static_groups, group); }

bool lacks_operator(const std::string &name) {
  return has_operator_list() && name.rfind("aten::", 0) == 0 && !is_listed(built.static_operators, name);
}

std::string operator_advice(const std::string &name) {
  return "\n  help:    add the line " + name + " to the list in TENSORLINK_STATIC_OPS, and build again";
}

std::string group_advice(const char *group) {
  const std::string linked = std::string("\n  linked:  the groups ") + built.static_groups;
  return linked + (has_operator_list()
                       ? operator_advice(std::string("group:") + group)
                       : std::string("\n  help:    add ") + group + " to TENSORLINK_STATIC_KEEP, and build again");
}

const char *lacking_group_in(const std::string &text) {
  for (const GroupWord *entry = built.group_words; entry->word != nullptr; ++entry) {
    if (contains(text, entry->word) && lacks_group(entry->group)) {
      return entry->group;
    }
  }
  return nullptr;
}

void require_group(const char *group) {
  if (is_recording()) {
    record(std::string("group:") + group);
  }
  if (lacks_group(group)) {
    fail(TL_ERROR_BACKEND_NOT_REGISTERED,
         std::string("this needs the group ") + group + ", which the static link left out" + group_advice(group));
  }
}

} // namespace tl
