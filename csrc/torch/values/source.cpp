// Reads the libraries and the TorchScript files that the caller names.

#include "../base/system.hpp"
#include "file.hpp"
#include "values.hpp"

#include <cstring>
#include <system_error>

namespace tl {

// After a delegating constructor the object counts as constructed, so the destructor closes the file if this throws.
Source::Source(const std::string &path) : Source(nullptr, 0) {
  name_ = '"' + path + '"';
  file_ = os::open_to_read(path);
  const auto facts = file_ < 0 ? std::nullopt : os::facts(file_);
  if (!facts) {
    const int code = errno;
    fail(code == ENOENT ? TL_ERROR_NOT_FOUND : TL_ERROR_FILE,
         "cannot read " + name_ + ": " + std::generic_category().message(code));
  }
  if (!facts->is_regular) {
    fail(TL_ERROR_FILE, name_ + " is not a regular file");
  }
  size_ = size_t(facts->size);
}

Source::Source(const void *data, size_t length)
    : name_("the data"), data_(array(static_cast<const char *>(data), length, "data")), size_(length) {}

Source::~Source() {
  if (file_ >= 0) {
    os::close(file_);
  }
}

// libtorch's zip reader is C code, so this reports a failure as a short count and never throws.
size_t Source::read(uint64_t position, void *buffer, size_t length, const char *) const {
  length = position < size_ ? std::min<uint64_t>(length, size_ - position) : 0;
  if (file_ < 0 && length > 0) {
    std::memcpy(buffer, data_ + position, length);
    return length;
  }
  size_t done = 0;
  while (done < length) {
    const int64_t count = os::read_at(file_, static_cast<char *>(buffer) + done, length - done, position + done);
    if (count == 0 || (count < 0 && errno != EINTR)) {
      break;
    }
    done += size_t(std::max<int64_t>(count, 0));
  }
  return done;
}

std::string Source::text(uint64_t position, size_t length) const {
  std::string bytes(std::min(length, size_), '\0');
  bytes.resize(read(position, bytes.data(), bytes.size()));
  return bytes;
}

void fail_model(const std::string &name, const std::exception &error) {
  const std::string message = error.what();
  if (dynamic_cast<const std::bad_alloc *>(&error) || contains(message, "can't allocate memory")) {
    fail(TL_ERROR_OUT_OF_MEMORY, "cannot load " + name + ": out of memory");
  }
  check_registered_in(message);
  const size_t start = std::min(message.find_first_not_of('\n'), message.size());
  throw Failure(TL_ERROR_FILE,
                "cannot load " + name + ": " + message.substr(start, message.find('\n', start) - start) +
                    "\n  help:    check that the file is whole, and not from a newer PyTorch than " +
                    tl_built_version(),
                message);
}

} // namespace tl
