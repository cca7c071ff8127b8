#include "train/mean_teacher.h"

#include "model/encoder.h"
#include "train/soft_labels.h"

namespace acclimate {

MeanTeacher::MeanTeacher(const Weights& source, int frozen_depth, std::shared_ptr<FeatureCache> cache,
                         double smoothing, double temperature)
    : weights_(source),
      average_(weights_.copy_from(frozen_depth)),
      cache_(std::move(cache)),
      smoothing_(smoothing),
      temperature_(temperature) {}

void MeanTeacher::stage(const Weights&, const Batch& batch, at::Tensor& staged) {
  if (cache_) cache_->fill(weights_, batch, staged);
}

void MeanTeacher::add(const LossInputs& inputs) const {
  Batch quiet = inputs.batch;
  quiet.noise.reset();
  const at::Tensor logits =
      run_stages(weights_, quiet, inputs.staged, cache_ ? cache_->depth() : 0, quiet.encoder_depth + 1);
  const at::Tensor targets = choice_scores(*weights_.architecture, logits, temperature_).softmax(2);
  add_cross_entropy(inputs, targets.div_(quiet.unit_counts.mul(targets.size(1)).view({-1, 1, 1})),
                    temperature_);
}

void MeanTeacher::follow(const FlatBuffer& trained) { average_.values.lerp_(trained.values, 1 - smoothing_); }

}  // namespace acclimate
