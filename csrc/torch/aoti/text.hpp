// Reads the two kinds of text in a package: its metadata, and the C++ source that Inductor generated.

#pragma once

#include "../base/common.hpp"

#include <algorithm>
#include <charconv>
#include <map>

namespace tl::aoti {

using Metadata = std::map<std::string, std::string>;

inline bool ends_with(std::string_view text, std::string_view end) {
  return text.size() >= end.size() && text.substr(text.size() - end.size()) == end;
}

// Returns the text that follows the first `marker`, or nothing if there is none.
inline std::string_view after(std::string_view text, std::string_view marker) {
  const size_t at = text.find(marker);
  return text.substr(at == text.npos ? text.size() : at + marker.size());
}

// Returns the text up to the first `marker`, or all of it.
inline std::string_view before(std::string_view text, std::string_view marker) {
  return text.substr(0, text.find(marker));
}

inline std::vector<std::string> split(std::string_view text, std::string_view separator) {
  std::vector<std::string> parts;
  for (; !text.empty(); text = after(text, separator)) {
    parts.emplace_back(before(text, separator));
  }
  return parts;
}

// Returns the integer with which the text starts.
inline std::optional<int64_t> number(std::string_view text, int base = 10) {
  int64_t value = 0;
  const bool is_read = std::from_chars(text.data(), text.data() + text.size(), value, base).ec == std::errc();
  return is_read ? std::optional(value) : std::nullopt;
}

// Returns every string of a JSON text, in order.
inline std::vector<std::string> json_strings(std::string_view json) {
  std::vector<std::string> strings;
  const auto next = [&](size_t length) {
    const std::string_view taken = json.substr(0, length);
    json.remove_prefix(taken.size());
    return taken;
  };
  while (!(json = after(json, "\"")).empty()) {
    std::string &text = strings.emplace_back();
    for (std::string_view letter; letter = next(1), !letter.empty() && letter != "\"";) {
      if (letter != "\\") {
        text += letter;
      } else if (letter = next(1); letter != "u") {
        const size_t control = std::string_view("bfnrt").find(letter);
        text += control == text.npos ? letter : std::string_view("\b\f\n\r\t").substr(control, 1);
      } else {
        int64_t point = number(next(4), 16).value_or(0xfffd);
        if (point >> 10 == 0x36) {
          point = 0x10000 + ((point & 0x3ff) << 10 | (number(after(next(6), "\\u"), 16).value_or(0) & 0x3ff));
        }
        const int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
        text += char(point >> 6 * more | (more == 0 ? 0 : 0xff80 >> more));
        for (int left = more; left-- > 0;) {
          text += char(0x80 | (point >> 6 * left & 0x3f));
        }
      }
    }
  }
  return strings;
}

// Reads a JSON object whose values are all strings.
inline Metadata read_metadata(std::string_view json) {
  const std::vector<std::string> strings = json_strings(json);
  Metadata metadata;
  for (size_t index = 0; index + 1 < strings.size(); index += 2) {
    metadata[strings[index]] = strings[index + 1];
  }
  return metadata;
}

} // namespace tl::aoti
