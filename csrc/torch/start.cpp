// Runs before `main` in a program that links libtorch. The generated unit includes this file, after it has defined
// TL_IS_SHARED and what is declared here.
//
// On Linux the shim imports libtorch's symbols weakly. So a program whose libtorch was replaced still gets here, and
// can name both releases where the loader would name only a symbol.

#include "base/built.hpp"

namespace tl {

// The text that `cargo tensorlink verify` reads from the program's file.
extern const char record_text[];
// The libraries to open early, and the starts of the names of the weak imports. A null ends each array.
extern const char *const early_libraries[];
extern const char *const checked_imports[];

} // namespace tl

// The Rust crate refers to this function, so that even a program that calls nothing of the shim has this unit.
extern "C" const char *tensorlink_record() { return tl::record_text; }

#if TL_IS_SHARED

#include "base/loaded.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace tl {
namespace {

bool is_checked_import(const char *name) {
  for (const char *const *prefix = checked_imports; *prefix != nullptr; ++prefix) {
    if (std::strncmp(name, *prefix, std::strlen(*prefix)) == 0) {
      return true;
    }
  }
  return false;
}

// Returns the first two numbers of a version, within which libtorch keeps its ABI.
std::string series(const std::string &version) { return version.substr(0, version.find('.', version.find('.') + 1)); }

// Returns why the loaded libtorch is not the one that this program needs, or "" if it is.
std::string mismatch() {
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
  for (const char *const *library = early_libraries; *library != nullptr; ++library) {
    const std::string path = *library;
    const std::string name = path.substr(path.rfind('/') + 1);
    if (!os::is_loaded_by_name(name) && os::load(loaded_folder() + name)) {
      os::load(loaded_folder() + path);
    }
  }
}

struct Start {
  Start() {
    const std::string reason = mismatch();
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
