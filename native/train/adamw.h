// m ← β₁m + (1 − β₁)g,  v ← β₂v + (1 − β₂)g²,  w ← w − rate · (m̂ / (√v̂ + ε) + decay · w)
// in one pass over flat buffers. Biases and layer norms are not decayed. Whether a step is taken is decided
// on the device, so the host waits for nothing.
//
// fp16 would flush small gradients to 0, so there the loss is multiplied by a power of two. If that makes a
// gradient overflow, the step is skipped and the power halved; after a thousand steps without, it is doubled.
#pragma once

#include "model/weights.h"

namespace acclimate {

struct AdamSettings {
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  double weight_decay = 0;
  double clip_norm = 0;  // a longer gradient is scaled down to this; 0 for no limit
  double head_rate = 1;  // the output layer and the CRF learn so many times as fast
};

class AdamW {
 public:
  // `type` is that of the products' operands.
  AdamW(FlatBuffer weights, AdamSettings settings, at::ScalarType type);

  // The loss and the gradients come multiplied by this one float.
  at::Tensor loss_scale() const { return scaling_[kScale]; }
  // Gives [the loss, whether it overflowed, whether it is not finite and no scale would help].
  at::Tensor step(const at::Tensor& gradients, const at::Tensor& scaled_loss, double learning_rate);

  // Points the trained matrices of `weights` at 16-bit copies, if products read those.
  void lend_halves(Weights& weights) const;
  // A step does this itself.
  void refresh_halves() const;

  const FlatBuffer& weights() const { return weights_; }
  // In the order in which a checkpoint has them.
  std::vector<at::Tensor> state() const { return {weights_.values, mean_, square_, steps_}; }
  const at::Tensor& scaling() const { return scaling_; }

 private:
  // Places in `scaling_`, whose layout is part of a GPU's checkpoint.
  enum : uint8_t { kScale = 1, kCalmSteps = 5, kScalingSize = 9 };

  void rescale(const at::Tensor& good, const at::Tensor& overflowed) const;

  FlatBuffer weights_;
  AdamSettings settings_;
  bool scales_;
  at::Tensor mean_;
  at::Tensor square_;
  at::Tensor steps_;
  at::Tensor scaling_;
  at::Tensor halves_;
};

}  // namespace acclimate
