#include "tensors.hpp"

namespace tl {

size_t utf8_length(std::string_view text) {
  for (size_t at = 0; at < text.size();) {
    const uint8_t first = text[at];
    const size_t length = first < 0x80   ? 1
                          : first < 0xc2 ? 0
                          : first < 0xe0 ? 2
                          : first < 0xf0 ? 3
                          : first < 0xf5 ? 4
                                         : 0;
    // The narrower ranges for the second byte exclude overlong forms, surrogates and code points above U+10FFFF.
    uint8_t low = first == 0xe0 ? 0xa0 : first == 0xf0 ? 0x90 : 0x80;
    uint8_t high = first == 0xed ? 0x9f : first == 0xf4 ? 0x8f : 0xbf;
    bool valid = length > 0 && length <= text.size() - at;
    for (size_t next = 1; valid && next < length; ++next, low = 0x80, high = 0xbf) {
      valid = uint8_t(text[at + next]) >= low && uint8_t(text[at + next]) <= high;
    }
    if (!valid) {
      return at;
    }
    at += length;
  }
  return text.size();
}

std::string_view checked_utf8(std::string_view text, const char *what) {
  if (const size_t length = utf8_length(text); length < text.size()) {
    fail(TL_ERROR_VALUE, c10::str(what, " is not UTF-8, at byte ", length));
  }
  return text;
}

} // namespace tl
