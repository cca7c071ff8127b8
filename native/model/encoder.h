// The stages in order: forward alone, or forward with a tape and then backward.
#pragma once

#include <functional>
#include <vector>

#include "model/embeddings.h"
#include "model/head.h"
#include "model/layer.h"

namespace acclimate {

// Takes hidden states from one depth to a greater one, in place. `states` is [tokens, hidden], of which the
// first batch.rows(depth) rows count.
void run_stages(const Weights& weights, const Batch& batch, const at::Tensor& states, int from, int to);

// A forward pass that keeps what the stages from `depth` up need for their gradients.
class TapedPass {
 public:
  // `states` holds the hidden states at `depth`, as in run_stages().
  TapedPass(const Weights& weights, const Batch& batch, const at::Tensor& states, int depth);

  const at::Tensor& logits() const { return head_.logits; }
  // Told of each layer's stage once its gradients have been added.
  std::function<void(int stage)> after_layer;

  // Adds to `gradients`.
  void backward(const at::Tensor& logit_gradient, const Weights& gradients);
  // The same for some of the batch's sequences, by their indices in it, in order. It uses the tape up.
  void backward_of(std::span<const int32_t> chosen, at::Tensor logit_gradient, const Weights& gradients);

 private:
  void run_backward(const Batch& batch, const at::Tensor& logit_gradient, const Weights& gradients);

  const Weights& weights_;
  const Batch& batch_;
  int depth_;
  Workspace workspace_;
  ops::NormTape embeddings_;
  std::vector<LayerTape> layers_;  // by stage
  HeadTape head_;
};

}  // namespace acclimate
