// Files that the caller names.

#pragma once

#include "../base/common.hpp"

#include <caffe2/serialize/read_adapter_interface.h>

#include <memory>

namespace tl {

// Fails with "cannot <action> <path>" and the system's reason.
[[noreturn]] void fail_io(const char *action, const std::string &path, int code);

// The content of a regular file, or borrowed bytes.
class Source final : public caffe2::serialize::ReadAdapterInterface {
public:
  explicit Source(const std::string &path);
  Source(const void *data, size_t length);
  Source(const Source &) = delete;
  ~Source() override;

  size_t size() const override { return size_; }
  size_t read(uint64_t position, void *buffer, size_t length, const char *what = "") const override;

  // Up to `length` bytes from `position` on.
  std::string text(uint64_t position, size_t length) const;

  // For messages: the path in quotes, or "the data".
  const std::string &name() const { return name_; }

private:
  std::string name_;
  int file_ = -1;
  const char *data_ = nullptr;
  size_t size_ = 0;
};

// Fails, saying what it is instead, unless the source is a whole model file of that kind.
void require_model(const Source &source, tl_model_kind kind);

// Fails with what libtorch said of a model file, in its first line.
[[noreturn]] void fail_model(const Source &source, const std::exception &error);

// Readies the process for `what`, a shared library that needs libtorch; or fails if it cannot have one.
void prepare_for_native_code(const char *what);

} // namespace tl
