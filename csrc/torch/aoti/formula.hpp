// Reads the C++ expressions in which a model's wrapper gives the sizes and strides of its inputs.

#pragma once

#include "../base/tensor.hpp"
#include "text.hpp"

#include <functional>

namespace tl::aoti {

// What a formula is computed from.
struct Sizes {
  c10::ArrayRef<at::Tensor> inputs;
  // If this is not 0, it is the value of every symbol, and there are no inputs.
  int64_t assumed = 0;
};

using Formula = std::function<int64_t(const Sizes &)>;

class FormulaReader {
public:
  explicit FormulaReader(std::vector<std::string> inputs = {}) : inputs_(std::move(inputs)) {}

  // Reads text such as `1L + 2L*s23`. Returns an empty formula for an expression of an unknown kind.
  Formula read(std::string_view text) {
    rest_ = text;
    const Formula formula = sum();
    return rest_.empty() ? formula : nullptr;
  }

  // Reads formulas with commas between them. Returns nothing if one is of an unknown kind.
  std::optional<std::vector<Formula>> read_list(std::string_view text) {
    std::vector<Formula> formulas;
    for (rest_ = text; !rest_.empty();) {
      if (!formulas.emplace_back(sum()) || !(rest_.empty() || take(", "))) {
        return {};
      }
    }
    return formulas;
  }

  // Lets later formulas use a symbol, if its expression can be read.
  void define(const std::string &symbol, std::string_view text) {
    if (const Formula formula = symbol.empty() ? nullptr : read(text)) {
      symbols_[symbol] = [=](const Sizes &sizes) { return sizes.assumed != 0 ? sizes.assumed : formula(sizes); };
    }
  }

private:
  using Operation = int64_t (*)(int64_t, int64_t);

  static Formula join(Formula first, Operation operation, Formula second) {
    if (!first || !second) {
      return nullptr;
    }
    return [=](const Sizes &sizes) { return operation(first(sizes), second(sizes)); };
  }

  bool take(std::string_view start) {
    const bool is_there = rest_.substr(0, start.size()) == start;
    rest_.remove_prefix(is_there ? start.size() : 0);
    return is_there;
  }

  Formula sum() {
    const Formula first = product();
    return take(" + ") ? join(
                             first, [](int64_t a, int64_t b) { return int64_t(uint64_t(a) + uint64_t(b)); }, sum())
                       : first;
  }

  Formula product() {
    const Formula first = factor();
    return take("*") ? join(
                           first, [](int64_t a, int64_t b) { return int64_t(uint64_t(a) * uint64_t(b)); }, product())
                     : first;
  }

  Formula factor() {
    if (take("(") || take("static_cast<int64_t>(")) {
      const Formula inner = sum();
      return take(")") ? inner : nullptr;
    }
    const std::pair<const char *, Operation> functions[] = {
        {"std::max(", [](int64_t a, int64_t b) { return a < b ? b : a; }},
        {"std::min(", [](int64_t a, int64_t b) { return a < b ? a : b; }},
        {"c10::div_floor_integer(", [](int64_t a, int64_t b) { return b <= 0 ? 0 : a / b - (a % b < 0); }}};
    for (const auto &[name, operation] : functions) {
      if (take(name)) {
        const Formula first = sum(), second = take(", ") ? sum() : nullptr;
        return take(")") ? join(first, operation, second) : nullptr;
      }
    }
    const std::string word(rest_.substr(0, rest_.find_first_of(" *,)")));
    rest_.remove_prefix(word.size());
    if (const std::optional<int64_t> value = number(word)) {
      return [=](const Sizes &) { return *value; };
    }
    const auto input = std::find(inputs_.begin(), inputs_.end(), before(word, "_size["));
    if (const std::optional<int64_t> dimension = number(after(word, "_size[")); dimension && input != inputs_.end()) {
      return [=, index = size_t(input - inputs_.begin())](const Sizes &sizes) {
        return sizes.inputs.at(index).size(*dimension);
      };
    }
    return symbols_.count(word) > 0 ? symbols_[word] : nullptr;
  }

  std::vector<std::string> inputs_;
  std::map<std::string, Formula> symbols_;
  std::string_view rest_;
};

} // namespace tl::aoti
