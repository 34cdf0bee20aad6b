// Provides libtorch.so, the umbrella. It only lists the other libraries, so no program links it and no bundle has it.
// Yet packages and operator libraries name it as a dependency.

#include "../base/loaded.hpp"
#include "file.hpp"

#ifdef __linux__
#include <link.h>
#include <sys/syscall.h>
#include <unistd.h>
#endif

#include <cstring>

namespace tl {
namespace {

bool load_real_umbrella() {
  std::string path = loaded_path();
  const size_t at = path.rfind("torch_cpu");
  return at != path.npos && !os::load(path.replace(at, std::strlen("torch_cpu"), "torch"));
}

#ifdef __linux__

// The smallest library that the loader accepts. It has no code and no symbols, and needs only libtorch_cpu.so.
struct EmptyUmbrella {
  ElfW(Ehdr) header;
  ElfW(Phdr) segments[3];
  ElfW(Dyn) dynamic[8];
  ElfW(Sym) no_symbol;
  uint32_t hash_table[4] = {1, 1, 0, 0};
  char names[32] = "\0libtorch.so\0libtorch_cpu.so";
};

bool load_empty_umbrella() {
  EmptyUmbrella file{};
  Dl_info torch;
  if (!dladdr(&caffe2::GetBuildOptions(), &torch)) {
    return false;
  }
  // The header of libtorch_cpu.so has the right processor and ABI.
  ElfW(Ehdr) &header = file.header = *static_cast<const ElfW(Ehdr) *>(torch.dli_fbase);
  header.e_entry = header.e_shoff = header.e_shnum = header.e_shstrndx = 0;
  header.e_phoff = offsetof(EmptyUmbrella, segments), header.e_phnum = std::size(file.segments);
  const auto segment = [](ElfW(Word) type, size_t at, size_t size, size_t alignment) {
    ElfW(Phdr) made{};
    made.p_type = type, made.p_flags = PF_R | PF_W, made.p_align = alignment;
    made.p_offset = made.p_vaddr = at, made.p_filesz = made.p_memsz = size;
    return made;
  };
  file.segments[0] = segment(PT_LOAD, 0, sizeof file, size_t(sysconf(_SC_PAGESIZE)));
  file.segments[1] = segment(PT_DYNAMIC, offsetof(EmptyUmbrella, dynamic), sizeof file.dynamic, 8);
  // Without this segment the loader would make every stack executable.
  file.segments[2] = segment(PT_GNU_STACK, 0, 0, 16);
  const ElfW(Dyn) entries[] = {{DT_SONAME, {1}},
                               {DT_NEEDED, {1 + sizeof "libtorch.so"}},
                               {DT_STRTAB, {offsetof(EmptyUmbrella, names)}},
                               {DT_STRSZ, {sizeof file.names}},
                               {DT_SYMTAB, {offsetof(EmptyUmbrella, no_symbol)}},
                               {DT_SYMENT, {sizeof file.no_symbol}},
                               {DT_HASH, {offsetof(EmptyUmbrella, hash_table)}}};
  std::copy(std::begin(entries), std::end(entries), file.dynamic);
  // The descriptor stays open, since the loader would take a later file with its number for this one.
  constexpr unsigned close_on_exec = 1;
  const int memory = int(syscall(SYS_memfd_create, "empty-libtorch.so", close_on_exec));
  return memory >= 0 && write(memory, &file, sizeof file) == sizeof file &&
         !os::load("/proc/self/fd/" + std::to_string(memory));
}

#else

bool load_empty_umbrella() { return false; }

#endif

bool has_empty_umbrella() {
  static const bool is_loaded = load_empty_umbrella();
  return is_loaded;
}

} // namespace

void prepare_for_native_code(const char *what, bool every_backend) {
  if (is_static()) {
    fail(TL_ERROR_UNSUPPORTED,
         std::string(what) + " would bring a second libtorch into this program, whose own is static" +
             "\n  help:    link a shared libtorch; or name an archive of operators in TENSORLINK_EXTRA_LIBS");
  }
  // If neither can be loaded, the loader names libtorch.so when a library needs it.
  const bool would_add_backends = !every_backend && built.linked != built.installed;
  if (!(would_add_backends && has_empty_umbrella()) && !load_real_umbrella()) {
    has_empty_umbrella();
  }
}

} // namespace tl
