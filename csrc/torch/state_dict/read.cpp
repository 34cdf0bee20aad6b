// Turns the pickle of a torch.save file into values.

#include "python.hpp"

namespace tl::pickle {
namespace {

// The calls whose result is their first argument, for our purposes.
constexpr const char *wrappers[] = {
    "torch._utils._rebuild_parameter",
    "torch._utils._rebuild_parameter_with_state",
    "torch._utils._rebuild_device_tensor_from_cpu_tensor",
    "torch.nn.parameter.Parameter",
    "torch.Size",
    "torch.torch_version.TorchVersion",
    "torch.jit._pickle.restore_type_tag",
    "torch.jit._pickle.build_boollist",
    "torch.jit._pickle.build_doublelist",
    "torch.jit._pickle.build_intlist",
    "torch.jit._pickle.build_tensorlist",
    "collections.Counter",
    "bytearray",
    "frozenset",
    "set",
};

// Fills a value in place. After every step the value is valid for tl_value_free, so an exception leaks nothing.
class Reader {
public:
  explicit Reader(const std::shared_ptr<Source> &source) : checkpoint_(source) {}

  tl_value read() {
    Result result;
    convert(checkpoint_.root(), result.get(), 0);
    if (result.get().tag == TL_VALUE_OBJECT) {
      fail(TL_ERROR_UNSUPPORTED, "it holds a " + result.get().payload.object->placeholder +
                                     ", which only Python can make" +
                                     "\n  help:    save its tensors, as in torch.save(model.state_dict(), path)");
    }
    return result.release();
  }

private:
  void convert(const Node &node, tl_value &to, size_t depth) {
    budget_.spend(depth, node.parts.size());
    switch (node.kind) {
    case Node::Leaf:
      return node.value.isString() ? text(node.text(), to) : void(to = release(node.value));
    case Node::Bytes:
      return bytes(node.text(), to, TL_VALUE_BYTES);
    case Node::Integer:
      if (uint64_t number = 0; node.text().size() == 9 && node.text()[8] == 0) {
        std::memcpy(&number, node.text().data(), sizeof number);
        return void(to = unsigned_value(number));
      }
      return placeholder("int", to);
    case Node::Global:
      if (const auto dtype = dtype_named(text_after(node.text(), "torch.", ""))) {
        return void(to = release(*dtype));
      }
      return placeholder(modern_name(node.text()), to);
    case Node::Persistent:
      return placeholder("torch.Storage", to);
    case Node::Call:
      return object(node, to, depth + 1);
    case Node::Dict:
      return dict(node.parts, to, depth);
    default:
      tl_value *next =
          allocate<tl_value>(to, node.kind == Node::List ? TL_VALUE_LIST : TL_VALUE_TUPLE, node.parts.size());
      for (const Node *part : node.parts) {
        convert(*part, *next++, depth + 1);
      }
    }
  }

  void dict(const std::vector<const Node *> &parts, tl_value &to, size_t depth) {
    tl_entry *next = allocate<tl_entry>(to, TL_VALUE_DICT, parts.size() / 2);
    for (size_t index = 0; index < parts.size(); index += 2, ++next) {
      convert(*parts[index], next->key, depth + 1);
      at_key(next->key, [&] { convert(*parts[index + 1], next->value, depth + 1); });
    }
  }

  // A string of Python 2 may hold any bytes, and one of Python 3 may hold half of a surrogate pair.
  void text(const std::string &content, tl_value &to) {
    bytes(content, to, utf8_length(content) == content.size() ? TL_VALUE_STRING : TL_VALUE_BYTES);
  }

  void bytes(const std::string &content, tl_value &to, tl_value_tag tag) {
    budget_.spend(0, content.size());
    std::copy(content.begin(), content.end(), allocate<char>(to, tag, content.size()));
  }

  void placeholder(const std::string &name, tl_value &to) {
    budget_.spend(0, name.size());
    to.payload.object = new tl_object{{}, name.empty() ? "object" : name.substr(0, utf8_length(name))};
    to.tag = TL_VALUE_OBJECT;
  }

  void object(const Node &node, tl_value &to, size_t depth) {
    std::string name = callee(node);
    const Node *given = &node[1];
    // A tensor with attributes, or of a subclass: the arguments are a function, the class and that function's
    // arguments.
    if (name == "torch._tensor._rebuild_from_type_v2" || name == "torch._tensor._rebuild_from_type") {
      name = (*given)[0].text(), given = &(*given)[2];
    }
    const Node &arguments = *given;
    const bool is_empty = arguments.parts.empty();
    if (node.items != nullptr) {
      // Whatever has items, such as a defaultdict or a deque, is read as a dict or a list.
      convert(*node.items, to, depth - 1);
    } else if (name == "collections.OrderedDict" || name == "collections.defaultdict") {
      // Python 2 passes the items of an OrderedDict as a list of pairs.
      std::vector<const Node *> parts;
      for (size_t index = 0; !is_empty && arguments[0].kind == Node::List && index < arguments[0].parts.size();
           ++index) {
        const Node &pair = arguments[0][index];
        parts.insert(parts.end(), {&pair[0], &pair[1]});
      }
      budget_.spend(depth, parts.size());
      dict(parts, to, depth - 1);
    } else if (name == "collections.deque") {
      allocate<tl_value>(to, TL_VALUE_LIST, 0);
    } else if (name == "_codecs.encode" || (is_empty && (name == "bytes" || name == "bytearray"))) {
      bytes(bytes_of(node), to, TL_VALUE_BYTES);
    } else if (!is_empty && std::find(std::begin(wrappers), std::end(wrappers), name) != std::end(wrappers)) {
      convert(arguments[0], to, depth);
    } else if (name.rfind("pathlib.", 0) == 0) {
      text(joined_path(arguments, contains(name, "Windows") ? '\\' : '/'), to);
    } else if (name == "numpy._core.multiarray.scalar" && numpy_dtype(arguments[0])) {
      to = numpy_scalar(arguments[1], *numpy_dtype(arguments[0]));
    } else if (const std::optional<c10::IValue> value = made(name, arguments, node.state)) {
      to = release(*value);
    } else {
      placeholder(class_made_by(name, arguments), to);
    }
  }

