// `verify --run` preloads this library. Instead of running main, it writes the registered backends to a file and exits.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef int main_function(int, char **, char **);
typedef int start_function(main_function *, int, char **, void *, void *, void *, void *);

// Returns a symbol's address. For a static libtorch, `variable` holds its offset in the file; otherwise dlsym finds it.
static void *find(const char *symbol, const char *variable) {
  const char *address = getenv(variable), *host = getenv("TENSORLINK_PROBE_HOST");
  if (address == NULL) {
    return dlsym(RTLD_DEFAULT, symbol);
  }
  struct link_map *map = NULL;
  void *handle = dlopen(host, RTLD_LAZY | RTLD_NOLOAD);
  if (handle == NULL || dlinfo(handle, RTLD_DI_LINKMAP, &map) != 0) {
    return NULL;
  }
  return (void *)(map->l_addr + strtoull(address, NULL, 10));
}

static void report_torch(FILE *out) {
  void *const *guards = find("_ZN3c104impl26device_guard_impl_registryE", "TENSORLINK_PROBE_GUARDS");
  if (guards != NULL) {
    // The indices are values of c10::DeviceType. ROCm uses CUDA's.
    fprintf(out, "torch cpu guard %d\ntorch cuda guard %d\ntorch xpu guard %d\n", !!guards[0], !!guards[1],
            !!guards[12]);
  }
  // Read the object's class name from its vtable's type_info. Without real hooks, the class is CUDAHooksInterface.
  const char ****(*hooks)(void) = find("_ZN2at6detail12getCUDAHooksEv", "TENSORLINK_PROBE_HOOKS");
  if (hooks != NULL) {
    fprintf(out, "torch cuda hooks %d\n", strstr(hooks()[0][-1][1], "Interface") == NULL);
  }
}

static void report_tensorflow(FILE *out) {
  const struct {
    const void *data;
    size_t length;
  } * kernels;
  void *(*new_status)(void) = dlsym(RTLD_DEFAULT, "TF_NewStatus");
  void *(*list)(const char *, void *) = dlsym(RTLD_DEFAULT, "TF_GetRegisteredKernelsForOp");
  if (new_status != NULL && list != NULL && (kernels = list("AddV2", new_status())) != NULL) {
    // Search the serialized KernelDef messages for their `device_type` field.
    fprintf(out, "tensorflow cpu kernels %d\n", !!memmem(kernels->data, kernels->length, "\022\003CPU", 5));
    fprintf(out, "tensorflow cuda kernels %d\n", !!memmem(kernels->data, kernels->length, "\022\003GPU", 5));
  }
}

static int probe(int argc, char **argv, char **envp) {
  (void)argc, (void)argv, (void)envp;
  const char *library = getenv("TENSORLINK_PROBE_OPEN");
  if (library != NULL && dlopen(library, RTLD_LAZY | RTLD_GLOBAL) == NULL) {
    fprintf(stderr, "%s\n", dlerror());
    _exit(1);
  }
  FILE *out = fopen(getenv("TENSORLINK_PROBE_OUT"), "w");
  if (out == NULL) {
    _exit(1);
  }
  report_torch(out);
  report_tensorflow(out);
  fputs("done\n", out);
  _exit(fclose(out) != 0);
}

int __libc_start_main(main_function *program, int argc, char **argv, void *init, void *fini, void *loader_fini,
                      void *stack) {
  start_function *start = (start_function *)dlsym(RTLD_NEXT, "__libc_start_main");
  // A static initializer may start another program, which must run without the probe.
  unsetenv("LD_PRELOAD");
  (void)program;
  return start(probe, argc, argv, init, fini, loader_fini, stack);
}
