#ifndef TENSORLINK_TORCH_JIT_H
#define TENSORLINK_TORCH_JIT_H

#include "value.h"

/// A TorchScript module. Threads may share it as long as none of them changes it. Free it with `tl_module_free`.
typedef struct tl_module tl_module;

/// Creates an empty module in training mode, whose class has a name such as `Net` or `models.Net`. The caller owns it.
TL_API tl_error *tl_module_new(const char *name, tl_module **out) TL_NOEXCEPT;

/// Adds a parameter or a buffer to the module. It shares the tensor's memory. Fails with `TL_ERROR_VALUE` if the
/// name is empty, or has a quote, a backslash or a control character.
TL_API tl_error *tl_module_add_tensor(tl_module *module, const char *name, const tl_tensor *tensor,
                                      bool is_buffer) TL_NOEXCEPT;

/// Compiles TorchScript, such as `def forward(self, x): return x + 1`, into methods. Bad source is `TL_ERROR_VALUE`.
TL_API tl_error *tl_module_define(tl_module *module, const char *source) TL_NOEXCEPT;

/// Returns the names of the module's methods, as a list of strings that the caller owns.
TL_API tl_error *tl_module_methods(const tl_module *module, tl_value *out) TL_NOEXCEPT;

/// Returns a method's schema without `self`, which the caller owns. An unknown method is `TL_ERROR_NOT_FOUND`.
TL_API tl_error *tl_module_schema(const tl_module *module, const char *method, tl_schema **out) TL_NOEXCEPT;

/// Calls a method, such as `forward`. Arguments are passed and checked as in `tl_op_call`. The caller owns the result.
/// Fails with `TL_ERROR_NOT_FOUND` if the module has no such method.
TL_API tl_error *tl_module_call(const tl_module *module, const char *method, const tl_value *arguments, size_t count,
                                tl_value *out) TL_NOEXCEPT;

/// Returns the parameters of the module and its submodules, as a dict from dotted name to tensor. The caller owns the
/// dict. The tensors are not copies, so writing to them changes the module.
TL_API tl_error *tl_module_parameters(const tl_module *module, tl_value *out) TL_NOEXCEPT;

/// Returns the module's buffers, as a dict that the caller owns, in the form that `tl_module_parameters` uses.
TL_API tl_error *tl_module_buffers(const tl_module *module, tl_value *out) TL_NOEXCEPT;

/// Returns the dotted names of the attributes of the module and its submodules, as a list of strings that the caller
/// owns. Parameters and buffers are among them, and submodules and constants are not.
TL_API tl_error *tl_module_attribute_names(const tl_module *module, tl_value *out) TL_NOEXCEPT;

/// Returns an attribute or a constant by its dotted name, such as `encoder.size`. The caller owns it. An unknown name
/// is `TL_ERROR_NOT_FOUND`.
TL_API tl_error *tl_module_attribute(const tl_module *module, const char *name, tl_value *out) TL_NOEXCEPT;

/// Replaces an attribute, by its dotted name. Fails with `TL_ERROR_NOT_FOUND` for an unknown name or a constant, and
/// with `TL_ERROR_TYPE` unless the value has the attribute's type.
TL_API tl_error *tl_module_set_attribute(tl_module *module, const char *name, const tl_value *value) TL_NOEXCEPT;

/// Returns whether the module is in training mode.
TL_API tl_error *tl_module_is_training(const tl_module *module, bool *out) TL_NOEXCEPT;

/// Acts as Python's `train()` for true and `eval()` for false. Training a frozen module fails with `TL_ERROR_VALUE`.
TL_API tl_error *tl_module_set_training(tl_module *module, bool training) TL_NOEXCEPT;

/// Moves the module's parameters and buffers to a device.
TL_API tl_error *tl_module_to_device(tl_module *module, tl_device device) TL_NOEXCEPT;

/// Moves each of the module's parameters and buffers to a device, and converts it to a dtype even if it holds integers.
TL_API tl_error *tl_module_convert(tl_module *module, tl_device device, tl_dtype dtype) TL_NOEXCEPT;

/// Returns the bytes that `tl_module_save` would write. The caller owns the string.
TL_API tl_error *tl_module_to_bytes(const tl_module *module, tl_string **out) TL_NOEXCEPT;

/// Frees a module.
TL_API void tl_module_free(tl_module *module) TL_NOEXCEPT;

/// Creates an instance of a TorchScript class that the module's file defines, such as `__torch__.model.Input`, and
/// passes the arguments to its `__init__`. The caller owns the result. An unknown class is `TL_ERROR_NOT_FOUND`.
TL_API tl_error *tl_object_new(const tl_module *module, const char *name, const tl_value *arguments, size_t count,
                               tl_value *out) TL_NOEXCEPT;

/// Calls a method of an instance of a TorchScript class, as `tl_module_call` does for a module.
TL_API tl_error *tl_object_call(const tl_object *object, const char *method, const tl_value *arguments, size_t count,
                                tl_value *out) TL_NOEXCEPT;

/// Returns an attribute of such an instance, which the caller owns. An unknown name is `TL_ERROR_NOT_FOUND`.
TL_API tl_error *tl_object_attribute(const tl_object *object, const char *name, tl_value *out) TL_NOEXCEPT;

/// Starts to record the operators that the calling thread calls, for a new method of the module that takes `inputs`.
/// Any other tensor that they read becomes a constant. Fails with `TL_ERROR_VALUE` if the thread is already tracing.
TL_API tl_error *tl_trace_begin(const tl_module *module, tl_tensor *const *inputs, size_t count) TL_NOEXCEPT;

/// Adds the recorded operators to the same module, as a method that returns one output, or a tuple of several. The
/// recording ends even if this call fails.
TL_API tl_error *tl_trace_end(tl_module *module, const char *method, tl_tensor *const *outputs,
                              size_t count) TL_NOEXCEPT;

/// A switch of TorchScript's executor: one of the `TL_SCRIPT_` constants. `TL_SCRIPT_OPTIMIZE` holds for the calling
/// thread, and the others for the whole process.
typedef int32_t tl_script_flag;

#define TL_SCRIPT_OPTIMIZE 1
#define TL_SCRIPT_PROFILE 2
#define TL_SCRIPT_FUSER 3
#define TL_SCRIPT_NVFUSER 4

/// Returns whether a switch is on.
TL_API tl_error *tl_script_flag_get(tl_script_flag flag, bool *out) TL_NOEXCEPT;

/// Turns a switch on or off. Turning `TL_SCRIPT_NVFUSER` on is `TL_ERROR_UNSUPPORTED` from libtorch 2.2 on.
TL_API tl_error *tl_script_flag_set(tl_script_flag flag, bool enabled) TL_NOEXCEPT;

#endif
