// What a model takes as inputs and as weights. No metadata says that, so it is read from the source of the model's
// wrapper, which every package has. The checks compiled from that source miss a wrong rank and refuse a batch of one.

#pragma once

#include "../tensors/tensors.hpp"
#include "formula.hpp"

namespace tl::aoti {

struct Dimension {
  int64_t least = 0, most = INT64_MAX;
  // These are empty if the source does not give them.
  Formula size{}, stride{};
};

struct Input {
  // The words that name the input in messages.
  std::string title;
  std::optional<c10::ScalarType> dtype{};
  std::optional<int64_t> device_type{};
  std::vector<Dimension> dimensions{};
};

struct Weight {
  // The name in the compiled code, which differs from that in Python.
  std::string name;
  std::optional<c10::ScalarType> dtype;
  std::vector<int64_t> sizes, strides;
  bool is_on_cpu;
};

class Signature {
public:
  Signature() = default;

  explicit Signature(std::string_view wrapper) {
    const std::string_view constructor = before(after(wrapper, ": AOTInductorModelBase("), "in_spec_ = ");
    has_weights_ = !contains(before(constructor, "{"), "false)");
    read_weights(constructor);
    const auto count = size_t(number(constructor).value_or(0));
    std::vector<std::string> names;
    while (names.size() < count) {
      const std::string marker = c10::str(" = ConstantHandle(input_handles[", names.size(), "]);");
      if (!contains(wrapper, marker)) {
        inputs_.clear();
        return;
      }
      const std::string_view start = before(wrapper, marker);
      names.emplace_back(start.substr(start.rfind(' ') + 1));
      read_input(names.back(), before(before(after(wrapper, marker), "ConstantHandle(input_handles["), "::run_impl("));
    }
    read_formulas(names, after(wrapper, "::run_impl("));
    name_keywords(text_after(wrapper, "in_spec_ = ", "\n"));
    knows_inputs_ = !constructor.empty();
  }

  // Returns whether all that the model assumes about its inputs could be read.
  bool is_complete() const { return knows_inputs_ && knows_formulas_; }

  // Returns false if the package was exported without its weights.
  bool has_weights() const { return has_weights_; }

  // Returns the weights that can be replaced, by their names in Python.
  const std::map<std::string, Weight> &weights() const { return weights_; }

  // Fails unless the compiled code can take these tensors on `device`.
  void check(const std::vector<at::Tensor> &given, c10::Device device) const {
    if (knows_inputs_ && given.size() != inputs_.size()) {
      fail(TL_ERROR_VALUE, c10::str("the model takes ", inputs_.size(), " inputs, but got ", given.size()));
    }
    for (size_t index = 0; index < given.size(); ++index) {
      if (given[index].layout() != c10::kStrided || given[index].is_nested()) {
        fail(TL_ERROR_VALUE, c10::str("input ", index, " is ", given[index].toString(), ", but must be dense"));
      }
      if (knows_inputs_) {
        check_kind(inputs_[index], given[index], device);
      }
      plain_data(given[index]);
    }
    // A formula may use a size of any input, so all ranks are checked first.
    for (size_t index = 0; index < inputs_.size(); ++index) {
      check_dimensions(inputs_[index], given[index], given);
    }
  }

private:
  template <class... Parts> [[noreturn]] static void refuse(const Input &input, const Parts &...parts) {
    fail(TL_ERROR_VALUE, c10::str(input.title, " ", parts...));
  }

  static void check_kind(const Input &input, const at::Tensor &tensor, c10::Device device) {
    const auto type = c10::DeviceType(input.device_type.value_or(int64_t(device.type())));
    const c10::Device wanted = type == device.type() ? device : c10::Device(type);
    if (tensor.device().type() != type || (wanted.has_index() && tensor.device() != wanted)) {
      refuse(input, "is on the device ", tensor.device().str(), ", but the model needs it on ", wanted.str());
    }
    if (input.dtype && tensor.scalar_type() != *input.dtype) {
      refuse(input, "has the dtype ", dtype_name(tensor.scalar_type()), ", but the model takes ",
             dtype_name(*input.dtype));
    }
    if (size_t(tensor.dim()) != input.dimensions.size()) {
      refuse(input, "has rank ", tensor.dim(), ", but the model takes rank ", input.dimensions.size());
    }
  }

  static void check_dimensions(const Input &input, const at::Tensor &tensor, const std::vector<at::Tensor> &all) {
    for (size_t index = 0; index < input.dimensions.size(); ++index) {
      const Dimension &dimension = input.dimensions[index];
      const int64_t size = tensor.sizes()[index];
      std::string wanted;
      if (size < dimension.least || size > dimension.most) {
        wanted =
            std::to_string(dimension.least) + (dimension.least == dimension.most ? ""
                                               : dimension.most == INT64_MAX     ? " or more"
                                                                             : " to " + std::to_string(dimension.most));
      } else if (dimension.size && size != dimension.size({all})) {
        wanted = std::to_string(dimension.size({all})) + ", to match the other sizes";
      }
      if (!wanted.empty()) {
        refuse(input, "has size ", size, " in dimension ", index, ", but the model takes ", wanted);
      }
    }
    for (size_t index = 0; index < input.dimensions.size() && tensor.numel() > 0; ++index) {
      const Formula &stride = input.dimensions[index].stride;
      if (stride && tensor.sizes()[index] > 1 && tensor.strides()[index] != stride({all})) {
        refuse(input, "has stride ", tensor.strides()[index], " in dimension ", index, ", but the model takes ",
               stride({all}), "\n  help:    give it the layout of the example input, usually with aten::contiguous");
      }
    }
  }

