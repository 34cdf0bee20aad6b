// Writes values as torch.save does, with only the opcodes and globals that `weights_only=True` allows.

#include "../values/replacement.hpp"
#include "../values/values.hpp"

#include <c10/core/GradMode.h>
#include <caffe2/serialize/inline_container.h>

#include <cstring>
#include <map>
#include <sstream>

namespace tl::pickle {
namespace {

class Writer {
public:
  explicit Writer(const tl_value &value) {
    const c10::AutoGradMode no_grad(false);
    put(value, 0);
    pickle_ += '.';
  }

  void write(std::streambuf &sink) const {
    caffe2::serialize::PyTorchStreamWriter archive([&](const void *data, size_t length) {
      return size_t(sink.sputn(static_cast<const char *>(data), std::streamsize(length)));
    });
    archive.writeRecord("data.pkl", pickle_.data(), pickle_.size());
    for (size_t key = 0; key < owners_.size(); ++key) {
      const at::Tensor &owner = owners_[key];
      archive.writeRecord(c10::str("data/", key), owner.storage().data(), stored_bytes(owner));
    }
    archive.writeEndOfFile();
  }

private:
  // Returns the size of the whole elements in a tensor's storage.
  static size_t stored_bytes(const at::Tensor &tensor) {
    return tensor.storage().nbytes() / tensor.itemsize() * tensor.itemsize();
  }

  void little_endian(uint64_t number, int length) {
    for (int byte = 0; byte < length; ++byte) {
      pickle_ += char(number >> 8 * byte);
    }
  }

  void integer(uint64_t bits, bool is_unsigned = false) {
    pickle_ += is_unsigned ? "\x8a\x09" : "\x8a\x08";
    little_endian(bits, 8);
    little_endian(0, is_unsigned);
  }

  void real(double number) {
    pickle_ += 'G';
    uint64_t bits;
    std::memcpy(&bits, &number, sizeof bits);
    little_endian(bits, 8);
    std::reverse(pickle_.end() - 8, pickle_.end());
  }

  void text(std::string_view content) {
    pickle_ += 'X';
    little_endian(content.size(), 4);
    pickle_ += content;
  }

  void integers(c10::IntArrayRef numbers) {
    pickle_ += '(';
    std::for_each(numbers.begin(), numbers.end(), [&](int64_t number) { integer(uint64_t(number)); });
    pickle_ += 't';
  }

  void global(const char *module, const std::string &name) { pickle_ += c10::str('c', module, '\n', name, '\n'); }

  template <class Arguments> void call(const char *module, const char *name, Arguments arguments) {
    global(module, name);
    pickle_ += '(';
    arguments();
    pickle_ += "tR";
  }

  void tensor(const at::Tensor &given) {
    if (given.layout() != c10::kStrided || given.is_nested() || given.is_quantized() || given.is_meta()) {
      fail(TL_ERROR_TYPE, "only dense tensors with data can be saved, not " + given.toString());
    }
    check_backed(given);
    at::Tensor plain = given.is_cpu() ? given : given.cpu();
    plain = plain.is_conj() || plain.is_neg() || plain._is_zerotensor() ? plain.clone() : plain;
    const c10::ScalarType dtype = plain.scalar_type();
    // Python gives a storage the dtype with which it first meets it, so views with another dtype get a copy.
    const auto [known, is_new] = keys_.try_emplace({plain.storage().unsafeGetStorageImpl(), dtype}, owners_.size());
    if (is_new) {
      owners_.push_back(plain);
    }
    // Only the oldest dtypes have a class of storage.
    const bool has_class = dtype <= c10::kBFloat16 && dtype != c10::kComplexHalf;
    call("torch._utils", has_class ? "_rebuild_tensor_v2" : "_rebuild_tensor_v3", [&] {
      pickle_ += '(';
      text("storage");
      has_class ? global("torch", c10::str(dtype, "Storage")) : global("torch.storage", "UntypedStorage");
      text(std::to_string(known->second));
      text("cpu");
      integer(stored_bytes(plain) / (has_class ? plain.itemsize() : 1));
      pickle_ += "tQ";
      integer(uint64_t(plain.storage_offset()));
      integers(plain.sizes());
      integers(plain.strides());
      pickle_ += '\x89';
      call("collections", "OrderedDict", [] {});
      if (!has_class) {
        global("torch", dtype_name(dtype));
      }
    });
  }

