// Cross-entropy to a moving average of the student, over all units (BLCUFIGHT, section 2.2.3):
//   θ′ ← α θ′ + (1 − α) θ   after each step
#pragma once

#include <memory>

#include "infer/feature_cache.h"
#include "train/loss_term.h"

namespace acclimate {

class MeanTeacher final : public LossTerm {
 public:
  // Starts as `source`, whose frozen stages it shares. `cache` may be null.
  MeanTeacher(const Weights& source, int frozen_depth, std::shared_ptr<FeatureCache> cache, double smoothing,
              double temperature);

  const Weights& weights() const { return weights_; }

  void stage(const Weights& weights, const Batch& batch, at::Tensor& staged) override;
  // The teacher runs on the student's batch, without dropout.
  void add(const LossInputs& inputs) const override;
  void follow(const FlatBuffer& trained) override;

 private:
  Weights weights_;
  FlatBuffer average_;
  std::shared_ptr<FeatureCache> cache_;
  double smoothing_;
  double temperature_;
};

}  // namespace acclimate
