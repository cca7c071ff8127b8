// The kernels that treat each row alone.
#include <ATen/ops/arange.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/stack.h>

#include "backend/backend.h"

namespace acclimate {
namespace {

// fold() of mask.h, on int64 tensors that hold 32-bit values.
at::Tensor fold_all(const at::Tensor& keys, const at::Tensor& counters) {
  const auto low_bits = [](const at::Tensor& x) { return x.bitwise_and(int64_t{0xffffffff}); };
  const auto spread = [](const at::Tensor& x, int shift) {
    return x.bitwise_xor(x.bitwise_right_shift(shift));
  };
  // Signed multipliers keep the products within int64, and give the same low bits.
  const auto times = [&](const at::Tensor& x, uint32_t by) {
    return low_bits(x.mul(static_cast<int32_t>(by)));
  };
  const at::Tensor sum = low_bits(keys.add(times(counters, kGoldenRatio)));
  return spread(times(spread(times(spread(sum, 16), kMixFirst), 15), kMixSecond), 16);
}

at::Tensor activated(Activation f, const at::Tensor& x) {
  if (f == Activation::kRelu) return x.relu();
  if (f == Activation::kTanh) return x.tanh();
  return at::gelu(x, f == Activation::kGeluTanh ? "tanh" : "none");
}

at::Tensor gated(Activation f, const at::Tensor& x) {
  const int64_t width = x.size(1) / 2;
  return activated(f, x.narrow(1, 0, width)).mul(x.narrow(1, width, width));
}

}  // namespace

void Backend::dropout(const at::Tensor& x, const Dropout& dropout) const {
  if (dropout.rate == 0) return;
  const Mask rule{.rate = dropout.rate};
  const at::Tensor elements = at::arange(x.size(1), x.options().dtype(at::kLong));
  const at::Tensor keys =
      fold_all(dropout.row_keys.to(at::kLong).unsqueeze(1), elements.new_full({1}, int64_t{dropout.site}));
  x.mul_(fold_all(keys, elements).bitwise_right_shift(8).ge(rule.threshold())).mul_(rule.scale());
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the signature of every backend.
void Backend::activate(Activation f, at::Tensor x, const at::Tensor& bias, const at::Tensor& slope) const {
  x.add_(bias);
  const Formula formula = [f](const auto& inputs) { return activated(f, inputs[0]); };
  if (slope.defined()) slope.copy_(differentiate(formula, {x}, x.new_ones(x.sizes()))[0]);
  x.copy_(activated(f, x));
}

void Backend::activate_backward(const at::Tensor& gradient, const at::Tensor& slope,
                                const at::Tensor& bias_gradient) const {
  bias_gradient.add_(gradient.mul_(slope).sum(0));
}

at::Tensor Backend::gate(Activation f, const at::Tensor& x) const { return gated(f, x); }

at::Tensor Backend::gate_backward(Activation f, const at::Tensor& x, const at::Tensor& gradient) const {
  return differentiate([f](const auto& inputs) { return gated(f, inputs[0]); }, {x}, gradient)[0];
}

void Backend::normalize(const Norm& norm, const at::Tensor& x, const at::Tensor& residual,
                        const NormParameters& parameters, double epsilon, const at::Tensor& output) const {
  const at::Tensor& sum = norm.normalized.copy_(x).add_(parameters.bias);
  dropout(sum, norm.dropout);
  if (residual.defined()) sum.add_(residual);
  sum.sub_(sum.mean(1, true));
  norm.inverse_deviation.copy_(sum.square().mean(1, true).add_(epsilon).rsqrt_());
  output.copy_(sum.mul_(norm.inverse_deviation)).mul_(parameters.gain).add_(parameters.shift);
}

// With g = gradient ∘ gain and n the normalized row: (g − mean g − n · mean(g ∘ n)) / deviation.
void Backend::normalize_backward(const Norm& norm, const at::Tensor& gradient, const at::Tensor& x_gradient,
                                 const NormParameters& gradients) const {
  gradients.gain.add_(gradient.mul(norm.normalized).sum(0));
  gradients.shift.add_(gradient.sum(0));
  gradient.mul_(norm.gain);
  const at::Tensor along = gradient.mul(norm.normalized).mean(1, true);
  gradient.sub_(gradient.mean(1, true)).sub_(norm.normalized.mul(along)).mul_(norm.inverse_deviation);
  dropout(x_gradient.copy_(gradient), norm.dropout);
  gradients.bias.add_(x_gradient.sum(0));
}

void Backend::rotate(const at::Tensor& qkv, const at::Tensor& positions, const at::Tensor& cosines,
                     const at::Tensor& sines) const {
  const at::Tensor heads = qkv.narrow(1, 0, qkv.size(1) / 3 * 2).unflatten(1, {-1, 2, cosines.size(1)});
  const at::Tensor a = heads.select(2, 0);
  const at::Tensor b = heads.select(2, 1);
  const at::Tensor cosine = cosines.index_select(0, positions).unsqueeze(1);
  const at::Tensor sine = sines.index_select(0, positions).unsqueeze(1);
  heads.copy_(at::stack({a.mul(cosine).sub_(b.mul(sine)), b.mul(cosine).add_(a.mul(sine))}, 2));
}

}  // namespace acclimate
