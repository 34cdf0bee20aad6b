// Access to the model files and libraries that the caller names.

#pragma once

#include "../base/common.hpp"

#include <caffe2/serialize/read_adapter_interface.h>

#include <memory>

namespace tl {

// The content of a regular file, or borrowed bytes.
class Source final : public caffe2::serialize::ReadAdapterInterface {
public:
  explicit Source(const std::string &path);
  Source(const void *data, size_t length);
  Source(const Source &) = delete;
  ~Source() override;

  size_t size() const override { return size_; }
  size_t read(uint64_t position, void *buffer, size_t length, const char *what = "") const override;

  // Returns up to `length` bytes, starting at `position`.
  std::string text(uint64_t position, size_t length) const;

  // Returns the name to use in messages: the path in quotes, or "the data".
  const std::string &name() const { return name_; }

private:
  std::string name_;
  int file_ = -1;
  const char *data_ = nullptr;
  size_t size_ = 0;
};

// Fails with the first line of the error that libtorch raised while it loaded a model file.
[[noreturn]] void fail_model(const std::string &name, const std::exception &error);

// Prepares the process to load `what`, a shared library that needs libtorch. Fails if libtorch is linked statically.
// With `every_backend`, the backends that the build left out are loaded too.
void prepare_for_native_code(const char *what, bool every_backend);

} // namespace tl
