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

void MeanTeacher::follow(const FlatBuffer& trained) { average_.values.lerp_(trained.values, 1 - smoothing_); }

}  // namespace acclimate
