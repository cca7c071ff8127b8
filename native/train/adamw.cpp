#include "train/adamw.h"

#include <ATen/ops/_fused_adamw.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros_like.h>

namespace acclimate {

AdamW::AdamW(FlatBuffer weights, AdamSettings settings, at::ScalarType type)
    : weights_(std::move(weights)),
      settings_(settings),
      scales_(type == at::kHalf),
      mean_(at::zeros_like(weights_.values)),
      square_(at::zeros_like(weights_.values)),
      steps_(mean_.new_zeros({})),
      scaling_(mean_.new_zeros({kScalingSize})) {
  loss_scale().fill_(scales_ ? 4096 : 1);
  if (type != at::kFloat) halves_ = weights_.values.narrow(0, 0, weights_.matrix_values).to(type);
}

void AdamW::lend_halves(Weights& weights) const {
  for (Weight& weight : weights.all) {
    const at::Tensor& values = weight.values;
    if (!halves_.defined() || values.dim() < 2 || !values.is_alias_of(weights_.values)) continue;
    weight.halves = halves_.narrow(0, values.storage_offset(), values.numel()).view(values.sizes());
  }
}

void AdamW::refresh_halves() const {
  if (halves_.defined()) halves_.copy_(weights_.values.narrow(0, 0, halves_.numel()));
}

void AdamW::rescale(const at::Tensor& good, const at::Tensor& overflowed) const {
  const at::Tensor calm = scaling_[kCalmSteps].add_(1).mul_(good);
  const at::Tensor rises = calm.ge(1000);
  calm.masked_fill_(rises, 0);
  loss_scale().mul_(rises.add(1)).div_(overflowed.add(1)).clamp_max_(65536);
}

at::Tensor AdamW::step(const at::Tensor& gradients, const at::Tensor& scaled_loss, double learning_rate) {
  const at::Tensor loss = scaled_loss.div(loss_scale());
  if (scales_) gradients.div_(loss_scale());
  const at::Tensor norm = scales_ || settings_.clip_norm > 0 ? gradients.dot(gradients).sqrt_() : loss;
  const at::Tensor good = loss.isfinite().logical_and_(norm.isfinite());
  const at::Tensor overflowed = loss.isfinite().logical_xor_(good).logical_and_(loss_scale().gt(1));
  if (scales_) rescale(good, overflowed);
  if (settings_.clip_norm > 0) gradients.div_(norm.add(1e-6).div_(settings_.clip_norm).clamp_min_(1));

  steps_.add_(good);
  const at::Tensor skips = good.logical_not().to(at::kFloat);
  int64_t begin = 0;
  for (const auto& [end, matrices, by_label] : weights_.parts) {
    const auto part = [&, last = end](const at::Tensor& flat) { return flat.slice(0, begin, last); };
    at::_fused_adamw_(part(weights_.values), part(gradients), part(mean_), part(square_), {}, steps_,
                      learning_rate * (by_label ? settings_.head_rate : 1), settings_.beta1, settings_.beta2,
                      matrices ? settings_.weight_decay : 0, settings_.epsilon, false, false, std::nullopt,
                      skips);
    begin = end;
  }
  refresh_halves();
  return at::stack(
      {loss, overflowed.to(loss.dtype()), good.logical_or(overflowed).logical_not_().to(loss.dtype())});
}

}  // namespace acclimate
