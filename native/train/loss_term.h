#pragma once

#include "model/batch.h"

namespace acclimate {

// One micro-batch, as a term sees it.
struct LossInputs {
  const Weights& weights;
  const Batch& batch;
  at::Tensor logits;  // [units, labels]
  at::Tensor staged;
  at::Tensor weight;  // one number
  // What is added to:
  at::Tensor losses;  // [slots]
  at::Tensor logit_gradient;
  const Weights& gradients;  // for parameters that a term reads itself
};

// One term of what a step minimises.
class LossTerm {
 public:
  virtual ~LossTerm() = default;

  // Before each micro-batch: fills `staged` with whatever add() needs from the host. It makes that tensor
  // where it is undefined, and otherwise keeps it, since add() may be replayed as part of a graph
  // (backend/graphs.h).
  virtual void stage(const Weights& weights, const Batch& batch, at::Tensor& staged) = 0;
  // Adds the weight times each sequence's loss, and its gradient. Padding gets none.
  virtual void add(const LossInputs& inputs) const = 0;
  // Told of the trained weights after each optimiser step.
  virtual void follow(const FlatBuffer& /*trained*/) {}
};

}  // namespace acclimate
