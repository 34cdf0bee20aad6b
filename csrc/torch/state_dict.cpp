// Reads torch.save files, for the feature `jit`. This is a separate part because it does not need TorchScript.

#include "state_dict/pickle.hpp"
#include "values/file.hpp"

#include <c10/core/CPUAllocator.h>
#include <caffe2/serialize/inline_container.h>

#include <map>

namespace tl {
namespace {

using pickle::fail_damaged;
using pickle::Node;

[[noreturn]] void fail_object(const std::string &name) {
  fail(TL_ERROR_UNSUPPORTED,
       "it holds a " + name + ", which only Python can make" +
           "\n  help:    save only dense tensors and plain data, as in torch.save(model.state_dict(), path)");
}

const std::string &global_name(const Node &node) {
  if (node.kind != Node::Global) {
    fail_damaged("it calls what has no name");
  }
  return node.value.toStringRef();
}

// Returns the dtype for a name such as `torch.float8_e5m2` or `torch.FloatStorage`. An untyped storage holds bytes.
c10::ScalarType dtype_of(const Node &node) {
  const std::string &name = global_name(node);
  for (tl_dtype dtype = 0; is_dtype(dtype); ++dtype) {
    const auto type = c10::ScalarType(dtype);
    if (!c10::isQIntType(type) &&
        (name == "torch." + dtype_name(type) || name == c10::str("torch.", type, "Storage"))) {
      return type;
    }
  }
  if (name != "torch.storage.UntypedStorage") {
    fail(TL_ERROR_UNSUPPORTED,
         c10::str("it holds a ", name, ", which cannot be read with libtorch ", tl_built_version()));
  }
  return c10::kByte;
}

std::vector<int64_t> integers(const Node &tuple) {
  std::vector<int64_t> numbers;
  for (const Node *part : tuple.parts) {
    numbers.push_back(part->value.toInt());
  }
  return numbers;
}

class Reader {
public:
  explicit Reader(const std::shared_ptr<Source> &source) : archive_(source) {}

  c10::IValue read() {
    if (archive_.hasRecord("byteorder") && record_text("byteorder") == "big") {
      fail(TL_ERROR_UNSUPPORTED, "it was saved on a big-endian machine");
    }
    const std::string bytes = record_text("data.pkl");
    return convert(pickle::Parser(bytes).parse(), 0);
  }

private:
  std::string record_text(const std::string &name) {
    const auto [data, length] = archive_.getRecord(name);
    return length == 0 ? "" : std::string(static_cast<const char *>(data.get()), length);
  }

  c10::IValue convert(const Node &node, size_t depth) {
    budget_.spend(depth, node.parts.size());
    std::vector<c10::IValue> parts;
    switch (node.kind) {
    case Node::Leaf:
      if (node.value.isString()) {
        checked_utf8(node.value.toStringRef(), "a string in it");
      }
      return node.value;
    case Node::Call:
      return call(global_name(*node.parts[0]), node.parts[1]->parts, depth);
    case Node::Global:
      if (const auto dtype = dtype_named(text_after(global_name(node), "torch.", ""))) {
        return *dtype;
      }
      fail_object(global_name(node));
    case Node::Persistent:
      fail_object("storage");
    default:
      for (const Node *part : node.parts) {
        parts.push_back(convert(*part, depth + 1));
      }
      return container(node.kind, std::move(parts));
    }
  }

  static c10::IValue container(Node::Kind kind, std::vector<c10::IValue> parts) {
    if (kind == Node::Tuple) {
      return c10::ivalue::Tuple::create(std::move(parts));
    }
    if (kind == Node::List) {
      c10::impl::GenericList list(c10::AnyType::get());
      std::move(parts.begin(), parts.end(), std::back_inserter(list));
      return list;
    }
    c10::impl::GenericDict dict(c10::AnyType::get(), c10::AnyType::get());
    for (size_t index = 0; index < parts.size(); index += 2) {
      if (parts[index].isTuple() || parts[index].isNone()) {
        fail(TL_ERROR_UNSUPPORTED, "it has a dict with a tuple or None as a key: use strings or numbers");
      }
      dict.insert_or_assign(std::move(parts[index]), std::move(parts[index + 1]));
    }
    return dict;
  }

