#include "train/mean_teacher.h"

#include <ATen/ops/ones_like.h>
#include <ATen/ops/zeros_like.h>

#include "train/soft_labels.h"

namespace acclimate {

MeanTeacher::MeanTeacher(const Weights& source, int frozen_depth, std::shared_ptr<FeatureCache> cache,
                         double smoothing, double temperature)
    : weights_(source),
      average_(weights_.copy_from(frozen_depth)),
      cache_(std::move(cache)),
      smoothing_(smoothing),
      temperature_(temperature) {}

void MeanTeacher::add(const Weights&, const Batch& batch, const at::Tensor& logits, double weight,
                      const LossSums& sums) const {
  Batch quiet = batch;
  quiet.token_keys.reset();
  Workspace workspace(weights_.device);
  const at::Tensor targets =
      batch_logits(weights_, quiet, cache_.get(), workspace).div(temperature_).softmax(1);
  const at::Tensor lengths =
      at::zeros_like(sums.losses).index_add_(0, batch.unit_owners, at::ones_like(targets.select(1, 0)));
  targets.div_(lengths.index_select(0, batch.unit_owners).unsqueeze(1));
  add_cross_entropy(batch, logits, targets, temperature_, weight, sums);
}

void MeanTeacher::stage(const Weights&, const Batch& batch, at::Tensor& data) {
  if (!cache_ || cache_->depth() == 0) return;
  if (!data.defined()) {
    data = gpu::scratch(weights_.device, {batch.tokens(), weights_.architecture.hidden}, batch.type);
  }
  cache_->fill(weights_, batch, data);
}

void MeanTeacher::add_staged(const Weights&, const Batch& batch, const at::Tensor& logits,
                             const Staged& staged, const LossSums& sums) const {
  Batch quiet = batch;
  quiet.token_keys.reset();
  Workspace workspace(weights_.device);
  const at::Tensor own = staged.data.defined()
                             ? logits_from(weights_, quiet, staged.data, cache_->depth(), workspace)
                             : batch_logits(weights_, quiet, nullptr, workspace);
  const at::Tensor weights = batch.unit_shares.mul(staged.weight).unsqueeze(1);
  add_cross_entropy(batch, logits, own.div(temperature_).softmax(1).mul_(weights), temperature_, 1, sums);
}

void MeanTeacher::follow(const FlatBuffer& trained) { average_.values.lerp_(trained.values, 1 - smoothing_); }

}  // namespace acclimate
