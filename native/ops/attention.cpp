#include "ops/attention.h"

#include <cmath>

#include "gpu/operations.h"
#include "ops/kernels_cpu.h"

namespace acclimate::ops {
namespace {

int64_t head_size(const AttentionTape& tape) { return tape.qkv.size(1) / 3 / tape.heads; }

cpu::Attention on_cpu(const AttentionTape& tape) {
  return {floats(tape.qkv), tape.offsets, tape.heads, head_size(tape), tape.dropout.mask()};
}

// The twin's view of one sequence. Its matrices are [heads, length, head size] or [heads, length, length].
class PlainSequence {
 public:
  PlainSequence(const AttentionTape& tape, size_t sequence)
      : tape_(tape), first_(tape.offsets[sequence]), length_(tape.offsets[sequence + 1] - first_) {}

  at::Tensor part(const at::Tensor& packed, int64_t index) const {
    const at::Tensor rows = packed.narrow(0, first_, length_);
    return rows.view({length_, -1, tape_.heads, head_size(tape_)}).select(1, index).transpose(0, 1);
  }
  at::Tensor queries() const { return part(tape_.qkv, 0); }
  at::Tensor keys() const { return part(tape_.qkv, 1); }
  at::Tensor values() const { return part(tape_.qkv, 2); }
  double scale() const { return 1 / std::sqrt(head_size(tape_)); }
  at::Tensor probabilities() const { return queries().bmm(keys().mT()).mul_(scale()).softmax(2); }

  at::Tensor dropped(const at::Tensor& square) const {
    if (tape_.dropout.rate == 0) return square;
    const at::Tensor factors = tape_.dropout.factors(first_, length_, tape_.heads * length_);
    return square.mul(factors.view({length_, tape_.heads, length_}).transpose(0, 1));
  }

 private:
  const AttentionTape& tape_;
  int64_t first_;
  int64_t length_;
};

}  // namespace

void attention(AttentionTape& tape, const at::Tensor& context) {
  if (on_gpu(context)) return gpu::attention(tape, context);
  if (fused_on_cpu(context)) {
    cpu::attention(on_cpu(tape), floats(context));
    return;
  }
  for (size_t index = 0; index + 1 < tape.offsets.size(); ++index) {
    const PlainSequence sequence(tape, index);
    sequence.part(context, 0).copy_(sequence.dropped(sequence.probabilities()).bmm(sequence.values()));
  }
}

void attention_backward(const AttentionTape& tape, const at::Tensor& context_gradient,
                        const at::Tensor& qkv_gradient) {
  if (on_gpu(context_gradient)) return gpu::attention_backward(tape, context_gradient, qkv_gradient);
  if (fused_on_cpu(context_gradient)) {
    cpu::attention_backward(on_cpu(tape), floats(context_gradient), floats(qkv_gradient));
    return;
  }
  for (size_t index = 0; index + 1 < tape.offsets.size(); ++index) {
    const PlainSequence sequence(tape, index);
    const at::Tensor probabilities = sequence.probabilities();
    const at::Tensor upstream = sequence.part(context_gradient, 0);
    const at::Tensor weighted = sequence.dropped(upstream.bmm(sequence.values().mT())).mul(probabilities);
    const at::Tensor scores = weighted.sub(probabilities.mul(weighted.sum(2, true))).mul_(sequence.scale());
    sequence.part(qkv_gradient, 0).copy_(scores.bmm(sequence.keys()));
    sequence.part(qkv_gradient, 1).copy_(scores.mT().bmm(sequence.queries()));
    sequence.part(qkv_gradient, 2).copy_(sequence.dropped(probabilities).mT().bmm(upstream));
  }
}

}  // namespace acclimate::ops
