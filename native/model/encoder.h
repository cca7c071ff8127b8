// Runs a model's blocks: forward alone, or forward with a tape and then backward.
#pragma once

#include "model/block.h"

namespace acclimate {

// From the hidden states at one depth to those at a greater one. At depth 0 there are none, and past the head
// they are the logits [units, labels].
at::Tensor run_stages(const Weights& weights, const Batch& batch, at::Tensor states, int from, int to);

// A forward pass that keeps what the stages from `depth` up need for their gradients.
class TapedPass {
 public:
  // `gradients` has those stages, and is added to.
  TapedPass(const Weights& weights, const Weights& gradients, const Batch& batch, at::Tensor states,
            int depth);

  const at::Tensor& logits() const { return logits_; }

  // Uses the tape up. `passed` is told of each stage once its gradients have been added. If `chosen` is not
  // all of the batch's sequences, by their indices in it and in order, the others take no part.
  void backward(at::Tensor logit_gradient, std::span<const int32_t> chosen,
                const std::function<void(int stage)>& passed);

  struct Stage {
    std::vector<Value> values;
    std::vector<Kept> kept;  // by block
  };

 private:
  void keep_only(std::span<const int32_t> chosen, at::Tensor& logit_gradient);

  const Weights& weights_;
  const Weights& gradients_;
  const Batch& batch_;
  int depth_;
  std::vector<Stage> stages_;
  at::Tensor logits_;
};

}  // namespace acclimate
