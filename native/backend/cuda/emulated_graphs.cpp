// Records each call to libtorch with its arguments, and each launch, and replays only those. What would break
// a CUDA graph then gives an error or a wrong result here too.
#include <ATen/core/dispatch/Dispatcher.h>
#include <c10/core/InferenceMode.h>
#include <c10/util/ScopeExit.h>
#include <torch/library.h>

#include <cstring>

#include "backend/cuda/cuda.h"
#include "core/failure.h"

namespace acclimate::gpu {
namespace {

constexpr c10::DispatchKey kRecorder = c10::DispatchKey::TESTING_ONLY_GenericMode;

void repeat(const c10::OperatorHandle& op, c10::Stack stack, const c10::Stack& first_results) {
  op.callBoxed(stack);
  for (size_t i = 0; i < first_results.size(); ++i) {
    const at::Tensor& first = first_results[i].toTensor();
    if (op.schema().name() == "aten::empty") {
      std::memset(first.data_ptr(), 0xff, first.nbytes());
    } else if (first.data_ptr() != stack[i].toTensor().data_ptr()) {
      first.copy_(stack[i].toTensor());
    }
  }
}

void record(const c10::OperatorHandle& op, c10::DispatchKeySet keys, c10::Stack* stack) {
  // Autograd keeps tensors from inside a call that is made of others, so there a replay must repeat those.
  if (!c10::InferenceMode::is_enabled() &&
      op.hasKernelForDispatchKey(c10::DispatchKey::CompositeImplicitAutograd))
    return op.redispatchBoxed(keys.remove(kRecorder), stack);
  const c10::impl::ExcludeDispatchKeyGuard inside(kRecorder);
  const c10::Stack arguments(stack->end() - std::ssize(op.schema().arguments()), stack->end());
  op.callBoxed(stack);
  const c10::Stack results(stack->end() - std::ssize(op.schema().returns()), stack->end());
  for (const c10::IValue& result : results) require(result.isTensor(), "no value read back inside a graph");
  require(!op.hasTag(at::Tag::dynamic_output_shape), "no size that depends on values inside a graph");
  recording->emplace_back([op, arguments, results] { repeat(op, arguments, results); });
}

class EmulatedGraphs final : public Graphs {
 public:
  size_t capture(const std::function<void()>& work) override {
    // Registered on first use, so that only tests change libtorch's dispatcher.
    [[maybe_unused]] static const auto* const library = [] {
      auto* made = new torch::Library(torch::Library::IMPL, "_", kRecorder, __FILE__, __LINE__);
      made->fallback(torch::CppFunction::makeFromBoxedFunction<&record>());
      return made;
    }();
    const c10::impl::IncludeDispatchKeyGuard recorder(kRecorder);
    recording = &graphs_.emplace_back();
    const auto stop = c10::make_scope_exit([] { recording = nullptr; });
    work();
    return graphs_.size() - 1;
  }

  void replay(size_t graph) override {
    for (const std::function<void()>& action : graphs_[graph]) action();
  }

 private:
  std::vector<std::vector<std::function<void()>>> graphs_;
};

}  // namespace

std::unique_ptr<Graphs> emulated_graphs() { return std::make_unique<EmulatedGraphs>(); }

}  // namespace acclimate::gpu
