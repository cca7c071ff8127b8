#include "model/encoder.h"

#include <ATen/ops/index_select.h>
#include <ATen/ops/tensor.h>

#include "core/interrupt.h"

namespace acclimate {
namespace {

// With a tape, it follows which values learn. `gradients` says which parameters do.
at::Tensor run_stage(const Weights& weights, const Batch& batch, int stage, at::Tensor states,
                     TapedPass::Stage* tape = nullptr, const Weights* gradients = nullptr) {
  allow_interrupt();
  const std::vector<Block>& blocks = weights.architecture->stages[stage];
  const bool in_head = stage == batch.encoder_depth;
  std::vector<int> readers(blocks.size() + 1);
  for (const Block& block : blocks) {
    for (const int input : block.inputs) readers[std::max(input, 0)] += input != kAbsent ? 1 : 0;
  }
  std::vector<at::Tensor> values(1);
  values[0] = in_head ? std::exchange(states, {}).to(at::kFloat) : std::move(states);
  for (const Block& block : blocks) {
    std::vector<at::Tensor> inputs(block.inputs.size());
    bool learns = false;
    for (size_t i = 0; i < inputs.size(); ++i) {
      const int input = block.inputs[i];
      if (input == kAbsent) continue;
      // The last reader gets the only hold on a value, and so may overwrite it.
      inputs[i] = --readers[input] == 0 ? std::move(values[input]) : values[input];
      learns |= tape != nullptr && tape->values[input].learns;
    }
    for (const int parameter : {block.weight, block.bias})
      learns |= tape != nullptr && (*gradients)[parameter].defined();
    Kept* kept = tape != nullptr ? &tape->kept.emplace_back() : nullptr;
    values.push_back(block.kind->forward({block, weights, batch, in_head, learns ? kept : nullptr}, inputs));
    if (tape != nullptr) tape->values.push_back({values.back().scalar_type(), learns, {}});
  }
  return std::move(values.back());
}

}  // namespace

std::unordered_map<std::string, BlockKind>& block_kinds() {
  static std::unordered_map<std::string, BlockKind> kinds;
  return kinds;
}

at::Tensor run_stages(const Weights& weights, const Batch& batch, at::Tensor states, int from, int to) {
  for (int stage = from; stage < to; ++stage) states = run_stage(weights, batch, stage, std::move(states));
  return states;
}

TapedPass::TapedPass(const Weights& weights, const Weights& gradients, const Batch& batch, at::Tensor states,
                     int depth)
    : weights_(weights),
      gradients_(gradients),
      batch_(batch),
      depth_(depth),
      stages_(batch.encoder_depth + 1) {
  for (int stage = depth; stage <= batch.encoder_depth; ++stage) {
    const bool learns = stage > depth;
    stages_[stage].values.push_back({learns ? states.scalar_type() : at::kFloat, learns, {}});
    states = run_stage(weights, batch, stage, std::move(states), &stages_[stage], &gradients);
  }
  logits_ = std::move(states);
}

void TapedPass::keep_only(std::span<const int32_t> chosen, at::Tensor& logit_gradient) {
  const auto rows_in = [&](const std::vector<int64_t>& offsets) {
    std::vector<int64_t> rows;
    for (const int32_t index : chosen) {
      for (int64_t row = offsets[index]; row < offsets[index + 1]; ++row) rows.push_back(row);
    }
    return at::tensor(rows, at::kLong);
  };
  const at::Tensor tokens = rows_in(batch_.token_offsets);
  const at::Tensor units = rows_in(batch_.unit_offsets);
  const auto narrow = [&](at::Tensor& all) {
    const at::Tensor& rows = all.size(0) == batch_.shape.tokens ? tokens : units;
    at::Tensor kept = batch_.backend.scratch({rows.numel(), all.size(1)}, all.scalar_type());
    all = at::index_select_out(kept, all, 0, rows);
  };
  narrow(logit_gradient);
  for (int stage = depth_; stage <= batch_.encoder_depth; ++stage) {
    const std::vector<Block>& blocks = weights_.architecture->stages[stage];
    for (size_t i = 0; i < blocks.size(); ++i) {
      if (blocks[i].rows != Rows::kDistances) std::ranges::for_each(stages_[stage].kept[i].rows, narrow);
    }
  }
}

void TapedPass::backward(at::Tensor logit_gradient, std::span<const int32_t> chosen,
                         const std::function<void(int stage)>& passed) {
  std::vector<int32_t> sequences;
  std::optional<Batch> part;
  if (chosen.size() < batch_.sequences.size()) {
    for (const int32_t index : chosen) sequences.push_back(batch_.sequences[index]);
    BatchMemory memory{shape_of(batch_.corpus, sequences)};
    memory.shape.longest = batch_.shape.longest;  // which decided the rows for distances
    part.emplace(weights_, batch_.corpus, sequences, batch_.precision, batch_.noise, &memory);
    keep_only(chosen, logit_gradient);
  }
  at::Tensor upstream = std::move(logit_gradient);
  for (int stage = batch_.encoder_depth; stage >= depth_; --stage) {
    allow_interrupt();
    const std::vector<Block>& blocks = weights_.architecture->stages[stage];
    auto [values, kept] = std::move(stages_[stage]);
    values.back().gradient = std::move(upstream);
    for (size_t i = blocks.size(); i-- > 0; kept.pop_back()) {
      at::Tensor gradient = std::move(values[i + 1].gradient);
      if (!gradient.defined()) continue;
      blocks[i].kind->backward(
          {{blocks[i], weights_, part ? *part : batch_, stage == batch_.encoder_depth, &kept[i]},
           gradients_,
           values},
          gradient);
    }
    upstream = std::move(values[0].gradient);
    passed(stage);
  }
}

}  // namespace acclimate