  c10::IValue call(const std::string &name, const std::vector<Node *> &arguments, size_t depth) {
    if (name == "torch._utils._rebuild_tensor_v2" || name == "torch._utils._rebuild_tensor_v3") {
      return tensor(arguments, name.back() == '3');
    }
    const bool is_wrapper = name == "torch._utils._rebuild_parameter" ||
                            name == "torch._utils._rebuild_parameter_with_state" || name == "torch.Size" ||
                            name == "collections.Counter";
    if (!is_wrapper || arguments.empty()) {
      fail_object(name);
    }
    return convert(*arguments[0], depth + 1);
  }

  // The arguments are storage, offset, sizes, strides, requires_grad, hooks, the dtype (v3 only) and optional flags.
  at::Tensor tensor(const std::vector<Node *> &arguments, bool has_dtype) {
    const size_t required = has_dtype ? 7 : 6;
    if (arguments.size() < required || arguments[0]->kind != Node::Persistent ||
        arguments[0]->parts[0]->parts.size() != 5) {
      fail_damaged("a tensor lacks a part");
    }
    // The persistent ID is a tuple of "storage" and the storage's class, key, device and length.
    const std::vector<Node *> &id = arguments[0]->parts[0]->parts;
    const std::vector<int64_t> sizes = integers(*arguments[2]), strides = integers(*arguments[3]);
    if (sizes.size() != strides.size()) {
      fail_damaged("a tensor's sizes and strides differ in number");
    }
    at::Tensor result = view_of(storage(id[2]->value.toStringRef()), dtype_of(has_dtype ? *arguments[6] : *id[1]),
                                to_sizes(sizes.data(), sizes.size()), strides.data(), arguments[1]->value.toInt());
    if (arguments.size() > required && arguments[required]->kind == Node::Dict) {
      const std::vector<Node *> &flags = arguments[required]->parts;
      for (size_t index = 0; index < flags.size(); index += 2) {
        const std::string &flag = flags[index]->value.toStringRef();
        if (flags[index + 1]->value.toBool()) {
          result = flag == "conj" ? result.conj() : flag == "neg" ? result._neg_view() : result;
        }
      }
    }
    return result;
  }

  // Loads each storage once, so that tensors that shared a storage when they were saved still share it.
  const c10::Storage &storage(const std::string &key) {
    c10::Storage &known = storages_[key];
    if (!known) {
      auto [data, length] = archive_.getRecord("data/" + key);
      known = c10::Storage(c10::Storage::use_byte_size_t(), length, std::move(data), c10::GetCPUAllocator(), true);
    }
    return known;
  }

  caffe2::serialize::PyTorchStreamReader archive_;
  std::map<std::string, c10::Storage> storages_;
  Budget budget_;
};

tl_value load(const std::shared_ptr<Source> &source) {
  require_model(*source, TL_MODEL_STATE_DICT);
  try {
    return release(Reader(source).read());
  } catch (const Failure &failure) {
    fail(failure.kind == TL_ERROR_UNSUPPORTED ? failure.kind : TL_ERROR_FILE,
         "cannot load " + source->name() + ": " + failure.message);
  } catch (const std::exception &error) {
    fail_model(*source, error);
  }
}

} // namespace
} // namespace tl

tl_error *tl_state_dict_load(const char *path, tl_value *out) noexcept {
  return tl::returning(out, [&] { return tl::load(std::make_shared<tl::Source>(&TL_DEREF(path))); });
}

tl_error *tl_state_dict_from_bytes(const void *data, size_t length, tl_value *out) noexcept {
  return tl::returning(out, [&] { return tl::load(std::make_shared<tl::Source>(data, length)); });
}
