#pragma once

#include "../base/system.hpp"
#include "file.hpp"

#include <streambuf>

namespace tl {

// Writes to a temporary file beside the target, and renames it over the target once everything is written. Write errors
// are held until `commit`: if the stream saw one, libtorch would throw from a destructor and end the process.
class Replacement final : public std::streambuf {
public:
  // If `path` is a symlink, the link is kept and its target is replaced.
  explicit Replacement(const char *path) : path_(os::real_path(path)) {
    const auto earlier = os::facts(path_);
    if (earlier && !earlier->is_regular) {
      fail(TL_ERROR_FILE, "\"" + path_ + "\" is not a regular file");
    }
    // Each save takes the first name that no running save has, and so replaces what a killed one left.
    constexpr int max_saves = 4096;
    for (int number = 0; file_ < 0; ++number) {
      temporary_ = c10::str(path_, ".saving-", number, ".tmp");
      file_ = os::claim(temporary_, path_);
      if (file_ < 0 && (errno != EEXIST || number == max_saves)) {
        fail_io("write", path_, errno);
      }
    }
  }
  Replacement(const Replacement &) = delete;
  ~Replacement() override {
    if (file_ >= 0) {
      os::abandon(file_, temporary_);
    }
  }

  void commit() {
    if (error_ != 0 || !os::sync(file_)) {
      fail_io("write", path_, error_ != 0 ? error_ : errno);
    }
    if (!os::commit(std::exchange(file_, -1), temporary_, path_)) {
      fail_io("write", path_, errno);
    }
  }

  std::streamsize xsputn(const char *data, std::streamsize length) override {
    for (std::streamsize done = 0; done < length && error_ == 0;) {
      const int64_t count = os::write(file_, data + done, size_t(length - done));
      error_ = count < 0 && errno != EINTR ? errno : 0;
      done += std::max<int64_t>(count, 0);
    }
    return length;
  }

private:
  std::string path_, temporary_;
  int file_ = -1, error_ = 0;
};

} // namespace tl
