// Parses Python's pickle format into a graph of plain nodes. Nothing is called or imported: a call only becomes a node,
// which the Reader in state_dict.cpp interprets.
//
// libtorch's own unpickler cannot read an OrderedDict in most releases, and trusts the sizes in the file.

#pragma once

#include "../values/values.hpp"

#include <cstring>
#include <numeric>
#include <unordered_map>

namespace tl::pickle {

struct Node {
  enum Kind { Leaf, Tuple, List, Dict, Global, Call, Persistent };

  Kind kind;
  // A leaf's value, or a global's dotted name.
  c10::IValue value{};
  // The children: a sequence's elements, alternating keys and values, a callee and its arguments, or a persistent ID.
  std::vector<Node *> parts{};
};

[[noreturn]] inline void fail_damaged(const char *why) {
  fail(TL_ERROR_FILE, std::string("its pickle is damaged: ") + why);
}

class Parser {
public:
  explicit Parser(std::string_view bytes) : rest_(bytes) {}

  // Returns the root node, which lives as long as the parser.
  const Node &parse() {
    for (char code; (code = take(1)[0]) != '.';) {
      step(code);
    }
    return *pop();
  }

private:
  std::string_view take(uint64_t length) {
    if (length > rest_.size()) {
      fail_damaged("it ends too soon");
    }
    const std::string_view taken = rest_.substr(0, length);
    rest_.remove_prefix(length);
    return taken;
  }

  uint64_t little_endian(size_t length) {
    const std::string_view bytes = take(length);
    return std::accumulate(bytes.rbegin(), bytes.rend(), uint64_t(0),
                           [](uint64_t sum, char byte) { return sum << 8 | uint8_t(byte); });
  }

  c10::IValue long_integer(size_t length) {
    const uint64_t low = little_endian(std::min<size_t>(length, 8));
    if (length == 9 && little_endian(1) == 0) {
      return unsigned_scalar(low);
    }
    if (length > 8) {
      fail(TL_ERROR_UNSUPPORTED, "it holds an integer beyond 64 bits");
    }
    return length == 0 ? 0 : int64_t(low << (64 - 8 * length)) >> (64 - 8 * length);
  }

  double big_endian_double() {
    uint64_t bits = 0;
    for (int byte = 0; byte < 8; ++byte) {
      bits = bits << 8 | little_endian(1);
    }
    double number;
    std::memcpy(&number, &bits, sizeof number);
    return number;
  }

  std::string line() {
    const std::string text(take(rest_.find('\n')));
    take(1);
    return text;
  }

  void push(Node node) { stack_.push_back(&nodes_.emplace_back(std::move(node))); }
  void leaf(c10::IValue value) { push({Node::Leaf, std::move(value)}); }
  void text(size_t width) { leaf(std::string(take(little_endian(width)))); }

  std::vector<Node *> pop_last(size_t count) {
    if (count > stack_.size()) {
      fail_damaged("it takes from an empty stack");
    }
    std::vector<Node *> taken(stack_.end() - ptrdiff_t(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return taken;
  }

  Node *pop() { return pop_last(1)[0]; }

  Node *top() {
    stack_.push_back(pop());
    return stack_.back();
  }

  std::vector<Node *> pop_marked() {
    if (marks_.empty()) {
      fail_damaged("it has no mark");
    }
    const size_t mark = marks_.back();
    marks_.pop_back();
    return pop_last(stack_.size() - mark);
  }

  void extend(Node::Kind kind, const std::vector<Node *> &parts) {
    Node *container = top();
    // Items added to a call's result belong to an object of some class, which the Reader later refuses by name.
    if (container->kind == Node::Call) {
      return;
    }
    if (container->kind != kind || (kind == Node::Dict && parts.size() % 2 != 0)) {
      fail_damaged("it adds to what is no container");
    }
    container->parts.insert(container->parts.end(), parts.begin(), parts.end());
  }

  void recall(uint64_t key) {
    const auto found = memo_.find(key);
    if (found == memo_.end()) {
      fail_damaged("it recalls what it never stored");
    }
    stack_.push_back(found->second);
  }

  void call() {
    std::vector<Node *> parts = pop_last(2);
    const bool is_ordered_dict =
        parts[0]->kind == Node::Global && parts[0]->value.toStringRef() == "collections.OrderedDict";
    push(is_ordered_dict && parts[1]->parts.empty() ? Node{Node::Dict} : Node{Node::Call, {}, std::move(parts)});
  }

  // Executes one opcode. Supports the opcodes that protocols 2 to 5 write for plain data.
  void step(char code) {
    switch (code) {
    case '\x80':
      return void(take(1));
    case '\x95':
      return void(take(8));
    case '(':
      return marks_.push_back(stack_.size());
    case 'N':
      return leaf({});
    case '\x88':
      return leaf(true);
    case '\x89':
      return leaf(false);
    case 'K':
      return leaf(int64_t(little_endian(1)));
    case 'M':
      return leaf(int64_t(little_endian(2)));
    case 'J':
      return leaf(long_integer(4));
    case '\x8a':
      return leaf(long_integer(little_endian(1)));
    case 'G':
      return leaf(big_endian_double());
    case '\x8c':
      return text(1);
    case 'X':
      return text(4);
    case ')':
      return push({Node::Tuple});
    case '\x85':
    case '\x86':
    case '\x87':
      return push({Node::Tuple, {}, pop_last(size_t(code - '\x84'))});
    case 't':
      return push({Node::Tuple, {}, pop_marked()});
    case ']':
      return push({Node::List});
    case 'a':
      return extend(Node::List, pop_last(1));
    case 'e':
      return extend(Node::List, pop_marked());
    case '}':
      return push({Node::Dict});
    case 's':
      return extend(Node::Dict, pop_last(2));
    case 'u':
      return extend(Node::Dict, pop_marked());
    case 'q':
      return void(memo_[little_endian(1)] = top());
    case 'r':
      return void(memo_[little_endian(4)] = top());
    case '\x94':
      return void(memo_.emplace(memo_.size(), top()));
    case 'h':
      return recall(little_endian(1));
    case 'j':
      return recall(little_endian(4));
    case 'c': {
      const std::string module = line();
      return push({Node::Global, module + "." + line()});
    }
    case '\x93': {
      const std::vector<Node *> names = pop_last(2);
      return push({Node::Global, names[0]->value.toStringRef() + "." + names[1]->value.toStringRef()});
    }
    case 'R':
    case '\x81':
      return call();
    // BUILD sets an object's attributes. They are dropped: those of a state_dict only hold each layer's version.
    case 'b':
      return void(pop());
    case 'Q':
      return push({Node::Persistent, {}, pop_last(1)});
    default:
      fail(TL_ERROR_FILE,
           c10::str("its pickle has the opcode ", int(uint8_t(code)), ", which is not for tensors or plain data"));
    }
  }

  std::string_view rest_;
  std::deque<Node> nodes_;
  std::vector<Node *> stack_;
  std::vector<size_t> marks_;
  std::unordered_map<uint64_t, Node *> memo_;
};

} // namespace tl::pickle
