// m ← β₁m + (1 − β₁)g,  v ← β₂v + (1 − β₂)g²,  w ← w − rate · (m̂ / (√v̂ + ε) + decay · w)
// in one pass over flat buffers. Biases and layer norms are not decayed.
#pragma once

#include "model/weights.h"

namespace acclimate {

struct AdamSettings {
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  double weight_decay = 0;
  double clip_norm = 0;  // a longer gradient is scaled down to this; 0 for no limit
};

class AdamW {
 public:
  struct State {
    at::Tensor mean;
    at::Tensor square;
    at::Tensor steps;  // one float, on the weights' device
  };

  AdamW(FlatBuffer weights, AdamSettings settings);
  void step(const at::Tensor& gradients, double learning_rate);

  const FlatBuffer& weights() const { return weights_; }
  const AdamSettings& settings() const { return settings_; }
  const State& state() const { return state_; }

 private:
  FlatBuffer weights_;
  AdamSettings settings_;
  State state_;
};

}  // namespace acclimate
