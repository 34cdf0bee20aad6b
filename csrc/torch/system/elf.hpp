// Reads the dynamic section of a loaded ELF file.

#pragma once

#include <link.h>

namespace tl::os {

// Returns the number that an entry holds, or 0 if the file has no such entry.
inline ElfW(Addr) dynamic_value(const link_map *file, ElfW(Sxword) tag) {
  for (const ElfW(Dyn) *entry = file ? file->l_ld : nullptr; entry && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == tag) {
      return entry->d_un.d_ptr;
    }
  }
  return 0;
}

// Returns the table that an entry points to, or null. On most processors the loader has added the file's address.
inline const void *dynamic_table(const link_map *file, ElfW(Sxword) tag) {
  const ElfW(Addr) value = dynamic_value(file, tag);
  return reinterpret_cast<const void *>(value != 0 && value < file->l_addr ? value + file->l_addr : value);
}

} // namespace tl::os
