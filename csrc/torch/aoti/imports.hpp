#pragma once

namespace tl::aoti {

// Points each of a library's imports of `name` at `function`, and returns whether it could. All its imports must be
// bound. This works only for ELF.
bool redirect_import(void *library, const char *name, void *function);

template <class Function> bool redirect(void *library, const char *name, Function *function) {
  return redirect_import(library, name, reinterpret_cast<void *>(function));
}

} // namespace tl::aoti
