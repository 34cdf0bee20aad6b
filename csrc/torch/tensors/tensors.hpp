// Helpers that the feature `tensors` provides to the other parts.

#pragma once

#include "../base/tensor.hpp"

#include <ATen/core/Generator.h>

#include <optional>
#include <vector>

namespace tl {

std::string dtype_name(c10::ScalarType dtype);

// Returns the dtype with this Python name, if the installed libtorch has it.
std::optional<c10::ScalarType> dtype_named(std::string_view name);

inline bool is_layout(int64_t layout) { return layout >= 0 && layout < int64_t(c10::Layout::NumOptions); }

inline bool is_memory_format(int64_t format) { return format >= 0 && format < int64_t(c10::MemoryFormat::NumOptions); }

c10::MemoryFormat to_memory_format(int64_t format);

// Returns the address of the first element. Fails unless the memory holds the tensor's values.
void *plain_data(const at::Tensor &tensor);

// Creates a tensor over `storage`, and fails unless that holds every element. Null strides mean row-major.
at::Tensor view_of(c10::Storage storage, c10::ScalarType dtype, c10::IntArrayRef sizes, const int64_t *strides,
                   int64_t offset);

// Returns the number of bytes from a view's first element to the end of its last.
size_t extent(c10::ScalarType dtype, c10::IntArrayRef sizes, const int64_t *strides);

// Owns a caller's context, and passes it to the caller's deleter on destruction.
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

// Frees the error that a callback returned, and fails with its kind and message. Does nothing if it is null.
void rethrow(tl_error *error);

// Returns a new reference to each tensor in an array of borrowed handles.
std::vector<at::Tensor> to_tensors(tl_tensor *const *handles, size_t count, const char *name);

// Returns a new reference to a borrowed generator.
at::Generator to_generator(const tl_generator *generator);

tl_generator *release(at::Generator generator);

// Returns the length of the longest start of `text` that is UTF-8.
size_t utf8_length(std::string_view text);

// Returns `text`, or fails if it is not UTF-8. The error message calls the text `what`.
std::string_view checked_utf8(std::string_view text, const char *what);

// Copies a string argument, and fails if it is null or not UTF-8.
#define TL_TEXT(pointer) std::string(::tl::checked_utf8(&TL_DEREF(pointer), "the argument `" #pointer "`"))

} // namespace tl
