// Parses Python's pickle format into a graph of plain nodes. Nothing is called or imported: a call only becomes a node,
// which the Reader in read.cpp interprets.
//
// libtorch's own unpickler cannot read an OrderedDict in most releases, and trusts the sizes in the file.

#pragma once

#include "../values/file.hpp"
#include "../values/values.hpp"

#include <cstring>
#include <numeric>
#include <unordered_map>

namespace tl::pickle {

struct Node {
  // An `Integer` is one beyond the range of int64_t.
  enum Kind { Leaf, Bytes, Integer, Tuple, List, Dict, Global, Call, Persistent };

  Kind kind;
  // A leaf's value, a global's dotted name, or the bytes of `Bytes` and of a little-endian `Integer`.
  c10::IValue value{};
  // The children: a sequence's elements, alternating keys and values, a callee and its arguments, or a persistent ID.
  std::vector<const Node *> parts{};
  // What was set on the result of a call: its attributes, and the list or dict of its items.
  const Node *state = nullptr;
  Node *items = nullptr;

  const std::string &text() const { return value.toStringRef(); }
  const Node &operator[](size_t index) const;
};

[[noreturn]] inline void fail_damaged(const char *why) {
  fail(TL_ERROR_FILE, std::string("its pickle is damaged: ") + why);
}

inline const Node &Node::operator[](size_t index) const {
  if (index >= parts.size()) {
    fail_damaged("a value lacks a part");
  }
  return *parts[index];
}

class Parser {
public:
  explicit Parser(const Source &source) : source_(source) {}

  // Returns the root of the source's next pickle. It lives as long as the parser.
  const Node &parse() {
    memo_.clear();
    for (char code; (code = take(1)[0]) != '.';) {
      step(code);
    }
    return *pop();
  }

  // Returns the number of bytes that have been parsed.
  uint64_t position() const { return position_; }

  const std::deque<Node> &nodes() const { return nodes_; }

private:
  // Returns the next bytes, which stay valid until the next call.
  std::string_view take(uint64_t length) {
    if (length > rest_.size() && length <= source_.size() - position_) {
      rest_ = window_ = source_.text(position_, std::max<size_t>(length, 1 << 16));
    }
    if (length > rest_.size()) {
      fail_damaged("it ends too soon");
    }
    const std::string_view taken = rest_.substr(0, length);
    rest_.remove_prefix(length);
    position_ += length;
    return taken;
  }

  uint64_t little_endian(size_t length) {
    const std::string_view bytes = take(length);
    return std::accumulate(bytes.rbegin(), bytes.rend(), uint64_t(0),
                           [](uint64_t sum, char byte) { return sum << 8 | uint8_t(byte); });
  }

  void signed_integer(size_t length) {
    if (length > 8) {
      return push({Node::Integer, std::string(take(length))});
    }
    leaf(length == 0 ? 0 : int64_t(little_endian(length) << (64 - 8 * length)) >> (64 - 8 * length));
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
    std::string text;
    for (char letter; (letter = take(1)[0]) != '\n';) {
      text += letter;
    }
    return text;
  }

  void push(Node node) { stack_.push_back(&nodes_.emplace_back(std::move(node))); }
  void leaf(c10::IValue value) { push({Node::Leaf, std::move(value)}); }
  void sized(Node::Kind kind, size_t width) { push({kind, std::string(take(little_endian(width)))}); }

  void require_stack(size_t count) const {
    if (count > stack_.size()) {
      fail_damaged("it takes from an empty stack");
    }
  }

  std::vector<const Node *> pop_last(size_t count) {
    require_stack(count);
    std::vector<const Node *> taken(stack_.end() - ptrdiff_t(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return taken;
  }

  const Node *pop() { return pop_last(1)[0]; }

  Node *top() {
    require_stack(1);
    return stack_.back();
  }

  std::vector<const Node *> pop_marked() {
    if (marks_.empty()) {
      fail_damaged("it has no mark");
    }
    const size_t mark = marks_.back();
    marks_.pop_back();
    return pop_last(stack_.size() - mark);
  }

  void extend(Node::Kind kind, const std::vector<const Node *> &parts) {
    Node *container = top();
    if (container->kind == Node::Call) {
      container = container->items = container->items ? container->items : &nodes_.emplace_back(Node{kind});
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

  // Executes one opcode. Supports the opcodes that protocols 2 to 5 write, in Python 2 and 3.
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
      return signed_integer(4);
    case '\x8a':
      return signed_integer(little_endian(1));
    case '\x8b':
      return signed_integer(little_endian(4));
    // Python 2 writes an integer of more than 32 bits as text.
    case 'I':
      return leaf(int64_t(std::stoll(line())));
    case 'G':
      return leaf(big_endian_double());
    case '\x8c':
    case 'U':
      return sized(Node::Leaf, 1);
    case 'X':
    case 'T':
      return sized(Node::Leaf, 4);
    case 'C':
      return sized(Node::Bytes, 1);
    case 'B':
      return sized(Node::Bytes, 4);
    case '\x8e':
    case '\x96':
      return sized(Node::Bytes, 8);
    case '0':
      return void(pop());
    case '1':
      return void(pop_marked());
    case ')':
      return push({Node::Tuple});
    case '\x85':
    case '\x86':
    case '\x87':
      return push({Node::Tuple, {}, pop_last(size_t(code - '\x84'))});
    case 't':
      return push({Node::Tuple, {}, pop_marked()});
    // A set becomes a list.
    case '\x91':
      return push({Node::List, {}, pop_marked()});
    case '\x8f':
    case ']':
      return push({Node::List});
    case 'a':
      return extend(Node::List, pop_last(1));
    case '\x90':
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
      const std::vector<const Node *> names = pop_last(2);
      return push({Node::Global, names[0]->text() + "." + names[1]->text()});
    }
    // This call has keyword arguments too, which are dropped.
    case '\x92':
      pop();
      [[fallthrough]];
    case 'R':
    case '\x81':
      return push({Node::Call, {}, pop_last(2)});
    case 'b': {
      const Node *state = pop();
      return void(top()->state = state);
    }
    case 'Q':
      return push({Node::Persistent, {}, pop_last(1)});
    default:
      fail(TL_ERROR_FILE,
           c10::str("its pickle has the opcode ", int(uint8_t(code)), ", which torch.save does not write"));
    }
  }

  const Source &source_;
  uint64_t position_ = 0;
  std::string window_;
  std::string_view rest_;
  std::deque<Node> nodes_;
  std::vector<Node *> stack_;
  std::vector<size_t> marks_;
  std::unordered_map<uint64_t, Node *> memo_;
};

} // namespace tl::pickle
