// How Python and NumPy write their own kinds of data in a pickle.

#pragma once

#include "checkpoint.hpp"

namespace tl::pickle {

// Returns the name of a global as today's Python and NumPy spell it, and that of a built-in without its module.
inline std::string modern_name(std::string name) {
  constexpr std::pair<std::string_view, const char *> renamed[] = {{"__builtin__.", ""},
                                                                   {"builtins.", ""},
                                                                   {"copy_reg.", "copyreg."},
                                                                   {"numpy.core.", "numpy._core."},
                                                                   {"pathlib._local.", "pathlib."}};
  for (const auto &[old, now] : renamed) {
    if (name.compare(0, old.size(), old) == 0) {
      name.replace(0, old.size(), now);
    }
  }
  return name;
}

// Returns the name of what a node calls, or "" if it is no call of a global.
inline std::string callee(const Node &node) {
  if (node.kind != Node::Call) {
    return {};
  }
  // The old format names a module's class by a persistent ID: "module", the class, its file and its source.
  const Node &function = node[0].kind == Node::Persistent ? node[0][0][1] : node[0];
  return function.kind == Node::Global ? modern_name(function.text()) : "";
}

// Returns the class of the object that a call makes, or the callee's own name if that is not known.
inline std::string class_made_by(const std::string &callee, const Node &arguments) {
  // These functions make an empty object of the class that is their first argument.
  if (callee == "copyreg._reconstructor" || callee == "numpy._core.multiarray._reconstruct") {
    return modern_name(arguments[0].text());
  }
  return callee == "numpy._core.numeric._frombuffer" ? "numpy.ndarray" : callee;
}

// Returns the content of `bytes` or of a string of Python 2. Protocol 2 writes bytes as a call that encodes a string.
inline std::string bytes_of(const Node &node) {
  if (node.kind != Node::Call) {
    return node.text();
  }
  if (node[1].parts.empty()) {
    return {};
  }
  const std::string &letters = node[1][0].text();
  std::string latin1;
  for (size_t at = 0; at < letters.size(); ++at) {
    const auto first = uint8_t(letters[at]);
    latin1 += char(first < 0x80 ? first : first << 6 | (letters[++at] & 0x3f));
  }
  return latin1;
}

inline std::vector<int64_t> integers(const Node &tuple) {
  std::vector<int64_t> numbers;
  for (const Node *part : tuple.parts) {
    numbers.push_back(part->value.toInt());
  }
  return numbers;
}

// Returns the dtype for a `numpy.dtype`, unless that is big-endian or no kind of number that libtorch has.
inline std::optional<c10::ScalarType> numpy_dtype(const Node &node) {
  constexpr std::pair<const char *, const char *> names[] = {
      {"b1", "bool"},    {"i1", "int8"},    {"i2", "int16"},     {"i4", "int32"},      {"i8", "int64"},
      {"u1", "uint8"},   {"u2", "uint16"},  {"u4", "uint32"},    {"u8", "uint64"},     {"f2", "float16"},
      {"f4", "float32"}, {"f8", "float64"}, {"c8", "complex64"}, {"c16", "complex128"}};
  for (const auto &[code, name] : names) {
    if (callee(node) == "numpy.dtype" && node.state && node[1][0].text() == code && (*node.state)[1].text() != ">") {
      return dtype_named(name);
    }
  }
  return {};
}

inline at::Tensor numpy_array(const Node &data, c10::ScalarType dtype, std::vector<int64_t> sizes, bool is_fortran) {
  const std::string bytes = bytes_of(data);
  check_length(to_sizes(sizes.data(), sizes.size()), dtype, bytes.size());
  std::vector<int64_t> strides{1};
  for (const int64_t size : sizes) {
    strides.push_back(bytes.empty() ? 1 : strides.back() * size);
  }
  const c10::Storage storage = new_storage(bytes.size());
  std::copy(bytes.begin(), bytes.end(), static_cast<char *>(storage.data_ptr().get()));
  return view_of(storage, dtype, sizes, is_fortran ? strides.data() : nullptr, 0);
}

inline tl_value unsigned_value(uint64_t number) {
  tl_value value{number > uint64_t(INT64_MAX) ? TL_VALUE_UINT : TL_VALUE_INT, {}};
  value.payload.unsigned_integer = number;
  return value;
}

inline tl_value numpy_scalar(const Node &data, c10::ScalarType dtype) {
  std::string bytes = bytes_of(data);
  check_length({}, dtype, bytes.size());
  const size_t unused_bits = 64 - 8 * std::min<size_t>(bytes.size(), 8);
  bytes.resize(16);
  const auto as = [&](auto number) {
    std::memcpy(static_cast<void *>(&number), bytes.data(), sizeof number);
    return number;
  };
  switch (dtype) {
  case c10::kBool:
    return release(c10::IValue(bytes[0] != 0));
  case c10::kChar:
  case c10::kShort:
  case c10::kInt:
  case c10::kLong:
    return release(c10::IValue(int64_t(as(uint64_t()) << unused_bits) >> unused_bits));
  case c10::kHalf:
    return release(c10::IValue(double(as(c10::Half()))));
  case c10::kFloat:
    return release(c10::IValue(double(as(float()))));
  case c10::kDouble:
    return release(c10::IValue(as(double())));
  case c10::kComplexFloat:
    return release(c10::IValue(c10::complex<double>(as(c10::complex<float>()))));
  case c10::kComplexDouble:
    return release(c10::IValue(as(c10::complex<double>())));
  default:
    return unsigned_value(as(uint64_t()));
  }
}

// Joins the parts of a `pathlib` path. Only the first can end with a separator, as a root does.
inline std::string joined_path(const Node &parts, char separator) {
  std::string path;
  for (const Node *part : parts.parts) {
    path += path.empty() || path.back() == separator ? part->text() : separator + part->text();
  }
  return path.empty() ? "." : path;
}

} // namespace tl::pickle
