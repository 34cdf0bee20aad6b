#ifndef TENSORLINK_TORCH_JIT_H
#define TENSORLINK_TORCH_JIT_H

#include "value.h"

/// A TorchScript module. Threads may share it while none changes it. Free it with `tl_module_free`.
typedef struct tl_module tl_module;

/// Loads a file of `torch.jit.save` onto a device. **This runs code from the file.** The caller owns the module.
TL_API tl_error *tl_module_load(const char *path, tl_device device, tl_module **out) TL_NOEXCEPT;

/// The same from `length` bytes, which are not needed afterwards.
TL_API tl_error *tl_module_from_bytes(const void *data, size_t length, tl_device device, tl_module **out) TL_NOEXCEPT;

/// An empty module in training mode, whose class has this name. The caller owns it.
TL_API tl_error *tl_module_new(const char *name, tl_module **out) TL_NOEXCEPT;

/// Gives the module a parameter or a buffer, which shares the tensor's memory.
TL_API tl_error *tl_module_add_tensor(tl_module *module, const char *name, const tl_tensor *tensor,
                                      bool is_buffer) TL_NOEXCEPT;

/// Compiles TorchScript source, such as `def forward(self, x): return x + 1`, into methods.
TL_API tl_error *tl_module_define(tl_module *module, const char *source) TL_NOEXCEPT;

/// The names of its methods, as a list of strings that the caller owns.
TL_API tl_error *tl_module_methods(const tl_module *module, tl_value *out) TL_NOEXCEPT;

/// A method's schema, without `self`. The caller owns it.
TL_API tl_error *tl_module_schema(const tl_module *module, const char *method, tl_schema **out) TL_NOEXCEPT;

/// Calls a method, such as `forward`, with arguments as for `tl_op_call`. The caller owns the result.
TL_API tl_error *tl_module_call(const tl_module *module, const char *method, const tl_value *arguments, size_t count,
                                tl_value *out) TL_NOEXCEPT;

/// A dict from dotted names to the parameters of the module and those within it. The caller owns the dict;
/// its tensors are the module's own, so writing to them changes the module.
TL_API tl_error *tl_module_parameters(const tl_module *module, tl_value *out) TL_NOEXCEPT;

/// The same for buffers.
TL_API tl_error *tl_module_buffers(const tl_module *module, tl_value *out) TL_NOEXCEPT;

/// Whether it is in training mode.
TL_API tl_error *tl_module_is_training(const tl_module *module, bool *out) TL_NOEXCEPT;

/// Python's `train()` for true, and `eval()` for false. A frozen module cannot train.
TL_API tl_error *tl_module_set_training(tl_module *module, bool training) TL_NOEXCEPT;

/// Moves its parameters and buffers to a device.
TL_API tl_error *tl_module_to_device(tl_module *module, tl_device device) TL_NOEXCEPT;

/// Writes it as `torch.jit.save` does. An earlier file is replaced only once the new one is whole.
TL_API tl_error *tl_module_save(const tl_module *module, const char *path) TL_NOEXCEPT;

/// The bytes of that file. The caller owns the string.
TL_API tl_error *tl_module_to_bytes(const tl_module *module, tl_string **out) TL_NOEXCEPT;

/// Frees a module.
TL_API void tl_module_free(tl_module *module) TL_NOEXCEPT;

/// Reads a file of `torch.save`: a `state_dict`, or any nest of dicts, lists, tuples, numbers, strings and dense
/// tensors. It runs no code from the file, and refuses other objects. The tensors are on the CPU.
/// The caller owns the result.
TL_API tl_error *tl_state_dict_load(const char *path, tl_value *out) TL_NOEXCEPT;

/// The same from `length` bytes, which are not needed afterwards.
TL_API tl_error *tl_state_dict_from_bytes(const void *data, size_t length, tl_value *out) TL_NOEXCEPT;

#endif
