// Runs before `main` in a program that links libtorch. The generated unit includes this file, and defines TL_IS_SHARED.
//
// On Linux the shim imports libtorch's symbols weakly. So a program whose libtorch was replaced still gets here, and
// can name both releases where the loader would name only a symbol.

#include "base/built.hpp"

// The Rust crate refers to this function, so that even a program that calls nothing of the shim has this unit.
extern "C" const char *tensorlink_record() { return tl::built.record; }

#if TL_IS_SHARED

#include "base/loaded.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

namespace tl {
namespace {

bool starts_with(const std::string &text, const std::string &start) { return text.rfind(start, 0) == 0; }

// Follows the rule of `is_checked_import` in crates/locate/src/torch/record.rs.
bool is_checked_import(const char *name) {
  for (const std::string kind : {"_ZNK", "_ZN", "_ZTVN", "_ZTIN"}) {
    if (starts_with(name, kind)) {
      const std::string scope = name + kind.size();
      return starts_with(scope, "2at") || starts_with(scope, "3c10") || starts_with(scope, "5torch") ||
             starts_with(scope, "6caffe2");
    }
  }
  return false;
}

// Returns the first two numbers of a version, within which libtorch keeps its ABI.
std::string series(const std::string &version) { return version.substr(0, version.find('.', version.find('.') + 1)); }

// Returns why the loaded libtorch does not fit this program, or "" if it does.
std::string misfit() {
  const std::string own = std::string("this program was built against libtorch ") + built.version + ", but ";
  const std::string help = "\n  help:    build the program again, or give it the libtorch that it was built against";
  const std::vector<std::string> missing = os::unresolved_imports(&built, is_checked_import);
  if (std::any_of(missing.begin(), missing.end(),
                  [](auto &name) { return name.find("GetBuildOptions") != name.npos; })) {
    return own + "loads one with another C++ string ABI" + help;
  }
  const std::string version = loaded_option("TORCH_VERSION"), library = "\n  library: " + loaded_path();
  if (!version.empty() && series(version) != series(built.version)) {
    return own + "loads " + version + library + help;
  }
  return missing.empty() ? "" : own + "loads another build, " + version + ", that lacks " + missing[0] + library + help;
}

// Loads the libraries that a later `dlopen` by name would miss. They lie beside libtorch, or as they did at the build.
void open_early() {
  for (const std::string &path : recorded("opens")) {
    const std::string name = path.substr(path.rfind('/') + 1);
    if (!os::is_loaded_by_name(name) && os::load(loaded_folder() + name)) {
      os::load(loaded_folder() + path);
    }
  }
}

struct Start {
  Start() {
    const std::string reason = misfit();
    if (reason.empty()) {
      open_early();
      return;
    }
    std::fprintf(stderr, "error: %s\n", reason.c_str());
    // A program ends as it would if the loader had refused it. A plug-in must not end its host, so its calls fail.
    if (os::is_in_program(&built)) {
      std::_Exit(127);
    }
    built.refusal = (new std::string(reason))->c_str();
  }
};

// The priority puts this before every other static initializer of the program that could call libtorch.
#ifdef __ELF__
__attribute__((init_priority(101)))
#endif
const Start start;

} // namespace
} // namespace tl

#endif