  // Returns the result of a call that makes a tensor, a device or a complex number.
  std::optional<c10::IValue> made(const std::string &name, const Node &arguments, const Node *state) {
    if (name == "torch._utils._rebuild_tensor" || name == "torch._utils._rebuild_tensor_v2" ||
        name == "torch._utils._rebuild_tensor_v3") {
      return tensor(arguments, name.back() == '3');
    }
    if (name == "complex") {
      return c10::complex<double>(arguments[0].value.toDouble(), arguments[1].value.toDouble());
    }
    if (name == "torch.device") {
      try {
        const std::string index = arguments.parts.size() > 1 ? c10::str(":", arguments[1].value.toInt()) : "";
        return c10::Device(arguments[0].text() + index);
      } catch (const c10::Error &) {
        // Only a plug-in knows this type of device.
        return {};
      }
    }
    // An array's state is a version, the shape, the dtype, whether the order is Fortran's, and the data.
    if (name == "numpy._core.multiarray._reconstruct" && state != nullptr && state->parts.size() == 5) {
      if (const auto dtype = numpy_dtype((*state)[2])) {
        return array((*state)[4], *dtype, (*state)[1], (*state)[3].value.toBool());
      }
    }
    // Protocol 5 passes the data, the dtype, the shape and the order, which is "K" if the axes are permuted.
    if (name == "numpy._core.numeric._frombuffer" && arguments[3].text() != "K") {
      if (const auto dtype = numpy_dtype(arguments[1])) {
        return array(arguments[0], *dtype, arguments[2], arguments[3].text() == "F");
      }
    }
    return {};
  }

  // Copies the data of an array once, however often the file refers to it.
  at::Tensor array(const Node &data, c10::ScalarType dtype, const Node &shape, bool is_fortran) {
    const std::vector<int64_t> sizes = integers(shape);
    at::Tensor &known = arrays_[{&data, dtype, sizes, is_fortran}];
    return known.defined() ? known : known = numpy_array(data, dtype, sizes, is_fortran);
  }

  // The arguments are storage, offset, sizes, strides, requires_grad, hooks, the dtype (v3 only) and optional flags.
  at::Tensor tensor(const Node &arguments, bool has_dtype) {
    // The persistent ID has "storage" and the storage's class, key, device and length. In old files a view may follow.
    const Node &id = arguments[0][0];
    const std::vector<int64_t> sizes = integers(arguments[2]), strides = integers(arguments[3]);
    int64_t offset = arguments[1].value.toInt();
    const int64_t start = id.parts.size() > 5 && id[5].kind == Node::Tuple ? id[5][1].value.toInt() : 0;
    const c10::ScalarType dtype = dtype_of((has_dtype ? arguments[6] : id[1]).text());
    if (sizes.size() != strides.size() || c10::isQIntType(dtype) || start < 0 ||
        !multiply_add(start, 1, offset, offset)) {
      fail_damaged("the parts of a tensor do not fit together");
    }
    at::Tensor result =
        view_of(checkpoint_.storage(id[2].text()), dtype, to_sizes(sizes.data(), sizes.size()), strides.data(), offset);
    if (const size_t at = has_dtype ? 7 : 6; arguments.parts.size() > at && arguments[at].kind == Node::Dict) {
      for (size_t index = 0; index < arguments[at].parts.size(); index += 2) {
        const std::string &flag = arguments[at][index].text();
        if (arguments[at][index + 1].value.toBool()) {
          result = flag == "conj" ? result.conj() : flag == "neg" ? result._neg_view() : result;
        }
      }
    }
    return result;
  }

  Checkpoint checkpoint_;
  std::map<std::tuple<const Node *, c10::ScalarType, std::vector<int64_t>, bool>, at::Tensor> arrays_;
  Budget budget_;
};

tl_value load(const std::shared_ptr<Source> &source) {
  require_model(*source, TL_MODEL_STATE_DICT);
  try {
    return Reader(source).read();
  } catch (const Failure &failure) {
    fail(failure.kind == TL_ERROR_UNSUPPORTED ? failure.kind : TL_ERROR_FILE,
         "cannot load " + source->name() + ": " + failure.message);
  } catch (const std::exception &error) {
    fail_model(source->name(), error);
  }
}

} // namespace
} // namespace tl::pickle

tl_error *tl_state_dict_load(const char *path, tl_value *out) noexcept {
  return tl::returning(out, [&] { return tl::pickle::load(std::make_shared<tl::Source>(&TL_DEREF(path))); });
}

tl_error *tl_state_dict_from_bytes(const void *data, size_t length, tl_value *out) noexcept {
  return tl::returning(out, [&] { return tl::pickle::load(std::make_shared<tl::Source>(data, length)); });
}
