// Records the operators that a thread calls, as a method of a module.

#include "module.hpp"

#include <c10/util/ScopeExit.h>
#include <torch/csrc/jit/frontend/tracer.h>
#include <torch/csrc/jit/passes/dead_code_elimination.h>
#include <torch/csrc/jit/passes/fixup_trace_scope_blocks.h>
#include <torch/csrc/jit/passes/normalize_ops.h>

namespace tracer = torch::jit::tracer;

tl_error *tl_trace_begin(const tl_module *module, tl_tensor *const *inputs, size_t count) noexcept {
  return tl::guarded([&] {
    tl::require_group("tracing");
    if (tracer::isTracing()) {
      tl::fail(TL_ERROR_VALUE, "this thread is already tracing: end that trace first");
    }
    auto state = std::make_shared<tracer::TracingState>();
    state->graph->addInput("self")->setType(TL_DEREF(module).module.type());
    for (const at::Tensor &input : tl::to_tensors(inputs, count, "inputs")) {
      // The tracer knows a value by its tensor, so the later input would silently stand for both.
      if (state->hasValue(input)) {
        tl::fail(TL_ERROR_VALUE, "two inputs of the trace are the same tensor: pass a copy for one of them");
      }
      state->setValue(input, state->graph->addInput()->setType(c10::TensorType::get()));
    }
    tracer::setTracingState(std::move(state));
  });
}

tl_error *tl_trace_end(tl_module *module, const char *method, tl_tensor *const *outputs, size_t count) noexcept {
  return tl::guarded([&] {
    const std::shared_ptr<tracer::TracingState> state = tracer::getTracingState();
    // libtorch reads the thread's state while it looks up the outputs, so the recording cannot end before that.
    const auto ending = c10::make_scope_exit(tracer::abandon);
    torch::jit::Module &owner = TL_DEREF(module).module;
    if (!state || state->graph->inputs()[0]->type() != owner.type()) {
      tl::fail(TL_ERROR_VALUE, "this thread is not tracing for this module: call tl_trace_begin first");
    }
    const std::string name = tl::identifier(TL_TEXT(method));
    if (owner.type()->findMethod(name)) {
      tl::fail(TL_ERROR_VALUE, "the module already has a method \"" + name + "\"");
    }
    std::shared_ptr<torch::jit::Graph> graph = state->graph;
    std::vector<torch::jit::Value *> results;
    for (const at::Tensor &output : tl::to_tensors(outputs, count, "outputs")) {
      results.push_back(state->getOutput(output, results.size()));
    }
    graph->registerOutput(count == 1 ? results[0] : graph->insertNode(graph->createTuple(results))->output());
    tracer::abandon();
    torch::jit::FixupTraceScopeBlocks(graph, &owner);
    torch::jit::NormalizeOps(graph);
    torch::jit::EliminateDeadCode(graph);
    const c10::QualifiedName full_name(*owner.type()->name(), name);
    owner.type()->addMethod(owner._ivalue()->compilation_unit()->create_function(full_name, graph));
  });
}
