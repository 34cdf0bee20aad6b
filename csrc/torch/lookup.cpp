// Finds operators by name.

#include "ops/op.hpp"

#include <algorithm>

namespace tl {
namespace {

std::vector<c10::OperatorName> defined_operators() {
  auto &dispatcher = c10::Dispatcher::singleton();
  auto names = dispatcher.getAllOpNames();
  // A kernel can be registered for a name that has no schema.
  names.erase(
      std::remove_if(names.begin(), names.end(), [&](const auto &name) { return !dispatcher.findSchema(name); }),
      names.end());
  return names;
}

c10::OperatorHandle find(const c10::OperatorName &wanted) {
  if (const auto found = c10::Dispatcher::singleton().findSchema(wanted)) {
    return *found;
  }
  if (!contains(wanted.name, "::")) {
    fail(TL_ERROR_NOT_FOUND, c10::str("\"", wanted) + "\" has no namespace: write it as in aten::add");
  }
  std::string overloads;
  for (const c10::OperatorName &op : defined_operators()) {
    overloads += op.name == wanted.name ? ", \"" + op.overload_name + "\"" : "";
  }
  if (overloads.empty()) {
    fail_unregistered(wanted.name);
  }
  fail(TL_ERROR_NOT_FOUND,
       wanted.name + " has no overload \"" + wanted.overload_name + "\": use one of" + overloads.substr(1));
}

const unboxed::Entry *find_entry(const c10::OperatorName &wanted) {
  for (const unboxed::Listed &listed : c10::ArrayRef(unboxed::table, unboxed::table_length)) {
    if (wanted.name == listed.name && wanted.overload_name == listed.overload) {
      return listed.entry;
    }
  }
  return nullptr;
}

} // namespace
} // namespace tl

tl_error *tl_op_find(const char *name, const char *overload, tl_op **out) noexcept {
  return tl::returning(out, [&] {
    const std::string whole = TL_TEXT(name);
    const std::string form = overload != nullptr ? TL_TEXT(overload) : tl::text_after(whole, ".", "");
    // Python calls the empty overload "default".
    const c10::OperatorName wanted{overload != nullptr ? whole : whole.substr(0, whole.find('.')),
                                   form == "default" ? "" : form};
    return new tl_op(tl::find(wanted), tl::find_entry(wanted));
  });
}

// Works like `tl_op_find` for a caller that names the operator's entry itself, so that the linker can drop the table
// and every other entry. Only `tensorlink-tch` calls it, and it is not a part of the public API.
extern "C" tl_error *tensorlink_op_with_entry(const char *name, const char *overload, const tl::unboxed::Entry *entry,
                                              tl_op **out) noexcept {
  return tl::returning(out, [&] { return new tl_op(tl::find({name, overload}), entry); });
}

tl_error *tl_op_list(tl_value *out) noexcept {
  return tl::returning(out, [] {
    std::vector<std::string> names;
    for (const c10::OperatorName &op : tl::defined_operators()) {
      names.push_back(c10::str(op));
    }
    std::sort(names.begin(), names.end());
    return tl::release(c10::IValue(names));
  });
}

tl_error *tl_op_schema(const tl_op *op, const tl_schema **out) noexcept {
  return tl::reading(out, [&] { return &TL_DEREF(op).schema; });
}

void tl_op_free(tl_op *op) noexcept { delete op; }
