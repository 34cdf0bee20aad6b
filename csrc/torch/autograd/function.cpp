// Custom autograd functions, whose forward and backward are the caller's callbacks.

#include "../tensors/tensors.hpp"

#include <torch/csrc/autograd/custom_function.h>

struct tl_function_call {
  torch::autograd::AutogradContext *context;
  bool is_forward;
  size_t input_count;
  std::vector<at::Tensor> saved{}, dirty{}, non_differentiable{};
};

namespace tl {

// The state that the autograd graph keeps for one application of a custom function.
struct CustomRun : torch::CustomClassHolder {
  CustomRun(Foreign<void> owner, tl_function function, size_t inputs, size_t outputs)
      : owner(std::move(owner)), function(function), input_count(inputs), output_count(outputs) {}

  std::vector<at::Tensor> step(tl_function_call &call, at::TensorList inputs) const {
    std::vector<tl_tensor *> given, handles(call.is_forward ? output_count : input_count);
    for (const at::Tensor &input : inputs) {
      given.push_back(input.defined() ? reinterpret_cast<tl_tensor *>(input.unsafeGetTensorImpl()) : nullptr);
    }
    std::vector<at::Tensor> results(handles.size());
    tl_error *error = (call.is_forward ? function.forward : function.backward)(
        function.context, &call, given.data(), given.size(), handles.data(), handles.size());
    for (size_t index = 0; index < handles.size(); ++index) {
      results[index] = handles[index] == nullptr ? at::Tensor() : adopt(handles[index]);
    }
    rethrow(error);
    return results;
  }

  Foreign<void> owner;
  tl_function function;
  size_t input_count, output_count;
};

// The name of this struct appears in libtorch's error messages.
struct CustomFunction : torch::autograd::Function<CustomFunction> {
  using Tensors = std::vector<at::Tensor>;

  static Tensors forward(torch::autograd::AutogradContext *context, at::TensorList inputs,
                         c10::intrusive_ptr<CustomRun> run) {
    tl_function_call call{context, true, inputs.size()};
    Tensors outputs = run->step(call, inputs);
    for (size_t index = 0; index < outputs.size(); ++index) {
      if (!outputs[index].defined()) {
        fail(TL_ERROR_VALUE, c10::str("the custom function's forward left output ", index, " null"));
      }
    }
    context->save_for_backward(std::move(call.saved));
    context->mark_dirty(call.dirty);
    context->mark_non_differentiable(call.non_differentiable);
    context->saved_data["run"] = c10::IValue::make_capsule(std::move(run));
    return outputs;
  }

  static Tensors backward(torch::autograd::AutogradContext *context, Tensors gradients) {
    const auto run = c10::static_intrusive_pointer_cast<CustomRun>(context->saved_data.at("run").toCapsule());
    tl_function_call call{context, false, run->input_count, context->get_saved_variables()};
    Tensors results = run->step(call, gradients);
    // `run` was an argument of `forward` too, so autograd expects an (undefined) gradient for it.
    results.emplace_back();
    return results;
  }
};

namespace {

template <class Call> Call &during(Call *call, bool is_forward) {
  if (TL_DEREF(call).is_forward != is_forward) {
    fail(TL_ERROR_VALUE,
         std::string("only a custom function's ") + (is_forward ? "forward" : "backward") + " can do this");
  }
  return *call;
}

void check_index(size_t index, size_t count, const char *what) {
  if (index >= count) {
    fail(TL_ERROR_INDEX, c10::str("there is no ", what, " ", index, ": the function has ", count));
  }
}

} // namespace
} // namespace tl

tl_error *tl_function_apply(tl_function function, tl_tensor *const *inputs, size_t input_count, tl_tensor **outputs,
                            size_t output_count) noexcept {
  tl::Foreign owner(function.deleter, function.context);
  return tl::guarded([&] {
    tl::require_group("autograd");
    if (function.forward == nullptr || function.backward == nullptr) {
      tl::fail_null(function.forward == nullptr ? "function.forward" : "function.backward");
    }
    TL_ARRAY(outputs, output_count);
    const auto given = tl::to_tensors(inputs, input_count, "inputs");
    auto results =
        tl::CustomFunction::apply(at::TensorList(given), c10::make_intrusive<tl::CustomRun>(std::move(owner), function,
                                                                                            input_count, output_count));
    for (size_t index = 0; index < output_count; ++index) {
      outputs[index] = tl::release(std::move(results[index]));
    }
  });
}

tl_error *tl_function_save(tl_function_call *call, const tl_tensor *tensor) noexcept {
  return tl::caught([&] { tl::during(call, true).saved.push_back(*TL_BORROW(tensor)); });
}

tl_error *tl_function_mark_dirty(tl_function_call *call, const tl_tensor *input) noexcept {
  return tl::caught([&] { tl::during(call, true).dirty.push_back(*TL_BORROW(input)); });
}

tl_error *tl_function_mark_non_differentiable(tl_function_call *call, const tl_tensor *output) noexcept {
  return tl::caught([&] { tl::during(call, true).non_differentiable.push_back(*TL_BORROW(output)); });
}

tl_error *tl_function_saved(const tl_function_call *call, size_t index, tl_tensor **out) noexcept {
  return tl::reading(out, [&] {
    tl::check_index(index, tl::during(call, false).saved.size(), "saved tensor");
    return tl::release(call->saved[index]);
  });
}

tl_error *tl_function_needs_grad(const tl_function_call *call, size_t input, bool *out) noexcept {
  return tl::reading(out, [&] {
    tl::check_index(input, tl::during(call, false).input_count, "input");
    return call->context->needs_input_grad(input);
  });
}
