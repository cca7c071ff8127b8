#pragma once

#include "model/batch.h"

namespace acclimate {

// What the terms of one micro-batch add to.
struct LossSums {
  at::Tensor losses;          // [sequences]
  at::Tensor logit_gradient;  // [units, labels]
  const Weights& gradients;   // for parameters that a term reads itself
};

// What a term reads inside a GPU's graph that differs between micro-batches.
struct Staged {
  at::Tensor data;
  at::Tensor weight;  // one float
};

// One term of what a step minimises.
class LossTerm {
 public:
  virtual ~LossTerm() = default;

  // Adds `weight` times each sequence's loss, and its gradient. logits is [units, labels].
  virtual void add(const Weights& weights, const Batch& batch, const at::Tensor& logits, double weight,
                   const LossSums& sums) const = 0;
  // On a GPU, add() has two halves. The first runs before every micro-batch of a bucket and refills `data`,
  // which it makes the first time. The second is part of a graph (gpu/graphs.h), and gives padding no
  // gradient.
  virtual void stage(const Weights& weights, const Batch& batch, at::Tensor& data) = 0;
  virtual void add_staged(const Weights& weights, const Batch& batch, const at::Tensor& logits,
                          const Staged& staged, const LossSums& sums) const = 0;
  // Told of the trained weights after each optimiser step.
  virtual void follow(const FlatBuffer& /*trained*/) {}
};

}  // namespace acclimate
