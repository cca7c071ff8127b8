// AdamW on a GPU, with the loss scale of kernels/adamw.h. What each step found is copied to the host behind
// it, and read when it has arrived.
#pragma once

#include <c10/core/Event.h>

#include <deque>

#include "train/adamw.h"
#include "train/history.h"

namespace acclimate::gpu {

class Optimizer {
 public:
  // `adam` must outlive this. `type` is that of the products' operands.
  Optimizer(const AdamW& adam, at::ScalarType type);

  // Points the trained layers of `weights` at 16-bit copies, which each step keeps up to date.
  void lend_halves(Weights& weights) const;
  // For weights that something other than a step has changed.
  void refresh_halves() const;
  // A Progress, which has the loss scale.
  const at::Tensor& progress() const { return progress_; }

  // One float each, on the device. The step's micro-batches multiply their losses by the first, and add them
  // to the second.
  const at::Tensor& loss_scale() const { return loss_scale_; }
  const at::Tensor& scaled_loss() const { return scaled_loss_; }

  void step(const at::Tensor& gradients, double learning_rate);

  // Adds the steps that have ended to `history`, waiting until at most `most_running` have not.
  // Throws NOT_FINITE for a step that was refused.
  void collect(size_t most_running, History& history);

 private:
  struct Report {
    at::Tensor progress;  // on the host
    c10::Event arrived;
  };

  const AdamW& adam_;
  at::Tensor halves_;
  at::Tensor sums_;
  at::Tensor progress_;
  at::Tensor loss_scale_;
  at::Tensor scaled_loss_;
  std::deque<Report> reports_;
};

}  // namespace acclimate::gpu