  // Reads conditions such as `if (arg0_size[0] > 512) {` and `if (1 != arg0_stride[1]) {`.
  void read_input(const std::string &name, std::string_view checks) {
    Input &input = inputs_.emplace_back(Input{c10::str("input ", inputs_.size())});
    input.dtype = dtype_named(text_after(checks, "_expected_dtype = aoti_torch_dtype_", "("));
    input.device_type = number(after(checks, name + "_expected_device_type = "));
    for (std::string_view rest = after(checks, "if ("); !rest.empty(); rest = after(rest, "if (")) {
      const std::string_view condition = before(rest, "\n");
      const bool is_stride = contains(condition, name + "_stride[");
      const int64_t index = number(after(condition, name + (is_stride ? "_stride[" : "_size["))).value_or(-1);
      if (index < 0 || index >= max_rank) {
        continue;
      }
      input.dimensions.resize(std::max(input.dimensions.size(), size_t(index) + 1));
      Dimension &dimension = input.dimensions[size_t(index)];
      if (is_stride) {
        dimension.stride = FormulaReader().read(before(condition, " != "));
      } else if (const auto exact = number(condition)) {
        dimension.least = dimension.most = *exact;
      } else if (const auto least = number(after(condition, "] < "))) {
        // Export records a minimum of 0 or 1 as 2, and Python's own check then lets a size of 1 pass.
        dimension.least = *least == 2 ? 1 : *least;
      } else {
        dimension.most = number(after(condition, "] > ")).value_or(INT64_MAX);
      }
    }
  }

  // Reads lines such as `int64_t s23 = arg0_size[0];` and `assert_size_stride(arg1, {s23, 8L}, {8L, 1L}`.
  void read_formulas(const std::vector<std::string> &names, std::string_view body) {
    FormulaReader reader(names);
    for (const std::string &line : split(before(body, "inputs.clear();"), "\n")) {
      reader.define(text_after(line, "int64_t ", " "), before(after(line, " = "), ";"));
    }
    for (size_t input = 0; input < names.size(); ++input) {
      const std::string_view call = before(after(body, "assert_size_stride(" + names[input] + ", {"), "\n");
      if (call.empty()) {
        continue;
      }
      const auto sizes = reader.read_list(before(call, "}")), strides = reader.read_list(before(after(call, "{"), "}"));
      if (!sizes || !strides || sizes->size() != strides->size()) {
        knows_formulas_ = false;
        continue;
      }
      std::vector<Dimension> &dimensions = inputs_[input].dimensions;
      dimensions.resize(sizes->size());
      for (size_t index = 0; index < dimensions.size(); ++index) {
        Dimension &dimension = dimensions[index];
        dimension.size = (*sizes)[index], dimension.stride = (*strides)[index];
        // A size such as twice the batch has a minimum that follows from the batch's recorded minimum of 2.
        if (dimension.size({{}, 2}) == dimension.least) {
          dimension.least = std::max<int64_t>(dimension.size({{}, 1}), std::min<int64_t>(dimension.least, 1));
        }
      }
    }
  }

  // A package has no names for positional inputs. Those passed by keyword come last, unless some input is nested.
  void name_keywords(std::string_view spec) {
    const std::vector<std::string> words = json_strings(after(spec, "R\"("));
    const auto is_container = [](const std::string &word) { return word.rfind("builtins.", 0) == 0; };
    const auto dict = std::find(words.begin(), words.end(), "builtins.dict");
    if (std::count_if(words.begin(), words.end(), is_container) != 3 || words.end() - dict < 3 ||
        size_t(std::count(words.begin(), words.end(), "type")) != 3 + inputs_.size()) {
      return;
    }
    const std::vector<std::string> keywords = json_strings(dict[2]);
    for (size_t index = 0; keywords.size() <= inputs_.size() && index < keywords.size(); ++index) {
      inputs_[inputs_.size() - keywords.size() + index].title += " (`" + keywords[index] + "`)";
    }
  }

  // Reads the blocks of lines such as `constants_info_[0].shape = {100, 64};`.
  void read_weights(std::string_view constructor) {
    for (const std::string &block : split(after(constructor, "constants_info_["), "].name = \"")) {
      const auto numbers = [&](const char *field) {
        std::vector<int64_t> all;
        for (const std::string &part : split(text_after(block, field, "}"), ", ")) {
          all.push_back(number(part).value_or(0));
        }
        return all;
      };
      // A folded weight is computed from the others, and a packed one has a layout that only oneDNN knows.
      if (contains(block, ".from_folded = false") && !contains(block, "opaque_metadata")) {
        const std::string dtype = text_after(block, ".dtype = ", ";");
        weights_[text_after(block, ".original_fqn = \"", "\"")] = {
            std::string(before(block, "\"")), dtype_named(before(after(dtype, "cached_torch_dtype_"), ")")),
            numbers(".shape = {"), numbers(".stride = {"), contains(block, "device_type_cpu")};
      }
    }
  }

  static constexpr int64_t max_rank = 64;
  std::vector<Input> inputs_;
  std::map<std::string, Weight> weights_;
  bool knows_inputs_ = false, knows_formulas_ = true, has_weights_ = true;
};

} // namespace tl::aoti
