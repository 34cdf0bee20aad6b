// The libraries, devices and tensors around a runner.

#include "../../private/runner.h"
#include "../base/system.hpp"
#include "../tensors/capture.hpp"
#include "../values/file.hpp"
#include "alias.hpp"

#include <c10/core/GradMode.h>
#include <c10/core/InferenceMode.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#ifndef _WIN32
#include <dlfcn.h>
#endif

at::Tensor tl::aoti::alias_of(const at::Tensor &tensor, void (*deleter)(void *), void *context) {
  const c10::InferenceMode normal(false);
  c10::DataPtr memory(tensor.storage().data_ptr().get(), context, deleter, tensor.device());
  c10::Storage storage(c10::Storage::use_byte_size_t(), tensor.storage().nbytes(), std::move(memory));
  return view_of(std::move(storage), tensor.scalar_type(), tensor.sizes(), tensor.strides().data(),
                 tensor.storage_offset());
}

tl_error *tl_private_packages_prepare() noexcept {
  return tl::guarded([] { tl::prepare_for_native_code("an AOTInductor package", false); });
}

tl_error *tl_private_device_resolve(tl_device *device, int32_t *out) noexcept {
  return tl::returning(out, [&] {
    const c10::Device usable = tl::to_usable_device(*device);
    *device = tl::from_device(usable.has_index() ? usable : c10::impl::VirtualGuardImpl(usable.type()).getDevice());
    return usable.is_cuda() ? tl::compute_capability(device->index) : 0;
  });
}

tl_error *tl_private_is_capturing(bool *out) noexcept {
  return tl::reading(out, [] { return tl::Captured::current != nullptr; });
}

tl_error *tl_private_graph_keep(void (*deleter)(void *), void *context) noexcept {
  tl::Foreign owner(deleter, context);
  return tl::caught([&] { TL_DEREF(tl::Captured::current).keep(std::move(owner)); });
}

tl_error *tl_private_loaded_libraries(tl_string **out) noexcept {
  return tl::returning(out, [] {
    std::string paths;
    for (const std::string &path : tl::os::loaded_files()) {
      paths.append(path).push_back('\0');
    }
    return tl::new_string(paths);
  });
}

#ifdef _WIN32

tl_error *tl_private_library_open(const char *, bool, tl_private_library **out) noexcept {
  return tl::returning(out, [] { return nullptr; });
}

void tl_private_library_close(tl_private_library *) noexcept {}

#else

tl_error *tl_private_library_open(const char *path, bool if_loaded, tl_private_library **out) noexcept {
  return tl::returning(out, [&] {
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL | (if_loaded ? RTLD_NOLOAD : 0));
    if (library == nullptr && !if_loaded) {
      tl::fail(TL_ERROR_FILE, dlerror());
    }
    return static_cast<tl_private_library *>(library);
  });
}

void tl_private_library_close(tl_private_library *library) noexcept { dlclose(library); }

#endif

tl_error *tl_private_tensor_restride(const tl_tensor *tensor, const int64_t *strides, tl_device device,
                                     tl_tensor **out) noexcept {
  return tl::returning(out, [&] {
    const tl::Borrowed source = TL_BORROW(tensor);
    tl::check_backed(*source);
    // The compiled code may change the copy outside inference mode, so it must be a normal tensor.
    const c10::InferenceMode normal(false);
    const c10::AutoGradMode no_grad(false);
    const auto options = source->options().layout(c10::kStrided).device(tl::to_device(device));
    const c10::IntArrayRef sizes = source->sizes();
    return tl::release(source->new_empty_strided(sizes, {strides, sizes.size()}, options).copy_(*source));
  });
}

tl_error *tl_private_tensor_alias(const tl_tensor *tensor, void (*deleter)(void *), void *context,
                                  tl_tensor **out) noexcept {
  return tl::reading(out, [&] { return tl::release(tl::aoti::alias_of(*TL_BORROW(tensor), deleter, context)); });
}

tl_error *tl_private_tensor_assign(tl_tensor *target, const tl_tensor *source) noexcept {
  return tl::guarded([&] {
    // Only in this mode can any tensor be written to.
    const c10::InferenceMode inference;
    TL_BORROW(target)->copy_(*TL_BORROW(source));
  });
}
