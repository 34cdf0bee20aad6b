// What the feature `tensors` gives to the other units.

#pragma once

#include "../base/tensor.hpp"

#include <ATen/core/Generator.h>

#include <optional>
#include <vector>

namespace tl {

std::string dtype_name(c10::ScalarType dtype);

// The dtype that has this name in Python, if the installed release has it.
std::optional<c10::ScalarType> dtype_named(std::string_view name);

inline bool is_layout(int64_t layout) { return layout >= 0 && layout < int64_t(c10::Layout::NumOptions); }

inline bool is_memory_format(int64_t format) { return format >= 0 && format < int64_t(c10::MemoryFormat::NumOptions); }

c10::MemoryFormat to_memory_format(int64_t format);

// The address of the first element. Fails unless the memory holds the tensor's values.
void *plain_data(const at::Tensor &tensor);

// A tensor over `storage`, which must hold every element. Null strides are row-major.
at::Tensor view_of(c10::Storage storage, c10::ScalarType dtype, c10::IntArrayRef sizes, const int64_t *strides,
                   int64_t offset);

// The bytes from a view's first element to the end of its last.
size_t extent(c10::ScalarType dtype, c10::IntArrayRef sizes, const int64_t *strides);

// Owns a caller's context, and gives it to the caller's deleter in the end.
template <class Context> class Foreign {
public:
  Foreign(void (*deleter)(Context *), Context *context) : deleter_(deleter), context_(context) {}
  Foreign(Foreign &&other) noexcept : deleter_(std::exchange(other.deleter_, nullptr)), context_(other.context_) {}
  ~Foreign() {
    if (deleter_ != nullptr) {
      deleter_(context_);
    }
  }

private:
  void (*deleter_)(Context *);
  Context *context_;
};

// New references to an array of tensors.
std::vector<at::Tensor> to_tensors(tl_tensor *const *handles, size_t count, const char *name);

// A new reference.
at::Generator to_generator(const tl_generator *generator);

tl_generator *release(at::Generator generator);

// Refuses text that is not UTF-8, naming it as `what`.
std::string_view checked_utf8(std::string_view text, const char *what);

// A string argument, which must be UTF-8.
#define TL_TEXT(pointer) std::string(::tl::checked_utf8(&TL_DEREF(pointer), "the argument `" #pointer "`"))

} // namespace tl
