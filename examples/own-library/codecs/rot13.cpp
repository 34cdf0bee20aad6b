#include "codecs.hpp"

void rot13(char *text) {
  for (; *text != 0; ++text) {
    if (*text >= 'a' && *text <= 'z') {
      *text = char('a' + (*text - 'a' + 13) % 26);
    }
  }
}

static const bool is_added = codecs::add("rot13", rot13);
