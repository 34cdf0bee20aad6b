// Loads operator libraries. A failing static initializer ends the process, so all checks run before a library loads.

#include "../base/system.hpp"
#include "file.hpp"
#include "values.hpp"

#include <ATen/core/dispatch/Dispatcher.h>

#ifdef __ELF__
#include <link.h>
#endif

#include <cstring>
#include <mutex>
#include <set>

namespace tl {
namespace {

constexpr size_t chunk_size = 1 << 20;

[[noreturn]] void fail_library(const Source &library, const std::string &cause, const std::string &help) {
  fail(TL_ERROR_FILE, "cannot load " + library.name() + ": " + cause + "\n  help:    " + help);
}

void check_no_copy(const Source &library) {
  for (const std::string &path : os::loaded_files()) {
    if (const auto facts = os::facts(path); !facts || facts->size != library.size()) {
      continue;
    }
    const Source other(path);
    size_t position = 0;
    while (position < library.size() && library.text(position, chunk_size) == other.text(position, chunk_size)) {
      position += chunk_size;
    }
    if (position >= library.size()) {
      fail_library(library, "a copy of it is already loaded from " + other.name(),
                   "load each library from one path only");
    }
  }
}

// Calls `visit` with each NUL-terminated string in the file, except for very long ones.
template <class Visit> void each_string(const Source &library, Visit visit) {
  std::string pending;
  for (size_t position = 0; position < library.size(); position += chunk_size) {
    pending += library.text(position, chunk_size);
    size_t start = 0;
    for (size_t end; (end = pending.find('\0', start)) != pending.npos; start = end + 1) {
      if (end > start) {
        visit(std::string_view(pending).substr(start, end - start));
      }
    }
    pending.erase(0, pending.size() - start > chunk_size ? pending.size() : start);
  }
}

// Fails if the file has a registered operator's schema: `ns::op(...) -> ...`, or `op(...) -> ...` and a separate `ns`.
void check_no_redefinition(const Source &library) {
  std::set<std::string, std::less<>> existing, spaces, named_spaces, heads;
  for (const c10::OperatorName &op : c10::Dispatcher::singleton().getAllOpNames()) {
    const std::string space = op.name.substr(0, op.name.find("::"));
    // Any library that calls libtorch's own operators may hold their schemas.
    if (space != "aten" && space != "prim" && c10::Dispatcher::singleton().findSchema(op)) {
      spaces.insert(space);
      existing.insert(c10::str(op));
    }
  }
  each_string(library, [&](std::string_view text) {
    if (spaces.count(text) > 0) {
      named_spaces.emplace(text);
    } else if (contains(text, ") -> ")) {
      heads.emplace(text.substr(0, text.find('(')));
    }
  });
  for (const std::string &op : existing) {
    const size_t colons = op.find("::");
    if (heads.count(op) > 0 ||
        (named_spaces.count(op.substr(0, colons)) > 0 && heads.count(op.substr(colons + 2)) > 0)) {
      fail_library(library, "it defines " + op + ", which a loaded library has defined",
                   "load one build of each library only");
    }
  }
}

// glibc maps a library without checking its length, and the first missing page then kills the process.
void check_whole_library([[maybe_unused]] const Source &library) {
#ifdef __ELF__
  ElfW(Ehdr) header;
  if (library.read(0, &header, sizeof header) != sizeof header || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) {
    fail_library(library, "it is not a shared library", "name the .so file that has the operators");
  }
  for (size_t index = 0; header.e_phentsize == sizeof(ElfW(Phdr)) && index < header.e_phnum; ++index) {
    ElfW(Phdr) segment;
    if (library.read(header.e_phoff + index * sizeof segment, &segment, sizeof segment) != sizeof segment ||
        segment.p_offset + segment.p_filesz > library.size()) {
      fail_library(library, "it is truncated", "install it again");
    }
  }
#endif
}

} // namespace

void fail_unregistered(const std::string &name) {
  const std::string space = name.substr(0, name.find_first_of(":."));
  const bool is_builtin = space == "aten" || space == "prim";
  const char *group = is_builtin ? (lacks_group("jit") ? "jit" : nullptr) : lacking_group_in(name);
  if (group != nullptr) {
    fail(TL_ERROR_NOT_FOUND, name + " is not registered, or there is no such operator" + group_advice(group));
  }
  const auto ops = c10::Dispatcher::singleton().getAllOpNames();
  const auto is_neighbour = [&](const c10::OperatorName &op) { return op.name.rfind(space + "::", 0) == 0; };
  if (is_builtin || std::any_of(ops.begin(), ops.end(), is_neighbour)) {
    fail(TL_ERROR_NOT_FOUND, name + " is not among the operators of " + space + ", with libtorch " +
                                 tl_built_version() + (has_operator_list() ? operator_advice(name) : ""));
  }
  fail(TL_ERROR_NOT_FOUND,
       name + " is not registered: the operator library of " + space + " is missing" +
           "\n  help:    load it with tl_library_load, or build with its path in TENSORLINK_EXTRA_LIBS");
}

void check_registered_in(const std::string &message) {
  for (const char *before :
       {"Unknown builtin op: ", "Could not find schema for ", "Unknown type name '__torch__.torch.classes."}) {
    if (std::string name = text_after(message, before, " '\n"); !name.empty()) {
      fail_unregistered(name.erase(name.find_last_not_of('.') + 1));
    }
  }
}

} // namespace tl

tl_error *tl_library_load(const char *path) noexcept {
  return tl::guarded([&] {
    const tl::Source library(&TL_DEREF(path));
    static std::mutex one_at_a_time;
    const std::lock_guard lock(one_at_a_time);
    tl::check_whole_library(library);
    if (tl::os::is_loaded(path)) {
      return;
    }
    tl::prepare_for_native_code("an operator library", true);
    tl::check_no_copy(library);
    tl::check_no_redefinition(library);
    if (const auto reason = tl::os::load(path)) {
      tl::fail_library(library, *reason,
                       c10::str("use a build of it for libtorch ", tl_built_version(), "+", tl_built_variant(),
                                ", with all that it needs"));
    }
  });
}
