#include "train/adamw.h"

#include <ATen/ops/_fused_adamw.h>
#include <ATen/ops/zeros_like.h>

namespace acclimate {

AdamW::AdamW(FlatBuffer weights, AdamSettings settings)
    : weights_(std::move(weights)),
      settings_(settings),
      state_{at::zeros_like(weights_.values), at::zeros_like(weights_.values),
             weights_.values.new_zeros({})} {}

void AdamW::step(const at::Tensor& gradients, double learning_rate) {
  state_.steps.add_(1);
  if (settings_.clip_norm > 0) {
    gradients.div_(gradients.dot(gradients).sqrt_().add_(1e-6).div_(settings_.clip_norm).clamp_min_(1));
  }
  const auto update = [&](int64_t begin, int64_t end, double decay) {
    const auto part = [&](const at::Tensor& flat) { return flat.slice(0, begin, end); };
    at::_fused_adamw_(part(weights_.values), part(gradients), part(state_.mean), part(state_.square), {},
                      state_.steps, learning_rate, settings_.beta1, settings_.beta2, decay, settings_.epsilon,
                      false, false);
  };
  update(0, weights_.matrix_values, settings_.weight_decay);
  update(weights_.matrix_values, weights_.values.numel(), 0);
}

}  // namespace acclimate
