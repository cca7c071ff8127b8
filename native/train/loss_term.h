#pragma once

#include "model/batch.h"

namespace acclimate {

// What the terms of one micro-batch add to.
struct LossSums {
  at::Tensor losses;          // [sequences]
  at::Tensor logit_gradient;  // [units, labels]
  const Weights& gradients;   // for parameters that a term reads itself
};

// One term of what a step minimises.
class LossTerm {
 public:
  virtual ~LossTerm() = default;

  // Adds `weight` times each sequence's loss, and its gradient. logits is [units, labels].
  virtual void add(const Weights& weights, const Batch& batch, const at::Tensor& logits, double weight,
                   const LossSums& sums) const = 0;
  // Told of the trained weights after each optimiser step.
  virtual void follow(const FlatBuffer& /*trained*/) {}
};

}  // namespace acclimate
