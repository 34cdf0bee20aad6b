#include "../values/replacement.hpp"
#include "module.hpp"

#include <ostream>
#include <sstream>

tl_error *tl_module_save(const tl_module *module, const char *path) noexcept {
  return tl::guarded([&] {
    tl::Replacement file(&TL_DEREF(path));
    std::ostream stream(&file);
    TL_DEREF(module).module.save(stream);
    file.commit();
  });
}

tl_error *tl_module_to_bytes(const tl_module *module, tl_string **out) noexcept {
  return tl::returning(out, [&] {
    std::ostringstream stream;
    TL_DEREF(module).module.save(stream);
    return tl::new_string(stream.str());
  });
}
