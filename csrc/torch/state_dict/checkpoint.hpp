// The two containers of torch.save: a zip file, and the older run of five pickles and then the storages' bytes.

#pragma once

#include "pickle.hpp"

#include <c10/core/CPUAllocator.h>
#include <caffe2/serialize/inline_container.h>

#include <map>

namespace tl::pickle {

// Returns the dtype for a name such as `torch.float8_e5m2` or `torch.FloatStorage`. An untyped storage holds bytes.
inline c10::ScalarType dtype_of(const std::string &name) {
  for (tl_dtype dtype = 0; is_dtype(dtype); ++dtype) {
    const auto type = c10::ScalarType(dtype);
    if (name == "torch." + dtype_name(type) || name == c10::str("torch.", type, "Storage")) {
      return type;
    }
  }
  if (name != "torch.storage.UntypedStorage") {
    fail(TL_ERROR_UNSUPPORTED,
         c10::str("it holds a ", name, ", which cannot be read with libtorch ", tl_built_version()));
  }
  return c10::kByte;
}

inline c10::Storage new_storage(size_t length) {
  return c10::Storage(c10::Storage::use_byte_size_t(), int64_t(length), c10::GetCPUAllocator(), true);
}

class Checkpoint {
public:
  explicit Checkpoint(const std::shared_ptr<Source> &source) {
    if (is_unzipped_checkpoint(*source)) {
      read_unzipped(*source);
      return;
    }
    archive_.emplace(source);
    if (archive_->hasRecord("byteorder") && record_text("byteorder") == "big") {
      fail(TL_ERROR_UNSUPPORTED, "it was saved on a big-endian machine");
    }
    bytes_ = record_text("data.pkl");
    root_ = &parser_.emplace(record_.emplace(bytes_.data(), bytes_.size())).parse();
  }

  const Node &root() const { return *root_; }

  // Loads each storage once, so that tensors that shared a storage when they were saved still share it.
  const c10::Storage &storage(const std::string &key) {
    c10::Storage &known = storages_[key];
    if (!known && !archive_) {
      fail_damaged("a tensor has no storage");
    }
    if (!known) {
      auto [data, length] = archive_->getRecord("data/" + key);
      known = c10::Storage(c10::Storage::use_byte_size_t(), length, std::move(data), c10::GetCPUAllocator(), true);
    }
    return known;
  }

private:
  std::string record_text(const std::string &name) {
    const auto [data, length] = archive_->getRecord(name);
    return length == 0 ? "" : std::string(static_cast<const char *>(data.get()), length);
  }

  // The pickles are the magic number, a version, facts about the system, the value, and the keys of the storages. Each
  // storage is then its number of elements and its elements, little-endian on every machine.
  void read_unzipped(const Source &source) {
    Parser &parser = parser_.emplace(source);
    for (int count = 0; count < 4; ++count) {
      root_ = &parser.parse();
    }
    const Node &keys = parser.parse();
    std::map<std::string, std::string> classes;
    for (const Node &node : parser.nodes()) {
      if (node.kind == Node::Persistent && node[0][0].text() == "storage") {
        classes[node[0][2].text()] = node[0][1].text();
      }
    }
    uint64_t position = parser.position();
    const auto truncated = [&] {
      fail(TL_ERROR_FILE, c10::str("it is truncated: it ends after ", source.size(), " bytes, within its tensors",
                                   "\n  help:    copy or download it again"));
    };
    for (const Node *key : keys.parts) {
      if (classes.count(key->text()) == 0) {
        fail_damaged("a storage has no tensor");
      }
      int64_t count = 0;
      const bool has_count = source.read(position, &count, sizeof count) == sizeof count;
      const size_t length = byte_count({count}, dtype_of(classes[key->text()]));
      position += sizeof count;
      if (!has_count || length > source.size() - position) {
        truncated();
      }
      const c10::Storage &storage = storages_[key->text()] = new_storage(length);
      if (source.read(position, storage.data_ptr().get(), length) != length) {
        truncated();
      }
      position += length;
    }
  }

  std::optional<caffe2::serialize::PyTorchStreamReader> archive_;
  std::string bytes_;
  std::optional<Source> record_;
  std::optional<Parser> parser_;
  const Node *root_ = nullptr;
  std::map<std::string, c10::Storage> storages_;
};

} // namespace tl::pickle
