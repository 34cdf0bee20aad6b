// What the Rust code for checkpoints, TorchScript files and packages shares.

#include "../private/files.h"
#include "values/values.hpp"

tl_error *tl_private_enter() noexcept {
  return tl::guarded([] {});
}

tl_error *tl_private_warn(const char *message) noexcept {
  return tl::guarded([&] { TORCH_WARN(message); });
}

tl_error *tl_private_value_allocate(tl_value *value, tl_value_tag tag, size_t length, size_t size) noexcept {
  return tl::caught([&] { tl::allocate(*value, tag, length, size); });
}

tl_error *tl_private_device_parse(const char *text, tl_device *out) noexcept {
  return tl::returning(out, [&] { return tl::from_device(c10::Device(text)); });
}

tl_error *tl_private_tensor_layout(const tl_tensor *tensor, tl_private_layout *out) noexcept {
  return tl::reading(out, [&] {
    const tl::Borrowed source = TL_BORROW(tensor);
    if (source->layout() != c10::kStrided || source->is_nested()) {
      tl::fail(TL_ERROR_VALUE, "this tensor is " + source->toString() + ", but must be dense");
    }
    tl::plain_data(*source);

    const c10::Storage &storage = source->storage();
    return tl_private_layout{source->sizes().data(),          source->strides().data(),
                             source->sizes().size(),          source->storage_offset(),
                             tl_dtype(source->scalar_type()), tl::from_device(source->device()),
                             storage.data_ptr().get(),        storage.nbytes(),
                             storage.unsafeGetStorageImpl()};
  });
}
