#include "module.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <ostream>
#include <sstream>

namespace tl {
namespace {

// Writes beside a file, and takes its place once all is written.
//
// It tells the stream of no failure: libtorch would then throw from a destructor, which ends the process.
class Replacement final : public std::streambuf {
public:
  explicit Replacement(const char *path) : path_(path) {
    // A link stays, and its target is replaced.
    if (const std::unique_ptr<char, decltype(&std::free)> real(realpath(path, nullptr), std::free); real) {
      path_ = real.get();
    }
    struct stat earlier;
    const bool exists = stat(path_.c_str(), &earlier) == 0;
    if (exists && !S_ISREG(earlier.st_mode)) {
      fail(TL_ERROR_FILE, "\"" + path_ + "\" is not a regular file");
    }
    static std::atomic<unsigned> serial{0};
    temporary_ = c10::str(path_, ".", getpid(), "-", serial++, ".tmp");
    file_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? earlier.st_mode & 0777 : 0666);
    if (file_ < 0) {
      fail_io("write", path_, errno);
    }
  }
  Replacement(const Replacement &) = delete;
  ~Replacement() override {
    close(file_);
    unlink(temporary_.c_str());
  }

  void commit() {
    if (error_ != 0 || fsync(file_) != 0 || rename(temporary_.c_str(), path_.c_str()) != 0) {
      fail_io("write", path_, error_ != 0 ? error_ : errno);
    }
  }

private:
  std::streamsize xsputn(const char *data, std::streamsize length) override {
    for (std::streamsize done = 0; done < length && error_ == 0;) {
      const ssize_t count = write(file_, data + done, size_t(length - done));
      error_ = count < 0 && errno != EINTR ? errno : 0;
      done += std::max<ssize_t>(count, 0);
    }
    return length;
  }

  std::string path_, temporary_;
  int file_ = -1, error_ = 0;
};

} // namespace
} // namespace tl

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
