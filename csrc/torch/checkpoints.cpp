// Makes and saves the tensors of a checkpoint, for the feature `checkpoints`.

#include "../private/checkpoint.h"
#include "values/values.hpp"

#include <c10/core/CPUAllocator.h>
#include <c10/core/GradMode.h>
#include <caffe2/serialize/inline_container.h>

tl_error *tl_private_tensor_view(const tl_private_view *view, void **storage, tl_tensor **out) noexcept {
  return tl::returning(out, [&] {
    const c10::ScalarType dtype = tl::to_plain_dtype(view->dtype);
    const c10::IntArrayRef sizes = tl::to_sizes(view->sizes, view->dim);
    c10::Storage memory =
        view->sharing != nullptr
            ? TL_BORROW(view->sharing)->storage()
            : c10::Storage(c10::Storage::use_byte_size_t(), int64_t(view->storage_size), c10::GetCPUAllocator(), true);
    *storage = memory.data_ptr().get();

    at::Tensor tensor = tl::view_of(std::move(memory), dtype, sizes, view->strides, view->offset);
    if (view->is_conjugate && c10::isComplexType(dtype)) {
      tensor._set_conj(true);
    }
    if (view->is_negative) {
      tensor._set_neg(true);
    }
    return tl::release(std::move(tensor));
  });
}

tl_error *tl_private_tensor_for_saving(const tl_tensor *tensor, tl_tensor **out) noexcept {
  return tl::returning(out, [&] {
    const tl::Borrowed given = TL_BORROW(tensor);
    if (given->layout() != c10::kStrided || given->is_nested() || given->is_quantized() || given->is_meta()) {
      tl::fail(TL_ERROR_TYPE, "only dense tensors with data can be saved, not " + given->toString());
    }
    tl::check_backed(*given);

    const c10::AutoGradMode no_grad(false);
    const at::Tensor plain = given->is_cpu() ? *given : given->cpu();
    return tl::release(plain.is_conj() || plain.is_neg() || plain._is_zerotensor() ? plain.clone() : plain);
  });
}

tl_error *tl_private_placeholder(const char *name, size_t length, tl_object **out) noexcept {
  return tl::reading(out, [&] { return new tl_object{{}, std::string(name, length)}; });
}

tl_error *tl_private_string_new(const char *data, size_t length, tl_string **out) noexcept {
  return tl::reading(out, [&] { return tl::new_string(std::string(data, length)); });
}

tl_error *tl_private_archive_write(const tl_private_record *records, size_t count, tl_private_sink sink) noexcept {
  return tl::guarded([&] {
    caffe2::serialize::PyTorchStreamWriter archive([&](const void *data, size_t length) {
      sink.write(sink.context, data, length);
      return length;
    });
    for (size_t index = 0; index < count; ++index) {
      archive.writeRecord(records[index].name, records[index].data, records[index].length);
    }
    archive.writeEndOfFile();
  });
}
