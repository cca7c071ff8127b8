#include "model/encoder.h"

#include <unordered_set>

#include "core/interrupt.h"

namespace acclimate {
namespace {

// Narrows tensors with a row for each token, or each unit, to those of some sequences, in place.
class RowKeeper {
 public:
  RowKeeper(const Batch& batch, std::span<const int32_t> chosen) : batch_(batch), chosen_(chosen) {}

  void operator()(at::Tensor& rows) {
    if (!rows.defined()) return;
    const std::vector<int64_t>& offsets =
        rows.size(0) == batch_.tokens() ? batch_.token_offsets : batch_.unit_offsets;
    // Tensors of the tape may share memory, which must move only once.
    const bool moves = moved_.insert(rows.const_data_ptr()).second;
    int64_t kept = 0;
    for (const int32_t index : chosen_) {
      const at::Tensor own = rows.slice(0, offsets[index], offsets[index + 1]);
      const bool overlaps = kept + own.size(0) > offsets[index];
      if (moves && kept != offsets[index])
        rows.narrow(0, kept, own.size(0)).copy_(overlaps ? own.clone() : own);
      kept += own.size(0);
    }
    rows = rows.narrow(0, 0, kept);
  }

 private:
  const Batch& batch_;
  std::span<const int32_t> chosen_;
  std::unordered_set<const void*> moved_;
};

}  // namespace

void run_stages(const Weights& weights, const Batch& batch, const at::Tensor& states, int from, int to) {
  for (int stage = from; stage < to; ++stage) {
    allow_interrupt();
    Workspace workspace(weights.device);
    if (stage == 0) {
      embed(weights, batch, states, workspace);
    } else {
      run_layer(weights, stage, batch, states, states.narrow(0, 0, batch.rows(stage + 1)), workspace, false);
    }
  }
}

TapedPass::TapedPass(const Weights& weights, const Batch& batch, const at::Tensor& states, int depth)
    : weights_(weights),
      batch_(batch),
      depth_(depth),
      workspace_(weights.device),
      layers_(batch.encoder_depth) {
  at::Tensor hidden = states.narrow(0, 0, batch.rows(depth));
  if (depth == 0) embeddings_ = embed(weights, batch, hidden, workspace_);
  for (int stage = std::max(depth, 1); stage < batch.encoder_depth; ++stage) {
    allow_interrupt();
    const at::Tensor output = workspace_.take(batch.rows(stage + 1), hidden.size(1), batch.type);
    layers_[stage] = run_layer(weights, stage, batch, hidden, output, workspace_, true);
    hidden = output;
  }
  head_ = run_head(weights, batch, hidden, workspace_);
}

void TapedPass::backward(const at::Tensor& logit_gradient, const Weights& gradients) {
  run_backward(batch_, logit_gradient, gradients);
}

void TapedPass::backward_of(std::span<const int32_t> chosen, at::Tensor logit_gradient,
                            const Weights& gradients) {
  std::vector<int32_t> sequences;
  for (const int32_t index : chosen) sequences.push_back(batch_.sequences[index]);
  const Batch part(weights_, batch_.corpus, sequences, batch_.precision, batch_.noise);
  RowKeeper keep(batch_, chosen);
  const auto keep_norm = [&](ops::NormTape& tape) {
    for (at::Tensor* rows : {&tape.normalized, &tape.inverse_deviation, &tape.dropout.row_keys}) keep(*rows);
  };
  keep_norm(embeddings_);
  for (LayerTape& tape : layers_) {
    tape.attention.offsets = part.token_offsets;
    for (at::Tensor* rows : {&tape.input, &tape.attention.qkv, &tape.attention.dropout.row_keys,
                             &tape.context, &tape.middle, &tape.expanded, &tape.slope}) {
      keep(*rows);
    }
    keep_norm(tape.attention_norm);
    keep_norm(tape.output_norm);
  }
  for (at::Tensor* rows : {&head_.hidden, &head_.features, &head_.slope, &logit_gradient}) keep(*rows);
  run_backward(part, logit_gradient, gradients);
}

void TapedPass::run_backward(const Batch& batch, const at::Tensor& logit_gradient, const Weights& gradients) {
  Workspace workspace(weights_.device);
  const at::Tensor gradient = workspace.take(batch.tokens(), weights_.architecture.hidden, batch.type);
  head_backward(weights_, batch, head_, logit_gradient, gradient.narrow(0, 0, batch.units()), gradients);
  for (int stage = batch.encoder_depth - 1; stage >= std::max(depth_, 1); --stage) {
    allow_interrupt();
    layer_backward(weights_, stage, batch, layers_[stage], gradient, gradients, stage > depth_);
    if (after_layer) after_layer(stage);
  }
  if (depth_ == 0) embed_backward(weights_, batch, embeddings_, gradient, gradients);
}

}  // namespace acclimate