  // Protocol 2 writes bytes as a string with one code point for each.
  void bytes(std::string_view content) {
    std::string letters;
    for (const uint8_t byte : content) {
      letters +=
          byte < 0x80 ? std::string{char(byte)} : std::string{char(0xc0 | byte >> 6), char(0x80 | (byte & 0x3f))};
    }
    call("_codecs", "encode", [&] { text(letters), text("latin1"); });
  }

  void put(const tl_value &value, size_t depth) {
    const tl_payload &payload = value.payload;
    const bool has_span = value.tag == TL_VALUE_STRING || (value.tag >= TL_VALUE_BOOL_LIST && tag_name(value));
    budget_.spend(depth, has_span ? payload.span.length : 0);
    switch (value.tag) {
    case TL_VALUE_NONE:
      return void(pickle_ += 'N');
    case TL_VALUE_BOOL:
      return void(pickle_ += payload.boolean ? '\x88' : '\x89');
    case TL_VALUE_INT:
    case TL_VALUE_UINT:
      return integer(payload.unsigned_integer, value.tag == TL_VALUE_UINT);
    case TL_VALUE_DOUBLE:
      return real(payload.real);
    case TL_VALUE_COMPLEX:
      return call("__builtin__", "complex", [&] { real(payload.complex_parts[0]), real(payload.complex_parts[1]); });
    case TL_VALUE_STRING:
      return text(checked_utf8({elements<char>(value), payload.span.length}, "the string"));
    case TL_VALUE_BYTES:
      return bytes({elements<char>(value), payload.span.length});
    case TL_VALUE_DEVICE:
      return call("torch", "device", [&] { text(to_device(payload.device).str()); });
    case TL_VALUE_TENSOR:
      return tensor(*Borrowed(payload.tensor, "tensor"));
    case TL_VALUE_DICT:
      return dict(value, depth);
    }
    if (!is_sequence(value.tag)) {
      fail(TL_ERROR_TYPE, c10::str("only tensors and plain data can be saved, not ", tag_name(value)));
    }
    pickle_ += value.tag == TL_VALUE_TUPLE ? "(" : "](";
    for (size_t index = 0; index < payload.span.length; ++index) {
      put(element(value, index), depth + 1);
    }
    pickle_ += value.tag == TL_VALUE_TUPLE ? 't' : 'e';
  }

  void dict(const tl_value &value, size_t depth) {
    pickle_ += "}(";
    for (const tl_entry &entry : c10::ArrayRef(elements<tl_entry>(value), value.payload.span.length)) {
      if (entry.key.tag == TL_VALUE_DICT || (is_sequence(entry.key.tag) && entry.key.tag != TL_VALUE_TUPLE)) {
        fail(TL_ERROR_TYPE, c10::str("Python does not allow ", tag_name(entry.key), " as a key"));
      }
      put(entry.key, depth + 1);
      at_key(entry.key, [&] { put(entry.value, depth + 1); });
    }
    pickle_ += 'u';
  }

  std::string pickle_ = "\x80\x02";
  // One tensor for each storage, at the index that is the storage's key.
  std::vector<at::Tensor> owners_;
  std::map<std::pair<const c10::StorageImpl *, c10::ScalarType>, size_t> keys_;
  Budget budget_;
};

} // namespace
} // namespace tl::pickle

tl_error *tl_state_dict_save(const tl_value *value, const char *path) noexcept {
  return tl::guarded([&] {
    const tl::pickle::Writer writer(TL_DEREF(value));
    tl::Replacement file(&TL_DEREF(path));
    writer.write(file);
    file.commit();
  });
}

tl_error *tl_state_dict_to_bytes(const tl_value *value, tl_string **out) noexcept {
  return tl::returning(out, [&] {
    std::stringbuf bytes;
    tl::pickle::Writer(TL_DEREF(value)).write(bytes);
    return tl::new_string(bytes.str());
  });
}
