#include "ops/dropout.h"

#include <ATen/ops/arange.h>

#include "gpu/operations.h"
#include "ops/kernels_cpu.h"

namespace acclimate::ops {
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

}  // namespace

Mask Dropout::mask() const {
  if (rate == 0) return {};
  return {static_cast<const uint32_t*>(row_keys.const_data_ptr()), site, rate};
}

at::Tensor Dropout::factors(int64_t first, int64_t count, int64_t width) const {
  const Mask rule{.rate = rate};
  const at::Tensor rows = row_keys.narrow(0, first, count).to(at::kLong).unsqueeze(1);
  const at::Tensor keys = fold_all(rows, rows.new_full({1}, int64_t{site}));
  const at::Tensor draws = fold_all(keys, at::arange(width, rows.options())).bitwise_right_shift(8);
  return draws.ge(rule.threshold()).to(at::kFloat).mul_(rule.scale());
}

void dropout(const at::Tensor& x, const Dropout& dropout) {
  if (dropout.rate == 0) return;
  if (on_gpu(x)) {
    gpu::dropout(x, dropout);
  } else if (fused_on_cpu(x)) {
    cpu::dropout({x.size(0), x.size(1)}, floats(x), dropout.mask());
  } else {
    x.mul_(dropout.factors(0, x.size(0), x.size(1)));
  }
}

}  // namespace acclimate::ops
