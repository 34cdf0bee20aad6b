// Reads model files, and tells their kinds apart.

#include "../base/system.hpp"
#include "file.hpp"
#include "values.hpp"

#include <cstring>
#include <system_error>

namespace tl {
namespace {

constexpr const char *kind_names[] = {nullptr, "a TorchScript module", "an AOTInductor package",
                                      "a file of torch.save"};
constexpr const char *kind_readers[] = {nullptr, "tl_module_load", "tl_package_load", "tl_state_dict_load"};

[[noreturn]] void fail_format(const Source &source, const std::string &cause, const std::string &help) {
  fail(TL_ERROR_FILE, source.name() + " " + cause + "\n  help:    " + help);
}

// Returns the end of a zip file, including the central directory, which has the names of the members.
std::string zip_directory(const Source &source) {
  constexpr size_t end_size = 22, max_comment = 0xffff, zip64_end_size = 76, max_directory = 1 << 26;
  const auto last = [&](size_t length) { return source.text(source.size() - std::min(source.size(), length), length); };
  const std::string tail = last(end_size + max_comment);
  const size_t end = tail.rfind("PK\5\6");
  if (end == tail.npos || tail.size() - end < end_size) {
    fail_format(source, c10::str("is truncated: it ends after ", source.size(), " bytes, without its list of contents"),
                "copy or download it again");
  }
  size_t length = 0;
  for (size_t byte = 4; byte-- > 0;) {
    length = length << 8 | uint8_t(tail[end + 12 + byte]);
  }
  return last(std::min(length, max_directory) + zip64_end_size + tail.size() - end);
}

tl_model_kind identify(const Source &source) {
  const std::string start = source.text(0, 64);
  const char *how = "use a file of torch.jit.save, torch.save or torch._inductor.aoti_compile_and_package";
  if (start.rfind("version https://git-lfs", 0) == 0) {
    fail_format(source, "is a Git LFS pointer, not the model", "run `git lfs pull`");
  }
  if (is_unzipped_checkpoint(source)) {
    return TL_MODEL_STATE_DICT;
  }
  if (source.text(257, 5) == "ustar") {
    fail_format(source, "is a tar file", "unpack it; if it is from PyTorch 0.1, load it in Python and save it again");
  }
  if (start.size() > 10 && start.compare(8, 2, "{\"") == 0) {
    fail_format(source, "is a safetensors file, which libtorch does not read", "use the crate safetensors");
  }
  if (start.rfind("PK\3\4", 0) != 0) {
    fail_format(source, start.empty() ? "is empty" : "is not a PyTorch model", how);
  }
  const std::string names = zip_directory(source);
  if (contains(names, "data/aotinductor/")) {
    return TL_MODEL_AOTI;
  }
  if (contains(names, "/data.pkl")) {
    return contains(names, "/constants.pkl") ? TL_MODEL_TORCHSCRIPT : TL_MODEL_STATE_DICT;
  }
  if (contains(names, "/models/") || contains(names, "serialized_exported_program")) {
    fail_format(source, "was exported, but not compiled",
                "give the exported program to torch._inductor.aoti_compile_and_package");
  }
  fail_format(source, "is a zip file, but not a PyTorch model", how);
}

} // namespace

void fail_io(const char *action, const std::string &path, int code) {
  fail(code == ENOENT ? TL_ERROR_NOT_FOUND : TL_ERROR_FILE,
       c10::str("cannot ", action, " \"", path, "\": ", std::generic_category().message(code)));
}

// After a delegating constructor the object counts as constructed, so the destructor closes the file if this throws.
Source::Source(const std::string &path) : Source(nullptr, 0) {
  name_ = '"' + path + '"';
  file_ = os::open_to_read(path);
  const auto facts = file_ < 0 ? std::nullopt : os::facts(file_);
  if (!facts) {
    fail_io("read", path, errno);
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

bool is_unzipped_checkpoint(const Source &source) {
  // Its first pickle holds only PyTorch's magic number, which from protocol 4 on follows the length of a frame.
  const std::string start = source.text(0, 24);
  return contains(start, "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19") && start[0] == '\x80';
}

void require_model(const Source &source, tl_model_kind kind) {
  if (const tl_model_kind found = identify(source); found != kind) {
    fail_format(source, c10::str("is ", kind_names[found], ", not ", kind_names[kind]),
                c10::str("read it with ", kind_readers[found]));
  }
}

void fail_model(const std::string &name, const std::exception &error) {
  const std::string message = error.what();
  check_registered_in(message);
  const size_t start = std::min(message.find_first_not_of('\n'), message.size());
  throw Failure(TL_ERROR_FILE,
                "cannot load " + name + ": " + message.substr(start, message.find('\n', start) - start) +
                    "\n  help:    check that the file is whole, and not from a newer PyTorch than " +
                    tl_built_version(),
                message);
}

} // namespace tl

tl_error *tl_model_identify(const char *path, tl_model_kind *out) noexcept {
  return tl::returning(out, [&] { return tl::identify(tl::Source(&TL_DEREF(path))); });
}
